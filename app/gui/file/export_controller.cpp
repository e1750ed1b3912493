#include "app/gui/file/export_controller.h"

#include "app/gui/kit/file_dialogs.h"
#include "io/export/writer.h"
#include "views/export/export_dialog.h"
#include "views/kit/plain_text.h"
#include <QDir>
#include <QFileInfo>

namespace tl {

ExportController::ExportController(DocumentPtr document, const TensorList& selected, const TensorList& shown,
                                   bool hasAllFiles, std::shared_ptr<Reducer> reducer, QWidget* parent)
    : m_document(std::move(document)), m_reducer(std::move(reducer)), m_hasAllFiles(hasAllFiles)
{
    QStringList titles;
    for (const auto& [title, tensors] : {std::pair(tr("The selection: %1"), selected),
                                         {tr("All that is shown: %1"), shown},
                                         {tr("The whole file: %1"), allTensors(*m_document->checkpoint)}}) {
        if (m_scopes.empty() || m_scopes.back() != tensors) {
            titles.append(title.arg(QString::fromStdString(totalsOf(tensors).describe())));
            m_scopes.push_back(tensors);
        }
    }
    const QFileInfo source(QDir(QFile::decodeName(m_document->checkpoint->path.c_str())).absolutePath());
    m_dialog =
        new ExportDialog(titles, source.dir().filePath(source.completeBaseName() + "-export.safetensors"), parent);
    m_dialog->setAttribute(Qt::WA_DeleteOnClose);
    setParent(m_dialog);
    connect(m_dialog, &ExportDialog::edited, this, &ExportController::plan);
    connect(m_dialog, &QDialog::accepted, this, [this] { emit chosen(m_writer); });
    connect(m_dialog, &ExportDialog::browseWanted, this, [this] {
        dialogs::chooseSaveTarget(m_dialog, tr("Export to"), QFile::decodeName(m_dialog->request().output.c_str()),
                                  {"safetensors (*.safetensors)", "PyTorch (*.pt)", "NumPy archive (*.npz)",
                                   "NumPy array (*.npy)", "CSV (*.csv)", "PNG (*.png)"},
                                  [this](const QString& path) { m_dialog->setOutput(path); });
    });
    m_dialog->open();
    plan();
}

void ExportController::plan()
{
    const auto fail = [this](const Error& error) {
        m_dialog->showError(shown(error.what()).replace("pass --force to replace it", tr("tick Replace")));
    };
    m_checkJob.cancel();
    ExportRequest typed = m_dialog->request();
    typed.readsAllFiles = m_hasAllFiles;
    m_planJob.start(
        [document = m_document, tensors = m_scopes[m_dialog->scope()], typed](const std::stop_token&, Progress&) {
            const Checkpoint& source = *document->checkpoint;
            ExportRequest request = typed;
            request.selection.include = patternsCovering(source, document->names, tensors);
            const std::shared_ptr<io::Writer> writer = io::prepareExport(source, tensors, request);
            return std::pair(writer, request.commandLine(source.path));
        },
        [this, fail](const auto& result) {
            m_writer = result.first;
            m_dialog->showPreview({m_writer, &m_writer->plan()}, m_writer->files().size(), result.second);
            m_checkJob.start(
                [writer = m_writer, reducer = m_reducer](const std::stop_token& stop, Progress&) {
                    return valueWarnings(writer->plan(), *reducer, stop);
                },
                [this](const std::vector<std::string>& warnings) { m_dialog->addWarnings(warnings); }, fail);
        },
        fail);
}

} // namespace tl
