#pragma once

#include "model/browse/document.h"
#include "model/browse/tensor_filter.h"
#include "views/models/tensor_columns.h"

#include <QAbstractItemModel>

namespace tl {

/// A document's tensors as a tree or a flat list. It filters and sorts by itself: a proxy is too slow for 100,000
/// names, and could not make a group add up only what is shown.
class TensorTreeModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    using NodeId = NameTree::NodeId;

    /// In place of a column to sort by. It is the order of the names unless the document is a dump.
    static constexpr int usualOrder = -1;

    explicit TensorTreeModel(DocumentPtr document, QObject* parent = nullptr);

    ~TensorTreeModel() override;

    /// These and `sort` do nothing if nothing changes.
    void setFilter(TensorFilter filter);
    void setFlat(bool flat);
    void addDigests(std::vector<Digest> digests);
    /// Filters and sorts again if either goes by what a scan finds.
    void applyScanResults();

    const DocumentPtr& document() const { return m_document; }
    /// These include the tensors that are known only from the cache.
    TensorList unscannedTensors() const;
    /// Null until the tensor has been scanned.
    const Digest* digestOf(const Tensor* tensor) const;
    /// The invalid index stands for the whole file.
    TensorRow rowAt(const QModelIndex& index) const { return rowOf(nodeAt(index)); }
    static NodeId nodeAt(const QModelIndex& index) { return static_cast<NodeId>(index.internalId()); }
    /// False for a group, and for a tensor that shows only because of its members.
    bool isMatchingTensor(const QModelIndex& index) const { return m_placements[nodeAt(index)].matches; }
    /// Invalid if the node is not shown.
    QModelIndex indexOf(NodeId node, int column = 0) const;
    /// The shown tensors at and below these indices, each once, in the checkpoint's order.
    TensorList tensorsAt(const QModelIndexList& indices) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    bool hasChildren(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

signals:
    /// In place of `dataChanged` for very many rows, each of which a view would measure.
    void cellsChanged();

private:
    /// A node's place in what is shown.
    struct Placement {
        NodeId parent = NameTree::root;
        int row = -1;
        /// It is a tensor that passes the filter, and not only a group around others.
        bool matches = false;
        std::vector<NodeId> children;
        Rollup rollup;
    };

    TensorRow rowOf(NodeId node) const;

    void replaceRememberedFindings(std::size_t index, const Rollup& found);
    /// Applies the filter anew.
    void rebuild(bool hasOtherChanges = true);
    void sortAgain();
    void placeAll();
    void place(NodeId node);
    void sortChildren(NodeId node);

    DocumentPtr m_document;
    /// By position in the checkpoint.
    std::vector<std::optional<Digest>> m_digests;
    std::vector<Rollup> m_ownRollups;
    std::vector<bool> m_isTied;
    /// Settled when the model resets, so that sorting never changes which rows there are.
    std::vector<bool> m_passes;
    /// Every tensor's node, in natural order.
    std::vector<NodeId> m_flatOrder;
    std::vector<Placement> m_placements;
    TensorFilter m_filter;
    bool m_isFlat = false;
    /// A scan has contradicted the cache, so the sums of the groups have to be made again.
    bool m_hasStaleGroups = false;
    int m_sortColumn = usualOrder;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
};

} // namespace tl
