#include "model/export/export_names.h"

#include "model/tensor/naming.h"
#include "model/tensor/shard_name.h"

#include <algorithm>

namespace tl {

ExportNames::ExportNames(const TensorList& selected, const ExportOptions& options) : m_options(options)
{
    std::set<std::string> fileNames;
    for (const Tensor* tensor : selected)
        fileNames.emplace(tensor->name, 0, tensor->fileNameLength);
    const auto isOfOneModel = [&, model = withoutShardNumber(*fileNames.begin())](const std::string& fileName) {
        return withoutShardNumber(fileName) == model && isInGroup(fileName, options.root) &&
               fileName.size() > options.root.size();
    };
    if (std::ranges::all_of(fileNames, isOfOneModel)) {
        for (const std::string& fileName : fileNames)
            m_fileNames.emplace(relativeName(fileName, options.root));
    }

    const auto isAdapterTensor = [](const Tensor* tensor) { return savedAdapterName(tensor->name).has_value(); };
    const auto isOfLiveModel = [](const Tensor* tensor) { return mentions(tensor->name, {".base_layer."}); };
    const auto hasSavedName = [](const Tensor* tensor) {
        return savedAdapterName(tensor->name).value_or(tensor->name) == tensor->name;
    };
    // The file's name also tells the kinds of adapter whose tensors we do not know.
    const auto liesInAdapterFile = [](const Tensor* tensor) {
        return tensor->source && mentions("/" + tensor->source->file(), {"/adapter_model."});
    };
    m_isSavedAdapter = std::ranges::all_of(selected, liesInAdapterFile) ||
                       (std::ranges::any_of(selected, isAdapterTensor) &&
                        (std::ranges::all_of(selected, hasSavedName) || std::ranges::none_of(selected, isOfLiveModel)));
}

std::string ExportNames::stripped(std::string_view name) const
{
    // A name sorts after its file's, and before that of the next file.
    if (const auto next = m_fileNames.upper_bound(name);
        next != m_fileNames.begin() && name.starts_with(*std::prev(next)))
        name.remove_prefix(std::prev(next)->size());
    const std::string bare = withoutTrainingWrappers(name);
    if (const std::optional<std::string> saved = savedAdapterName(bare))
        return *saved;
    return m_isSavedAdapter ? bare : withoutWrappers(bare);
}

std::string ExportNames::beforeRenaming(std::string_view original) const
{
    const std::string_view name = relativeName(original, m_options.root);
    return m_options.stripWrappers ? stripped(name) : std::string(name);
}

std::string ExportNames::nameFor(std::string_view original) const
{
    return renamed(beforeRenaming(original), m_options.renames);
}

bool ExportNames::isWrapped(const std::string& name) const
{
    // What PEFT saves has a prefix that would be a wrapper anywhere else.
    const std::string bare = m_options.stripWrappers ? withoutTrainingWrappers(name) : stripped(name);
    return bare != name || mentions(name, {".module."});
}

std::vector<std::string> ExportNames::warningsOfIdleOptions(const TensorList& selected) const
{
    bool strips = false;
    std::vector<bool> renames(m_options.renames.size());
    for (const Tensor* tensor : selected) {
        std::string name = beforeRenaming(tensor->name);
        strips |= name != relativeName(tensor->name, m_options.root);
        for (std::size_t i = 0; i < renames.size(); ++i) {
            std::string next = m_options.renames[i].apply(name);
            renames[i] = renames[i] || next != name;
            name = std::move(next);
        }
    }
    std::vector<std::string> warnings;
    if (m_options.stripWrappers && !strips)
        warnings.emplace_back("no name has a wrapper to strip");
    for (std::size_t i = 0; i < renames.size(); ++i) {
        if (!renames[i])
            warnings.push_back("the rename rule '" + m_options.renames[i].text() + "' changes no name");
    }
    return warnings;
}

} // namespace tl
