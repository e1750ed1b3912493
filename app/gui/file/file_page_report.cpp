// Saving what the scan of a file's tab has found as a web page.

#include "app/gui/file/file_page.h"
#include "app/gui/kit/file_dialogs.h"
#include "io/documents/document_file.h"
#include "io/documents/scan_report.h"
#include "model/tensor/selection.h"
#include "views/kit/commands.h"
#include "views/kit/notice.h"
#include "views/models/problem_model.h"
#include "views/models/tensor_tree_model.h"

namespace tl {

void FilePage::addReportCommand()
{
    addCommand(m_browser, tr("Save a report as HTML..."), {tr("Ctrl+Shift+S")}, [this] {
        dialogs::chooseSaveTarget(this, tr("Save a report"), "statistics", {tr("Web page (*.html)")},
                                  std::bind_front(&FilePage::saveReport, this));
    });
}

void FilePage::saveReport(const QString& path)
{
    const QString failure = tr("No report was saved");
    if (!m_isScanComplete || isOutOfDate()) {
        notices().post(Tone::Warning, failure, tr("Try again once the whole file has been scanned."));
        return;
    }
    const CheckpointPtr& checkpoint = m_document->checkpoint;
    io::ScanReport report{.headline = totalsOf(allTensors(*checkpoint)).describe(),
                          .survey = {.findings = m_problems->findings(), .errors = m_problems->errors()},
                          .unread = m_problems->unread(),
                          .hostPrefix = place().machine->spell({}).toStdString()};
    for (const Tensor& tensor : checkpoint->tensors) {
        if (const Digest* digest = m_model->digestOf(&tensor))
            report.survey.digests.push_back(*digest);
    }
    startSaving(path, failure, [checkpoint, report = std::move(report)](const std::string& file, const Call&) {
        io::saveDocument(file, io::scanHtml(*checkpoint, report), checkpoint->files);
    });
}

} // namespace tl
