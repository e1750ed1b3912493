#include "model/export/export_names.h"

#include "model/tensor/naming.h"

#include <algorithm>

namespace tl {

ExportNames::ExportNames(const TensorList& selected, const ExportOptions& options) : m_options(options)
{
    const auto fileNameOf = [](const Tensor* tensor) {
        return std::string_view(tensor->name).substr(0, tensor->fileNameLength);
    };
    const std::string_view fileName = fileNameOf(selected.front());
    const bool isOneFile =
        std::ranges::all_of(selected, [&](const Tensor* tensor) { return fileNameOf(tensor) == fileName; });
    if (isOneFile && isInGroup(fileName, options.root) && fileName.size() > options.root.size())
        m_fileName = relativeName(fileName, options.root);

    const auto isAdapterTensor = [](const Tensor* tensor) { return savedAdapterName(tensor->name).has_value(); };
    const auto isOfLiveModel = [](const Tensor* tensor) { return mentions(tensor->name, {".base_layer."}); };
    const auto hasSavedName = [](const Tensor* tensor) {
        return savedAdapterName(tensor->name).value_or(tensor->name) == tensor->name;
    };
    m_isSavedAdapter = std::ranges::any_of(selected, isAdapterTensor) &&
                       (std::ranges::all_of(selected, hasSavedName) || std::ranges::none_of(selected, isOfLiveModel));
}

std::string ExportNames::stripped(std::string_view name) const
{
    if (name.starts_with(m_fileName))
        name.remove_prefix(m_fileName.size());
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
    return stripped(name) != name || mentions(name, {".module."});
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
