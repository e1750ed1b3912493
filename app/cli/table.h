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
    void addRow(const std::vector<std::string_view>& cells);
    void addCells(const std::vector<std::string>& cells) { addRow({cells.begin(), cells.end()}); }
    void print() const;

private:
    struct Cell {
        std::size_t bytes;
        std::size_t width;
    };

    /// Prints the line after its last column.
    void appendCell(std::string& line, std::size_t column, std::string_view text, std::size_t width) const;

    std::vector<Column> m_columns;
    std::vector<std::size_t> m_widths;
    /// All cells, row by row. A string for each would make a long table slow.
    std::string m_text;
    std::vector<Cell> m_cells;
};

} // namespace tl::cli
