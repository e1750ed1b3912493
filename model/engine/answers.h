#pragma once

#include "model/browse/survey.h"
#include "model/compare/comparison.h"
#include "model/compare/pair_profile.h"
#include "model/training/series.h"
#include "model/values/picture.h"

namespace tl {

// The values that only an engine's answers use. `requests.h` says which request each belongs to.

struct OpenedFile {
    CheckpointPtr checkpoint;
    /// What an earlier scan found, if the cache on the engine's machine has one.
    std::optional<Survey> remembered;
    /// Whether a scan verifies any. They stay with the engine.
    bool hasChecksums = false;
    /// The paths of `Checkpoint::stamps`, with the `EngineStatus::stamp` that they had when opened.
    std::vector<std::string> watchedPaths;
    std::uint64_t stamp = 0;
    /// The `config.json` beside the weights, under that key. If it cannot be read, it is a leaf that says why.
    std::optional<MetadataNode> config;
    /// Empty unless its pieces were to be joined, and could not be.
    std::string whyNotConsolidated;
    /// Whether it is the folder of a training run. The checkpoint is then empty if the request yields to that.
    bool isRun = false;
};

struct FollowedRun {
    Series series;
    /// The `EngineStatus::stamp` that the request's paths had before they were read.
    std::uint64_t stamp = 0;
};

struct FolderEntry {
    std::string name;
    bool isFolder = false;
    std::uint64_t bytes = 0;
    /// Seconds since 1970.
    std::int64_t modified = 0;
};

struct FolderContents {
    /// Absolute.
    std::string path;
    /// Folders first, and then in natural order.
    std::vector<FolderEntry> entries;
};

struct EngineStatus {
    /// For people: "CPU (AVX2, 8 threads)".
    std::string device;
    /// All that has gone wrong with the GPU so far, oldest first.
    std::vector<std::string> deviceWarnings;
    /// Changes when one of the paths that were asked about does. It is a sum, with a term for each path.
    std::uint64_t stamp = 0;
};

/// What is wrong with the tensor files that lie beside a folder's model.
struct BesideModelScan {
    /// Without digests.
    Survey survey;
    /// The account of the whole folder.
    std::vector<Unread> unread;
};

struct Pictures {
    /// Under `Extreme`, the cells' sums may be left out.
    Pooling pooling = Pooling::Extreme;
    /// One for each subject, or none if they were not asked for. So are the details.
    std::vector<PicturePtr> overviews;
    /// Of the overviews: one for a tensor, or for a pair those of A and B together, of the difference, of A and of B.
    std::vector<PictureSpread> spreads;
    std::vector<PicturePtr> details;
};

struct SuggestedRules {
    std::vector<LayoutRule> rules;
    /// One for each tensor that was left alone because it could not be read.
    std::vector<Error> errors;
};

struct PairErrors {
    PairProfile profile;
    PairDensity density;
    Histogram differences;
};

/// An export that is laid out and has touched nothing yet.
struct PreparedExport {
    struct Row {
        std::string name;
        DType dtype = DType::Unknown;
        Shape shape;
        std::uint64_t bytes = 0;
        /// Empty unless it is renamed.
        std::string originalName;
    };

    std::vector<Row> rows;
    Totals totals;
    /// Paths on the engine's machine; at least one.
    std::vector<std::string> files;
    /// Those that are known without reading a value.
    std::vector<std::string> warnings;
};

using PreparedExportPtr = std::shared_ptr<const PreparedExport>;

/// How much of some work a folder of results has done already.
struct ResultsUse {
    /// One sentence.
    std::string summary;
    bool isComplete = false;
    /// Which result files are ignored, and why.
    std::vector<std::string> warnings;
};

/// What a long request has found so far.
struct News {
    Survey survey;
    /// Measured but not judged, with their positions.
    std::vector<std::pair<std::size_t, TensorPair>> pairs;

    /// A later one takes the place of an earlier.
    std::optional<Series> series;
    /// It comes once, before anything is measured.
    std::optional<ResultsUse> resultsUse;

    bool isEmpty() const
    {
        return survey.digests.empty() && survey.findings.empty() && survey.errors.empty() && pairs.empty() && !series &&
               !resultsUse;
    }
};

} // namespace tl
