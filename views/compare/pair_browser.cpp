#include "views/compare/pair_browser.h"

#include "views/kit/column_fitter.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/later.h"
#include "views/models/pair_table_model.h"

#include <QHeaderView>
#include <QLayout>
#include <QLineEdit>
#include <QTreeView>

namespace tl {

PairBrowser::PairBrowser(PairTableModel* model, QWidget* parent)
    : QWidget(parent), m_model(model), m_filter(makeSearchBox(tr("Filter pairs"), tr("Filter by name or status")))
{
    m_filter->setToolTip(tr("Every word must match: part of a name or status, a pattern with * or ?,\n"
                            "dtype:bf16 or is:damaged. A leading - excludes.\n"
                            "is:nan and is:inf both find the pairs that differ in a NaN or an infinity."));
    m_table = makeList(tr("Pairs"), model);
    m_table->setTextElideMode(Qt::ElideLeft);
    m_table->header()->setSortIndicator(PairTableModel::Position, Qt::AscendingOrder);
    m_table->setSortingEnabled(true);
    using Column = PairTableModel::Column;
    // The selected pair shows the hidden ones.
    m_columns = new ColumnFitter(m_table, {.stretching = Column::Name,
                                           .givingWay = {Column::Cosine, Column::WorstRow},
                                           .neededOnlyIfFilled = {Column::Type, Column::Bits, Column::Sqnr},
                                           .hidden = {Column::MaxAbs, Column::MeanAbs, Column::Rmse}});
    connect(model, &PairTableModel::cellsChanged, m_columns, &ColumnFitter::refreshCells);
    markAsSubjectList(m_table);
    leadDownInto(m_filter, [this] {
        choose(m_table->currentIndex());
        m_table->setFocus();
    });

    setFocusProxy(m_table);

    layOutPane(this, {m_filter}, m_table);

    connect(m_filter, &QLineEdit::textChanged, model,
            [model](const QString& text) { model->setFilter(TensorFilter(text.toStdString())); });
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (index.isValid() && m_model->positionAt(index) != m_position)
            choose(index);
    });
    connect(m_table, &QTreeView::pressed, this, &PairBrowser::choose);
    connect(model, &PairTableModel::modelReset, this, [this] { m_position.reset(); });
    connect(model, &PairTableModel::layoutChanged, this, [this] {
        onceLaidOut(m_table, m_model->positionCount(), [this] {
            if (!m_table->currentIndex().isValid() || showsStandIn())
                select(m_wantedPosition);
        });
    });
}

void PairBrowser::choose(const QModelIndex& index)
{
    if (!index.isValid() || (m_model->positionAt(index) == m_position && !showsStandIn()))
        return;
    m_position = m_wantedPosition = m_model->positionAt(index);
    emit currentChanged();
}

void PairBrowser::select(int position)
{
    m_wantedPosition = position;
    QModelIndex index = position < m_model->positionCount() ? m_model->indexOf(position) : QModelIndex();
    if (!index.isValid())
        index = m_model->index(0, 0);
    const auto shownPosition = index.isValid() ? std::optional(m_model->positionAt(index)) : std::nullopt;
    const bool isNew = std::exchange(m_position, shownPosition) != shownPosition;
    m_table->setCurrentIndex(index);
    m_table->scrollTo(index, QAbstractItemView::PositionAtCenter);
    if (isNew)
        emit currentChanged();
}

void PairBrowser::reveal(int position)
{
    if (!m_model->indexOf(position).isValid())
        m_filter->clear();
    select(position);
}

void PairBrowser::putWorstFirst(bool isQuantized)
{
    const int sorted = m_table->header()->sortIndicatorSection();
    if (std::exchange(m_isQuantized, isQuantized) == isQuantized)
        return;
    // The signal to noise says the same as the relative error, and the names need the room.
    m_columns->letGiveWay(PairTableModel::RelL2, isQuantized);
    if (sorted == PairTableModel::Position || sorted == PairTableModel::Sqnr)
        m_table->sortByColumn(isQuantized ? PairTableModel::Sqnr : PairTableModel::Position, Qt::AscendingOrder);
}

void PairBrowser::focusFilter()
{
    m_filter->setFocus();
    m_filter->selectAll();
}

void PairBrowser::addControl(QWidget* control)
{
    layout()->itemAt(0)->layout()->addWidget(control);
}

} // namespace tl
