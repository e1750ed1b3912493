#include "io/open/siblings.h"

#include "io/base/file_names.h"
#include "io/open/dropped_ties.h"
#include "io/open/gguf_parts.h"
#include "io/open/model_settings.h"
#include "io/schemes/folding.h"

namespace tl::io {

void completeFromSiblings(const Input& set, const std::string& name, const std::string& stem, const ShardFinder& find,
                          Checkpoint& member)
{
    completeGguf(set, name, find, member);

    const auto bytesOfSibling = [&](const std::string& sibling) -> SourcePtr {
        const std::optional<ArchiveEntry> entry = find(sibling);
        if (entry && !entry->bytes)
            throw Error(entry->fault);
        return entry ? entry->bytes : nullptr;
    };
    // The members of an archive go by the files inside it.
    if (member.schemes.empty())
        findQuantizedWeights(member, set.weights, bytesOfSibling);

    const std::optional<ArchiveEntry> config = isStandardModelStem(stem) ? find("config.json") : std::nullopt;
    findDroppedTies(member, config ? config->bytes : nullptr);
    findModelSettings(member, config ? config->bytes : nullptr);
}

} // namespace tl::io
