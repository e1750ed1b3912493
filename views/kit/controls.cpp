#include "views/kit/controls.h"

#include "views/kit/cell_delegate.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTreeView>

namespace tl {
namespace {

/// Unlike Qt's stretch mode, this leaves the column draggable, and scrolls rather than squeezing it to nothing.
class ColumnStretcher final : public QObject {
public:
    ColumnStretcher(QTreeView* view, int column) : QObject(view), m_view(view), m_column(column)
    {
        view->viewport()->installEventFilter(this);
        // A column that is hidden has the size 0.
        connect(
            view->header(), &QHeaderView::sectionResized, this,
            [this](int /*column*/, int before, int after) {
                if (before == 0 || after == 0)
                    stretch();
            },
            Qt::QueuedConnection);
    }

    bool eventFilter(QObject* /*watched*/, QEvent* event) override
    {
        if (event->type() == QEvent::Resize)
            stretch();
        return false;
    }

private:
    void stretch()
    {
        const int others = m_view->header()->length() - m_view->columnWidth(m_column);
        const int narrowest = 24 * m_view->fontMetrics().averageCharWidth();
        m_view->setColumnWidth(m_column, std::max(m_view->viewport()->width() - others, narrowest));
    }

    QTreeView* m_view;
    int m_column;
};

} // namespace

QLabel* makeLabel(const QString& text, Tone tone)
{
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    setTone(label, tone);
    return label;
}

QLabel* makeHeading(double scale)
{
    QLabel* label = makeLabel();
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setWeight(QFont::DemiBold);
    label->setFont(font);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QPushButton* makeButton(const QString& text, const QString& toolTip, const char* role)
{
    auto* button = new QPushButton(text);
    button->setToolTip(toolTip);
    button->setProperty("role", role);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

QComboBox* makeChoice(const QString& name, const QStringList& items)
{
    auto* box = new QComboBox;
    box->setAccessibleName(name);
    box->setToolTip(name);
    box->addItems(items);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    box->setFocusPolicy(Qt::TabFocus);
    box->setItemDelegate(new QStyledItemDelegate(box)); // The default one ignores the style sheet.
    return box;
}

QLineEdit* makeField(const QString& name, const QString& hint, int characters)
{
    auto* field = new QLineEdit;
    field->setAccessibleName(name);
    field->setPlaceholderText(hint);
    if (characters != 0)
        field->setFixedWidth(field->fontMetrics().horizontalAdvance(QString(characters, '8')) + 8);
    return field;
}

void setUpRuleBox(QPlainTextEdit* box, const QString& name, const QString& hint)
{
    box->setAccessibleName(name);
    box->setPlaceholderText(hint);
    box->setProperty("role", "field");
    box->setTabChangesFocus(true);
    box->setLineWrapMode(QPlainTextEdit::NoWrap);
    box->setFixedHeight(3 * box->fontMetrics().lineSpacing() + 18);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

QLineEdit* makeSearchBox(const QString& name, const QString& hint)
{
    QLineEdit* box = makeField(name, hint);
    box->addAction(QIcon(":/icons/search.svg"), QLineEdit::LeadingPosition);
    QAction* clear = box->addAction(QIcon(":/icons/close.svg"), QLineEdit::TrailingPosition);
    clear->setText(QObject::tr("Clear"));
    clear->setShortcut(Qt::Key_Escape);
    clear->setShortcutContext(Qt::WidgetShortcut);
    clear->setVisible(false);
    QObject::connect(clear, &QAction::triggered, box, &QLineEdit::clear);
    QObject::connect(box, &QLineEdit::textChanged, clear,
                     [clear](const QString& text) { clear->setVisible(!text.isEmpty()); });
    return box;
}

QTreeView* makeItemView(const QString& name, QAbstractItemModel* model)
{
    auto* view = new QTreeView;
    view->setAccessibleName(name);
    view->setModel(model);
    view->setItemDelegate(new CellDelegate(view));
    view->setUniformRowHeights(true);
    view->setAllColumnsShowFocus(true);
    view->setTextElideMode(Qt::ElideMiddle);
    view->setIndentation(15);
    view->header()->setStretchLastSection(false);
    return view;
}

void fitColumns(QTreeView* view, const QStringList& samples)
{
    constexpr int padding = 16;
    for (int column = 0; column < samples.size(); ++column) {
        if (samples[column].isEmpty())
            new ColumnStretcher(view, column);
        else
            view->setColumnWidth(column, view->fontMetrics().horizontalAdvance(samples[column]) + padding);
    }
}

QLayout* inOneLine(const QList<QWidget*>& widgets)
{
    auto* line = new QHBoxLayout;
    for (QWidget* widget : widgets)
        line->addWidget(widget, widget == widgets.front() ? 1 : 0);
    return line;
}

QVBoxLayout* layOutPane(QWidget* pane, const QList<QWidget*>& controls, QWidget* content)
{
    useSurface(pane);
    auto* row = new QHBoxLayout;
    row->setContentsMargins(10, 8, 10, 4);
    row->setSpacing(8);
    for (QWidget* control : controls)
        row->addWidget(control, control == controls.first() ? 1 : 0);
    auto* layout = new QVBoxLayout(pane);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(row);
    layout->addWidget(content, 1);
    return layout;
}

void setTone(QWidget* widget, Tone tone)
{
    widget->setProperty("tone", std::array{"plain", "muted", "good", "warning", "bad"}[static_cast<std::size_t>(tone)]);
    if (widget->testAttribute(Qt::WA_WState_Polished)) { // The style sheet does not watch properties.
        widget->style()->unpolish(widget);
        widget->style()->polish(widget);
    }
}

void useSurface(QWidget* widget)
{
    widget->setProperty("role", "surface");
    widget->setAttribute(Qt::WA_StyledBackground);
}

} // namespace tl
