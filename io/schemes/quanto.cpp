// The weights of optimum-quanto are not decoded. They are claimed so that their codes never pass for real values.

#include "io/schemes/scheme.h"

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 4> quantoParts{"._data", "._data._data", "._scale", "._shift"};

bool claimsQuanto(const WeightParts& parts)
{
    return isNamedWeight(parts.name()) &&
           (parts.has("._data", isFp8) || parts.has("._data", isInteger) || parts.has("._data._data", isInteger));
}

FoldedWeight refuseQuanto(const WeightParts& /*parts*/)
{
    throw Error("it is quantized by optimum-quanto, whose layout is not known");
}

} // namespace

const Scheme quantoScheme{"optimum-quanto", quantoParts, claimsQuanto, refuseQuanto};

} // namespace tl::io
