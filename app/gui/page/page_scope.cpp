// The choices of what a page opens: the files beside a model, the stored parts of quantized weights, the pieces of
// ranks, and an adapter.

#include "app/gui/page/page.h"
#include "model/core/display.h"
#include "views/kit/commands.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QAction>
#include <set>

namespace tl {

void Page::setReadsAllFiles(bool readsAll)
{
    m_readsAllFiles = readsAll;
    reload();
}

void Page::postFolderScope(const std::vector<ServedFile>& files)
{
    if (m_readsAllFiles) {
        m_notices->post(Tone::Plain, tr("The files beside the model are shown too, each under its own name"), {},
                        tr("Show the model alone"), [this] { setReadsAllFiles(false); });
        return;
    }
    std::set<std::string> names;
    for (const ServedFile& file : files) {
        for (const Unread& entry : file.checkpoint->unread) {
            if (entry.kind == Unread::Kind::BesideModel)
                names.insert(entry.name);
        }
    }
    if (names.empty())
        return;
    constexpr std::size_t mostNamed = 6;
    m_filesBesideNotice =
        m_notices->post(Tone::Plain, tr("Only the model is shown"),
                        tr("Left out: %1").arg(shown(displayNames(std::vector(names.begin(), names.end()), mostNamed))),
                        tr("Open all files"), [this] { setReadsAllFiles(true); });
}

void Page::reportOnFilesBeside(Tone tone, const QString& text, const QString& detail)
{
    if (m_filesBesideNotice && !m_filesBesideNotice->isHidden())
        m_filesBesideNotice->setMessage(tone, text, detail);
    else
        m_notices->post(tone, text, detail, tr("Open all files"), [this] { setReadsAllFiles(true); });
}

void Page::switchWeights()
{
    m_reading.weights =
        m_reading.weights == QuantizedWeights::Stored ? QuantizedWeights::Folded : QuantizedWeights::Stored;
    reload();
}

void Page::switchPieces()
{
    m_reading.consolidates = !m_reading.consolidates;
    reload();
}

void Page::setAdapter(std::size_t place, const QString& path)
{
    m_places.at(place).adapter = path;
    requestReload();
}

void Page::postReadingSwitches(const std::vector<ServedFile>& files)
{
    postWeightsSwitch(files);
    postPiecesSwitch(files);
    postAdapterSwitch(files);
}

void Page::postPiecesSwitch(const std::vector<ServedFile>& files)
{
    delete m_piecesCommand;
    QStringList layouts;
    for (const ServedFile& file : files) {
        if (!file.whyNotConsolidated.empty())
            m_notices->post(Tone::Bad, tr("The pieces of the ranks cannot be joined"),
                            shownSentence(file.whyNotConsolidated));
        else if (!file.checkpoint->pieces.empty())
            layouts.append(shown(file.checkpoint->pieces));
    }
    layouts.removeDuplicates();
    if (layouts.isEmpty())
        return;
    const QString action = m_reading.consolidates ? tr("Show the pieces") : tr("Show whole tensors");
    m_piecesCommand = addCommand(this, action, {tr("Ctrl+J")}, [this] { switchPieces(); });
    const QString text = m_reading.consolidates ? tr("The pieces of the ranks (%1) are joined into whole tensors")
                                                : tr("The pieces of the ranks (%1) are shown as they are stored");
    m_notices->post(Tone::Plain, text.arg(layouts.join(", ")), {}, action, [this] { switchPieces(); });
}

void Page::postAdapterSwitch(const std::vector<ServedFile>& files)
{
    for (std::size_t place = 0; place < files.size(); ++place) {
        if (m_places[place].adapter.isEmpty())
            continue;
        const auto isMerged = [](const Tensor& tensor) { return tensor.update != nullptr; };
        const auto merged =
            static_cast<std::uint64_t>(std::ranges::count_if(files[place].checkpoint->tensors, isMerged));
        m_notices->post(
            Tone::Plain,
            tr("The adapter %1 is merged into %2 of %3")
                .arg(displayName(m_places[place].adapter), shown(counted(merged, "weight")), m_places[place].name()),
            {}, tr("Show the base alone"), [this, place] { setAdapter(place, {}); });
    }
}

void Page::postWeightsSwitch(const std::vector<ServedFile>& files)
{
    std::set<std::string> schemes;
    for (const ServedFile& file : files)
        schemes.insert(file.checkpoint->schemes.begin(), file.checkpoint->schemes.end());
    delete m_weightsCommand;
    const bool showsParts = m_reading.weights == QuantizedWeights::Stored;
    if (schemes.empty() && !showsParts)
        return;

    const QString action = showsParts ? tr("Show the real values") : tr("Show the stored parts");
    m_weightsCommand = addCommand(this, action, {tr("Ctrl+U")}, [this] { switchWeights(); });
    const QString names = shown(displayNames(std::vector(schemes.begin(), schemes.end()), schemes.size()));
    const QString text = showsParts ? tr("Quantized weights are shown as their stored codes and scales")
                                    : tr("Quantized weights (%1) are shown as their real values").arg(names);
    m_notices->post(Tone::Plain, text, {}, action, [this] { switchWeights(); });
}

} // namespace tl
