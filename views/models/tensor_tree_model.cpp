#include "views/models/tensor_tree_model.h"

#include "views/kit/later.h"

#include <set>

namespace tl {
namespace {

using NodeId = NameTree::NodeId;

void listTensorNodes(const NameTree& names, NodeId node, std::vector<NodeId>& list)
{
    if (names[node].tensor != nullptr)
        list.push_back(node);
    for (const NodeId child : names[node].children)
        listTensorNodes(names, child, list);
}

Rollup headerRollupOf(const Tensor& tensor)
{
    Rollup rollup{.unreadable = tensor.damaged ? 1U : 0U};
    rollup.totals.add(tensor);
    return rollup;
}

/// What a scan adds to what the header told.
Rollup findingsOf(const Tensor& tensor, const Digest& digest)
{
    const Summary summary = digest.summary.value_or(Summary{});
    return {.nan = summary.nan,
            .inf = summary.inf(),
            .unreadable = !tensor.damaged && !digest.error.empty() ? 1U : 0U,
            .maxAbs = summary.finite ? std::optional(rangeOf(*summary.finite).magnitude()) : std::nullopt};
}

} // namespace

TensorTreeModel::TensorTreeModel(DocumentPtr document, QObject* parent)
    : QAbstractItemModel(parent),
      m_document(std::move(document)),
      m_digests(m_document->checkpoint->tensors.size()),
      m_isTied(m_digests.size())
{
    for (const auto& [copy, original] : m_document->checkpoint->ties)
        m_isTied[copy] = m_isTied[original] = true;
    for (const Tensor& tensor : m_document->checkpoint->tensors)
        m_ownRollups.push_back(headerRollupOf(tensor));
    listTensorNodes(m_document->names, NameTree::root, m_flatOrder);
    rebuild();
}

TensorTreeModel::~TensorTreeModel()
{
    freeLater(std::move(m_document), std::move(m_digests), std::move(m_placements), std::move(m_ownRollups));
}

void TensorTreeModel::setFilter(TensorFilter filter)
{
    if (filter == m_filter)
        return;
    m_filter = std::move(filter);
    rebuild(false);
}

void TensorTreeModel::setFlat(bool flat)
{
    if (flat == m_isFlat)
        return;
    beginResetModel();
    m_isFlat = flat;
    placeAll();
    endResetModel();
}

void TensorTreeModel::addDigests(std::vector<Digest> digests)
{
    // Views handle one change of everything faster than many small ones.
    constexpr std::size_t mostSingleChanges = 200;
    const bool isLarge = digests.size() > mostSingleChanges;

    std::set<NodeId> changed;
    for (Digest& digest : digests) {
        const std::size_t index = digest.index;
        if (m_digests[index] && !m_digests[index]->isRemembered)
            continue;
        Rollup found = findingsOf(m_document->checkpoint->tensors[index], digest);
        if (m_digests[index])
            replaceRememberedFindings(index, std::exchange(found, {}));
        m_digests[index] = std::move(digest);
        m_ownRollups[index] += found;
        NodeId node = m_document->names.nodeOfTensor(index);
        if (!m_placements[node].matches)
            continue;
        for (; node != NameTree::root; node = m_placements[node].parent) {
            m_placements[node].rollup += found;
            if (!isLarge)
                changed.insert(node);
        }
        m_placements[NameTree::root].rollup += found;
    }
    for (const NodeId node : changed)
        emit dataChanged(indexOf(node, tensorColumns::Spread), indexOf(node, tensorColumns::Count - 1));
    if (isLarge)
        emit cellsChanged();
}

void TensorTreeModel::replaceRememberedFindings(std::size_t index, const Rollup& found)
{
    const Rollup before = std::exchange(m_ownRollups[index], headerRollupOf(m_document->checkpoint->tensors[index]));
    const Rollup& after = m_ownRollups[index] += found;
    m_hasStaleGroups |= std::tie(before.nan, before.inf, before.unreadable, before.maxAbs) !=
                        std::tie(after.nan, after.inf, after.unreadable, after.maxAbs);
}

void TensorTreeModel::applyScanResults()
{
    if (std::exchange(m_hasStaleGroups, false) || m_filter.needsSummaries())
        rebuild();
    else if (tensorColumns::needsScan(m_sortColumn))
        sortAgain();
}

TensorList TensorTreeModel::unscannedTensors() const
{
    TensorList tensors = allTensors(*m_document->checkpoint);
    std::erase_if(tensors,
                  [&](const Tensor* tensor) { return digestOf(tensor) != nullptr && !digestOf(tensor)->isRemembered; });
    return tensors;
}

QModelIndex TensorTreeModel::indexOf(NodeId node, int column) const
{
    const int row = m_placements[node].row;
    return row < 0 ? QModelIndex() : createIndex(row, column, node);
}

TensorList TensorTreeModel::tensorsAt(const QModelIndexList& indices) const
{
    std::vector<bool> isSeen(m_placements.size());
    std::vector<NodeId> pending(indices.size());
    std::ranges::transform(indices, pending.begin(), nodeAt);
    while (!pending.empty()) {
        const NodeId node = pending.back();
        pending.pop_back();
        if (isSeen[node])
            continue;
        isSeen[node] = true;

        pending.insert(pending.end(), m_placements[node].children.begin(), m_placements[node].children.end());
    }
    TensorList tensors;
    for (const Tensor& tensor : m_document->checkpoint->tensors) {
        const NodeId node = m_document->names.nodeOfTensor(m_document->checkpoint->indexOf(tensor));
        if (isSeen[node] && m_placements[node].matches)
            tensors.push_back(&tensor);
    }
    return tensors;
}

QModelIndex TensorTreeModel::index(int row, int column, const QModelIndex& parent) const
{
    const std::vector<NodeId>& children = m_placements[nodeAt(parent)].children;
    const bool exists = row >= 0 && row < std::ssize(children) && column >= 0 && column < tensorColumns::Count;
    return exists && parent.column() <= 0 ? createIndex(row, column, children[row]) : QModelIndex();
}

QModelIndex TensorTreeModel::parent(const QModelIndex& child) const
{
    return indexOf(m_placements[nodeAt(child)].parent);
}

int TensorTreeModel::rowCount(const QModelIndex& parent) const
{
    return parent.column() > 0 ? 0 : static_cast<int>(m_placements[nodeAt(parent)].children.size());
}

bool TensorTreeModel::hasChildren(const QModelIndex& parent) const
{
    return rowCount(parent) != 0;
}

int TensorTreeModel::columnCount(const QModelIndex& /*parent*/) const
{
    return tensorColumns::Count;
}

QVariant TensorTreeModel::data(const QModelIndex& index, int role) const
{
    return index.isValid() ? tensorColumns::cell(rowAt(index), index.column(), role) : QVariant();
}

QVariant TensorTreeModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    return orientation == Qt::Horizontal ? tensorColumns::header(section, role) : QVariant();
}

void TensorTreeModel::sort(int column, Qt::SortOrder order)
{
    const bool isUsual = column < 0 || (column == tensorColumns::Name && !m_document->isDump);
    const std::pair wanted(isUsual ? usualOrder : column, column < 0 ? Qt::AscendingOrder : order);
    if (wanted == std::pair(m_sortColumn, m_sortOrder))
        return;
    std::tie(m_sortColumn, m_sortOrder) = wanted;
    sortAgain();
}

void TensorTreeModel::sortAgain()
{
    emit layoutAboutToBeChanged({}, VerticalSortHint);
    placeAll();
    const QModelIndexList before = persistentIndexList();
    QModelIndexList after;
    for (const QModelIndex& index : before)
        after.append(indexOf(nodeAt(index), index.column()));
    changePersistentIndexList(before, after);
    emit layoutChanged({}, VerticalSortHint);
}

TensorRow TensorTreeModel::rowOf(NodeId node) const
{
    const NameTree::Node& named = m_document->names[node];
    const Rollup& rollup = m_placements[node].rollup;
    const std::string_view label = m_isFlat ? named.path : named.label;
    if (named.tensor == nullptr)
        return {label, named.path, nullptr, nullptr, rollup, rollup, false};
    const std::size_t index = m_document->checkpoint->indexOf(*named.tensor);
    return {label, named.path, named.tensor, digestOf(named.tensor), rollup, m_ownRollups[index], m_isTied[index]};
}

const Digest* TensorTreeModel::digestOf(const Tensor* tensor) const
{
    if (tensor == nullptr)
        return nullptr;
    const std::optional<Digest>& digest = m_digests[m_document->checkpoint->indexOf(*tensor)];
    return digest ? &*digest : nullptr;
}

void TensorTreeModel::rebuild(bool hasOtherChanges)
{
    beginResetModel();
    const std::vector<bool> passedBefore = std::exchange(m_passes, {});
    const bool needsSummaries = m_filter.needsSummaries();
    for (const Tensor& tensor : m_document->checkpoint->tensors) {
        const Digest* digest = needsSummaries ? digestOf(&tensor) : nullptr;
        m_passes.push_back(
            m_filter.matches(tensor, digest != nullptr && digest->summary ? &*digest->summary : nullptr));
    }
    // The first letters of a filter tend to match every name.
    if (hasOtherChanges || m_passes != passedBefore)
        placeAll();
    endResetModel();
}

void TensorTreeModel::placeAll()
{
    // The lists of children keep their memory, which is most of the cost.
    m_placements.resize(m_document->names.size());
    for (Placement& placement : m_placements) {
        placement.children.clear();
        placement = {.children = std::move(placement.children)};
    }
    place(NameTree::root);
}

void TensorTreeModel::place(NodeId node)
{
    Placement& placement = m_placements[node];
    const Tensor* tensor = m_document->names[node].tensor;
    const std::size_t index = tensor != nullptr ? m_document->checkpoint->indexOf(*tensor) : 0;
    placement.matches = tensor != nullptr && m_passes[index];
    if (placement.matches)
        placement.rollup = m_ownRollups[index];
    if (m_isFlat && node != NameTree::root)
        return;
    for (const NodeId child : m_isFlat ? m_flatOrder : m_document->names[node].children) {
        place(child);
        if (m_placements[child].rollup.totals.tensors != 0) {
            placement.children.push_back(child);
            placement.rollup += m_placements[child].rollup;
        }
    }
    sortChildren(node);
}

void TensorTreeModel::sortChildren(NodeId node)
{
    std::vector<NodeId>& children = m_placements[node].children;
    const bool descending = m_sortOrder == Qt::DescendingOrder;
    if (m_sortColumn == usualOrder && m_document->isDump && m_isFlat) {
        std::ranges::sort(children, {}, [&](NodeId child) { return m_document->names[child].tensor; });
    } else if (m_sortColumn == usualOrder && m_document->isDump) {
        std::ranges::sort(children);
    } else if (m_sortColumn > tensorColumns::Name && children.size() > 1) {
        // Rows without a value go last either way, and equal ones stay in the order of their names.
        std::vector<std::tuple<bool, double, std::size_t, NodeId>> keyed;
        for (const NodeId child : children) {
            const auto value = tensorColumns::sortValue(rowOf(child), m_sortColumn);
            keyed.emplace_back(!value, descending ? -value.value_or(0) : value.value_or(0), keyed.size(), child);
        }
        std::ranges::sort(keyed);
        std::ranges::transform(keyed, children.begin(), [](const auto& key) { return std::get<3>(key); });
    } else if (descending) {
        std::ranges::reverse(children);
    }
    for (std::size_t row = 0; row < children.size(); ++row) {
        m_placements[children[row]].parent = node;
        m_placements[children[row]].row = static_cast<int>(row);
    }
}

} // namespace tl
