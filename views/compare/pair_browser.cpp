#include "views/compare/pair_browser.h"

#include "views/kit/controls.h"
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
    m_table = makeItemView(tr("Pairs"), model);
    m_table->setRootIsDecorated(false);
    m_table->setTextElideMode(Qt::ElideLeft);
    m_table->header()->setSortIndicator(PairTableModel::Position, Qt::AscendingOrder);
    m_table->setSortingEnabled(true);
    const QString number = "0.0008888";
    fitColumns(m_table, {QString::number(std::max(model->rowCount(), 99)), "", "downstream 8", number, "Worst row",
                         number, number, number, "-0.888888"});
    // The selected pair shows these.
    for (const int column : {PairTableModel::MaxAbs, PairTableModel::MeanAbs, PairTableModel::Rmse})
        m_table->hideColumn(column);
    setFocusProxy(m_table);

    layOutPane(this, {m_filter}, m_table);

    connect(m_filter, &QLineEdit::textChanged, model,
            [model](const QString& text) { model->setFilter(TensorFilter(text.toStdString())); });
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (index.isValid() && std::exchange(m_position, m_model->positionAt(index)) != m_model->positionAt(index))
            emit currentChanged();
    });
    connect(model, &PairTableModel::modelReset, this, [this] { m_position.reset(); });
    connect(model, &PairTableModel::layoutChanged, this, [this] {
        if (m_position && !m_table->currentIndex().isValid())
            showPosition();
    });
}

void PairBrowser::select(int position)
{
    if (position >= m_model->positionCount())
        return;
    const bool isNew = std::exchange(m_position, position) != position;
    showPosition();
    if (isNew)
        emit currentChanged();
}

void PairBrowser::reveal(int position)
{
    if (!m_model->indexOf(position).isValid())
        m_filter->clear();
    select(position);
}

void PairBrowser::showPosition()
{
    const QModelIndex index = m_model->indexOf(m_position.value());
    m_table->setCurrentIndex(index);
    m_table->scrollTo(index, QAbstractItemView::PositionAtCenter);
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
