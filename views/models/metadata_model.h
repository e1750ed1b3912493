#pragma once

#include "model/browse/document.h"

#include <QAbstractItemModel>

namespace tl {

/// Facts about a file, its configuration, its metadata and non-tensor values, and the globals that its pickles name.
class MetadataModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Column { Key, Value, ColumnCount };
    /// The text of a value, not cut to a line. Searches go by this.
    static constexpr int fullTextRole = Qt::EditRole;

    explicit MetadataModel(DocumentPtr document, QObject* parent = nullptr);

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    /// Breadth first, so that an item's children are consecutive. Item 0 is the root.
    struct Item {
        const MetadataNode* node;
        std::size_t parent = 0;
        std::size_t firstChild = 0;
        int childCount = 0;
    };

    DocumentPtr m_document;
    MetadataNode m_file;
    MetadataNode m_globals;
    std::vector<Item> m_items;
};

} // namespace tl
