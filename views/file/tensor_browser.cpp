#include "views/file/tensor_browser.h"

#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/later.h"
#include "views/kit/message_view.h"
#include "views/models/tensor_tree_model.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QStackedWidget>
#include <QTreeView>

namespace tl {
namespace {

constexpr std::uint64_t tensorsShownAtFirst = 24;
/// Laying out more would hold up the window.
constexpr std::uint64_t mostRowsOpenedAtOnce = 3000;

} // namespace

TensorBrowser::TensorBrowser(TensorTreeModel* model, const std::optional<State>& state, QWidget* parent)
    : QWidget(parent),
      m_model(model),
      m_filter(makeSearchBox(tr("Filter tensors"), tr("Filter, as in: attn -bias dtype:bf16 is:nan"))),
      m_flat(makeButton(tr("Flat list"), tr("List the tensors without groups, to sort them all by a column"))),
      m_tree(makeItemView(tr("Tensors"), model)),
      m_empty(new MessageView),
      m_stack(new QStackedWidget)
{
    setFocusProxy(m_tree);
    markAsSubjectList(m_tree);
    m_filter->setToolTip(tr("Every word must match: part of a name, a pattern with * or ?,\n"
                            "dtype:bf16, is:nan, is:inf or is:damaged. A leading - excludes."));
    m_flat->setCheckable(true);
    setUpTree(state);
    m_stack->addWidget(m_tree);
    m_stack->addWidget(m_empty);
    layOutPane(this, {m_filter, m_flat}, m_stack);

    connect(m_filter, &QLineEdit::textChanged, this, [this](const QString& text) {
        m_isChosenSinceFiltering = text.isEmpty();
        m_model->setFilter(TensorFilter(text.toStdString()));
    });
    leadDownInto(m_filter, [this] {
        // A tree that has no current row yet would take its first.
        if (!m_tree->currentIndex().isValid())
            restoreView();
        adoptCurrent();
        m_tree->setFocus();
    });
    connect(m_flat, &QPushButton::toggled, this, [this](bool isFlat) {
        m_tree->setRootIsDecorated(!isFlat);
        m_model->setFlat(isFlat);
    });
    const std::size_t count = model->document()->checkpoint->tensors.size();
    connect(m_model, &TensorTreeModel::modelReset, this,
            [this, count] { onceLaidOut(m_tree, count, [this] { restoreView(); }); });
    connect(m_model, &TensorTreeModel::layoutChanged, this, [this, count] { onceLaidOut(m_tree, count, [] {}); });
    connect(m_model, &TensorTreeModel::cellsChanged, m_columns, &ColumnFitter::refreshCells);
    if (state) {
        restore(*state);
        return;
    }
    openFirstGroups({}, tensorsShownAtFirst);
    restoreView();
    selectFirstTensor();
}

void TensorBrowser::setUpTree(const std::optional<State>& state)
{
    using namespace tensorColumns;
    m_tree->setSelectionMode(QAbstractItemView::ExtendedSelection);
    // A third click on a title goes back to a dump's recorded order.
    const bool isDump = m_model->document()->isDump;
    m_tree->header()->setSortIndicatorClearable(isDump);
    m_tree->header()->setSortIndicator(isDump ? TensorTreeModel::usualOrder : Name, Qt::AscendingOrder);
    if (state)
        m_tree->header()->setSortIndicator(state->sortColumn, state->sortOrder);
    m_tree->setSortingEnabled(true);

    m_columns = new ColumnFitter(m_tree, {.givingWay = {Parameters, Size, Std, MaxAbs, Spread, DataType, Dimensions},
                                          .neededOnlyIfFilled = {Flags},
                                          .hidden = {Mean, Min, Max, Zeros}});
    addCommand(
        m_tree, tr("Expand the whole group"), {Qt::Key_Asterisk}, [this] { expandCurrentGroup(); },
        Qt::WidgetWithChildrenShortcut);
    addCommand(m_tree, tr("Collapse all groups"), {}, [this] { m_tree->collapseAll(); });

    connect(m_tree->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (!index.isValid())
            return;
        const bool isNew =
            std::exchange(m_currentNode, TensorTreeModel::nodeAt(index)) != TensorTreeModel::nodeAt(index);
        if (!m_isRestoring)
            adoptCurrent();
        if (isNew)
            emit currentChanged();
    });
    connect(m_tree, &QTreeView::pressed, this, &TensorBrowser::adoptCurrent);
    connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this, &TensorBrowser::selectionChanged);
    connect(m_tree, &QTreeView::expanded, this, [this](const QModelIndex& index) {
        if (m_filter->text().isEmpty())
            m_openGroups.insert(TensorTreeModel::nodeAt(index));
    });
    connect(m_tree, &QTreeView::collapsed, this,
            [this](const QModelIndex& index) { m_openGroups.erase(TensorTreeModel::nodeAt(index)); });
}

TensorBrowser::State TensorBrowser::state() const
{
    const NameTree& names = m_model->document()->names;
    State state{m_filter->text(),
                m_flat->isChecked(),
                std::string(names[m_wantedNode].path),
                {},
                m_tree->header()->saveState(),
                m_columns->choices(),
                m_tree->header()->sortIndicatorSection(),
                m_tree->header()->sortIndicatorOrder()};
    for (const std::uint32_t node : m_openGroups) {
        if (state.openGroups.size() == mostRowsOpenedAtOnce)
            break;
        state.openGroups.emplace_back(names[node].path);
    }
    return state;
}

void TensorBrowser::State::applyTo(TensorTreeModel& model) const
{
    model.setFlat(isFlat);
    model.setFilter(TensorFilter(filter.toStdString()));
    model.sort(sortColumn, sortOrder);
}

void TensorBrowser::restore(const State& state)
{
    const NameTree& names = m_model->document()->names;
    m_openGroups.clear();
    for (const std::string& group : state.openGroups) {
        if (const auto node = names.find(group))
            m_openGroups.insert(*node);
    }
    m_currentNode = m_wantedNode = names.find(state.current).value_or(NameTree::root);
    m_tree->header()->restoreState(state.columns);
    m_columns->setChoices(state.columnChoices);
    m_flat->setChecked(state.isFlat);
    m_filter->setText(state.filter);
    state.applyTo(*m_model);
    m_tree->reset(); // With a layout pending, opening a group lays nothing out.
    restoreView();
    m_isChosenSinceFiltering = m_currentNode == m_wantedNode;
}

QModelIndex TensorBrowser::current() const
{
    return m_model->indexOf(m_currentNode);
}

bool TensorBrowser::select(std::string_view path)
{
    const auto node = m_model->document()->names.find(path);
    if (node && !m_model->indexOf(*node).isValid())
        m_filter->clear();
    if (node) {
        makeCurrent(m_model->indexOf(*node));
        m_wantedNode = *node;
        m_isChosenSinceFiltering = true;
    }
    return node.has_value();
}

void TensorBrowser::selectFirstTensor()
{
    QModelIndex index = m_model->index(0, 0);
    while (index.isValid() && !m_model->isMatchingTensor(index))
        index = m_model->index(0, 0, index);
    makeCurrent(index);
}

TensorList TensorBrowser::selectedTensors() const
{
    // Going by ranges, since `selectedRows` takes quadratic time.
    QModelIndexList rows;
    for (const QItemSelectionRange& range : m_tree->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            rows.append(m_model->index(row, 0, range.parent()));
    }
    return m_model->tensorsAt(rows.isEmpty() || !m_isChosenSinceFiltering ? QModelIndexList{QModelIndex()} : rows);
}

TensorList TensorBrowser::pointedTensors() const
{
    const QItemSelection selection = m_tree->selectionModel()->selection();
    QSet<QModelIndex> rows;
    for (const QItemSelectionRange& range : selection) {
        for (int row = range.top(); row <= range.bottom() && rows.size() <= 2; ++row)
            rows.insert(m_model->index(row, 0, range.parent()));
    }
    TensorList tensors;
    for (const QModelIndex& row : rows.size() == 2 ? rows : QSet{current()}) {
        if (const Tensor* tensor = m_model->rowAt(row).tensor)
            tensors.push_back(tensor);
    }
    std::ranges::sort(tensors);
    return tensors;
}

void TensorBrowser::focusFilter()
{
    m_filter->setFocus();
    m_filter->selectAll();
}

void TensorBrowser::expandCurrentGroup()
{
    if (m_model->rowAt(current()).rollup.totals.tensors <= mostRowsOpenedAtOnce)
        m_tree->expandRecursively(current());
    else
        m_tree->expand(current());
}

void TensorBrowser::makeCurrent(const QModelIndex& index)
{
    if (!index.isValid())
        return;
    m_tree->selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    m_tree->scrollTo(index);
}

void TensorBrowser::adoptCurrent()
{
    if (current().isValid())
        m_wantedNode = m_currentNode;
    m_isChosenSinceFiltering = true;
}

void TensorBrowser::restoreView()
{
    constexpr std::uint64_t mostExpandedMatches = 600;
    const std::uint64_t matches = m_model->rowAt({}).rollup.totals.tensors;
    if (!m_filter->text().isEmpty() && matches <= mostExpandedMatches) {
        m_tree->expandAll();
    } else {
        std::uint64_t rows = 0;
        for (auto node = m_openGroups.begin(); node != m_openGroups.end() && rows <= mostRowsOpenedAtOnce; ++node) {
            if (const QModelIndex group = m_model->indexOf(*node); group.isValid()) {
                rows += m_model->rowCount(group);
                m_tree->expand(group);
            }
        }
    }
    const QScopedValueRollback restoring(m_isRestoring, true);
    if (const QModelIndex wanted = m_model->indexOf(m_wantedNode); wanted.isValid())
        makeCurrent(wanted);
    else if (current().isValid())
        makeCurrent(current());
    else if (!m_filter->text().isEmpty())
        selectFirstTensor();
    if (m_filter->text().isEmpty())
        m_empty->setMessage(tr("This file holds no tensors"), tr("Its other values are under Metadata."));
    else
        m_empty->setMessage(tr("No tensor matches"), tr("Press Esc to clear the filter."));
    m_stack->setCurrentIndex(matches == 0 ? 1 : 0);
    emit rowsChanged();
}

void TensorBrowser::openFirstGroups(const QModelIndex& parent, std::uint64_t budget)
{
    // The first block of a model is opened right down to its tensors. The rest are much like it.
    for (int row = 0; row < m_model->rowCount(parent); ++row) {
        const QModelIndex group = m_model->index(row, 0, parent);
        const std::uint64_t tensors = m_model->rowAt(group).rollup.totals.tensors;
        if (!m_model->hasChildren(group))
            continue;
        if (tensors > budget && tensors <= tensorsShownAtFirst)
            return;
        m_openGroups.insert(TensorTreeModel::nodeAt(group));
        openFirstGroups(group, budget);
        if (tensors > budget)
            return;
        budget -= tensors;
    }
}

} // namespace tl
