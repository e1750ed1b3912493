#pragma once

#include "model/stats/scan.h"

namespace tl {

/// Something wrong inside a file that opens.
struct Finding {
    enum class Kind : std::uint8_t { Checksum, Nan, Inf };

    /// The tensor's name, or that of an archive entry which belongs to no tensor.
    std::string name;
    Kind kind = Kind::Nan;
    /// Bad values, or archive entries that fail their checksum.
    std::uint64_t count = 0;
    /// The first bad value in row-major order. A checksum cannot tell.
    std::optional<Shape> firstIndex;
    /// In a dump, the position of the tensor in the order of execution. Otherwise 0.
    std::size_t step = 0;
};

std::string_view nameOf(Finding::Kind kind);
/// As the window spells it.
std::string_view titleOf(Finding::Kind kind);

/// The NaN and Inf that a scan counted. Reads the tensor again as far as the first of each.
std::vector<Finding> findNonFinite(const ScanResult& result, const std::stop_token& stop);

/// The checksummed parts of the file that `tensors` rest on.
std::vector<ChecksummedPart> checksumsUnder(const Checkpoint& checkpoint, const TensorList& tensors);

struct ChecksumResults {
    std::vector<Finding> findings;
    /// Why parts could not be verified, which says nothing of whether they are intact.
    std::vector<Error> errors;
};

/// The positions in `Checkpoint::checksums` of the parts that `tensors` rest on, and of those that no tensor does.
std::vector<std::size_t> checksumsToVerify(const Checkpoint& checkpoint, const TensorList& tensors);

/// By such a position, whether another process has found the part intact.
using KnownChecksums = std::map<std::size_t, bool>;

/// Verifies the `checksumsToVerify` that are not known.
ChecksumResults findBadChecksums(const Checkpoint& checkpoint, const TensorList& tensors, Progress& progress,
                                 const std::stop_token& stop, const KnownChecksums& known = {});
/// The work that `findBadChecksums` adds to its `Progress`.
std::uint64_t checksumWork(const Checkpoint& checkpoint);

/// By step, and then fewest bad values first: where trouble starts there are few, and they multiply downstream.
void sortFindings(std::vector<Finding>& findings);

} // namespace tl
