#pragma once

#include "tests/support/tensors.h"

#include <functional>

namespace tl::test {

/// What several suites build their cases from.
struct SampleTensors {
    static constexpr std::uint64_t side = 24;

    static Tensor random(const std::string& name, unsigned seed, double size = 1, DType dtype = DType::F32)
    {
        Values values = noise(side * side, seed);
        for (double& value : values)
            value *= size;
        return makeTensor(name, {side, side}, values, dtype);
    }

    static CheckpointPtr edited(std::vector<Tensor> tensors, const std::function<void(Checkpoint&)>& edit)
    {
        auto checkpoint = std::make_shared<Checkpoint>(*makeCheckpoint(std::move(tensors)));
        edit(*checkpoint);
        return checkpoint;
    }
};

} // namespace tl::test
