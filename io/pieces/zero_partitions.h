#pragma once

#include "io/pieces/rank_files.h"

namespace tl::io {

struct ZeroParameter {
    std::string name;
    Shape shape;
};

/// The parameters of each of the optimizer's groups, in the order in which they are stored.
using ZeroGroups = std::vector<std::vector<ZeroParameter>>;

/// What the optimizer files of a DeepSpeed checkpoint say of it.
struct ZeroSettings {
    std::uint64_t stage = 0;
    std::size_t worldSize = 0;
};

/// Throws unless each file names the same stage and number of ranks. There is at least one.
ZeroSettings zeroSettingsOf(const std::vector<RankFile>& optimizerFiles);

/// Cuts the F32 master weights and the optimizer's moments out of the ranks' flat partitions, and accounts for the
/// other tensors of those files. Throws if the parameters do not add up to the partitions.
void declareZeroParameters(const std::vector<RankFile>& optimizerFiles, const ZeroGroups& groups, ZeroSettings settings,
                           RankJoiner& joiner);

/// Makes `count` values of a flat tensor, from `first` on, fill a flat whole one from `target` on. It takes only those
/// that both tensors have.
void placeStretch(const RankFile& file, const Tensor& flat, std::uint64_t first, std::uint64_t count,
                  std::uint64_t target, WholeTensors::Whole& whole);

} // namespace tl::io
