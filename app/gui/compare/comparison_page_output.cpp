// What a comparison's tab writes: reports and exports.
#include "app/gui/compare/comparison_page.h"
#include "app/gui/kit/file_dialogs.h"
#include "app/gui/machines/remote_controller.h"
#include "io/documents/comparison_report.h"
#include "views/compare/pair_browser.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QFile>
#include <QMenu>

namespace tl {

void ComparisonPage::saveReport(const QString& path)
{
    if (!hasVerdict()) {
        notices().post(Tone::Warning, tr("No report was saved"), tr("Try again once there is a verdict."));
        return;
    }
    const std::string hostPrefix = m_workingMachine->spell({}).toStdString();
    m_reportJob.start(
        [judged = m_comparison, hostPrefix, file = QFile::encodeName(path).toStdString()](const Call&) {
            io::saveBeside(*judged, file,
                           file.ends_with(".csv") ? io::comparisonCsv(*judged)
                                                  : io::comparisonHtml(*judged, hostPrefix));
            return file;
        },
        [this](const std::string& file) { notices().post(Tone::Good, tr("Saved %1").arg(shown(file))); },
        [this](const Error& error) { notices().post(Tone::Bad, tr("No report was saved"), shown(error.what())); });
}

bool ComparisonPage::canExport() const
{
    return hasVerdict() && !isExporting();
}

void ComparisonPage::chooseExport()
{
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addActions(m_exports);
    const bool isPointedAt = window()->geometry().contains(QCursor::pos());
    menu->popup(isPointedAt ? QCursor::pos() : m_browser->mapToGlobal(QPoint(m_browser->width() / 2, 40)));
}

void ComparisonPage::chooseExportTarget(const QString& title, std::optional<std::size_t> position)
{
    const QString advice = position ? tr("Compare its groups a and b to see the same again.") : QString();
    const auto write = [this, engine = m_engine, judged = m_comparison, position, advice](const QString& path,
                                                                                          bool replaces) {
        const requests::PlanComparisonExport request{judged, position, QFile::encodeName(path).toStdString(), replaces};
        startExport(
            *m_workingMachine, engine, [engine, request](const Call& call) { return engine->ask(request, call); },
            advice);
    };
    dialogs::chooseSaveTargetOn(this, {m_workingMachine, position ? "reproduction" : "differences"}, title,
                                dialogs::exportFilters(dialogs::TensorCount::Many), write);
}

} // namespace tl
