#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Two clauses: what the pairs show in words, and the numbers behind that, if there are any.
struct PairFinding {
    std::string words;
    std::string numbers;
};

/// For the pair at which a port parts from its reference.
PairFinding findingOfDivergence(const Comparison& comparison, const TensorPair& pair);

/// What the pairs that could be read show, where none of them diverges.
PairFinding findingOfPairs(const Comparison& comparison);

/// Whether a divergence is held against the noise, rather than being a difference of another kind.
bool isJudgedByNoise(const TensorPair& pair);

std::size_t countOfReadPairs(const Comparison& comparison);

} // namespace tl
