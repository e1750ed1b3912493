#pragma once

#include "model/tensor/dtype.h"
#include <array>
#include <string>
#include <vector>

namespace tl {

/// The activation functions that ports mistake for each other.
enum class Activation : std::uint8_t { ErfGelu, TanhGelu, QuickGelu, Silu, Relu, LeakyRelu };

inline constexpr std::array allActivations{Activation::ErfGelu, Activation::TanhGelu, Activation::QuickGelu,
                                           Activation::Silu,    Activation::Relu,     Activation::LeakyRelu};

/// "erf GELU"
std::string_view nameOf(Activation activation);

double activate(Activation activation, double x);

/// As the usual formula gives it when each of its steps is rounded to `dtype`.
double activateInSteps(Activation activation, double x, DType dtype);

/// The function that one side applies, and the values that show it.
struct SeenActivation {
    Activation function = Activation::ErfGelu;
    std::vector<float> inputs;
    std::vector<float> outputs;
};

struct ActivationCurves {
    /// The name in A of the tensor that the inputs are from.
    std::string inputName;
    SeenActivation a;
    SeenActivation b;
};

} // namespace tl
