#include "io/formats/ndarray/pickled_array.h"

#include "io/formats/pickle/arguments.h"

namespace tl::io {
namespace {

using pickle::Object;
using pickle::Value;

bool isNumpyDtype(const Value& value)
{
    return value.as<Object>() != nullptr && value.as<Object>()->className() == "numpy.dtype";
}

std::string descrFrom(const Value& dtype)
{
    const auto descr = dtype.as<Object>() != nullptr ? pickledDescr(*dtype.as<Object>()) : std::nullopt;
    if (!descr)
        throw Error::mismatch("NumPy array", "a dtype", pickle::describeKind(dtype));
    return *descr;
}

/// (version, shape, dtype, is Fortran, data), and whatever a subclass adds.
bool isArrayState(std::span<const Value> state)
{
    return state.size() >= 5 && state[0].scalar<std::int64_t>() == 1 && state[1].as<pickle::Sequence>() != nullptr &&
           isNumpyDtype(state[2]) && state[4].identity() != nullptr;
}

PickledArray fromState(std::span<const Value> state)
{
    // A subclass may pair the state with its attributes.
    if (!state.empty() && isArrayState(state[0].items()))
        state = state[0].items();
    // The first item, a version, is absent in the oldest pickles.
    if (state.size() != 4 && state.size() != 5 && !isArrayState(state))
        throw Error::mismatch("NumPy array", "a state of 5 items", std::to_string(state.size()));
    state = state.subspan(state.size() == 4 ? 0 : 1);
    const bool fortranOrder = state[2].scalar<bool>().value_or(false) || state[2].scalar<std::int64_t>() == 1;
    return {{descrFrom(state[1]), fortranOrder, pickle::shapeFrom(state[0], "shape")}, state[3]};
}

PickledArray fromBuffer(const Object& call)
{
    PickledArray array{
        {descrFrom(call.argument(1)), call.argument(3).text() == "F", pickle::shapeFrom(call.argument(2), "shape")},
        call.argument(0)};
    if (!call.argument(4).isNone())
        array.layout.axisOrder = pickle::shapeFrom(call.argument(4), "axis order");
    return array;
}

PickledArray fromJoblib(const Object& wrapper)
{
    return {{descrFrom(wrapper.state.get("dtype")), wrapper.state.get("order").text() == "F",
             pickle::shapeFrom(wrapper.state.get("shape"), "shape")},
            wrapper.argument(0)};
}

} // namespace

std::optional<PickledArray> pickledArray(Value value)
{
    if (isArrayState(value.items()))
        return fromState(value.items());
    Object* object = value.as<Object>();
    if (object == nullptr)
        return std::nullopt;
    if (pickle::isJoblibArray(object->className())) {
        if (object->argument(0).as<Object>() == nullptr)
            return fromJoblib(*object);
        object = object->argument(0).as<Object>();
        object->isTaken = true;
    }
    const std::string_view name = object->className();
    const auto state = object->state.items();
    if (name.starts_with("numpy.core.") || name.starts_with("numpy._core.")) {
        if (name.ends_with(".multiarray._reconstruct"))
            return fromState(state);
        if (name.ends_with(".multiarray.scalar"))
            return PickledArray{{.descr = descrFrom(object->argument(0))}, object->argument(1), true};
        if (name.ends_with(".numeric._frombuffer"))
            return fromBuffer(*object);
    }
    if (name.starts_with("jax.") && name.ends_with("_array") && isArrayState(object->argument(2).items()))
        return fromState(object->argument(2).items());
    if (isArrayState(object->arguments.items()))
        return fromState(object->arguments.items());
    if (!isArrayState(state))
        return std::nullopt;
    PickledArray array = fromState(state);
    if (name.starts_with("numpy.ma.") && state.size() > 5)
        array.mask = state[5];
    return array;
}

std::optional<std::string> pickledDescr(const Object& object)
{
    if (object.className() != "numpy.dtype")
        return std::nullopt;
    constexpr std::size_t longestCode = 32;
    constexpr std::size_t fieldNamesItem = 3;
    const auto state = object.state.items();
    if (state.size() > fieldNamesItem && !state[fieldNamesItem].isNone())
        return "records";
    // A dtype that a library has added is given by its class.
    const std::string_view added = object.argument(0).globalName();
    const std::string_view code = added.empty() ? object.argument(0).text() : added.substr(added.rfind('.') + 1);
    return std::string(state.size() > 1 ? state[1].text().substr(0, 1) : "") + std::string(code.substr(0, longestCode));
}

} // namespace tl::io
