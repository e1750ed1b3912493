#pragma once

#include "model/engine/answers.h"
#include "model/engine/run_request.h"
#include "model/engine/subject.h"
#include "model/export/export_request.h"
#include "model/lora/update_figures.h"
#include "model/stats/cast_loss.h"
#include "model/values/elements.h"
#include "model/values/value_page.h"

/// All that an engine can be asked. The checkpoints, comparisons, causes and prepared exports in a request are
/// handles: each must be the very pointer that the same engine gave in an answer.
namespace tl::requests {

struct Open {
    using Answer = OpenedFile;
    /// Or the id of a model in the Hugging Face cache of the engine's machine.
    std::string path;
    /// Whether the tensor files beside a folder's model are read too.
    bool readsAllFiles = false;
    bool recallsSurvey = false;
    /// For a caller that does not know the engine's working folder.
    bool makesPathAbsolute = false;
    /// Pieces that cannot be joined are opened as they are, and the answer says why.
    Reading reading;
    /// Whether a run's folder is left unopened, for a caller that would rather follow it.
    bool yieldsToRun = false;
};

struct ListFolder {
    using Answer = FolderContents;
    /// For a file, the folder that holds it is listed.
    std::string path;
};

struct ReadStatus {
    using Answer = EngineStatus;
    std::vector<std::string> watchedPaths;
    /// Starts a GPU that the user has chosen, so that a failure shows at once. That is slow.
    bool startsDevice = false;
};

/// Its findings come as news.
struct Scan {
    using Answer = std::monostate;
    CheckpointPtr file;
    /// The indices of the tensors to measure. Checksums are verified for all.
    std::vector<std::size_t> tensors;
    /// A folder with the results of divided work, which are taken in place of reading. Empty for none.
    std::string results;
};

/// Opens the model's folder with all its files, and scans what the model lacks.
struct ScanBesideModel {
    /// Nothing if there are over `mostBytes` to read.
    using Answer = std::optional<BesideModelScan>;
    CheckpointPtr model;
    std::uint64_t mostBytes = 0;
};

struct Summarize {
    using Answer = std::vector<Summary>;
    Subjects subjects;
};

struct FindQuantiles {
    /// For each subject, the values at `shownQuantiles`, or none if no value is finite.
    using Answer = std::vector<std::vector<double>>;
    Subjects subjects;
};

struct CountInBins {
    using Answer = std::vector<Histogram>;
    Subjects subjects;
    /// Without one, the bins hold the bulk of every subject.
    std::optional<ValueRange> range;
    std::uint32_t bins = 0;
};

struct MeasureCastLoss {
    using Answer = std::vector<CastLoss>;
    Subject subject;
    std::vector<DType> targets;
};

struct PoolPictures {
    using Answer = Pictures;
    /// Arranged: one tensor, or A, B and their difference.
    Subjects subjects;
    std::optional<PictureRequest> overview;
    std::optional<PictureRequest> detail;
    Pooling pooling = Pooling::Extreme;
};

struct ReadValuePage {
    using Answer = ValuePage;
    Subjects subjects;
    Arrangement arrangement;
    ViewPosition around{};
};

struct ReadElements {
    /// Every index of the first subject, then of the next.
    using Answer = std::vector<Element>;
    Subjects subjects;
    std::vector<Shape> indices;
};

struct Locate {
    using Answer = std::optional<Shape>;
    Subject subject;
    Landmark landmark = Landmark::Minimum;
    std::uint64_t from = 0;
};

/// A part of what `TensorReader::readDense` gives.
struct ReadBytes {
    using Answer = std::string;
    static constexpr std::uint64_t mostBytes = 64 << 20;
    StoredTensor tensor;
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
};

/// The series so far comes as news.
struct FollowRun {
    using Answer = FollowedRun;
    RunRequest run;
    /// Whether the cache may stand in for reading a checkpoint.
    bool recalls = true;
    /// If more would have to be read, the answer has only what the cache has.
    std::uint64_t mostBytes = UINT64_MAX;
    /// As for `Scan`.
    std::string results;
};

/// The histograms of one tensor in each of some checkpoints, over the same bins.
struct CountOverRun {
    /// All zeros where a checkpoint lacks the tensor, or has gone.
    using Answer = std::vector<Histogram>;
    /// Its paths are those of the checkpoints.
    RunRequest run;
    std::string name;
    /// A small tensor gets fewer.
    std::uint32_t bins = 0;
};

struct MeasureUpdate {
    using Answer = UpdateFigures;
    /// One that has an `update`.
    StoredTensor tensor;
};

struct Pair {
    /// Not measured yet.
    using Answer = ComparisonPtr;
    CheckpointPtr a;
    CheckpointPtr b;
    CompareOptions options;
};

/// Spells out as rules what the values pair of the tensors that the names and rules leave over.
struct SuggestPairs {
    using Answer = SuggestedRules;
    ComparisonPtr paired;
};

/// Each pair comes as news once it is measured.
struct Measure {
    /// Judged.
    using Answer = ComparisonPtr;
    ComparisonPtr paired;
    /// As for `Scan`.
    std::string results;
};

struct Explain {
    /// Null if no simple explanation holds.
    using Answer = CausePtr;
    ComparisonPtr judged;
    std::size_t position = 0;
};

struct ProfileErrors {
    using Answer = PairErrors;
    /// A layer of a pair.
    Subject difference;
    std::uint32_t bins = 0;
};

struct PlanExport {
    using Answer = PreparedExportPtr;
    CheckpointPtr file;
    std::vector<std::size_t> tensors;
    ExportRequest request;
};

struct PlanComparisonExport {
    using Answer = PreparedExportPtr;
    enum class Content : std::uint8_t { Reproduction, Differences, Conversion };

    ComparisonPtr judged;
    Content content = Content::Differences;
    /// The pair to reproduce.
    std::size_t position = 0;
    std::string path;
    /// Whether the user has agreed to lose what is at the path.
    bool replaces = false;
};

/// Reads the values, for a preview.
struct CheckExport {
    /// Warnings of NaN, and of what a cast would lose.
    using Answer = std::vector<std::string>;
    PreparedExportPtr prepared;
};

/// The files appear whole or not at all. A prepared export runs once.
struct RunExport {
    /// All its warnings.
    using Answer = std::vector<std::string>;
    PreparedExportPtr prepared;
};

using Request = std::variant<Open, ListFolder, ReadStatus, Scan, ScanBesideModel, Summarize, FindQuantiles, CountInBins,
                             MeasureCastLoss, PoolPictures, ReadValuePage, ReadElements, Locate, ReadBytes, Pair,
                             SuggestPairs, Measure, Explain, ProfileErrors, PlanExport, PlanComparisonExport,
                             CheckExport, RunExport, FollowRun, CountOverRun, MeasureUpdate>;

} // namespace tl::requests
