#include "views/kit/column_fitter.h"

#include "views/kit/cell_delegate.h"
#include "views/kit/column_header.h"

#include <QEvent>
#include <QGuiApplication>
#include <QHeaderView>
#include <QMenu>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTreeView>

namespace tl {

ColumnFitter::ColumnFitter(QTreeView* view, ColumnPlan plan)
    : QObject(view), m_view(view), m_plan(std::move(plan)), m_cellWidths(view->model()->columnCount())
{
    m_timer.setSingleShot(true);
    connect(&m_timer, &QTimer::timeout, this, &ColumnFitter::fit);
    view->viewport()->installEventFilter(this);

    const auto fitSoon = [this] { m_timer.start(); };
    const auto fitAfresh = [this] {
        m_cellWidths.fill(0);
        m_timer.start();
    };
    const QAbstractItemModel* model = view->model();
    connect(model, &QAbstractItemModel::modelReset, this, fitAfresh);
    connect(model, &QAbstractItemModel::rowsRemoved, this, fitAfresh);
    connect(model, &QAbstractItemModel::layoutChanged, this, fitSoon);
    connect(model, &QAbstractItemModel::dataChanged, this, fitSoon);
    connect(model, &QAbstractItemModel::rowsInserted, this, fitSoon);
    connect(view, &QTreeView::expanded, this, fitSoon);
    connect(view, &QTreeView::collapsed, this, fitSoon);
    connect(view->verticalScrollBar(), &QScrollBar::valueChanged, this, fitSoon);
    connect(view->header(), &QHeaderView::sectionResized, this, [this](int column, int /*before*/, int width) {
        if (!m_isFitting && width != 0 && m_view->header()->underMouse() &&
            QGuiApplication::mouseButtons().testFlag(Qt::LeftButton))
            m_choices.draggedWidths[column] = width;
    });
    if (!m_plan.hidden.isEmpty()) {
        view->header()->setContextMenuPolicy(Qt::CustomContextMenu);
        connect(view->header(), &QWidget::customContextMenuRequested, this, &ColumnFitter::showMenu);
    }
    for (const int column : m_plan.hidden + m_plan.neededOnlyIfFilled)
        view->hideColumn(column);
}

void ColumnFitter::setChoices(Choices choices)
{
    m_choices = std::move(choices);
    m_timer.start();
}

void ColumnFitter::letGiveWay(int column, bool givesWay)
{
    m_plan.givingWay.removeAll(column);
    if (givesWay)
        m_plan.givingWay.append(column);
    m_timer.start();
}

void ColumnFitter::refreshCells()
{
    m_view->viewport()->update();
    m_timer.start();
}

bool ColumnFitter::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Resize && !m_isFitting)
        shareRoom();
    if (event->type() == QEvent::Resize || event->type() == QEvent::Show)
        m_timer.start();
    return false;
}

void ColumnFitter::measure()
{
    const QList<int> unwanted = m_choices.hidden.value_or(m_plan.hidden);
    for (const QModelIndex& row : rowsInView(*m_view)) {
        for (int column = 0; column < m_cellWidths.size(); ++column) {
            if (column == m_plan.stretching || !unwanted.contains(column))
                m_cellWidths[column] =
                    std::max(m_cellWidths[column], widthOfCell(*m_view, row.siblingAtColumn(column)));
        }
    }
}

QList<int> ColumnFitter::wantedColumns() const
{
    const QList<int> unwanted = m_choices.hidden.value_or(m_plan.hidden);
    QList<int> columns;
    for (int column = 0; column < m_cellWidths.size(); ++column) {
        const bool isIdle = m_cellWidths[column] == 0 && m_plan.neededOnlyIfFilled.contains(column);
        if (column == m_plan.stretching || !(isIdle || unwanted.contains(column)))
            columns.append(column);
    }
    return columns;
}

int ColumnFitter::widthOf(const QList<int>& columns, int widest) const
{
    const auto* header = static_cast<const ColumnHeader*>(m_view->header());
    int sum = 0;
    for (const int column : columns) {
        const int title = m_view->isHeaderHidden() ? 0 : header->sectionSizeFromContents(column).width();
        sum += m_choices.draggedWidths.value(column, std::max(title, std::min(m_cellWidths[column], widest)));
    }
    return sum;
}

void ColumnFitter::fit()
{
    if (!m_view->isVisible())
        return;
    measure();
    shareRoom();
}

void ColumnFitter::shareRoom()
{
    const QScopedValueRollback fitting(m_isFitting, true);

    const int room = m_view->viewport()->width();
    QList<int> columns = wantedColumns();
    for (const int column : m_choices.hidden ? QList<int>() : m_plan.givingWay) {
        const bool isSorted = m_view->isSortingEnabled() && m_view->header()->sortIndicatorSection() == column;
        if (widthOf(columns, INT_MAX) > room && !isSorted)
            columns.removeOne(column);
    }
    // If that is not enough, the widest columns are cut, but never to nothing: then the list scrolls.
    const int narrowest = m_choices.hidden ? room * 3 / 5 : 24 * m_view->fontMetrics().averageCharWidth();
    int widest = std::max(room, narrowest);
    while (widest > narrowest && widthOf(columns, widest) > room)
        widest -= 2;

    // What is left over first sets the columns a little apart.
    const int count = std::max(static_cast<int>(columns.size()), 1);
    const int spare = std::max(room - widthOf(columns, widest), 0);
    const int air = std::min(spare / count, m_plan.stretching == ColumnPlan::everyColumn ? room : 10);
    for (int column = 0; column < m_cellWidths.size(); ++column) {
        const int extra = air + (column == m_plan.stretching ? spare - air * count : 0);
        if (m_view->isColumnHidden(column) == columns.contains(column))
            m_view->setColumnHidden(column, !columns.contains(column));
        if (columns.contains(column))
            m_view->setColumnWidth(column,
                                   widthOf({column}, widest) + (m_choices.draggedWidths.contains(column) ? 0 : extra));
    }
}

void ColumnFitter::showMenu(const QPoint& position)
{
    auto* menu = new QMenu(m_view);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const auto choose = [this](std::optional<QList<int>> hidden) {
        setChoices({std::move(hidden), {}});
        emit columnsChosen();
    };
    QList<int> hidden = m_choices.hidden.value_or(m_plan.hidden);
    for (const int column : m_plan.givingWay) {
        if (m_view->isColumnHidden(column) && !hidden.contains(column))
            hidden.append(column);
    }
    for (int column = 0; column < m_cellWidths.size(); ++column) {
        QList<int> toggled = hidden;
        if (!toggled.removeOne(column))
            toggled.append(column);
        QAction* action = menu->addAction(m_view->model()->headerData(column, Qt::Horizontal).toString(), this,
                                          [choose, toggled] { choose(toggled); });
        action->setCheckable(true);
        action->setChecked(!hidden.contains(column));
        action->setEnabled(column != m_plan.stretching);
    }
    menu->addSeparator();
    menu->addAction(tr("Show the columns that fit"), this, [choose] { choose(std::nullopt); });
    menu->popup(m_view->header()->mapToGlobal(position));
}

} // namespace tl
