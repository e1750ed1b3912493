#include "model/compare/activation_curves.h"

#include "model/tensor/decode.h"
#include <cmath>
#include <numbers>

namespace tl {
namespace {

template <class Round>
double activateWith(Activation activation, double x, Round round)
{
    const auto timesSigmoid = [&](double argument) { return round(x * round(1 / (1 + std::exp(-argument)))); };
    switch (activation) {
    case Activation::ErfGelu:
        return round(x / 2 * round(1 + round(std::erf(round(x / std::numbers::sqrt2)))));
    case Activation::TanhGelu: {
        const double cubic = round(x + round(0.044715 * round(x * x * x)));
        return round(x / 2 * round(1 + round(std::tanh(round(std::sqrt(2 / std::numbers::pi) * cubic)))));
    }
    case Activation::QuickGelu:
        return timesSigmoid(round(1.702 * x));
    case Activation::Silu:
        return timesSigmoid(x);
    case Activation::Relu:
        return std::max(x, 0.0);
    case Activation::LeakyRelu:
        return x < 0 ? round(0.01 * x) : x;
    }
    return NAN;
}

} // namespace

std::string_view nameOf(Activation activation)
{
    constexpr std::array<std::string_view, allActivations.size()> names{"erf GELU", "tanh GELU", "quick GELU",
                                                                        "SiLU",     "ReLU",      "leaky ReLU"};
    return names[static_cast<std::size_t>(activation)];
}

double activate(Activation activation, double x)
{
    return activateWith(activation, x, [](double value) { return value; });
}

double activateInSteps(Activation activation, double x, DType dtype)
{
    return activateWith(activation, x, [dtype](double value) { return roundTo(dtype, value); });
}

} // namespace tl
