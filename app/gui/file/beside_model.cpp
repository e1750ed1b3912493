#include "app/gui/file/beside_model.h"

#include "io/open/open.h"
#include "model/tensor/selection.h"

#include <unordered_set>

namespace tl {

std::optional<BesideModelScan> scanBesideModel(const Checkpoint& model, std::uint64_t mostBytes, Reducer& reducer,
                                               Progress& progress, const std::stop_token& stop)
{
    const CheckpointPtr whole = io::openCheckpoint(model.path, stop, io::FolderScope::AllFiles);
    std::unordered_set<std::string_view> known;
    for (const Tensor& tensor : model.tensors)
        known.insert(tensor.name);
    TensorList others = allTensors(*whole);
    std::erase_if(others, [&](const Tensor* tensor) { return known.contains(tensor->name); });
    if (totalsOf(others).bytes > mostBytes)
        return std::nullopt;

    Surveyor surveyor;
    surveyor.run(*whole, others, others, false, reducer, progress, stop);
    BesideModelScan scanned{surveyor.all(), whole->unread};
    scanned.survey.digests.clear();
    std::unordered_set<std::string_view> reported;
    for (const Error& damage : model.damage)
        reported.insert(damage.what());
    std::ranges::copy_if(whole->damage, std::back_inserter(scanned.survey.errors),
                         [&](const Error& damage) { return !reported.contains(damage.what()); });
    sortFindings(scanned.survey.findings);
    return scanned;
}

} // namespace tl
