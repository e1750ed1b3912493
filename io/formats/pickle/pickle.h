#pragma once

#include "io/formats/pickle/value.h"
#include "model/tensor/byte_source.h"

#include <bitset>
#include <deque>
#include <stop_token>
#include <tuple>

namespace tl::io::pickle {

/// One pickle of any protocol, interpreted without importing or calling anything.
class Pickle {
public:
    /// Reads from `offset` up to the pickle's STOP. Throws if it is invalid, cut off or over a limit.
    Pickle(SourcePtr source, std::uint64_t offset, const std::stop_token& stop);
    Pickle(const Pickle&) = delete;
    Pickle& operator=(const Pickle&) = delete;

    const Value& root() const { return m_root; }
    const SourcePtr& source() const { return m_source; }
    /// For a source that begins with the same bytes, as far as the pickle goes.
    void replaceSource(SourcePtr source) { m_source = std::move(source); }
    /// The offset just after it.
    std::uint64_t end() const { return m_end; }
    std::uint64_t size() const { return m_end - m_begin; }

    /// Whether it has only the opcodes that `torch.load(weights_only=True)` knows.
    bool hasOnlyPlainOpcodes() const;

    template <class Node>
    std::deque<Node>& all() const
    {
        return std::get<std::deque<Node>>(m_nodes);
    }

private:
    friend class Machine;

    SourcePtr m_source;
    std::uint64_t m_begin;
    std::uint64_t m_end = 0;
    Value m_root;
    std::bitset<256> m_opcodesUsed;
    /// Values point at them, and so may mark them.
    mutable std::tuple<std::deque<Text>, std::deque<Bytes>, std::deque<BigInt>, std::deque<Global>,
                       std::deque<Sequence>, std::deque<Dict>, std::deque<Object>, std::deque<Persistent>>
        m_nodes;
};

/// Whether a file that begins like this is likely a pickle.
bool looksLikePickle(std::string_view head);

} // namespace tl::io::pickle
