#include "app/cli/table.h"

#include "app/cli/terminal.h"
#include "model/core/text.h"

namespace tl::cli {

Table::Table(std::vector<Column> columns) : m_columns(std::move(columns)), m_widths(m_columns.size()) {}

void Table::addRow(const std::vector<std::string_view>& cells)
{
    // One freak name should not push every other row off the screen.
    constexpr std::size_t widestColumn = 100;
    for (std::size_t i = 0; i < m_columns.size(); ++i) {
        const std::string text = i < cells.size() ? printable(cells[i]) : std::string();
        m_text += text;
        m_cells.push_back({text.size(), displayWidth(text)});
        if (!text.empty())
            m_widths[i] =
                std::max({m_widths[i], m_columns[i].title.size(), std::min(m_cells.back().width, widestColumn)});
    }
}

void Table::print() const
{
    if (m_cells.empty())
        return;
    std::string line;
    for (std::size_t i = 0; i < m_columns.size(); ++i)
        appendCell(line, i, m_columns[i].title, m_columns[i].title.size());
    std::size_t offset = 0;
    for (std::size_t i = 0; i < m_cells.size(); offset += m_cells[i++].bytes)
        appendCell(line, i % m_columns.size(), std::string_view(m_text).substr(offset, m_cells[i].bytes),
                   m_cells[i].width);
    cli::print("\n");
}

void Table::appendCell(std::string& line, std::size_t column, std::string_view text, std::size_t width) const
{
    if (m_widths[column] != 0) {
        const std::size_t padding = m_widths[column] - std::min(m_widths[column], width);
        const bool isRight = m_columns[column].align == Right;
        line.append(isRight ? padding : 0, ' ').append(text).append(isRight ? 2 : padding + 2, ' ');
    }
    if (column + 1 == m_columns.size()) {
        line.erase(line.find_last_not_of(' ') + 1);
        cli::print(line += '\n');
        line.clear();
    }
}

} // namespace tl::cli
