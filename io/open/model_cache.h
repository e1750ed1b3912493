#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

/// What the window knows of the Hugging Face cache.
namespace tl::io {

struct CachedModel {
    /// Opens the model as it stands. It has a revision only if the bare id would not.
    std::string id;
    /// The size of its tensor files.
    std::uint64_t bytes = 0;
};

/// The models on this machine that have weights in a format that we read, sorted by id without regard to case. Only the
/// first bytes of each file are read. Throws nothing but `Cancelled`, whatever state the cache is in.
std::vector<CachedModel> listCachedModels(const std::stop_token& stop);

struct SnapshotPath {
    /// Without a revision.
    std::string id;
    std::string commit;
    /// Relative to the snapshot; empty for the folder itself.
    std::string file;
};

/// Takes `.../models--org--name/snapshots/COMMIT[/FILE]` apart. It goes by the text alone, since the path may be on
/// another machine.
std::optional<SnapshotPath> parseSnapshotPath(std::string_view path);

/// Whether the path is that of a model's folder in a cache, or leads into its snapshots, blobs or refs. It goes by the
/// text alone too.
bool isInModelCache(std::string_view path);

} // namespace tl::io
