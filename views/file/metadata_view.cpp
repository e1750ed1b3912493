#include "views/file/metadata_view.h"

#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/models/metadata_model.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSortFilterProxyModel>
#include <QTreeView>

namespace tl {

MetadataView::MetadataView(MetadataModel* model, QWidget* parent)
    : QWidget(parent), m_search(makeSearchBox(tr("Search metadata"), tr("Search keys and values")))
{
    auto* proxy = new QSortFilterProxyModel(this);
    proxy->setSourceModel(model);
    proxy->setFilterKeyColumn(-1);
    proxy->setFilterRole(MetadataModel::fullTextRole);
    proxy->setFilterCaseSensitivity(Qt::CaseInsensitive);
    proxy->setRecursiveFilteringEnabled(true);
    m_tree = makeItemView(tr("Metadata"), proxy);
    m_tree->setTextElideMode(Qt::ElideRight);
    new ColumnFitter(m_tree, {.stretching = MetadataModel::Value});
    leadDownInto(m_search, [this] { m_tree->setFocus(); });

    auto* fullText = new QPlainTextEdit;
    fullText->setAccessibleName(tr("Selected value"));
    fullText->setPlaceholderText(tr("Select a row to read or copy its whole value."));
    fullText->setReadOnly(true);
    fullText->setFixedHeight(5 * fontMetrics().lineSpacing());

    layOutPane(this, {m_search}, m_tree)->addWidget(fullText);

    connect(m_search, &QLineEdit::textChanged, this, [this, proxy](const QString& text) {
        m_tree->collapseAll(); // The proxy is far quicker while the view tracks no rows.
        proxy->setFilterFixedString(text);
        expandForReading();
    });
    connect(
        m_tree->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [fullText](const QModelIndex& index) {
            constexpr qsizetype longest = 100'000; // Laying out more would stall the window.
            const QString text =
                index.siblingAtColumn(MetadataModel::Value).data(MetadataModel::fullTextRole).toString();
            fullText->setPlainText(
                text.size() > longest ? text.left(longest) + tr("… (tensorloupe-cli ls --json gives the rest)") : text);
        });
    expandForReading();
}

void MetadataView::expandForReading()
{
    // Breadth first, until there are enough rows: a screenful, or far more for the results of a search.
    int budget = m_search->text().isEmpty() ? 60 : 2000;
    const QAbstractItemModel& model = *m_tree->model();
    for (QModelIndexList open{QModelIndex()}; !open.isEmpty();) {
        const QModelIndex parent = open.takeFirst();
        for (int row = 0; row < model.rowCount(parent) && budget > 0; ++row) {
            const QModelIndex item = model.index(row, 0, parent);
            if (const int children = model.rowCount(item); children > 0 && (children <= budget || !parent.isValid())) {
                budget -= std::min(children, budget / 2);
                m_tree->expand(item);
                open.append(item);
            }
        }
    }
}

} // namespace tl
