#include "views/group_view.h"

#include "model/core/display.h"
#include "views/controls.h"
#include "views/figures.h"
#include "views/models/roles.h"
#include "views/models/tensor_tree_model.h"
#include "views/plain_text.h"

#include <QLabel>
#include <QStandardItemModel>
#include <QTreeView>
#include <QVBoxLayout>

namespace tl {
namespace {

QList<Figure> bytesByDtype(const TensorList& tensors)
{
    std::map<DType, std::uint64_t> bytes;
    for (const Tensor* tensor : tensors)
        bytes[tensor->dtype] += tensor->byteCount();
    bytes.erase(DType::Unknown);
    QList<Figure> figures;
    for (const auto& [dtype, count] : bytes)
        figures.append({shown(info(dtype).name), shown(displayBytes(count)), shown(counted(count, "byte"))});
    return figures;
}

} // namespace

GroupView::GroupView(QWidget* parent)
    : QWidget(parent),
      m_name(makeHeading(1.3)),
      m_totals(new FigureGrid(tr("Totals"))),
      m_dtypes(new FigureGrid(tr("Size by dtype"))),
      m_members(new QStandardItemModel(this))
{
    useSurface(this);
    m_members->setHorizontalHeaderLabels({tr("Largest members"), tr("Size"), tr("Share")});
    for (const int column : {1, 2})
        m_members->horizontalHeaderItem(column)->setData(alignmentData(true), Qt::TextAlignmentRole);
    QTreeView* members = makeItemView(tr("Largest members"), m_members);
    members->setRootIsDecorated(false);
    members->setSelectionMode(QAbstractItemView::NoSelection);
    members->setEditTriggers({});
    fitColumns(members, {"", "888.8 MiB", QString(30, '8')});

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 14, 18, 14);
    layout->addWidget(m_name);
    layout->addWidget(m_totals);
    layout->addWidget(m_dtypes);
    layout->addSpacing(10);
    layout->addWidget(members, 1);
}

void GroupView::showGroup(const TensorTreeModel& model, const QModelIndex& group)
{
    const TensorRow row = model.rowAt(group);
    const Totals& totals = row.rollup.totals;
    m_name->setText(group.isValid() ? shown(row.path) : tr("All tensors shown"));
    m_totals->setFigures({{tr("Tensors"), shown(groupDigits(totals.tensors))},
                          {tr("Parameters"), shown(shortCount(totals.elements)), shown(groupDigits(totals.elements))},
                          {tr("Size"), shown(displayBytes(totals.bytes)), shown(counted(totals.bytes, "byte"))},
                          faultFigure(tr("NaN found"), row.rollup.nan, Tone::Bad),
                          faultFigure(tr("Inf found"), row.rollup.inf, Tone::Warning),
                          faultFigure(tr("Unreadable"), row.rollup.unreadable, Tone::Bad)});
    m_dtypes->setFigures(bytesByDtype(model.tensorsAt({group})));

    constexpr std::size_t mostMembers = 100;
    std::vector<std::pair<std::uint64_t, std::string_view>> members;
    for (int i = 0; i < model.rowCount(group); ++i) {
        const TensorRow member = model.rowAt(model.index(i, 0, group));
        members.emplace_back(member.rollup.totals.bytes, member.label);
    }
    std::ranges::stable_sort(members, [](const auto& a, const auto& b) { return a.first > b.first; });
    members.resize(std::min(members.size(), mostMembers));
    m_members->setRowCount(0);
    for (const auto& [bytes, label] : members) {
        const QList<QStandardItem*> cells{new QStandardItem(shown(label)),
                                          new QStandardItem(shown(displayBytes(bytes))),
                                          new QStandardItem(shown(displayShare(bytes, totals.bytes)))};
        cells[1]->setData(alignmentData(true), Qt::TextAlignmentRole);
        cells[2]->setData(alignmentData(true), Qt::TextAlignmentRole);
        cells[2]->setData(bytes == 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(totals.bytes), BarRole);
        m_members->appendRow(cells);
    }
}

} // namespace tl
