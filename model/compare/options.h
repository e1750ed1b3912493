#pragma once

#include "model/layout/layout_rule.h"
#include "model/tensor/renaming.h"
#include "model/tensor/selection.h"
#include <optional>

namespace tl {

enum class Rule : std::uint8_t { Activations, Weights, Exact, Allclose };
/// From fine to coarse.
enum class Precision : std::uint8_t { F32, Tf32, F16, Bf16 };

inline constexpr std::array<std::string_view, 4> ruleNames{"activations", "weights", "exact", "allclose"};
inline constexpr std::array<std::string_view, 4> precisionNames{"f32", "tf32", "f16", "bf16"};

std::string_view nameOf(Rule rule);
std::string_view nameOf(Precision precision);
std::optional<Rule> ruleNamed(std::string_view name);
/// Takes any usual spelling, such as `fp16` or `torch.bfloat16`.
std::optional<Precision> precisionNamed(std::string_view name);

/// Pairs whose name matches are judged by this alone.
struct ErrorLimit {
    std::string pattern;
    double relL2 = 0;

    /// `GLOB=NUMBER`
    static ErrorLimit parse(std::string_view text);
    std::string text() const;
};

/// What a user may say about a comparison. What is absent is inferred.
struct CompareOptions {
    std::optional<Rule> rule;
    std::optional<Precision> precision;
    /// For `Allclose`, which giving either implies.
    std::optional<double> atol;
    std::optional<double> rtol;
    std::vector<ErrorLimit> limits;
    /// A tensor of either side that is 0 at the places to leave out.
    std::string mask;

    /// The groups to compare; empty for a whole file.
    std::string rootA;
    std::string rootB;
    /// A pair is in if either name is included and neither is excluded.
    Selection selection;
    /// Names of A and B.
    std::vector<std::pair<std::string, std::string>> manualPairs;
    std::vector<LayoutRule> layouts;
    std::vector<RenameRule> renames;
    bool matchValues = false;
    std::vector<Acceptance> accepted;
    /// What had no partner when the rules were saved. Only an export that has no B to look at reads these.
    std::vector<NamePattern> onlyInA;
    std::vector<NamePattern> onlyInB;

    /// The verdict is `Different` if a smaller share of A's tensors has a partner.
    std::optional<double> minPaired;
    /// Shapes must agree as they are, or as a layout rule leaves them.
    bool sameShapes = false;
    /// A tensor that only one side has, or a part of one, is no failure.
    bool allowsMissing = false;
    /// The file that these were read from, which no report may replace. Empty if there is none.
    std::string ruleFile;

    /// Throws if a number is NaN, infinite or out of its range.
    void validate() const;
    /// Takes what `later` says, and adds its lists to these.
    void overrideWith(const CompareOptions& later);
    void swapSides();
};

} // namespace tl
