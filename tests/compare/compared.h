#pragma once

#include "model/compare/pairing.h"
#include "model/compare/verdict_text.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/support/tensors.h"

namespace tl::test {

inline Comparison compared(CheckpointPtr a, CheckpointPtr b, const CompareOptions& options = {})
{
    Comparison comparison = pairTensors(std::move(a), std::move(b), options);
    CpuReducer cpu;
    Progress progress;
    evaluate(comparison, cpu, progress, {});
    return comparison;
}

inline Comparison compared(std::vector<Tensor> a, std::vector<Tensor> b, const CompareOptions& options = {})
{
    return compared(makeCheckpoint(std::move(a)), makeCheckpoint(std::move(b)), options);
}

} // namespace tl::test
