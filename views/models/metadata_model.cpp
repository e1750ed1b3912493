#include "views/models/metadata_model.h"

#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/selection.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

namespace tl {
namespace {

using Kind = MetadataNode::Kind;

constexpr std::string_view refused = "refused by weights_only=True";

MetadataNode factsOf(const Checkpoint& checkpoint)
{
    MetadataNode facts{"File", Kind::Other, validUtf8(checkpoint.path), {}};
    facts.children = {{"format", Kind::String, checkpoint.format, {}},
                      {"content", Kind::String, totalsOf(allTensors(checkpoint)).describe(), {}}};
    if (checkpoint.files.size() > 1)
        facts.children.push_back({"files", Kind::Number, groupDigits(checkpoint.files.size()), {}});
    return facts;
}

MetadataNode globalsOf(const Checkpoint& checkpoint)
{
    MetadataNode globals{"Pickle globals", Kind::Other, "named in the file, never run", {}};
    for (const PickleGlobal& global : checkpoint.globals)
        globals.children.push_back({global.name, Kind::Other, global.allowed ? "allowed" : std::string(refused), {}});
    std::ranges::stable_partition(globals.children, [](const MetadataNode& node) { return node.text == refused; });
    return globals;
}

std::string summaryOf(const MetadataNode& node)
{
    if (!node.isContainer())
        return elided(node.text, 1000);
    constexpr std::size_t longestInline = 8;
    if (node.kind == Kind::List && node.children.size() <= longestInline &&
        std::ranges::none_of(node.children, &MetadataNode::isContainer)) {
        std::string items;
        for (const MetadataNode& child : node.children)
            items += (items.empty() ? "" : ", ") + elided(child.text, 100);
        return "[" + items + "]";
    }
    return node.text.empty() ? counted(node.children.size(), "item") : node.text;
}

} // namespace

MetadataModel::MetadataModel(DocumentPtr document, QObject* parent)
    : QAbstractItemModel(parent),
      m_document(std::move(document)),
      m_file(factsOf(*m_document->checkpoint)),
      m_globals(globalsOf(*m_document->checkpoint)),
      m_items{{nullptr, 0, 1}, {&m_file}, {&m_document->metadata}}
{
    if (m_document->config)
        m_items.insert(m_items.begin() + 2, {&*m_document->config});
    if (!m_globals.children.empty())
        m_items.push_back({&m_globals});
    m_items.front().childCount = static_cast<int>(m_items.size() - 1);
    for (std::size_t i = 1; i < m_items.size(); ++i) {
        m_items[i].firstChild = m_items.size();
        m_items[i].childCount = static_cast<int>(m_items[i].node->children.size());
        for (const MetadataNode& child : m_items[i].node->children)
            m_items.push_back({&child, i});
    }
}

QModelIndex MetadataModel::index(int row, int column, const QModelIndex& parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, m_items[parent.internalId()].firstChild + row)
                                         : QModelIndex();
}

QModelIndex MetadataModel::parent(const QModelIndex& child) const
{
    const std::size_t parent = m_items[child.internalId()].parent;
    return parent == 0 ? QModelIndex()
                       : createIndex(static_cast<int>(parent - m_items[m_items[parent].parent].firstChild), 0, parent);
}

int MetadataModel::rowCount(const QModelIndex& parent) const
{
    return parent.column() > 0 ? 0 : m_items[parent.internalId()].childCount;
}

int MetadataModel::columnCount(const QModelIndex& /*parent*/) const
{
    return ColumnCount;
}

QVariant MetadataModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const Item& item = m_items[index.internalId()];
    const MetadataNode& node = *item.node;
    const bool isKey = index.column() == Key;
    if (role == ToneRole) {
        if (m_items[item.parent].node == &m_globals && node.text == refused)
            return toneData(Tone::Warning);
        return toneData(!isKey && (node.isContainer() || node.kind == Kind::Other || node.kind == Kind::Null)
                            ? Tone::Muted
                            : Tone::Plain);
    }
    if (role != Qt::DisplayRole && role != fullTextRole)
        return {};
    if (isKey)
        return &node == &m_document->metadata ? tr("Metadata") : shown(node.key);
    return role == fullTextRole ? QString::fromStdString(node.text) : shown(summaryOf(node));
}

QVariant MetadataModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return section == Key ? tr("Key") : tr("Value");
}

} // namespace tl
