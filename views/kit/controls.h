#pragma once

#include "views/kit/theme.h"

#include <QLineEdit>
#include <functional>

class QAbstractItemModel;
class QComboBox;
class QLabel;
class QLayout;

class QPlainTextEdit;
class QPushButton;
class QTreeView;
class QVBoxLayout;

/// Standard widgets, set up the same way everywhere. The style sheet gives them their look.
namespace tl {

/// At the sides of a view.
inline constexpr int paneMargin = 14;

/// Never interprets its text, and wraps it.
QLabel* makeLabel(const QString& text = {}, Tone tone = Tone::Plain);
/// A larger label that can be copied from and never widens the window.
QLabel* makeHeading(double scale, const QString& text = {});
void emphasize(QLabel* label, double scale);
QPushButton* makeButton(const QString& text, const QString& toolTip = {}, const char* role = "");
/// Comes with an empty menu.
QPushButton* makeMenuButton(const QString& text, const QString& toolTip);
/// `name` is also its tooltip.
QComboBox* makeChoice(const QString& name, const QStringList& items);

/// A line to type in, as wide as `characters` if that is given.
QLineEdit* makeField(const QString& name, const QString& hint, int characters = 0);

/// A few lines to type rules in.
void setUpRuleBox(QPlainTextEdit* box, const QString& name, const QString& hint, int lines = 3);
/// One of `resources/icons`.
QIcon iconNamed(const QString& name);
/// `name` is what a screen reader calls it.
QAction* addIconTo(QLineEdit* field, const QString& icon, const QString& name, QLineEdit::ActionPosition position);
/// Esc clears it.
QLineEdit* makeSearchBox(const QString& name, const QString& hint);
/// Down and Return in a search box call `enterResults`.
void leadDownInto(QLineEdit* field, const std::function<void()>& enterResults);
/// A fast tree whose cells follow the roles in `views/kit/roles.h`. Give it a `ColumnFitter`.
QTreeView* makeItemView(const QString& name, QAbstractItemModel* model);
/// The same for rows without children.
QTreeView* makeList(const QString& name, QAbstractItemModel* model);

/// The first widget stretches.
QLayout* inOneLine(const QList<QWidget*>& widgets);
/// Lays a pane out as a row of controls, of which the first stretches, over its content.
QVBoxLayout* layOutPane(QWidget* pane, const QList<QWidget*>& controls, QWidget* content);

void setTone(QWidget* widget, Tone tone);
/// Gives a plain widget the background of content, as opposed to that of the window.
void useSurface(QWidget* widget);

} // namespace tl
