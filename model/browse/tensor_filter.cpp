#include "model/browse/tensor_filter.h"

#include "model/core/text.h"
#include "model/tensor/dtype_spelling.h"
#include "model/tensor/selection.h"

namespace tl {

TensorFilter::TensorFilter(std::string_view query)
{
    using enum Term::Kind;
    constexpr std::string_view dtypePrefix = "dtype:";
    for (std::size_t begin = 0, end = 0; begin < query.size(); begin = end + 1) {
        end = std::min(query.find(' ', begin), query.size());
        const bool negated = query[begin] == '-';
        const std::string word = asciiLower(query.substr(begin, end - begin).substr(negated ? 1 : 0));
        if (word.starts_with(dtypePrefix))
            m_terms.push_back({DType, canonicalDtypeName(word.substr(dtypePrefix.size())), negated});
        else if (word == "is:nan")
            m_terms.push_back({Nan, {}, negated});
        else if (word == "is:inf")
            m_terms.push_back({Inf, {}, negated});
        else if (word == "is:damaged")
            m_terms.push_back({Damaged, {}, negated});
        else if (word.find_first_of("*?") != std::string::npos)
            m_terms.push_back({Pattern, "*" + word + "*", negated});
        else if (!word.empty())
            m_terms.push_back({Text, word, negated});
    }
}

bool TensorFilter::needsSummaries() const
{
    return std::ranges::any_of(
        m_terms, [](const Term& term) { return term.kind == Term::Kind::Nan || term.kind == Term::Kind::Inf; });
}

bool TensorFilter::matches(const Entry& entry) const
{
    if (m_terms.empty())
        return true;
    // Most names are in lower case already, and there may be very many.
    unsigned char capitals = 0;
    for (const char c : entry.name)
        capitals |= static_cast<unsigned char>(c - 'A') < 26 ? 1 : 0;
    const std::string lowered = capitals != 0 ? asciiLower(entry.name) : std::string();
    const std::string_view name = capitals != 0 ? lowered : entry.name;
    const auto holdsForATensor = [&](auto test) {
        return std::ranges::any_of(entry.tensors,
                                   [&](const Tensor* tensor) { return tensor != nullptr && test(*tensor); });
    };
    const auto holds = [&](const Term& term) {
        switch (term.kind) {
        case Term::Kind::Text:
            return name.find(term.text) != std::string_view::npos ||
                   (!entry.status.empty() && asciiLower(entry.status).find(term.text) != std::string::npos);
        case Term::Kind::Pattern:
            return matchesGlob(term.text, name);
        case Term::Kind::DType:
            return holdsForATensor(
                [&](const Tensor& tensor) { return asciiLower(tensor.typeName()).starts_with(term.text); });
        case Term::Kind::Nan:
            return entry.hasNan;
        case Term::Kind::Inf:
            return entry.hasInf;
        default:
            return holdsForATensor([](const Tensor& tensor) { return tensor.damaged; });
        }
    };
    return std::ranges::all_of(m_terms, [&](const Term& term) { return holds(term) != term.negated; });
}

bool TensorFilter::matches(const Tensor& tensor, const Summary* summary) const
{
    return matches({.name = tensor.name,
                    .tensors = {&tensor},
                    .hasNan = summary != nullptr && summary->nan != 0,
                    .hasInf = summary != nullptr && summary->inf() != 0});
}

} // namespace tl
