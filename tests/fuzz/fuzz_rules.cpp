// The libFuzzer target for layout rules and accepted conventions. What parses must survive its own text, and lay out
// any tensor that it fits.

#include "model/layout/assembly.h"
#include "model/layout/layout_rule.h"
#include "model/tensor/tensor_reader.h"
#include <algorithm>

namespace {

using namespace tl;

void layOutAndBack(const Steps& steps)
{
    Tensor tensor{.dtype = DType::F64, .shape = {4, 6, 8}};
    tensor.attach(memorySource(std::string(tensor.byteCount(), '\1'), "input"), 0);
    shapeBefore(tensor.shape, steps);
    if (!shapeAfter(tensor.shape, steps))
        return;
    const Tensor whole = assembled(tensor.shape, {{steps, laidOut(tensor, steps)}});
    const std::vector<double> values = TensorReader(whole).readValues(0, tensor.elementCount());
    if (!changesValues(steps) &&
        values.size() - std::ranges::count(values, 0.0) != coveredElements(tensor.shape, {steps}))
        std::abort();
}

template <class Rule>
std::optional<Rule> parsedTwice(std::string_view text)
{
    std::optional<Rule> rule;
    try {
        rule = Rule::parse(text);
    } catch (const Error&) {
        return std::nullopt; // A refusal is a right answer.
    }
    if (Rule::parse(rule->text()) != *rule)
        std::abort();
    return rule;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    const std::string text(data, data + size);
    parsedTwice<Acceptance>(text);
    const std::optional<LayoutRule> rule = parsedTwice<LayoutRule>(text);
    if (NumberedName::of(text).text() != text)
        std::abort();
    try {
        if (rule) {
            const NameIndex names({"h.0.q", "h.1.q#2", "q"});
            rule->names.partnersIn(names, names);
            rule->names.partnerOf(names[1]);
            layOutAndBack(rule->layout.b);
        }
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
