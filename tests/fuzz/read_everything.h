#pragma once

#include "io/base/json/json_writer.h"
#include "io/base/json/unfold.h"
#include "model/reduce/cpu_reducer.h"
#include "model/stats/findings.h"
#include "model/tensor/tensor_reader.h"

namespace tl {

inline void readEverything(const Checkpoint& checkpoint)
{
    // Large claims are legal and slow, and would only starve the search.
    constexpr std::uint64_t mostElements = 1 << 14;
    constexpr std::size_t mostTensors = 64;
    TensorList tensors = allTensors(checkpoint);
    tensors.resize(std::min(tensors.size(), mostTensors));
    std::erase_if(tensors, [](const Tensor* tensor) { return tensor->elementCount() > mostElements; });
    CpuReducer reducer;
    Progress progress;
    for (const Tensor* tensor : tensors) {
        scan({&tensor, 1}, {4}, reducer, progress, {}, [](std::size_t, const ScanResult& result) {
            if (result.summary && result.summary->count != result.tensor->elementCount())
                std::abort();
            if (result.summary)
                TensorReader(*result.tensor).readValues(0, result.tensor->elementCount());
        });
    }
    io::JsonWriter(io::JsonWriter::Escaping::AsciiOnly).value(io::unfoldJsonStrings(checkpoint.metadata));
}

} // namespace tl
