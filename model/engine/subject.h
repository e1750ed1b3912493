#pragma once

#include "model/compare/comparison.h"
#include "model/compare/paired_values.h"
#include "model/values/arrangement.h"

#include <variant>

namespace tl {

using CausePtr = std::shared_ptr<const Cause>;

/// A tensor as it lies in its file.
struct StoredTensor {
    CheckpointPtr file;
    std::size_t index = 0;
    /// Whether what an adapter adds to it is meant instead.
    bool isUpdate = false;
};

/// A pair with B in A's shape.
struct PairView {
    ComparisonPtr comparison;
    std::size_t position = 0;
    /// As `TensorPair::layout`, which is complete in the comparison itself only once that is judged.
    Layout layout;
    /// The fill values to leave blank, if any.
    Fills fills;
    /// Null unless the sides are to be seen with this cause undone.
    CausePtr undone;
};

struct PairLayer {
    enum class Part : std::uint8_t { A, B, Difference };

    PairView pair;
    Part part = Part::A;
    DifferenceKind kind = DifferenceKind::Signed;
};

/// Names the values that a request is about. Only the engine can read them.
struct Subject {
    std::variant<StoredTensor, PairLayer> origin;
    /// If set, the subject is the real values that this shows, with the four axes of `Arrangement::view`.
    std::optional<Arrangement> arrangement;
    /// Copies share it, so that the engine finds again what it has worked out for one of them.
    std::uint64_t id = newTensorId();

    /// `tensor` is one of the file's.
    static Subject of(const CheckpointPtr& file, const Tensor& tensor);

    Subject arrangedBy(const Arrangement& wanted) const { return {origin, wanted}; }
    /// For its name, dtype and shape before any arrangement. The layers of a pair are described by A as it is laid out,
    /// apart from a B with a cause undone.
    Tensor description() const;
};

using Subjects = std::vector<Subject>;

} // namespace tl
