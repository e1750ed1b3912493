#pragma once

#include "model/reduce/chunk_reducer.h"

namespace tl {

/// Vectorised and on all cores.
class CpuReducer final : public ChunkReducer {
public:
    using ChunkReducer::ChunkReducer;
    using ChunkReducer::sumPair;

    std::string name() const override;

private:
    void reduceChunks(const Pass& pass, const std::stop_token& stop) override;
};

} // namespace tl
