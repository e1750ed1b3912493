#pragma once

#include <QWidget>

class QLineEdit;
class QTreeView;

namespace tl {

class MetadataModel;

/// A searchable tree of a file's metadata, with the whole text of the selected value below it.
class MetadataView final : public QWidget {
    Q_OBJECT

public:
    explicit MetadataView(MetadataModel* model, QWidget* parent = nullptr);

private:
    void expandForReading();

    QLineEdit* m_search;
    QTreeView* m_tree = nullptr;
};

} // namespace tl
