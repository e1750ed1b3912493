#include "views/compare/divergence_list.h"

#include "model/compare/divergence_groups.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"
#include <QAction>
#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QStandardItemModel>
#include <QTreeView>

namespace tl {
namespace {

constexpr int pairPositionRole = Qt::UserRole + 100;
/// The table has the rest.
constexpr std::size_t mostDivergencesListed = 1000;

QList<QStandardItem*> divergenceRow(const Comparison& comparison, const DivergenceGroup& group)
{
    const std::size_t position = group.members.front();
    const TensorPair& pair = comparison.pairs[position];
    const QString name = shown(nameOfGroup(comparison, group));
    const QString error = pair.metrics ? shown(displayNumber(pair.metrics->relL2, 2)) : QString();
    const QString finding = shownSentence(describeDivergence(comparison, pair)).chopped(1);
    QList<QStandardItem*> cells{new QStandardItem(name), new QStandardItem(error), new QStandardItem(finding)};
    cells[0]->setData(static_cast<int>(position), pairPositionRole);
    cells[1]->setData(alignmentData(true), Qt::TextAlignmentRole);
    cells[2]->setData(toneData(pair.cause ? Tone::Plain : Tone::Muted), ToneRole);
    for (QStandardItem* cell : cells)
        cell->setToolTip(plainToolTip(name + '\n' + finding));
    return cells;
}

} // namespace

DivergenceList::DivergenceList(QWidget* parent)
    : QWidget(parent),
      m_title(makeLabel({}, Tone::Muted)),
      m_model(new QStandardItemModel(0, 3, this)),
      m_list(makeItemView(tr("Divergences"), m_model))
{
    useSurface(this);
    m_list->setHeaderHidden(true);
    m_list->setTextElideMode(Qt::ElideRight);
    m_list->header()->setStretchLastSection(true);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(paneMargin, 4, paneMargin / 2, 0);
    heading->addWidget(m_title, 1);
    for (const bool isForward : {false, true}) {
        const QString purpose = isForward ? tr("Next divergence") : tr("Previous divergence");
        const QKeySequence key(isForward ? tr("F8") : tr("Shift+F8"));
        QPushButton* button =
            makeButton(isForward ? tr("Next") : tr("Previous"), purpose + " (" + key.toString() + ')', "link");
        connect(button, &QPushButton::clicked, addCommand(this, purpose, {key}, [this, isForward] { step(isForward); }),
                &QAction::trigger);
        heading->addWidget(button);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(heading);
    layout->addWidget(m_list);
    connect(m_list->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &DivergenceList::choose);
    hide();
}

void DivergenceList::setComparison(const Comparison& comparison)
{
    const QScopedValueRollback quiet(m_followsTable, true);
    m_items.clear();
    m_model->setRowCount(0);
    setVisible(comparison.divergences.size() > 1);
    if (isHidden())
        return;
    m_title->setText(
        tr("%1, the gravest first. %2")
            .arg(shown(counted(comparison.divergences.size(), "divergence")),
                 comparison.isFollowed ? tr("Each is its layer's own.") : tr("Later ones may be inherited.")));
    bool hasFolds = false;
    for (const DivergenceGroup& group : groupDivergences(comparison)) {
        const std::vector<std::size_t>& members = group.members;
        if (m_items.size() >= mostDivergencesListed)
            break;
        m_model->appendRow(divergenceRow(comparison, group));
        QStandardItem* first = m_items[members.front()] = m_model->item(m_model->rowCount() - 1);
        for (std::size_t i = 1; i < std::min(members.size(), mostDivergencesListed); ++i) {
            first->appendRow(divergenceRow(comparison, {{members[i]}}));
            m_items[members[i]] = first->child(first->rowCount() - 1);
        }
        hasFolds |= first->hasChildren();
    }
    m_list->setRootIsDecorated(hasFolds);
    constexpr int mostRowsShown = 4;
    constexpr int widestName = 300;
    m_list->setFixedHeight(
        std::min(std::max(m_model->rowCount(), hasFolds ? 3 : 0), mostRowsShown) * m_list->sizeHintForRow(0) + 2);
    for (const int column : {0, 1}) {
        m_list->resizeColumnToContents(column);
        m_list->setColumnWidth(column, std::min(m_list->columnWidth(column) + 8, widestName));
    }
}

void DivergenceList::setCurrentPair(std::size_t position)
{
    const QScopedValueRollback quiet(m_followsTable, true);
    const auto item = m_items.find(position);
    if (item == m_items.end())
        m_list->selectionModel()->clear();
    else
        m_list->setCurrentIndex(item->second->index());
}

void DivergenceList::step(bool isForward)
{
    const QModelIndex current = m_list->currentIndex().siblingAtColumn(0);
    const QModelIndex next = isForward ? m_list->indexBelow(current) : m_list->indexAbove(current);
    m_list->setCurrentIndex(next.isValid() ? next : m_model->index(isForward ? 0 : m_model->rowCount() - 1, 0));
}

void DivergenceList::choose(const QModelIndex& index)
{
    if (index.isValid() && !m_followsTable)
        emit pairChosen(index.siblingAtColumn(0).data(pairPositionRole).toInt());
}

} // namespace tl
