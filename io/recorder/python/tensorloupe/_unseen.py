"""Keeps the account of what a recording missed or altered."""

_NAMES_SHOWN = 5


class Unseen:
    """Collects one sentence for each cause, however many tensors or modules it touched."""

    def __init__(self) -> None:
        self._names_by_cause: dict[str, dict[str, None]] = {}
        self._losses: set[str] = set()

    def note(self, cause: str, *names: str) -> None:
        """`cause` is a sentence without its full stop. The names are listed after it."""
        self._names_by_cause.setdefault(cause, {}).update(dict.fromkeys(names))

    def note_loss(self, cause: str, *names: str) -> None:
        """Notes that values which belong in the dump are not there, so that no reader calls it clean."""
        self._losses.add(cause)
        self.note(cause, *names)

    def note_failure(self, name: str, error: Exception) -> None:
        first_line = str(error).partition("\n")[0][:200].rstrip(".")
        reason = first_line if type(error) is TypeError else f"{type(error).__name__}: {first_line}"
        self.note_loss(f"Some values were left out ({reason})", name)

    def sentences(self) -> list[str]:
        return [_sentence(cause, list(names)) for cause, names in list(self._names_by_cause.items())]

    def by_metadata_key(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for cause, names in list(self._names_by_cause.items()):
            key = "tensorloupe.lost" if cause in self._losses else "tensorloupe.unseen"
            grouped.setdefault(key, []).append(_sentence(cause, list(names)))
        return grouped


def _sentence(cause: str, names: list[str]) -> str:
    return f"{cause}: {first_few(names)}." if names else f"{cause}."


def first_few(names: list[str]) -> str:
    listed = ", ".join(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        listed += f" and {len(names) - _NAMES_SHOWN} more"
    return listed
