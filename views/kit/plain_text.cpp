#include "views/kit/plain_text.h"

#include "model/core/text.h"
#include <QStringList>

namespace tl {

QString shown(std::string_view text)
{
    constexpr std::size_t longest = 1000;
    return QString::fromStdString(printable(elided(text, longest)));
}

QString shownSentence(std::string_view cause)
{
    const QString text = shown(cause);
    return text.left(1).toUpper() + text.mid(1) + '.';
}

QString shownError(const Error& error)
{
    return error.file().empty() ? shownSentence(error.what()) : shown(error.what());
}

QString plainToolTip(const QString& text)
{
    constexpr qsizetype longestUnwrapped = 120;
    const QString wrapping = text.size() > longestUnwrapped ? "pre-wrap" : "pre";
    return text.isEmpty() ? text : "<p style='white-space:" + wrapping + "'>" + text.toHtmlEscaped() + "</p>";
}

QString withoutMnemonics(QString text)
{
    return text.replace('&', "&&");
}

std::vector<std::string> partsOf(const QString& text, QChar separator)
{
    std::vector<std::string> parts;
    for (const QString& part : text.split(separator)) {
        if (!part.trimmed().isEmpty())
            parts.push_back(part.trimmed().toStdString());
    }
    return parts;
}

} // namespace tl
