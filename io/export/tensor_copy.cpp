#include "io/export/tensor_copy.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/tensor_reader.h"

namespace tl::io {

void copyTensor(const Tensor& tensor, const AtomicFile& file, std::uint64_t offset, Progress& progress,
                const std::stop_token& stop)
try {
    const bool isVerbatim = tensor.isContiguous() && tensor.encoding == Encoding{};
    // Strided tensors need large reads to be read in whole tiles.
    const std::uint64_t step = tensor.isContiguous() ? 1 << 20 : 8 << 20;
    const TensorReader reader(tensor);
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
        file.startFlushing(offset + part * step, size);
        progress.advance(size);
    });
} catch (const Error& error) {
    throw tensor.blame(error);
}

} // namespace tl::io
