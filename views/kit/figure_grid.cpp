#include "views/kit/figure_grid.h"

#include "views/kit/controls.h"
#include "views/kit/plain_text.h"

#include <QGridLayout>
#include <QLabel>
#include <numeric>

namespace tl {

FigureGrid::FigureGrid(const QString& title, Form form, QWidget* parent)
    : QWidget(parent), m_form(form), m_grid(new QGridLayout)
{
    setAccessibleName(title);
    m_grid->setHorizontalSpacing(10);
    m_grid->setVerticalSpacing(form == Form::Column ? 2 : 0);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    if (form == Form::Column) {
        layout->addWidget(makeHeading(1.0, title));
        // Typical numbers all get the same room, so that the plot beside them stays put from one tensor to the next.
        m_grid->setColumnMinimumWidth(1, fontMetrics().horizontalAdvance("-0.00088888"));
    }
    layout->addLayout(m_grid);
}

void FigureGrid::setFigures(const QList<Figure>& figures)
{
    while (m_cells.size() < figures.size()) {
        const auto [label, value] = m_cells.emplace_back(makeLabel({}, Tone::Muted), makeLabel());
        if (m_form == Form::Column)
            value->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        value->setTextInteractionFlags(Qt::TextSelectableByMouse);
        for (QLabel* part : {label, value}) {
            part->setWordWrap(false);
            part->setMinimumWidth(m_form == Form::Column ? 0 : 1);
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

int FigureGrid::fittingColumns() const
{
    constexpr int mostColumns = 8;
    for (int columns = mostColumns; columns > 1; --columns) {
        QList<int> widths(columns);
        for (qsizetype i = 0; i < m_cells.size(); ++i) {
            for (const QLabel* part : {m_cells[i].first, m_cells[i].second})
                widths[i % columns] = std::max(widths[i % columns], fontMetrics().horizontalAdvance(part->text()));
        }
        if (std::reduce(widths.begin(), widths.end()) + columns * m_grid->horizontalSpacing() <= width())
            return columns;
    }
    return 1;
}

void FigureGrid::arrange()
{
    const int columns = m_form == Form::Row ? fittingColumns() : 0;
    if (std::exchange(m_columns, columns) == columns && m_grid->count() == 2 * m_cells.size())
        return;

    for (int i = 0; i < m_cells.size(); ++i) {
        const auto [label, value] = m_cells[i];
        for (QLabel* part : {label, value}) {
            const int side = part == label ? 0 : 1;
            m_grid->removeWidget(part);
            if (m_form == Form::Row)
                m_grid->addWidget(part, i / columns * 2 + side, i % columns);
            else
                m_grid->addWidget(part, i, side);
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
