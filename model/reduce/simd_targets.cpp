#include "model/reduce/simd_targets.h"

#include <hwy/targets.h>

namespace tl::simd {

std::string targetName()
{
    const std::string name = hwy::TargetName(supportedTargets().front());
    return name.starts_with("AVX3") ? "AVX-512" : name;
}

std::vector<std::int64_t> supportedTargets()
{
    return hwy::SupportedAndGeneratedTargets();
}

void forceTarget(std::int64_t target)
{
    hwy::SetSupportedTargetsForTest(target);
}

} // namespace tl::simd
