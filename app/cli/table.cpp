#include "app/cli/table.h"

#include "app/cli/terminal.h"
#include "model/core/text.h"

namespace tl::cli {

Table::Table(std::vector<Column> columns) : m_columns(std::move(columns)), m_widths(m_columns.size()) {}

void Table::addRow(std::vector<std::string> cells)
{
    // One freak name should not push every other row off the screen.
    constexpr std::size_t widestColumn = 100;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        cells[i] = printable(cells[i]);
        if (!cells[i].empty())
            m_widths[i] =
                std::max({m_widths[i], m_columns[i].title.size(), std::min(displayWidth(cells[i]), widestColumn)});
    }
    m_rows.push_back(std::move(cells));
}

void Table::print() const
{
    if (m_rows.empty())
        return;
    std::vector<std::string> titles;
    titles.reserve(m_columns.size());
    for (const Column& column : m_columns)
        titles.push_back(column.title);
    cli::print(formatRow(titles));
    for (const auto& row : m_rows)
        cli::print(formatRow(row));
    cli::print("\n");
}

std::string Table::formatRow(const std::vector<std::string>& cells) const
{
    std::string line;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (m_widths[i] == 0)
            continue;
        const std::size_t padding = m_widths[i] - std::min(m_widths[i], displayWidth(cells[i]));
        line.append(m_columns[i].align == Right ? padding : 0, ' ').append(cells[i]);
        line.append(m_columns[i].align == Right ? 2 : padding + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return line + '\n';
}

} // namespace tl::cli
