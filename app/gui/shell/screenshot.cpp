#include "app/gui/shell/screenshot.h"

#include "app/gui/page/page.h"
#include "app/gui/shell/main_window.h"
#include "io/base/file/output_policy.h"
#include "io/documents/document_file.h"
#include "views/kit/later.h"

#include <QBuffer>
#include <QEventLoop>
#include <QFileInfo>

namespace tl {

void waitUntilIdle()
{
    const auto isBusy = [] { return Job::anyPending() || anyLaterTurnPending(); };
    // At least one turn after the last job, for the layouts and replots that it queued.
    for (bool wasBusy = true; wasBusy;) {
        wasBusy = isBusy();
        QEventLoop loop;
        QTimer::singleShot(std::chrono::milliseconds(10), &loop, &QEventLoop::quit);
        loop.exec();
        wasBusy = wasBusy || isBusy();
    }
}

void saveScreenshot(MainWindow& window, const QString& file, const QString& selection, const QString& view)
{
    waitUntilIdle();
    Page* page = window.currentPage();
    const bool hasFailed = page != nullptr && page->failure();
    if (!selection.isNull() && !hasFailed && (page == nullptr || !page->select(selection.toStdString())))
        throw Error("--select: there is no tensor or group named '" + selection.toStdString() + "'");
    if (!view.isEmpty() && !hasFailed && (page == nullptr || !page->showView(view)))
        throw Error("--view: what is selected has no view named '" + view.toStdString() + "'");
    waitUntilIdle();
    QBuffer image;
    if (!window.grab().save(&image, qPrintable(QFileInfo(file).suffix())))
        throw Error("cannot write the screenshot; use the extension .png", file.toStdString());
    io::saveDocument(io::withHomeExpanded(QFile::encodeName(file).toStdString()), image.data().toStdString());
    if (hasFailed)
        throw Error(*page->failure());
}

} // namespace tl
