#include "model/reduce/cpu_reducer.h"

#include "model/reduce/simd_targets.h"
#include "model/runtime/scheduler.h"

namespace tl {

std::string CpuReducer::name() const
{
    return "CPU (" + simd::targetName() + ", " + std::to_string(threadCount()) +
           (threadCount() == 1 ? " thread)" : " threads)");
}

void CpuReducer::reduceChunks(const Pass& pass, const std::stop_token& stop)
{
    parallelReads(pass.chunks.count(), stop, pass.reduceOnCpu);
}

} // namespace tl
