#pragma once

#include "io/formats/pickle/opcodes.h"

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

namespace tl::io::pickle {

/// Writes protocol 2, with only the opcodes that `torch.load(weights_only=True)` accepts.
class PickleWriter {
public:
    PickleWriter();

    PickleWriter& op(Op code);
    PickleWriter& boolean(bool value) { return op(value ? Op::NewTrue : Op::NewFalse); }
    PickleWriter& integer(std::int64_t value);
    /// From its decimal digits.
    PickleWriter& bigInteger(std::string_view digits);
    PickleWriter& real(double value);
    PickleWriter& text(std::string_view utf8);
    /// Python 2's `str`.
    PickleWriter& rawText(std::string_view bytes);
    PickleWriter& bytes(std::string_view content);

    // These are written once and then referred to, which keeps the pickle of very many tensors small.
    PickleWriter& sharedText(const std::string& utf8);
    PickleWriter& global(const std::string& module, const std::string& name);
    PickleWriter& sizes(const std::vector<std::uint64_t>& values);

    /// Puts the value on top of the stack in the memo, and returns its place there.
    std::uint32_t remember();
    PickleWriter& recall(std::uint32_t place);

    std::string finish();

private:
    PickleWriter& littleEndian(std::uint64_t value, std::size_t width);
    PickleWriter& sized(Op code, std::string_view content);
    PickleWriter& shared(std::string key, const std::function<void()>& write);

    std::string m_bytes;
    std::uint32_t m_memoSize = 0;
    std::unordered_map<std::string, std::uint32_t> m_shared;
};

} // namespace tl::io::pickle
