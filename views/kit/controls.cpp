#include "views/kit/controls.h"

#include "views/kit/cell_delegate.h"
#include "views/kit/column_header.h"
#include "views/kit/commands.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QToolButton>
#include <QTreeView>

namespace tl {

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

void emphasize(QLabel* label, double scale)
{
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setWeight(QFont::DemiBold);
    label->setFont(font);
}

QLabel* makeHeading(double scale, const QString& text)
{
    QLabel* label = makeLabel(text);
    emphasize(label, scale);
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

QPushButton* makeMenuButton(const QString& text, const QString& toolTip)
{
    QPushButton* button = makeButton(text, toolTip, "menu");
    button->setMenu(new QMenu(text, button));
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

void setUpRuleBox(QPlainTextEdit* box, const QString& name, const QString& hint, int lines)
{
    box->setAccessibleName(name);
    box->setPlaceholderText(hint);
    box->setProperty("role", "field");
    box->setTabChangesFocus(true);
    box->setLineWrapMode(QPlainTextEdit::NoWrap);
    box->setFixedHeight(lines * box->fontMetrics().lineSpacing() + 18);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

QIcon iconNamed(const QString& name)
{
    return QIcon(":/icons/" + name + ".svg");
}

QAction* addIconTo(QLineEdit* field, const QString& icon, const QString& name, QLineEdit::ActionPosition position)
{
    QAction* action = field->addAction(iconNamed(icon), position);
    action->setText(name);
    field->findChildren<QToolButton*>().back()->setAccessibleName(name);
    return action;
}

QLineEdit* makeSearchBox(const QString& name, const QString& hint)
{
    QLineEdit* box = makeField(name, hint);
    addIconTo(box, "search", QObject::tr("Search"), QLineEdit::LeadingPosition);
    QAction* clear = addIconTo(box, "close", QObject::tr("Clear"), QLineEdit::TrailingPosition);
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
    view->setHeader(new ColumnHeader(view));
    view->setModel(model);
    view->setEditTriggers({});
    view->setItemDelegate(new CellDelegate(view));
    view->setUniformRowHeights(true);
    view->setAllColumnsShowFocus(true);
    view->setTextElideMode(Qt::ElideMiddle);
    view->setIndentation(15);

    return view;
}

QTreeView* makeList(const QString& name, QAbstractItemModel* model)
{
    QTreeView* list = makeItemView(name, model);
    list->setRootIsDecorated(false);
    return list;
}

void leadDownInto(QLineEdit* field, const std::function<void()>& enterResults)
{
    addCommand(field, QObject::tr("Go to the results"), {Qt::Key_Down}, enterResults, Qt::WidgetShortcut);
    QObject::connect(field, &QLineEdit::returnPressed, field, enterResults);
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
    const QString name = std::array{"plain", "muted", "good", "warning", "bad"}[static_cast<std::size_t>(tone)];
    if (widget->property("tone") == name)
        return;
    widget->setProperty("tone", name);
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
