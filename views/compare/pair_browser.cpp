#include "views/compare/pair_browser.h"

#include "views/kit/controls.h"
#include "views/models/pair_table_model.h"

#include <QHeaderView>
#include <QLayout>
#include <QLineEdit>
#include <QSortFilterProxyModel>
#include <QTreeView>

namespace tl {
namespace {

class PairProxy final : public QSortFilterProxyModel {
public:
    PairProxy(PairTableModel* pairs, QObject* parent) : QSortFilterProxyModel(parent), m_pairs(pairs)
    {
        QSortFilterProxyModel::setSourceModel(pairs);
    }

    void setQuery(const QString& text)
    {
        m_filter = TensorFilter(text.toStdString());
        invalidate();
    }

    /// The model is in the order of execution already, and column -1 spares sorting it again at each update.
    void sort(int column, Qt::SortOrder order) override
    {
        const bool isModelOrder = column == PairTableModel::Position && order == Qt::AscendingOrder;
        QSortFilterProxyModel::sort(isModelOrder ? -1 : column, order);
    }

protected:
    bool filterAcceptsRow(int row, const QModelIndex& /*parent*/) const override
    {
        return m_filter.isEmpty() || m_pairs->rowMatches(row, m_filter);
    }

    bool lessThan(const QModelIndex& a, const QModelIndex& b) const override
    {
        return m_pairs->isRowBefore(a.row(), b.row(), a.column());
    }

private:
    const PairTableModel* m_pairs;
    TensorFilter m_filter;
};

} // namespace

PairBrowser::PairBrowser(PairTableModel* model, QWidget* parent)
    : QWidget(parent),
      m_proxy(new PairProxy(model, this)),
      m_filter(makeSearchBox(tr("Filter pairs"), tr("Filter by name or status")))
{
    m_filter->setToolTip(tr("Every word must match: part of a name or status, a pattern with * or ?,\n"
                            "dtype:bf16, is:nan, is:inf or is:damaged. A leading - excludes."));
    m_table = makeItemView(tr("Pairs"), m_proxy);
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

    connect(m_filter, &QLineEdit::textChanged, static_cast<PairProxy*>(m_proxy), &PairProxy::setQuery);
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &PairBrowser::currentChanged);
}

std::optional<int> PairBrowser::currentRow() const
{
    const QModelIndex index = m_proxy->mapToSource(m_table->currentIndex());
    return index.isValid() ? std::optional(index.row()) : std::nullopt;
}

void PairBrowser::select(int row)
{
    if (!m_proxy->mapFromSource(m_proxy->sourceModel()->index(row, 0)).isValid())
        m_filter->clear();
    const QModelIndex index = m_proxy->mapFromSource(m_proxy->sourceModel()->index(row, 0));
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
