#pragma once

#include "views/kit/theme.h"

class QAbstractItemModel;
class QComboBox;
class QLabel;
class QLayout;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;
class QTreeView;
class QVBoxLayout;
class QWidget;

/// Standard widgets, set up the same way everywhere. The style sheet gives them their look.
namespace tl {

/// Never interprets its text, and wraps it.
QLabel* makeLabel(const QString& text = {}, Tone tone = Tone::Plain);
/// A larger label that can be copied from and never widens the window.
QLabel* makeHeading(double scale);
QPushButton* makeButton(const QString& text, const QString& toolTip = {}, const char* role = "");
/// `name` is also its tooltip.
QComboBox* makeChoice(const QString& name, const QStringList& items);

/// A line to type in, as wide as `characters` if that is given.
QLineEdit* makeField(const QString& name, const QString& hint, int characters = 0);

/// A few lines to type rules in.
void setUpRuleBox(QPlainTextEdit* box, const QString& name, const QString& hint);

/// Esc clears it.
QLineEdit* makeSearchBox(const QString& name, const QString& hint);
/// A flat, fast list or tree whose cells follow the roles in `views/kit/roles.h`.
QTreeView* makeItemView(const QString& name, QAbstractItemModel* model);
/// Makes each column as wide as its sample text, and gives the rest of the room to the one with an empty sample.
void fitColumns(QTreeView* view, const QStringList& samples);

/// The first widget stretches.
QLayout* inOneLine(const QList<QWidget*>& widgets);
/// Lays a pane out as a row of controls, of which the first stretches, over its content.
QVBoxLayout* layOutPane(QWidget* pane, const QList<QWidget*>& controls, QWidget* content);

void setTone(QWidget* widget, Tone tone);
/// Gives a plain widget the background of content, as opposed to that of the window.
void useSurface(QWidget* widget);

} // namespace tl
