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
std::string describeLonePiece(const ArchiveEntry& entry);

/// The numbers that stand for each `#` of a pattern, if the name is like it. In the pattern, `*` stands for any text.
std::optional<std::vector<std::size_t>> numbersInName(std::string_view pattern, std::string_view name);

/// Whether one of the words is among the file's first bytes.
bool startMentions(const ArchiveEntry& entry, std::size_t bytes, std::initializer_list<std::string_view> words);

} // namespace tl::io
