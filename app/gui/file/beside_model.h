#pragma once

#include "model/browse/survey.h"

namespace tl {

/// What is wrong with the tensor files that lie beside a folder's model.
struct BesideModelScan {
    /// Without digests.
    Survey survey;
    /// The account of the whole folder.
    std::vector<Unread> unread;
};

/// Opens the model's folder with all its files, and scans what the model lacks. Nothing if that is over `mostBytes`.
std::optional<BesideModelScan> scanBesideModel(const Checkpoint& model, std::uint64_t mostBytes, Reducer& reducer,
                                               Progress& progress, const std::stop_token& stop);

} // namespace tl
