#include "views/kit/figure_grid.h"

#include "views/kit/controls.h"
#include "views/kit/plain_text.h"

#include <QGridLayout>
#include <QLabel>

namespace tl {

FigureGrid::FigureGrid(const QString& title, Heading heading, QWidget* parent)
    : QWidget(parent), m_grid(new QGridLayout)
{
    setAccessibleName(title);
    QLabel* label = makeHeading(1.0);
    label->setText(title);
    label->setWordWrap(false);
    m_grid->setHorizontalSpacing(8);
    m_grid->setVerticalSpacing(1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, heading == Heading::Shown ? 6 : 0, 0, 0);
    layout->setSpacing(1);
    layout->addWidget(label);
    label->setVisible(heading == Heading::Shown);
    layout->addLayout(m_grid);
}

void FigureGrid::setFigures(const QList<Figure>& figures)
{
    while (m_cells.size() < figures.size()) {
        const auto [label, value] = m_cells.emplace_back(makeLabel({}, Tone::Muted), makeLabel());
        label->setContentsMargins(0, 5, 0, 0);
        value->setTextInteractionFlags(Qt::TextSelectableByMouse);
        for (QLabel* part : {label, value}) {
            part->setWordWrap(false);
            part->setParent(this);
        }
    }
    for (qsizetype i = 0; i < m_cells.size(); ++i) {
        const auto [label, value] = m_cells[i];
        const Figure figure = figures.value(i);
        label->setText(figure.label);
        label->setVisible(i < figures.size());
        value->setText(figure.value.isEmpty() ? "–" : figure.value);
        value->setToolTip(plainToolTip(figure.exact));
        value->setVisible(i < figures.size());
        setTone(value, figure.value.isEmpty() ? Tone::Muted : figure.tone);
    }
    arrange();
}

void FigureGrid::resizeEvent(QResizeEvent* /*event*/)
{
    arrange();
}

void FigureGrid::arrange()
{
    // Typical numbers all get the same room, so that the columns stay put from one tensor to the next.
    constexpr int mostColumns = 7;
    int cellWidth = fontMetrics().horizontalAdvance("-0.00088888");
    for (const auto& [label, value] : m_cells)
        cellWidth = std::max(cellWidth, fontMetrics().horizontalAdvance(value->text()));
    const int fitting = (width() + m_grid->horizontalSpacing()) / (cellWidth + m_grid->horizontalSpacing());
    const int columns = fitting >= mostColumns ? mostColumns : std::clamp(fitting, 1, 4);
    if (std::exchange(m_columns, columns) == columns && m_grid->count() == 2 * m_cells.size())
        return;
    for (int column = 0; column < mostColumns; ++column)
        m_grid->setColumnStretch(column, column < columns ? 1 : 0);
    for (int i = 0; i < m_cells.size(); ++i) {
        const auto [label, value] = m_cells[i];
        for (QLabel* part : {label, value}) {
            m_grid->removeWidget(part);
            m_grid->addWidget(part, i / columns * 2 + (part == label ? 0 : 1), i % columns);
        }
    }
}

QString FigureGrid::valueOf(const QString& label) const
{
    for (const auto& [name, value] : m_cells) {
        if (name->text() == label)
            return value->text();
    }
    return {};
}

} // namespace tl
