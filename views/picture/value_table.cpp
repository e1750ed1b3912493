#include "views/picture/value_table.h"

#include "views/kit/commands.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>

namespace tl {

/// A vector runs down the table rather than across.
class ValueTable::Model final : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void reset(ValuePage newPage, const Arrangement& newArrangement)
    {
        beginResetModel();
        page = std::move(newPage);
        arrangement = newArrangement;
        endResetModel();
    }

    bool isVector() const { return !arrangement.axisOf(AxisRole::Rows); }
    const AxisSlice& down() const { return isVector() ? page.columns : page.rows; }
    const AxisSlice& across() const { return isVector() ? page.rows : page.columns; }
    int rowCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(down().count);
    }
    int columnCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(across().count);
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        if (role == Qt::TextAlignmentRole)
            return alignmentData(true);
        if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ForegroundRole))
            return {};
        const std::string& text = page.texts[index.row() * across().count + index.column()];
        if (role == Qt::DisplayRole)
            return shown(text);
        return text.find('n') != std::string::npos ? QVariant(theme().bad) : QVariant();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (role != Qt::DisplayRole)
            return role == Qt::TextAlignmentRole ? alignmentData(true) : QVariant();
        if (isVector() && orientation == Qt::Horizontal)
            return ValueTable::tr("Value");
        const bool isRow = orientation == Qt::Vertical && !isVector();
        return QString::number(arrangement.along(isRow ? AxisRole::Rows : AxisRole::Columns)
                                   .indexAt((isRow ? page.rows : page.columns).indexAt(section)));
    }

    ValuePage page;
    Arrangement arrangement;
};

ValueTable::ValueTable(QWidget* parent) : QTableView(parent), m_model(new Model(this))
{
    setAccessibleName(tr("Table of values"));
    setModel(m_model);
    setSelectionMode(ContiguousSelection);
    setTabKeyNavigation(false);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    setCornerButtonEnabled(false);
    horizontalHeader()->setAccessibleName(tr("Column indices"));
    verticalHeader()->setAccessibleName(tr("Row indices"));
    setWordWrap(false);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    addCommand(
        this, tr("Copy the selected cells"), {QKeySequence::Copy}, [this] { copySelection(); }, Qt::WidgetShortcut);
    connect(selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& index) {
        const std::uint64_t down = m_model->down().indexAt(index.row());
        if (index.isValid())
            emit picked(m_model->isVector() ? ViewPosition{0, 0, 0, down}
                                            : ViewPosition{0, 0, down, m_model->across().indexAt(index.column())});
    });
}

void ValueTable::setPage(ValuePage page, const Arrangement& arrangement)
{
    std::size_t longest = 8;
    for (const std::string& text : page.texts)
        longest = std::max(longest, text.size());
    m_model->reset(std::move(page), arrangement);
    horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance(QString(static_cast<int>(longest), '8')) +
                                              14);
}

bool ValueTable::setPick(const ViewPosition& position)
{
    const std::uint64_t row = position[2] - m_model->page.rows.start;
    const std::uint64_t column = position[3] - m_model->page.columns.start;
    if (row >= m_model->page.rows.count || column >= m_model->page.columns.count)
        return false;
    const QModelIndex index = m_model->isVector() ? m_model->index(static_cast<int>(column), 0)
                                                  : m_model->index(static_cast<int>(row), static_cast<int>(column));
    if (index != currentIndex()) {
        const QSignalBlocker quiet(this);
        setCurrentIndex(index);
        scrollTo(index, PositionAtCenter);
    }
    return true;
}

QString ValueTable::pageNote() const
{
    const ValuePage& page = m_model->page;
    if (page.rows.count == m_model->arrangement.extent(AxisRole::Rows) &&
        page.columns.count == m_model->arrangement.extent(AxisRole::Columns))
        return tr("Select cells and press Ctrl+C to copy them");
    return tr("This is one part. Go to an index, or slice, for another");
}

void ValueTable::keyPressEvent(QKeyEvent* event)
{
    // The base class would copy the current cell alone.
    event->matches(QKeySequence::Copy) ? copySelection() : QTableView::keyPressEvent(event);
}

void ValueTable::copySelection() const
{
    const QItemSelection selection = selectionModel()->selection();
    if (selection.isEmpty())
        return;
    QString text;
    const QItemSelectionRange& range = selection.front();
    for (int row = range.top(); row <= range.bottom(); ++row) {
        for (int column = range.left(); column <= range.right(); ++column)
            text += m_model->index(row, column).data().toString() + (column == range.right() ? '\n' : '\t');
    }
    QGuiApplication::clipboard()->setText(text);
}

} // namespace tl
