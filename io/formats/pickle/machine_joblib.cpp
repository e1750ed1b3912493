// The one place where a file departs from the pickle format: the arrays of `joblib.dump`.
#include "io/formats/pickle/arguments.h"
#include "io/formats/pickle/literals.h"
#include "io/formats/pickle/machine.h"
#include "model/core/arithmetic.h"

#include <numeric>

namespace tl::io::pickle {
namespace {

// Positions in the state of a `numpy.dtype`.
constexpr std::size_t dtypeSizeItem = 5;
constexpr std::size_t dtypeFlagsItem = 7;

std::int64_t dtypeStateNumber(const Object& dtype, std::size_t position)
{
    const auto state = dtype.state.items();
    return position < state.size() ? state[position].scalar<std::int64_t>().value_or(0) : 0;
}

/// The state gives the size of strings and records, and the code that of numbers: `f4`.
std::uint64_t itemBytesOf(const Object& dtype)
{
    if (const std::int64_t size = dtypeStateNumber(dtype, dtypeSizeItem); size > 0)
        return static_cast<std::uint64_t>(size);
    const std::string_view code = dtype.argument(0).text();
    const std::int64_t size = code.size() < 2 ? -1 : parseDecimal(code.substr(1)).value_or(-1);
    return sizeFrom(Value(size), "the size of a joblib array's dtype");
}

} // namespace

void Machine::readJoblibData(Object& wrapper)
{
    constexpr std::size_t mostAttributes = 16;
    const Dict* attributes = wrapper.state.as<Dict>();
    if (attributes == nullptr || attributes->entries.size() > mostAttributes || m_isInsideJoblibArray)
        throw Error("a joblib array is malformed");
    const Object* dtype = wrapper.state.get("dtype").as<Object>();
    if (dtype == nullptr)
        throw Error("a joblib array has no dtype");

    const bool holdsObjects = (dtypeStateNumber(*dtype, dtypeFlagsItem) & 1) != 0;
    if (holdsObjects) {
        // It is a pickle of its own, with its own stack and memo.
        Machine inner(m_pickle, position(), m_stop);
        inner.m_memoryUsed = m_memoryUsed;
        inner.m_steps = m_steps;
        inner.m_isInsideJoblibArray = true;
        push(inner.run());
        m_memoryUsed = inner.m_memoryUsed;
        m_steps = inner.m_steps;
        m_cursor.skip(inner.position() - position());
    } else {
        if (!wrapper.state.get("numpy_array_alignment_bytes").isNone())
            m_cursor.skip(m_cursor.byte());
        const Shape shape = shapeFrom(wrapper.state.get("shape"), "shape");
        pushBytes(std::accumulate(shape.begin(), shape.end(), itemBytesOf(*dtype), checkedProduct));
    }
    pushSequence(Sequence::Kind::Tuple, popValues(1));
    wrapper.arguments = pop();
    wrapper.made = Object::Made::Otherwise;
}

} // namespace tl::io::pickle
