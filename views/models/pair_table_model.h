#pragma once

#include "model/browse/tensor_filter.h"
#include "model/compare/comparison.h"
#include "views/kit/theme.h"

#include <QAbstractTableModel>

namespace tl {

Tone toneOf(PairStatus status);

/// By the positions of a `PairTableModel`.
int positionsIn(const Comparison& comparison);
std::string_view nameAt(const Comparison& comparison, int position);

/// A comparison's pairs, and the tensors that only one side has. Each has a position, which counts the pairs in order
/// and then the others, whatever its row. Like the tree, it filters and sorts by itself, since a proxy is too slow.
class PairTableModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    /// The columns from `RelL2` on are `metricColumns`.
    enum Column {
        Position,
        Name,
        Status,
        Type,
        Bits,
        Sqnr,
        RelL2,
        WorstRow,
        MaxAbs,
        MeanAbs,
        Rmse,
        Cosine,
        ColumnCount
    };

    /// What is slow to make for very many pairs, and so is made off the GUI thread.
    struct Content {
        explicit Content(const Comparison& paired);

        /// A copy for the model to fill in.
        std::shared_ptr<Comparison> comparison;
        /// For each position, its place in the natural order of the names.
        std::vector<int> nameRanks;
        /// The same in the order of execution, which has the unpaired tensors among the pairs.
        std::vector<int> executionRanks;
    };

    using QAbstractTableModel::QAbstractTableModel;
    ~PairTableModel() override;

    void reset(Content content);
    /// Takes pairs, by position, that have been measured but not judged.
    void addMeasured(std::vector<std::pair<std::size_t, TensorPair>> pairs);
    /// Takes the last state of the same comparison.
    void setJudged(ComparisonPtr judged);
    void setFilter(TensorFilter filter);

    const ComparisonPtr& comparison() const { return m_comparison; }
    int positionCount() const { return static_cast<int>(m_nameRanks.size()); }
    /// An unpaired tensor comes as a pair with one side null.
    TensorPair pairAt(int position) const;
    std::optional<int> positionOf(std::string_view name) const;
    int positionAt(const QModelIndex& index) const { return m_shown.at(index.row()); }
    /// Invalid if the filter hides it.
    QModelIndex indexOf(int position, int column = 0) const { return index(m_rows.at(position), column); }

    int rowCount(const QModelIndex& parent = {}) const override;

    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

signals:
    /// In place of `dataChanged`, for which a view would measure every row.
    void cellsChanged();

private:
    bool rowsGoByResults() const { return !m_filter.isEmpty() || m_sortColumn > Name; }
    void showResults();
    double sortKeyOf(const TensorPair& pair, int position) const;
    void placeRows();
    /// Keeps the selection on its pair.
    void placeRowsAgain();

    ComparisonPtr m_comparison;
    /// The same as `m_comparison` until there is a verdict.
    std::shared_ptr<Comparison> m_filling;
    std::vector<int> m_nameRanks;
    std::vector<int> m_executionRanks;
    /// The position in each row, and the row of each position, or -1.
    std::vector<int> m_shown;
    std::vector<int> m_rows;
    TensorFilter m_filter;
    int m_sortColumn = Position;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
};

} // namespace tl
