#pragma once

#include "io/formats/pickle/pickle.h"
#include "model/tensor/tensor.h"

#include <unordered_map>

/// Reads the arguments of calls that we know. Each throws, naming `what`, if the value is of the wrong kind.
namespace tl::io::pickle {

std::uint64_t sizeFrom(const Value& value, const std::string& what);
double numberFrom(const Value& value, const std::string& what);
/// A tuple or list of sizes, or a `torch.Size`.
Shape shapeFrom(const Value& value, const std::string& what);

/// "a string", "an object of class x.Y"
std::string describeKind(const Value& value);

/// Turns each spelling of `bytes` into a source, once per value however often that is referred to.
class ByteStrings {
public:
    explicit ByteStrings(SourcePtr pickleSource) : m_pickleSource(std::move(pickleSource)) {}

    /// Null if the value does not stand for bytes.
    SourcePtr sourceOf(Value value);

private:
    SourcePtr m_pickleSource;
    std::unordered_map<const void*, SourcePtr> m_known;
};

} // namespace tl::io::pickle
