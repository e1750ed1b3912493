#include "io/numpy/pickled_array.h"

#include "io/pickle/arguments.h"

namespace tl::io {
namespace {

using pickle::Object;
using pickle::Value;

std::string descrFrom(const Value& dtype)
{
    const auto descr = dtype.as<Object>() != nullptr ? pickledDescr(*dtype.as<Object>()) : std::nullopt;
    if (!descr)
        throw Error::mismatch("NumPy array", "a dtype", pickle::describeKind(dtype));
    return *descr;
}

PickledArray fromState(std::span<const Value> state)
{
    // The first item, a version, is absent in the oldest pickles.
    if (state.size() != 4 && state.size() != 5)
        throw Error::mismatch("NumPy array", "a state of 5 items", std::to_string(state.size()));
    state = state.last(4);
    const bool fortranOrder = state[2].scalar<bool>().value_or(false) || state[2].scalar<std::int64_t>() == 1;
    return {{descrFrom(state[1]), fortranOrder, pickle::shapeFrom(state[0], "shape")}, state[3]};
}

} // namespace

std::optional<PickledArray> pickledArray(const Object& object)
{
    const std::string_view name = object.className();
    if (!name.starts_with("numpy.core.") && !name.starts_with("numpy._core."))
        return std::nullopt;
    if (name.ends_with(".multiarray._reconstruct"))
        return fromState(object.state.items());
    if (name.ends_with(".multiarray.scalar"))
        return PickledArray{{.descr = descrFrom(object.argument(0))}, object.argument(1), true};
    if (!name.ends_with(".numeric._frombuffer"))
        return std::nullopt;
    PickledArray array{{descrFrom(object.argument(1)), object.argument(3).text() == "F",
                        pickle::shapeFrom(object.argument(2), "shape")},
                       object.argument(0)};
    if (!object.argument(4).isNone())
        array.layout.axisOrder = pickle::shapeFrom(object.argument(4), "axis order");
    return array;
}

std::optional<std::string> pickledDescr(const Object& object)
{
    if (object.className() != "numpy.dtype")
        return std::nullopt;
    constexpr std::size_t longestCode = 32;
    const auto state = object.state.items();
    return std::string(state.size() > 1 ? state[1].text().substr(0, 1) : "") +
           std::string(object.argument(0).text().substr(0, longestCode));
}

} // namespace tl::io
