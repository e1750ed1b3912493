#include "views/compare/pair_browser.h"

#include "model/core/text.h"
#include "views/kit/controls.h"
#include "views/kit/roles.h"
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
    using QSortFilterProxyModel::QSortFilterProxyModel;

    void setWords(const QString& text)
    {
        m_words = text.split(' ', Qt::SkipEmptyParts);
        invalidate();
    }

protected:
    bool filterAcceptsRow(int row, const QModelIndex& /*parent*/) const override
    {
        const auto mentions = [&](int column, const QString& word) {
            return sourceModel()->index(row, column).data().toString().contains(word, Qt::CaseInsensitive);
        };
        return std::ranges::all_of(m_words, [&](const QString& word) {
            return mentions(PairTableModel::Name, word) || mentions(PairTableModel::Status, word);
        });
    }

    bool lessThan(const QModelIndex& a, const QModelIndex& b) const override
    {
        if (a.column() == PairTableModel::Position)
            return a.row() < b.row();
        if (a.column() == PairTableModel::Name)
            return naturalLess(a.data().toString().toStdString(), b.data().toString().toStdString());
        return a.data(SortRole).toDouble() < b.data(SortRole).toDouble();
    }

private:
    QStringList m_words;
};

} // namespace

PairBrowser::PairBrowser(PairTableModel* model, QWidget* parent)
    : QWidget(parent),
      m_proxy(new PairProxy(this)),
      m_filter(makeSearchBox(tr("Filter pairs"), tr("Filter by name or status")))
{
    m_proxy->setSourceModel(model);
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

    connect(m_filter, &QLineEdit::textChanged, static_cast<PairProxy*>(m_proxy), &PairProxy::setWords);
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
