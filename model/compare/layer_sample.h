#pragma once

#include "model/compare/comparison.h"

namespace tl {

enum class WhichSide : std::uint8_t { A, B };

/// The dtype that a side of a measured pair was computed in, which may be narrower than the one that it is saved in.
DType workingDType(const TensorPair& pair, WhichSide side);

/// Reads the ends of a pair of real floats and of earlier pairs of its size, whose sum may be what a layer made it of.
/// The ends, since the first token of a language model is unlike all others. Masked places come as NaN.
class LayerSample {
public:
    LayerSample(const Comparison& comparison, const TensorPair& output, std::vector<const TensorPair*> inputs);

    const TensorPair& pair() const { return m_output; }
    const std::vector<const TensorPair*>& inputs() const { return m_inputs; }
    std::uint64_t width() const { return m_width; }
    std::uint64_t size() const { return m_end; }

    /// The last `count` values.
    std::vector<double> output(WhichSide side, std::size_t count) const;
    /// The same places of what the side went on with, which is the other side's if it followed that.
    std::vector<double> input(WhichSide side, std::size_t count) const;

private:
    std::vector<double> read(const TensorPair& pair, WhichSide side, std::size_t count) const;

    const Comparison& m_comparison;
    const TensorPair& m_output;
    std::vector<const TensorPair*> m_inputs;
    std::uint64_t m_width;
    /// Padding that the mask hides lies beyond this.
    std::uint64_t m_end;
};

// What a sample can show, however small the error is beside the noise.

/// The sides apply different activation functions.
std::optional<Cause> findOtherActivation(const LayerSample& sample);

/// The sides normalise rows with different epsilons or variances. A must be in F32.
std::optional<Cause> findOtherNorm(const LayerSample& sample, Precision precision);

} // namespace tl
