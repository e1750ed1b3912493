#pragma once

#include "io/open/model_id.h"

#include <vector>

/// Finds models in the cache that huggingface_hub keeps. Nothing here writes or downloads.
namespace tl::io {

/// The model that a typed path stands for. Nothing if something is at that path, or if it looks like that of a file
/// and the cache has no such model.
std::optional<ModelId> modelMeantBy(const std::string& path);

/// The absolute path of the model's snapshot. If there is none, the error says how to get it.
std::string findSnapshot(const ModelId& id);

/// Every model that has a folder in the cache, whatever that holds.
std::vector<ModelId> modelsInCache();

/// The branches and tags for which the model has a snapshot, and then the commits that none of those names.
std::vector<std::string> cachedRevisionsOf(const ModelId& id);

/// The downloads that are under way or were cut off, as `blobs/NAME`, if `folder` is a snapshot. The cache does not say
/// which of a model's snapshots they belong to.
std::vector<std::string> unfinishedDownloadsOf(const std::string& folder);

} // namespace tl::io
