#pragma once

#include "model/engine/requests.h"

namespace tl::wire {

// What the rest of the program takes for granted of a value, and so must hold for one that has come over a link.

/// A message that no honest program would send.
class MalformedMessage : public Error {
public:
    using Error::Error;
};

void require(bool holds, const char* what);

/// Most values are safe whatever they hold.
template <class T>
void checkValue(const T& /*value*/)
{
}

void checkValue(const QuantizedForm& form);
void checkValue(const Tensor& tensor);
void checkValue(const Checkpoint& file);
void checkValue(const FolderEntry& entry);
void checkValue(const Summary& summary);
void checkValue(const Histogram& histogram);
void checkValue(const Digest& digest);
void checkValue(const PooledMatrix& plane);
void checkValue(const PictureSpread& spread);
void checkValue(const ValuePage& page);
void checkValue(const CompareOptions& options);
void checkValue(const TensorPair& pair);
void checkValue(const Comparison& comparison);
void checkValue(const SeenActivation& seen);
void checkValue(const AlignedPair& pair);
void checkValue(const AxisErrors& errors);
void checkValue(const PairDensity& density);
void checkValue(const PreparedExport& prepared);
void checkValue(const Series& series);
void checkValue(const UpdateFigures& figures);

} // namespace tl::wire
