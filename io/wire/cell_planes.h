#pragma once

#include "model/values/picture.h"

namespace tl::wire {

/// A picture's cells take 32 bytes each, most of which are zero or alike from cell to cell. This lays out the first
/// byte of every cell, then the second, and so on, which compresses about ten times better. Nothing is rounded. The
/// sums are left out unless the cells show their means.
std::string packCells(const std::vector<Pool>& cells, Pooling pooling);

/// Throws unless the bytes are those of `count` cells.
std::vector<Pool> unpackCells(std::string_view packed, std::size_t count);

} // namespace tl::wire
