#include "io/export/tensor_copy.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/tensor_reader.h"
#include "model/tensor/tiling.h"

namespace tl::io {

void copyTensor(const Tensor& tensor, const AtomicFile& file, std::uint64_t offset, Progress& progress,
                const std::stop_token& stop)
try {
    const bool isVerbatim = tensor.isContiguous() && tensor.encoding == Encoding{};
    constexpr std::uint64_t step = 1 << 20;
    // This comes first since it refuses a tensor that is beyond the limits, which none of its tiles is.
    const TensorReader reader(tensor);
    const auto finish = [&](std::uint64_t place, std::size_t size) {
        file.startFlushing(offset + place, size);
        progress.advance(size);
    };
    if (isPermuted(tensor)) {
        copyInTiles(tensor, stop, [&](std::uint64_t place, std::span<const std::byte> bytes) {
            file.write(offset + place, bytes);
            finish(place, bytes.size());
        });
        return;
    }
    const std::shared_ptr<const ByteReader> stored = tensor.source->open();
    parallelFor(divideRoundingUp(tensor.byteCount(), step), stop, [&](std::uint64_t part) {
        const std::size_t size = std::min(step, tensor.byteCount() - part * step);
        if (!isVerbatim ||
            !stored->copyInto(file.descriptor(), offset + part * step, tensor.byteOffset + part * step, size)) {
            thread_local Scratch scratch;
            const std::span bytes(scratch.take(size), size);
            reader.readDense(part * step, bytes);
            file.write(offset + part * step, bytes);
        }
        finish(part * step, size);
    });
} catch (const Error& error) {
    throw tensor.blame(error);
}

} // namespace tl::io
