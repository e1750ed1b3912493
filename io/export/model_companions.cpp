#include "io/export/model_companions.h"

#include "io/base/file/file_source.h"
#include "io/base/file_names.h"
#include "io/export/model_config.h"
#include "io/open/extensions.h"
#include "io/open/folder.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/tensor/naming.h"

#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* configName = "config.json";
constexpr std::size_t mostFilesNamed = 12;

std::set<std::string> namesIn(const fs::path& folder)
{
    std::set<std::string> names;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
        names.insert(entry.path().filename());
    return names;
}

/// What tokenizers, processors, adapters, sentence-transformers and a model's own code read from its folder.
bool goesWithAModel(const std::string& name)
{
    constexpr std::array patterns{"*config*.json",
                                  "tokenizer*",
                                  "*vocab*",
                                  "merges.txt",
                                  "special_tokens_map.json",
                                  "added_tokens.json",
                                  "*.model",
                                  "*.spm",
                                  "*.tiktoken",
                                  "tekken.json",
                                  "bpe.codes",
                                  "chat_template*",
                                  "normalizer.json",
                                  "modules.json",
                                  "README.md",
                                  "LICENSE*",
                                  "NOTICE*",
                                  "configuration_*.py",
                                  "modeling_*.py",
                                  "tokenization_*.py",
                                  "*processing_*.py"};
    return std::ranges::any_of(patterns, [&](const char* pattern) { return matchesGlob(pattern, name); });
}

bool isCompanionFolder(const std::string& name)
{
    return liesInModuleFolder(name + "/") || name == "additional_chat_templates";
}

/// The model whose other files describe the tensors as they are written.
const std::string& modelPathOf(const ExportPlan& plan)
{
    return plan.templatePath.empty() ? plan.sourcePath : plan.templatePath;
}

/// The folder of the file that the tensors come from, if they come from one folder.
fs::path homeOfTensors(const ExportPlan& plan)
{
    std::error_code ignored;
    fs::path source(modelPathOf(plan));
    if (!fs::is_directory(source, ignored))
        return fs::absolute(source, ignored).parent_path();
    if (!plan.templatePath.empty())
        return source;
    std::set<fs::path> folders;
    std::string_view lastFile;
    for (const ExportedTensor& exported : plan.tensors) {
        if (const std::string& file = exported.uncast.source->file(); std::exchange(lastFile, file) != file)
            folders.insert(fs::path(file).parent_path());
    }
    const bool hasOwnConfig = folders.size() == 1 && (fs::exists(*folders.begin() / configName, ignored) ||
                                                      fs::exists(*folders.begin() / "adapter_config.json", ignored));
    return hasOwnConfig ? *folders.begin() : source;
}

std::string weightsStemOf(const ExportPlan& plan, const fs::path& output)
{
    const Tensor& first = plan.tensors.front().uncast;
    // A tensor that an adapter has replaced lies in the adapter's file, but is part of the model.
    const std::string file = first.isComposite ? "" : fs::path(first.source->file()).filename().string();
    for (const char* stem : {"adapter_model", "diffusion_pytorch_model"}) {
        if (file.starts_with(stem))
            return stem;
    }
    std::error_code ignored;
    const auto isAdapterTensor = [](const ExportedTensor& exported) {
        return savedAdapterName(exported.uncast.name).has_value();
    };
    const bool isAdapter =
        fs::exists(output / "adapter_config.json", ignored) && std::ranges::all_of(plan.tensors, isAdapterTensor);
    return isAdapter ? "adapter_model" : "model";
}

std::string wholeTextOf(const ByteSource& file)
{
    if (file.size() > limits::headerBytes)
        limits::refuse("bytes of configuration", limits::headerBytes);
    return file.readText(0, file.size());
}

class CompanionFinder {
public:
    CompanionFinder(const ExportPlan& plan, const ExportTarget& target)
        : m_plan(plan), m_target(target), m_output(target.path)
    {
    }

    ModelCompanions find()
    {
        m_found.weightsStem = weightsStemOf(m_plan, m_output);
        const fs::path home = m_plan.sourcePath.empty() ? fs::path() : homeOfTensors(m_plan);
        if (!m_target.configPath.empty())
            addConfig(m_target.configPath);
        else if (!home.empty() && isFile(home / configName))
            addConfig(home / configName);
        else if (isFile(m_output / configName))
            addConfig(m_output / configName);
        if (m_plan.isConverted && m_plan.templatePath.empty() && m_target.configPath.empty() &&
            isFile(home / configName))
            m_found.warnings.emplace_back("the source's config.json goes along, and may not describe the new layout");

        if (m_plan.sourceFormat.find("+tar") != std::string::npos ||
            m_plan.sourceFormat.find("+zip") != std::string::npos)
            m_found.warnings.emplace_back(
                "the other files in the archive are left behind; unpack it to take them along");
        std::error_code ignored;
        if (home.empty() || fs::equivalent(home, m_output, ignored))
            return std::move(m_found);
        const bool wasGivenAsFolder = fs::is_directory(modelPathOf(m_plan), ignored);
        addFilesOf(home, wasGivenAsFolder);
        if (wasGivenAsFolder && !fs::equivalent(home, modelPathOf(m_plan), ignored))
            m_found.warnings.push_back("only the files of " + home.string() +
                                       " go along, as all the tensors lie there");
        warnOfStaleFiles(home);
        return std::move(m_found);
    }

private:
    static bool isFile(const fs::path& path)
    {
        std::error_code ignored;
        return fs::is_regular_file(path, ignored);
    }

    /// None if the cast has spared every float.
    std::optional<DType> dtypeOfModel() const
    {
        const auto isInNewDtype = [&](const ExportedTensor& exported) {
            return exported.tensor.dtype == m_plan.castTo;
        };
        return std::ranges::any_of(m_plan.tensors, isInNewDtype) ? m_plan.castTo : std::nullopt;
    }

    /// What an earlier model has left in the folder is loaded with the new weights.
    void warnOfStaleFiles(const fs::path& home)
    {
        const std::set<std::string> names = namesIn(m_output);
        if (std::ranges::none_of(names, isNamedLikeTensors))
            return;
        std::vector<std::string> stale;
        for (const std::string& name : names) {
            const bool isReplaced = isFile(home / name) || (name == configName && !m_target.configPath.empty());
            if (goesWithAModel(name) && !isReplaced)
                stale.push_back(name);
        }
        if (!stale.empty())
            m_found.warnings.push_back(
                "these stay from the folder's earlier model, and may be loaded with the new one: " +
                displayNames(stale, mostFilesNamed));
    }

    void addConfig(const fs::path& path)
    try {
        const std::string text = wholeTextOf(*fileSource(path));
        const std::string updated = updatedConfig(text, dtypeOfModel(), m_plan.foldsWeights);
        if (std::error_code ignored; !fs::equivalent(path, m_output / configName, ignored))
            m_found.files.push_back({configName, memorySource(updated, path)});
        else if (updated != text)
            m_found.warnings.push_back(path.string() +
                                       " is left as it is, and no longer describes the weights; to have it "
                                       "updated, give a copy from outside the folder as the config");
    } catch (const Error& error) {
        throw error.within(path);
    }

    /// A lone file may lie among anything, so its neighbours count only if they include a configuration.
    void addFilesOf(const fs::path& home, bool wasGivenAsFolder)
    {
        if (!wasGivenAsFolder && !isFile(home / configName) && !isFile(home / "adapter_config.json"))
            return;
        std::error_code ignored;
        std::vector<std::string> leftBehind;
        for (const std::string& name : namesIn(home)) {
            const bool isOfPieces = isDistributedPiece(name) || name == "latest" || matchesGlob("zero_to_*.py", name);
            const bool isWeights = isNamedLikeTensors(name) || isOfPieces || !unshardedPathOf(name).empty();
            if (name == configName || isHiddenPath(name) || isWeights || fs::equivalent(home / name, m_output, ignored))
                continue;
            if (m_plan.foldsWeights && matchesGlob("*quant*_config.json", name))
                continue;
            if (isFile(home / name) && (goesWithAModel(name) || (wasGivenAsFolder && name.ends_with(".py"))))
                addCopy(entryOfFile(name, home / name));
            else if (fs::is_directory(home / name, ignored) && isCompanionFolder(name))
                addCopiesOfFolder(home, name);
            else
                leftBehind.push_back(name);
        }
        if (wasGivenAsFolder && !leftBehind.empty())
            m_found.warnings.push_back("these are not copied to the new folder: " +
                                       displayNames(leftBehind, mostFilesNamed));
    }

    void addCopiesOfFolder(const fs::path& home, const std::string& name)
    {
        for (ArchiveEntry& entry : listFolder(home / name, {}).archive.entries) {
            entry.name.insert(0, name + "/");
            if (isNamedLikeTensors(entry.name))
                m_found.warnings.push_back(entry.name + " is copied as it is, whatever is selected or cast");
            addCopy(std::move(entry));
        }
    }

    void addCopy(ArchiveEntry entry)
    {
        std::error_code ignored;
        const fs::path destination = m_output / entry.name;
        if (!entry.bytes)
            return m_found.warnings.push_back(entry.name + " is not copied: " + entry.fault);
        if (fs::equivalent(entry.bytes->file(), destination, ignored))
            return;
        if (m_target.overwrite == Overwrite::Refuse && fs::exists(destination, ignored))
            return m_found.warnings.push_back(entry.name + " is not copied, since the folder has one already");
        m_found.files.push_back(std::move(entry));
    }

    const ExportPlan& m_plan;
    const ExportTarget& m_target;
    fs::path m_output;
    ModelCompanions m_found;
};

} // namespace

ModelCompanions findModelCompanions(const ExportPlan& plan, const ExportTarget& target)
{
    return CompanionFinder(plan, target).find();
}

} // namespace tl::io
