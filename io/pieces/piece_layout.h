#pragma once

#include "io/base/archive.h"
#include "io/base/input.h"

#include <optional>

/// The layouts in which several ranks save one checkpoint.
namespace tl::io {

/// The files of one folder that a layout has claimed.
struct PieceFiles {
    /// The folder or archive that holds them.
    const Input& set;
    /// For messages.
    std::string path;
    /// By their names within the folder.
    std::map<std::string, const ArchiveEntry*> entries;
    /// Gives any other file of the folder; nothing if it is missing.
    std::function<std::optional<ArchiveEntry>(const std::string& name)> findBeside;
    /// Whether the copies that a whole tensor does not need are listed too.
    bool listsCopies = false;
};

/// The name of one rank's file.
struct RankName {
    /// What stands before and after the rank. The files of one state dict share them.
    std::pair<std::string, std::string> series;
    std::size_t rank = 0;
    /// 0 if the name does not give it.
    std::size_t worldSize = 0;
};

/// Nothing unless a number stands at `start`.
std::optional<RankName> rankNameAt(const std::string& name, std::size_t start);

struct PieceLayout {
    std::string_view title;
    /// True if the files mean nothing apart. Otherwise they are joined on request, and are checkpoints of their own
    /// without it.
    bool isAlwaysJoined;
    /// Whether a file, which has this name within its folder, would belong to such a checkpoint.
    bool (*claims)(const std::string& name, const ArchiveEntry& entry);
    /// Whether a claimed file shows that its folder has this layout. Null if any does.
    bool (*proves)(const std::string& name, const ArchiveEntry& entry);
    /// Throws if the files cannot be joined at all. A missing rank is damage, and leaves the rest readable.
    Checkpoint (*join)(const PieceFiles& files);
    /// For pieces that may stay apart, whose names are then all that shows a gap.
    std::optional<RankName> (*parseName)(const std::string& name) = nullptr;
    /// Whether one file is the whole checkpoint. Null if none ever is.
    bool (*isWholeAlone)(const Checkpoint& file) = nullptr;
};

extern const PieceLayout dcpLayout;
extern const PieceLayout dcpSafetensorsLayout;
extern const PieceLayout zeroLayout;
extern const PieceLayout fsdpLayout;
extern const PieceLayout llamaLayout;

/// Null if none claims it.
const PieceLayout* layoutClaiming(const ArchiveEntry& entry);

/// Whether a claimed file shows that its folder has this layout.
bool provesLayout(const PieceLayout& layout, const ArchiveEntry& entry);

/// A warning for one rank's file that is opened by itself. Empty for any other file.
std::string describeLonePiece(const ArchiveEntry& entry, const Checkpoint& content);

/// The ranks that the names of the files show to be missing, each as `rank 2 of model_rank*.pt`.
std::vector<std::string> ranksMissingByName(const PieceLayout& layout,
                                            const std::map<std::string, const ArchiveEntry*>& files);

/// The numbers that stand for each `#` of a pattern, if the name is like it. In the pattern, `*` stands for any text.
std::optional<std::vector<std::size_t>> numbersInName(std::string_view pattern, std::string_view name);

/// Whether one of the words is among the file's first bytes.
bool startMentions(const ArchiveEntry& entry, std::size_t bytes, std::initializer_list<std::string_view> words);

} // namespace tl::io
