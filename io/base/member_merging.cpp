#include "io/base/member_merging.h"

#include "io/base/file_names.h"
#include "io/base/python_line.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include "model/tensor/shard_name.h"

namespace tl::io {

void adoptReports(Checkpoint& member, const MemberNaming& naming, Checkpoint& set)
{
    const auto labelled = [&](const std::string& text) {
        return text.empty() ? naming.label : naming.label + ": " + text;
    };
    // A member that lies inside the set's own file has no path by which a message could name it.
    const bool isFileOfItsOwn = member.path != set.path;
    if (isFileOfItsOwn) {
        std::ranges::move(member.files, std::back_inserter(set.files));
        set.memberFormats.merge(member.memberFormats);
        set.memberFormats.try_emplace(member.path, member.asMember());
    }
    set.globals.merge(member.globals);
    set.schemes.merge(member.schemes);
    for (const Error& damage : member.damage)
        set.damage.push_back(isFileOfItsOwn ? damage : Error(labelled(damage.cause()), damage.file(), damage.tensor()));
    for (const std::string& warning : member.warnings)
        set.warnings.push_back(labelled(warning));
    for (ChecksummedPart& part : member.checksums)
        set.checksums.emplace_back(std::move(part)).name.insert(0, naming.label + ": ");
    for (Unread& unread : member.unread) {
        unread.name =
            unread.kind == Unread::Kind::Array ? joinedName(naming.prefix, unread.name) : labelled(unread.name);
        set.unread.push_back(std::move(unread));
    }
    for (MetadataNode& module : member.moduleVersions) {
        module.key = joinedName(naming.prefix, module.key);
        set.moduleVersions.push_back(std::move(module));
    }
    for (const auto& [dropped, holder] : member.droppedTies)
        set.droppedTies.emplace(joinedName(naming.prefix, dropped), joinedName(naming.prefix, holder));
}

void addMember(Checkpoint& member, const MemberNaming& naming, Checkpoint& set)
{
    const bool namesAreKeys = member.format.starts_with("safetensors") || member.format == "sharded-safetensors";
    const bool hasStandardName = !naming.prefix.empty() && isStandardModelStem(withoutShardNumber(naming.prefix)) &&
                                 naming.prefix != naming.label && naming.prefix.size() < UINT16_MAX;
    for (Tensor& tensor : member.tensors) {
        if (namesAreKeys && !naming.prefix.empty())
            tensor.accessor = "[" + pythonString(tensor.name) + "]";
        tensor.fileNameLength = hasStandardName && !tensor.name.empty() ? validUtf8(naming.prefix).size() + 1 : 0;
        tensor.name = joinedName(naming.prefix, tensor.name);
        set.add(std::move(tensor));
    }
    if (!member.metadata.children.empty())
        set.metadata.children.emplace_back(std::move(member.metadata)).key =
            validUtf8(naming.prefix.empty() ? naming.label : naming.prefix);
    adoptReports(member, naming, set);
}

} // namespace tl::io
