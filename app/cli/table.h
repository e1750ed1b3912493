#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tl::cli {

/// Text in aligned columns. A column that is empty in every row is left out.
class Table {
public:
    enum Align : std::uint8_t { Left, Right };
    struct Column {
        std::string title;
        Align align = Left;
    };

    explicit Table(std::vector<Column> columns);

    /// Cells may hold any text, and the last ones may be left out.
    void addRow(std::vector<std::string> cells);
    void print() const;

private:
    std::string formatRow(const std::vector<std::string>& cells) const;

    std::vector<Column> m_columns;
    std::vector<std::size_t> m_widths;
    std::vector<std::vector<std::string>> m_rows;
};

} // namespace tl::cli
