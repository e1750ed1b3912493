#pragma once

#include "model/core/error.h"

#include <QString>

#include <string>
#include <string_view>
#include <vector>

/// Qt takes text that looks like HTML as HTML. These keep text from a file as text.
namespace tl {

/// On one line, with control characters spelled out, and cut if it is absurdly long.
QString shown(std::string_view text);
/// The cause of an error, with a capital letter and a full stop.
QString shownSentence(std::string_view cause);
/// A sentence, unless it starts with the name of a file, which must stay as it is spelled.
QString shownError(const Error& error);
/// `text` as a tooltip that shows exactly that.
QString plainToolTip(const QString& text);
/// For menus, tabs and buttons, where `&` marks a shortcut.
QString withoutMnemonics(QString text);

/// What was typed between separators, trimmed, without empty parts.
std::vector<std::string> partsOf(const QString& text, QChar separator);

} // namespace tl
