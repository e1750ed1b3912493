#pragma once

#include "model/tensor/tensor.h"
#include <functional>
#include <span>

namespace tl {

// A tensor whose axes are stored in another order cannot be read cheaply from front to back: one channel of an NHWC
// image lies all over the file. Such a tensor is read in tiles, each of which is made of long runs in both orders.

/// A block of a tensor's indices.
struct Tile {
    Shape origin;
    Shape shape;
};

/// Whether a tensor, or one that it is worked out from element by element, is stored with its axes in another order.
bool isPermuted(const Tensor& tensor);

/// The part of a tensor that lies in a tile. It reads only what it needs of the tensors that it is worked out from.
Tensor partIn(const Tile& tile, const Tensor& tensor);

/// Cuts a shape into tiles, numbered in row-major order. The cuts do not depend on the number of threads.
class Tiling {
public:
    /// For reading tensors of one shape side by side, in their own dtypes.
    static Tiling forCopying(std::span<const Tensor> tensors);
    /// The same for reading them as doubles, which take more room.
    static Tiling forDecoding(std::span<const Tensor> tensors);
    /// Each tile is a single run of row-major positions.
    static Tiling inStretches(const Shape& shape, std::uint64_t mostElements);

    std::uint64_t count() const;
    std::uint64_t countAlong(std::size_t axis) const { return m_counts[axis]; }
    Tile tile(std::uint64_t number) const;
    Tile tileHolding(std::uint64_t position) const;

    /// How many of a tile's elements follow each other in the whole tensor.
    std::uint64_t runLength(const Tile& tile) const;
    /// Turns a row-major position within a tile into one within the whole tensor.
    std::uint64_t positionOf(const Tile& tile, std::uint64_t positionInTile) const;

private:
    /// `layouts` are the strides, besides the row-major ones, in which a tile should have long runs. A tile grows
    /// beyond `enoughElements` only while its runs are short.
    Tiling(Shape shape, std::vector<Shape> layouts, std::uint64_t enoughElements, std::uint64_t mostElements);

    Shape m_shape;
    Shape m_tileShape;
    Shape m_counts;
};

/// Takes some of a tensor's dense bytes, and their offset among all of them. Called from several threads.
using RunWriter = std::function<void(std::uint64_t offset, std::span<const std::byte>)>;

/// Hands over all the dense bytes of a tensor that is not packed, in no particular order.
void copyInTiles(const Tensor& tensor, const std::stop_token& stop, const RunWriter& write);

} // namespace tl
