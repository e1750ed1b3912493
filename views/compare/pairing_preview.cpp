#include "views/compare/pairing_preview.h"

#include "model/core/display.h"
#include "model/layout/step_text.h"
#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

#include <QGridLayout>
#include <QTreeView>

namespace tl {

/// Two columns of text, which is made only for the rows in view.
class PairingPreview::Model final : public QAbstractTableModel {
public:
    using TextAt = std::function<std::string(std::size_t row, int column)>;
    using QAbstractTableModel::QAbstractTableModel;

    void reset(const QStringList& titles, std::size_t rows, TextAt textAt)
    {
        beginResetModel();
        m_titles = titles;
        m_rows = static_cast<int>(rows);
        m_textAt = std::move(textAt);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_rows; }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : 2; }

    QVariant data(const QModelIndex& index, int role) const override
    {
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
            return {};
        const QString text = shown(m_textAt(index.row(), index.column()));
        return role == Qt::DisplayRole ? text : plainToolTip(text);
    }

    QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override
    {
        return role == Qt::DisplayRole ? m_titles.value(section) : QVariant();
    }

private:
    QStringList m_titles;
    int m_rows = 0;
    TextAt m_textAt;
};

PairingPreview::PairingPreview(QWidget* parent) : QWidget(parent)
{
    const QStringList names{tr("Only in A"), tr("Only in B"), tr("Pairs by these rules")};
    for (int list = 0; list < names.size(); ++list) {
        m_models[list] = new Model(this);
        m_lists[list] = makeList(names[list], m_models[list]);
        m_lists[list]->setTextElideMode(Qt::ElideLeft);
        new ColumnFitter(m_lists[list],
                         list < 2 ? ColumnPlan{.givingWay = {1}} : ColumnPlan{.stretching = ColumnPlan::everyColumn});
    }
    m_lists[2]->setSelectionMode(QAbstractItemView::NoSelection);

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_lists[2], 0, 0, 1, 2);
    layout->addWidget(m_lists[0], 1, 0);
    layout->addWidget(m_lists[1], 1, 1);
}

void PairingPreview::showPairing(const ComparisonPtr& paired)
{
    m_paired = paired;
    for (const int side : {0, 1}) {
        const TensorList* tensors = side == 0 ? &paired->onlyA : &paired->onlyB;
        const QString title = m_lists[side]->accessibleName() + ": " + shown(groupDigits(tensors->size()));
        m_models[side]->reset({title, tr("Shape")}, tensors->size(), [paired, tensors](std::size_t row, int column) {
            return column == 0 ? (*tensors)[row]->name : displayList((*tensors)[row]->shape);
        });
    }

    // What the rules have brought together comes first.
    std::vector<const TensorPair*> pairs;
    pairs.reserve(paired->pairs.size());
    for (const TensorPair& pair : paired->pairs)
        pairs.push_back(&pair);
    std::ranges::stable_partition(pairs, [](const TensorPair* pair) { return pair->nameA() != pair->nameB(); });
    m_models[2]->reset({tr("Paired in A: %1").arg(shown(groupDigits(pairs.size()))), tr("With this of B")},
                       pairs.size(), [paired, pairs](std::size_t row, int column) {
                           const TensorPair& pair = *pairs[row];
                           if (column == 0)
                               return pair.name();
                           return pair.layout.b.empty() ? pair.nameB()
                                                        : pair.nameB() + " | " + stepsText(pair.layout.b);
                       });
}

std::array<const Tensor*, 2> PairingPreview::selectedTensors() const
{
    const int a = m_lists[0]->currentIndex().row();
    const int b = m_lists[1]->currentIndex().row();
    return {a < 0 ? nullptr : m_paired->onlyA[a], b < 0 ? nullptr : m_paired->onlyB[b]};
}

} // namespace tl
