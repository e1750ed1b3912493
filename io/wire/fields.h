#pragma once

#include "io/wire/archives.h"
#include "io/wire/value_checks.h"
#include "model/engine/part_results.h"

#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>

namespace tl::wire {

// The values that travel just as they are. `stand_ins.h` has those that hold pointers.

/// A value is refused if it comes after `last`.
#define TL_ENUM(last)                                                                                                  \
    inline void epilogue(Decoder&, const decltype(last)& value)                                                        \
    {                                                                                                                  \
        require(value <= (last), "choice");                                                                            \
    }

TL_ENUM(Abnormality::Kind::Frozen)
TL_ENUM(Activation::LeakyRelu)
TL_ENUM(AxisRole::Fixed)
TL_ENUM(CastOutcome::Ruinous)
TL_ENUM(CauseKind::NearTie)
TL_ENUM(Certainty::ByShape)
TL_ENUM(DType::Unknown)
TL_ENUM(DifferenceKind::Relative)
TL_ENUM(Finding::Kind::Inf)
TL_ENUM(Landmark::NonFinite)
TL_ENUM(MetadataNode::Kind::Other)
TL_ENUM(PairLayer::Part::Difference)
TL_ENUM(PairStatus::Unreadable)
TL_ENUM(requests::PlanComparisonExport::Content::Conversion)
TL_ENUM(Pooling::Mean)
TL_ENUM(Precision::Bf16)
TL_ENUM(Priority::Background)
TL_ENUM(QuantizedWeights::Dequantized)
TL_ENUM(Rule::Allclose)
TL_ENUM(Unread::Kind::SpareCopies)
TL_ENUM(Verdict::Different)

/// An enum that lacks its line above does not compile.
template <class Enum>
    requires std::is_enum_v<Enum>
void epilogue(Decoder&, const Enum&) = delete;

/// A struct that gains a field does not compile until it is named here. It is checked if `value_checks.h` has a check.
#define TL_FIELDS(Type, ...)                                                                                           \
    template <class Archive>                                                                                           \
    void serialize(Archive& archive, Type& whole)                                                                      \
    {                                                                                                                  \
        auto& [__VA_ARGS__] = whole;                                                                                   \
        archive(__VA_ARGS__);                                                                                          \
        if constexpr (Archive::is_loading::value)                                                                      \
            checkValue(std::as_const(whole));                                                                          \
    }

// NOLINTBEGIN(bugprone-macro-parentheses)
TL_FIELDS(HandleId, number, serial)
TL_FIELDS(AskedRequest, request, priority)

// Files
TL_FIELDS(PickleGlobal, name, allowed)
TL_FIELDS(MemberFormat, name, loadsWithWeightsOnly)
TL_FIELDS(QuantizedForm, type, bitsPerValue, explainedError, isListedAsStored, isFolded, settingsHash)
TL_FIELDS(Unread, kind, name, reason)
TL_FIELDS(Selection, include, exclude)
TL_FIELDS(Totals, tensors, elements, bytes)
TL_FIELDS(FolderEntry, name, isFolder, bytes, modified)
TL_FIELDS(FolderContents, path, entries)
TL_FIELDS(OpenedFile, checkpoint, remembered, hasChecksums, watchedPaths, stamp, config, whyNotConsolidated, isRun)
TL_FIELDS(Reading, weights, consolidates, adapter)
TL_FIELDS(EngineStatus, device, deviceWarnings, stamp)

// Statistics
TL_FIELDS(ValueRange, low, high)
TL_FIELDS(FiniteStats, min, max, mean, deviation)
TL_FIELDS(Summary, count, nan, posInf, negInf, zeros, finite)
TL_FIELDS(Histogram, edges, counts)
TL_FIELDS(CastLoss, dtype, overflows, flushes)
TL_FIELDS(Digest, index, summary, sparkline, error, isRemembered)
TL_FIELDS(Finding, name, kind, count, firstIndex, step)
TL_FIELDS(Survey, digests, findings, errors)
TL_FIELDS(BesideModelScan, survey, unread)
TL_FIELDS(ResultsUse, summary, isComplete, warnings)
TL_FIELDS(News, survey, pairs, series, resultsUse)

// Divided work
TL_FIELDS(InputFile, host, path, inode, size, modified, changed, sample)
TL_FIELDS(ScanRecord, summary, counts)
TL_FIELDS(ChecksumRecord, isIntact)
TL_FIELDS(PairRecord, bytes)
TL_FIELDS(ResultGroup, inputs, records)

// Training
TL_FIELDS(UpdateFigures, norm, baseNorm, singularValues)
TL_FIELDS(RunRequest, paths, selection, reading)
TL_FIELDS(RunStep, step, path, loss, isRemembered)
TL_FIELDS(StepPoint, isPresent, nan, inf, norm, maxAbs, distance, normBefore)
TL_FIELDS(TensorCourse, name, isWeightMatrix, points)
TL_FIELDS(Abnormality, position, kind, tensors)
TL_FIELDS(UnplacedCheckpoint, path, nonFiniteTensors)
TL_FIELDS(LoggedLoss, step, loss)
TL_FIELDS(Series, steps, tensors, firstAbnormal, unplaced, losses, skipped, doubts, notes, bytesLeft)
TL_FIELDS(FollowedRun, series, stamp)

// Values
TL_FIELDS(AxisSlice, start, count, step, keepsAxis)
TL_FIELDS(StoredTensor, file, index, isUpdate)
TL_FIELDS(PairView, comparison, position, layout, fills, undone)
TL_FIELDS(PairLayer, pair, part, kind)
TL_FIELDS(Subject, origin, arrangement, id)
TL_FIELDS(Region, left, top, width, height)
TL_FIELDS(Mosaic, tiles, rows, columns, tilesAcross)
TL_FIELDS(PictureRequest, mosaic, region, pixelsAcross, pixelsDown)
TL_FIELDS(BlockedSpan, first, count, block)
TL_FIELDS(Profile, squares, maxAbs, finite)
TL_FIELDS(PictureSpread, extent, robust, centre, isSigned, smallMagnitude)
TL_FIELDS(ValuePage, rows, columns, texts)
TL_FIELDS(Element, text, imaginary, bits)

// Comparing
TL_FIELDS(ErrorLimit, pattern, relL2)
TL_FIELDS(CompareOptions, rule, precision, atol, rtol, errorLimits, mask, rootA, rootB, selection, manualPairs, layouts,
          renames, matchValues, accepted, onlyInA, onlyInB, minPaired, sameShapes, allowsMissing, ruleFile)
TL_FIELDS(Fills, count, threshold, error)
TL_FIELDS(ValueGrain, votes, fitsBf16, fitsF16)
TL_FIELDS(PairMetrics, maxAbs, maxAbsIndex, meanAbs, rmse, cosine, relL2, worstRow, nonFiniteDifferences, rmsA, rmsB,
          largestRowNormOfA, worstRowAmongNonzero, medianRow, worstOutlyingRow, sharedError, fills, cast,
          outsideTolerance, grainA, grainB)
TL_FIELDS(AlignedPair, a, b, isMasked, needsSharedError)
TL_FIELDS(SeenActivation, function, inputs, outputs)
TL_FIELDS(ActivationCurves, inputName, a, b)
TL_FIELDS(Cause, kind, detail, undone, relL2After, convention, curves)
TL_FIELDS(Layout, a, b, accepted)
TL_FIELDS(SuggestedRules, rules, errors)
TL_FIELDS(IndexSums, aa, ab, error, squaredError, compared, nonFiniteDifferences)
TL_FIELDS(AxisErrors, axis, size, block, entries)
TL_FIELDS(WorstElement, index, a, b)
TL_FIELDS(PairProfile, axes, worst)
TL_FIELDS(PairDensity, range, side, counts)
TL_FIELDS(PairErrors, profile, density, differences)

// Exporting
TL_FIELDS(ExportRequest, selection, readsAllFiles, dequantizes, consolidates, adapter, slices, root, stripWrappers,
          renames, dtype, keptDtypes, keepStructure, stripMetadata, metadata, like, rules, rootOfLike, layouts,
          accepted, matchValues, allowsMissing, output, maxShardSize, config, force)
TL_FIELDS(PreparedExport::Row, name, dtype, shape, bytes, originalName)
TL_FIELDS(PreparedExport, rows, totals, files, warnings)

// Requests
TL_FIELDS(requests::Open, path, readsAllFiles, recallsSurvey, makesPathAbsolute, reading, yieldsToRun)
TL_FIELDS(requests::ListFolder, path)
TL_FIELDS(requests::ReadStatus, watchedPaths, startsDevice)
TL_FIELDS(requests::Scan, file, tensors, results)
TL_FIELDS(requests::ScanBesideModel, model, mostBytes)
TL_FIELDS(requests::Summarize, subjects)
TL_FIELDS(requests::FindQuantiles, subjects)
TL_FIELDS(requests::CountInBins, subjects, range, bins)
TL_FIELDS(requests::MeasureCastLoss, subject, targets)
TL_FIELDS(requests::PoolPictures, subjects, overview, detail, pooling)
TL_FIELDS(requests::ReadValuePage, subjects, arrangement, around)
TL_FIELDS(requests::ReadElements, subjects, indices)
TL_FIELDS(requests::Locate, subject, landmark, from)
TL_FIELDS(requests::ReadBytes, tensor, offset, count)
TL_FIELDS(requests::Pair, a, b, options)
TL_FIELDS(requests::SuggestPairs, paired)
TL_FIELDS(requests::Measure, paired, results)
TL_FIELDS(requests::Explain, judged, position)
TL_FIELDS(requests::ProfileErrors, difference, bins)
TL_FIELDS(requests::PlanExport, file, tensors, request)
TL_FIELDS(requests::PlanComparisonExport, judged, content, position, path, replaces)
TL_FIELDS(requests::CheckExport, prepared)
TL_FIELDS(requests::RunExport, prepared)
TL_FIELDS(requests::FollowRun, run, recalls, mostBytes, results)
TL_FIELDS(requests::CountOverRun, run, name, bins)
TL_FIELDS(requests::MeasureUpdate, tensor)
// NOLINTEND(bugprone-macro-parentheses)

#undef TL_ENUM
#undef TL_FIELDS

} // namespace tl::wire
