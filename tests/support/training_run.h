#pragma once

#include "tests/support/files.h"

namespace tl::test {

/// Writes the folder `checkpoint-STEP` of a Trainer's run. The matrix of each layer is filled with one value.
inline void saveRunStep(const TempFolder& folder, int step, const Values& layers, const std::string& loss = "1.5")
{
    const std::string name = "run/checkpoint-" + std::to_string(step);
    std::vector<Tensor> tensors{makeTensor("norm.weight", {2}, {1, 1})};
    for (std::size_t layer = 0; layer < layers.size(); ++layer)
        tensors.push_back(makeTensor("layers." + std::to_string(layer) + ".weight", {2, 2}, Values(4, layers[layer])));
    folder.save(name + "/model.safetensors", tensors);
    const std::string number = std::to_string(step);
    folder.write(name + "/trainer_state.json", R"({"global_step": )" + number + R"(, "log_history": [{"step": )" +
                                                   number + R"(, "loss": )" + loss + "}]}");
}

} // namespace tl::test
