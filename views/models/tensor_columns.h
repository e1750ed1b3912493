#pragma once

#include "model/browse/digest.h"
#include "model/tensor/selection.h"

#include <QVariant>

namespace tl {

/// What the tensors at and below a node add up to.
struct Rollup {
    Totals totals;
    std::uint64_t nan = 0;
    std::uint64_t inf = 0;
    std::uint64_t unreadable = 0;
    /// Of the finite values scanned so far.
    std::optional<double> maxAbs;

    Rollup& operator+=(const Rollup& other);
};

/// One row of the tensor tree.
struct TensorRow {
    std::string_view label;
    std::string_view path;
    /// Null for a group.
    const Tensor* tensor;
    /// Null until the tensor has been scanned.
    const Digest* digest;
    const Rollup& rollup;
    /// The same, except for a tensor that is also a group: then it leaves out the members.
    const Rollup& own;
    bool isTied;
};

/// What each column of the tensor tree shows.
namespace tensorColumns {

enum Column { Name, DataType, Dimensions, Parameters, Size, Spread, Flags, Mean, Std, MaxAbs, Min, Max, Zeros, Count };

QVariant header(int column, int role);
QVariant cell(const TensorRow& row, int column, int role);
/// For every column but the name. Nothing where the row has no value yet.
std::optional<double> sortValue(const TensorRow& row, int column);
bool needsScan(int column);

} // namespace tensorColumns
} // namespace tl
