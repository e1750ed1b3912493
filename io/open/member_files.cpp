#include "io/open/member_files.h"

#include "io/base/file_names.h"
#include "io/base/impostors.h"
#include "io/open/detect.h"
#include "io/open/extensions.h"
#include "model/runtime/scheduler.h"

namespace tl::io {

bool MemberFile::isHarmless(const ArchiveEntry& entry) const
{
    if (isNamedLikeTensors(entry.name) || !describeOtherFormatByName(entry.name).empty())
        return false;
    if (!entry.bytes)
        return isNamedLikeOtherContent(entry.name);
    if (failure != Failure::Foreign)
        return false;
    if (seemsToBe == NotATensorFile::Content::Text)
        return !isNamedLikeAnArchive(entry.name);
    return seemsToBe == NotATensorFile::Content::Understood || isNamedLikeOtherContent(entry.name) ||
           isHiddenPath(entry.name);
}

MemberFile tryToRead(const std::function<Checkpoint()>& read)
try {
    MemberFile member{read()};
    member.content->settleNames();
    return member;
} catch (const NotATensorFile& error) {
    return {std::nullopt, error.cause(), MemberFile::Failure::Foreign, error.content()};
} catch (const UnsupportedFormat& error) {
    return {std::nullopt, error.cause(), MemberFile::Failure::Unsupported};
} catch (const Error& error) {
    return {std::nullopt, error.cause()};
} catch (const std::bad_alloc&) {
    return {std::nullopt, "there is not enough memory to read its header"};
}

std::optional<MemberFile> asHarmlessFile(const ArchiveEntry& entry)
{
    MemberFile file = tryToRead([&]() -> Checkpoint {
        if (!entry.bytes)
            throw Error(entry.fault);
        std::string head(std::min<std::uint64_t>(headBytes, entry.bytes->size()), '\0');
        entry.bytes->open()->readUnconfirmed(0, std::as_writable_bytes(std::span(head)));
        if (!isKnownFormat(head))
            refuseContent(head);
        return {};
    });
    return !file.content && file.isHarmless(entry) ? std::optional(std::move(file)) : std::nullopt;
}

Checkpoint readEntry(const Input& set, const ArchiveEntry& entry)
{
    if (isDistributedPiece(entry.name))
        throw UnsupportedFormat(describeOtherFormatByName(entry.name));
    if (!entry.bytes)
        throw Error(entry.fault);
    const Input input = set.inner(entry.bytes);
    if (isKnownFormat(headOf(*input.bytes)))
        set.chargeUnpacking(entry.bytes->size());
    Checkpoint content = readAnyFormat(input);
    for (Tensor& tensor : content.tensors)
        tensor.isBuried |= set.bytes != nullptr;
    return content;
}

std::vector<MemberFile> readNamedFiles(const Input& set, const std::vector<std::string>& names, const ShardFinder& find)
{
    std::vector<MemberFile> files(names.size());
    parallelFor(files.size(), set.stop, [&](std::uint64_t i) {
        if (const std::optional<ArchiveEntry> entry = find(names[i]))
            files[i] = tryToRead([&] { return readEntry(set, *entry); });
    });
    return files;
}

} // namespace tl::io
