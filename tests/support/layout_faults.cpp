#include "tests/support/layout_faults.h"

#include "views/kit/cell_delegate.h"
#include "views/kit/plot_file.h"
#include "views/picture/picture_canvas.h"

#include <QAbstractButton>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QTabBar>
#include <QTreeView>

namespace tl::test {
namespace {

QList<const QWidget*> visibleParts(const QWidget& window)
{
    QList<const QWidget*> parts = window.findChildren<const QWidget*>();
    parts.removeIf([](const QWidget* part) { return !part->isVisible(); });
    return parts;
}

bool isAnyOf(const QWidget& widget, std::initializer_list<const char*> types)
{
    return std::ranges::any_of(types, [&](const char* type) { return widget.inherits(type); });
}

QString describeWidget(const QWidget& widget)
{
    return QString("%1 '%2%3'")
        .arg(widget.metaObject()->className(), widget.accessibleName(), widget.property("text").toString());
}

bool labelFits(const QLabel& label)
{
    if (!label.wordWrap())
        return label.text().trimmed().isEmpty() || label.sizeHint().boundedTo(label.size()) == label.sizeHint();
    const QRect room = label.contentsRect();
    const QRect needed = label.fontMetrics().boundingRect(room, Qt::TextWordWrap, label.text());
    return label.text().isEmpty() || (needed.width() <= room.width() && needed.height() <= room.height());
}

bool fieldFits(const QLineEdit& field)
{
    int room = field.width() - 10;
    for (const QAbstractButton* icon : field.findChildren<const QAbstractButton*>())
        room -= icon->isVisible() ? icon->width() + 4 : 0;
    return !field.text().isEmpty() || field.fontMetrics().horizontalAdvance(field.placeholderText()) <= room;
}

bool widgetFits(const QWidget& widget)
{
    if (!isAnyOf(widget, {"QLabel", "QLineEdit", "QPushButton", "QCheckBox", "QComboBox", "QAbstractSpinBox", "QTabBar",
                          "QPlainTextEdit"}))
        return !widget.inherits("QToolBarExtension");
    for (const QWidget* around = widget.parentWidget(); around != nullptr; around = around->parentWidget()) {
        if (!around->rect().contains(QRect(widget.mapTo(around, QPoint()), widget.size())))
            return false;
        if (around->isWindow())
            break;
    }
    if (const auto* label = qobject_cast<const QLabel*>(&widget))
        return labelFits(*label);
    if (const auto* field = qobject_cast<const QLineEdit*>(&widget))
        return fieldFits(*field);
    return widget.inherits("QPlainTextEdit") || widget.width() >= widget.sizeHint().width();
}

bool overlapsAnother(const QWidget& widget)
{
    const auto isField = [](const QWidget* part) {
        return part->isVisible() &&
               isAnyOf(*part, {"QLineEdit", "QPlainTextEdit", "QComboBox", "QPushButton", "QCheckBox"});
    };
    return isField(&widget) &&
           std::ranges::any_of(
               widget.parentWidget()->findChildren<QWidget*>(Qt::FindDirectChildrenOnly), [&](const QWidget* other) {
                   return other != &widget && isField(other) && other->geometry().intersects(widget.geometry());
               });
}

QStringList clippedCells(const QTreeView& list)
{
    QStringList texts;
    if (list.header()->length() > list.viewport()->width())
        texts.append(QString("%1 needs %2 of %3 pixels")
                         .arg(describeWidget(list))
                         .arg(list.header()->length())
                         .arg(list.viewport()->width()));
    for (int column = 0; column < list.header()->count(); ++column) {
        if (list.isColumnHidden(column))
            continue;
        if (!list.isHeaderHidden() && list.header()->sectionSizeHint(column) > list.columnWidth(column))
            texts.append(list.model()->headerData(column, Qt::Horizontal).toString());
        for (const QModelIndex& row : rowsInView(list)) {
            if (widthOfCell(list, row.siblingAtColumn(column)) > list.columnWidth(column))
                texts.append(row.siblingAtColumn(column).data().toString());
        }
    }
    return texts;
}

} // namespace

QStringList clippedTexts(const QWidget& window)
{
    QStringList faults;
    for (const QWidget* part : visibleParts(window)) {
        if (const auto* list = qobject_cast<const QTreeView*>(part))
            faults += clippedCells(*list);
        else if (!widgetFits(*part) || overlapsAnother(*part))
            faults.append(describeWidget(*part));
    }
    return faults;
}

QStringList unnamedControls(const QWidget& window)
{
    QStringList faults;
    for (const QWidget* part : visibleParts(window)) {
        const bool isControl = isAnyOf(*part, {"QAbstractButton", "QLineEdit", "QComboBox", "QAbstractSpinBox",
                                               "QSlider", "QAbstractItemView", "QPlainTextEdit", "QTabBar"}) ||
                               isPlot(*part);
        const auto* button = qobject_cast<const QAbstractButton*>(part);
        const bool hasName = !part->accessibleName().isEmpty() || (button != nullptr && !button->text().isEmpty());
        // Qt presents a spin box and the field in it as one control, and the corner of a table as none.
        if (isControl && !hasName && !part->parentWidget()->inherits("QAbstractSpinBox") &&
            !part->inherits("QTableCornerButton"))
            faults.append(describeWidget(*part));
    }
    return faults;
}

double pictureShare(const QWidget& pane)
{
    QRect spanned;
    for (const QWidget* part : visibleParts(pane)) {
        const auto* canvas = qobject_cast<const PictureCanvas*>(part);
        if (isPlot(*part))
            spanned |=
                (canvas != nullptr ? canvas->panelsRect() : part->rect()).translated(part->mapTo(&pane, QPoint()));
    }
    return static_cast<double>(spanned.height()) / pane.height();
}

} // namespace tl::test
