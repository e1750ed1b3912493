#include "app/gui/page/reports.h"

#include "model/core/display.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QFile>

namespace tl {

void postFileReports(NoticeStack& notices, const QString& hostPrefix, const Checkpoint& checkpoint)
{
    const QString name = hostPrefix + displayName(QFile::decodeName(checkpoint.path.c_str()));
    QStringList damage;
    for (const Error& error : checkpoint.damage)
        damage.append(error.file() == checkpoint.path ? shownSentence(error.cause()) : shown(error.what()));
    if (const auto lost = std::ranges::count(checkpoint.tensors, true, &Tensor::damaged); lost != 0)
        damage.prepend(Notice::tr("%1 cannot be read; the others are shown.")
                           .arg(shown(counted(static_cast<std::uint64_t>(lost), "tensor"))));
    if (!damage.isEmpty())
        notices.post(Tone::Bad, Notice::tr("%1 is damaged").arg(name), firstFew(damage));

    QStringList lines;
    for (const Unread& entry : checkpoint.unread) {
        if (entry.withholdsAllClear())
            lines.append(Notice::tr("Not read: %1").arg(shown(entry.text())));
    }
    const QString title =
        lines.isEmpty() ? Notice::tr("%1 opened with warnings") : Notice::tr("Not all of %1 could be read");
    for (const std::string& warning : checkpoint.warnings)
        lines.append(checkpoint.files.size() > 1 ? shown(warning) : shownSentence(warning));
    if (!lines.isEmpty())
        notices.post(Tone::Warning, title.arg(name), firstFew(lines));
}

void postExportReport(NoticeStack& notices, const QString& hostPrefix, const PreparedExport& written,
                      const std::vector<std::string>& warnings, const QString& advice)
{
    QString where = hostPrefix + shown(written.files.front());
    if (written.files.size() > 1)
        where += Notice::tr(" and %1").arg(shown(counted(written.files.size() - 1, "more file")));
    QStringList lines{shown(written.totals.describe()) + ". " + advice};
    for (const std::string& warning : warnings)
        lines.append(shownSentence(warning));
    notices.post(warnings.empty() ? Tone::Good : Tone::Warning, Notice::tr("Exported to %1").arg(where),
                 firstFew(lines, mostWarningLines));
}

} // namespace tl
