#include "io/formats/numpy/npy_header.h"

#include "model/core/limits.h"
#include "model/core/text.h"

#include <charconv>
#include <optional>

namespace tl::io {
namespace {

class Scanner {
public:
    explicit Scanner(std::string_view text) : m_rest(text) {}

    bool accept(std::string_view token)
    {
        skipSpace();
        const bool found = m_rest.starts_with(token);
        m_rest.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void expect(std::string_view token)
    {
        if (!accept(token))
            throw unexpected("'" + std::string(token) + "'");
    }

    std::string string()
    {
        char quote = '\0';
        if (accept("'"))
            quote = '\'';
        else if (accept("\""))
            quote = '"';
        const std::size_t end = m_rest.find(quote);
        if (quote == '\0' || end == std::string_view::npos)
            throw unexpected("a string");
        std::string text(m_rest.substr(0, end));
        m_rest.remove_prefix(end + 1);
        return text;
    }

    bool boolean()
    {
        if (accept("True"))
            return true;
        expect("False");
        return false;
    }

    Shape shape()
    {
        expect("(");
        Shape sizes;
        while (!accept(")")) {
            if (sizes.size() == limits::rank)
                limits::refuse("axes (rank)", limits::rank);
            const auto [end, status] =
                std::from_chars(m_rest.data(), m_rest.data() + m_rest.size(), sizes.emplace_back());
            if (status != std::errc())
                throw unexpected("a size");
            m_rest.remove_prefix(static_cast<std::size_t>(end - m_rest.data()));
            accept("L");
            accept(",");
        }
        return sizes;
    }

    /// A type code, or the list of a record's fields, which is only skipped.
    std::string descr()
    {
        if (!accept("["))
            return string();
        for (std::size_t depth = 1; depth > 0;) {
            if (m_rest.empty())
                throw unexpected("']'");
            if (m_rest.front() == '\'' || m_rest.front() == '"') {
                string();
                continue;
            }
            depth += m_rest.front() == '[' ? 1 : 0;
            depth -= m_rest.front() == ']' ? 1 : 0;
            m_rest.remove_prefix(1);
        }
        return "records";
    }

private:
    void skipSpace() { m_rest.remove_prefix(std::min(m_rest.find_first_not_of(" \t\r\n"), m_rest.size())); }

    Error unexpected(const std::string& expected) const
    {
        return Error::mismatch(".npy header", expected, m_rest.empty() ? "its end" : "'" + elided(m_rest, 20) + "'");
    }

    std::string_view m_rest;
};

} // namespace

ArrayLayout parseNpyHeader(std::string_view text)
{
    Scanner scanner(text);
    std::optional<std::string> descr;
    std::optional<bool> fortranOrder;
    std::optional<Shape> shape;
    scanner.expect("{");
    while (!scanner.accept("}")) {
        const std::string key = scanner.string();
        scanner.expect(":");
        if (key == "descr")
            descr = scanner.descr();
        else if (key == "fortran_order")
            fortranOrder = scanner.boolean();
        else if (key == "shape")
            shape = scanner.shape();
        else
            throw Error::mismatch(".npy header", "descr, fortran_order or shape", "'" + elided(key, 40) + "'");
        scanner.accept(",");
    }
    if (!descr || !fortranOrder || !shape)
        throw Error("the .npy header lacks descr, fortran_order or shape");
    return {*descr, *fortranOrder, *shape, {}};
}

} // namespace tl::io
