#pragma once

#include "model/browse/tensor_filter.h"
#include "model/compare/comparison.h"
#include "views/kit/theme.h"

#include <QAbstractTableModel>

namespace tl {

Tone toneOf(PairStatus status);

/// A comparison's pairs in order, then the tensors that only one side has.
class PairTableModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    /// The columns from `RelL2` on are `metricColumns`.
    enum Column { Position, Name, Status, RelL2, WorstRow, MaxAbs, MeanAbs, Rmse, Cosine, ColumnCount };

    explicit PairTableModel(ComparisonPtr comparison, QObject* parent = nullptr);

    /// Takes a later state of the same comparison.
    void update(ComparisonPtr comparison);
    void reset(ComparisonPtr comparison);
    /// Takes pairs, by position, that have been measured but not judged.
    void addMeasured(std::vector<std::pair<std::size_t, TensorPair>> pairs);
    const ComparisonPtr& comparison() const { return m_comparison; }
    /// An unpaired tensor comes as a pair with one side null.
    TensorPair pairAt(int row) const;
    std::optional<int> rowOf(std::string_view name) const;
    bool rowMatches(int row, const TensorFilter& filter) const;
    /// The ascending order of the rows by a column.
    bool isRowBefore(int row, int otherRow, int column) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    /// `pairAt` without a copy. The pair of an unpaired tensor lasts only as long as the call of `use`.
    template <class Use>
    auto withPairAt(int row, Use use) const;

    ComparisonPtr m_comparison;
    /// The same as `m_comparison` while this model fills it in.  Jobs use only its files until there is a verdict.
    std::shared_ptr<Comparison> m_filling;
};

} // namespace tl
