#pragma once

#include "model/tensor/tensor.h"

namespace tl {

/// How codes of up to 8 bits share bytes, and what each one stands for.
struct Packing {
    enum class Order : std::uint8_t {
        /// One little-endian stream of bits.
        LowFirst,
        /// For 4 bits: the high nibble of each byte comes first.
        HighFirst,
        /// For 4 bits: the nibbles of a 32-bit word are the codes 0, 2, 4, 6, 1, 3, 5 and 7.
        EvenFirst,
    };

    unsigned bits = 4;
    /// The number of each of the `2^bits` codes.
    std::vector<float> levels;
    Order order = Order::LowFirst;

    /// Each code stands for itself plus `shift`.
    static Packing ofIntegers(unsigned bits, int shift = 0, Order order = Order::LowFirst);
    static Packing ofF4(Order order = Order::LowFirst);
};

/// The dense little-endian bytes of a tensor, as a flat list of a dtype of one byte.
Tensor bytesOf(const Tensor& tensor, DType dtype = DType::U8);

/// The F32 levels of codes that are packed along the last axis of `shape`. Each row has an equal share of the bytes of
/// `stored`, which must be enough for it.
Tensor unpackedRows(const Tensor& stored, Shape shape, Packing packing);

/// The same for a matrix of 32-bit words whose codes run down its columns, low bits first. It gives `rows` rows.
Tensor unpackedColumns(const Tensor& words, std::uint64_t rows, Packing packing);

} // namespace tl
