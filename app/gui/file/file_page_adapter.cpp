// Merging an adapter into the model of a file's tab.

#include "app/gui/file/file_page.h"
#include "views/kit/plain_text.h"

#include <QDir>

namespace tl {
namespace {

bool isNamedAsAdapter(const Checkpoint& file)
{
    return std::ranges::any_of(file.tensors,
                               [](const Tensor& tensor) { return tensor.name.find(".lora_") != std::string::npos; });
}

} // namespace

bool FilePage::takesAdapter() const
{
    return m_document && !place().machine->isRemote() && !isNamedAsAdapter(*m_document->checkpoint);
}

void FilePage::mergeAdapter(const QString& path)
{
    m_earlierAdapter = m_earlierAdapter.value_or(place().adapter);
    setAdapter(0, path);
}

void FilePage::takeDrop(const QString& path)
{
    const QFileInfo dropped(path);
    if (dropped.isDir() ? QDir(path).exists("adapter_config.json") : dropped.fileName() == "adapter_config.json")
        return mergeAdapter(path);
    if (dropped.suffix() != "safetensors" && dropped.fileName() != "adapter_model.bin")
        return emit openingWanted(path);
    // Only the names inside tell kohya's files from models.
    m_dropJob.start([open = Place{place().machine, path}.opener({})](
                        const Call& call) { return isNamedAsAdapter(*open(call).checkpoint); },
                    [this, path](bool isAdapter) { isAdapter ? mergeAdapter(path) : emit openingWanted(path); },
                    [this, path](const Error&) { emit openingWanted(path); });
}

void FilePage::failOrDropAdapter(const Error& error)
{
    const std::optional<QString> earlier = std::exchange(m_earlierAdapter, {});
    if (!earlier)
        return failToOpen(error);
    m_adapterRefusal = shown(error.what());
    setAdapter(0, *earlier);
}

} // namespace tl
