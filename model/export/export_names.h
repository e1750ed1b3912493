#pragma once

#include "model/export/export_options.h"

namespace tl {

/// The names that an export gives: within the root, without wrappers, and renamed.
class ExportNames {
public:
    /// The options must outlive it.
    ExportNames(const TensorList& selected, const ExportOptions& options);

    std::string nameFor(std::string_view original) const;
    /// Whether `--strip-wrappers` would still change a name that `nameFor` gave.
    bool isWrapped(const std::string& name) const;
    /// A warning for each of the options above that changes none of the names.
    std::vector<std::string> warningsOfIdleOptions(const TensorList& selected) const;

private:
    std::string beforeRenaming(std::string_view original) const;
    std::string stripped(std::string_view name) const;

    const ExportOptions& m_options;
    /// The standard file name that all the names start with, or those of its shards, as far as they lie within the
    /// root.
    std::set<std::string, std::less<>> m_fileNames;
    /// The tensors are those of an adapter as PEFT saves it, where `base_model.model.` belongs.
    bool m_isSavedAdapter = false;
};

} // namespace tl
