#include "io/formats/pickle/pickle.h"

#include "io/formats/pickle/machine.h"

#include <algorithm>
#include <array>

namespace tl::io::pickle {
namespace {

/// `cmodule\nname\n`, as opposed to prose that starts with a c.
bool startsWithGlobal(std::string_view head)
{
    constexpr std::string_view nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    if (!head.starts_with('c'))
        return false;
    for (int line = 0; line < 2; ++line) {
        const std::size_t end = head.find_first_not_of(nameCharacters);
        if (end == 0 || end == std::string_view::npos || head[end] != '\n')
            return false;
        head.remove_prefix(end + 1);
    }
    return head.starts_with('p') || head.starts_with('q') || head.starts_with('(');
}

} // namespace

Pickle::Pickle(SourcePtr source, std::uint64_t offset, const std::stop_token& stop)
    : m_source(std::move(source)), m_begin(offset)
{
    Machine machine(*this, offset, stop);
    m_root = machine.run();
    m_end = machine.position();
}

bool Pickle::hasOnlyPlainOpcodes() const
{
    std::bitset<256> others = m_opcodesUsed;
    for (const Op op :
         {Op::Append,         Op::Appends, Op::BinFloat,   Op::BinGet,     Op::BinInt,     Op::BinInt1,   Op::BinInt2,
          Op::BinPersId,      Op::BinPut,  Op::BinUnicode, Op::Build,      Op::EmptyDict,  Op::EmptyList, Op::EmptySet,
          Op::EmptyTuple,     Op::Global,  Op::Long1,      Op::LongBinGet, Op::LongBinPut, Op::Mark,      Op::NewFalse,
          Op::NewObj,         Op::NewTrue, Op::None,       Op::Proto,      Op::Reduce,     Op::SetItem,   Op::SetItems,
          Op::ShortBinString, Op::Tuple,   Op::Tuple1,     Op::Tuple2,     Op::Tuple3})
        others.reset(static_cast<std::size_t>(op));
    return others.none();
}

bool looksLikePickle(std::string_view head)
{
    if (head.size() >= 2 && static_cast<Op>(head[0]) == Op::Proto)
        return head[1] >= 2 && static_cast<unsigned>(head[1]) <= highestProtocol;
    // Protocols 0 and 1 have no signature, but begin with a container or a class.
    head.remove_prefix(std::min(head.find_first_not_of('('), head.size()));
    constexpr std::array<std::string_view, 6> containers{"dp0\n", "dp1\n", "lp0\n", "lp1\n", "}q", "]q"};
    return startsWithGlobal(head) ||
           std::ranges::any_of(containers, [&](std::string_view start) { return head.starts_with(start); });
}

} // namespace tl::io::pickle
