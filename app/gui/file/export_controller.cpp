#include "app/gui/file/export_controller.h"

#include "app/gui/machines/remote_controller.h"
#include "views/export/export_dialog.h"
#include "views/kit/plain_text.h"
#include <QDir>
#include <QFileInfo>

namespace tl {
namespace {

/// Beside the source, unless that is in the Hugging Face cache, whose own tools would delete the export or trip over
/// it.
QString proposedOutput(const Machine& machine, const Checkpoint& checkpoint)
{
    const QString ending = "-export.safetensors";
    const QFileInfo source(QDir(QFile::decodeName(checkpoint.path.c_str())).absolutePath());
    // A link may lead there.
    const QString folder = machine.isRemote() ? source.path() : source.dir().canonicalPath();
    const QString resolved = folder + '/' + source.fileName();
    if (!io::isInModelCache(resolved.toStdString()))
        return source.dir().filePath(source.completeBaseName() + ending);
    const auto snapshot = snapshotAt(resolved);
    const QString name = snapshot ? QString::fromStdString(snapshot->id).section('/', -1) : source.completeBaseName();
    return (machine.isRemote() ? "~" : QDir::homePath()) + '/' + name + ending;
}

} // namespace

ExportController::ExportController(MachinePtr machine, EnginePtr engine, DocumentPtr document,
                                   const TensorList& selected, const TensorList& shown, bool hasAllFiles,
                                   QWidget* parent)
    : m_machine(std::move(machine)),
      m_engine(std::move(engine)),
      m_document(std::move(document)),
      m_hasAllFiles(hasAllFiles)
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
    m_dialog = new ExportDialog(titles, proposedOutput(*m_machine, *m_document->checkpoint), parent);
    m_dialog->setAttribute(Qt::WA_DeleteOnClose);
    if (m_machine->isRemote())
        m_dialog->setWindowTitle(tr("Export on %1").arg(m_machine->host()));
    setParent(m_dialog);
    connect(m_dialog, &ExportDialog::edited, this, &ExportController::plan);
    connect(m_dialog, &QDialog::accepted, this, [this] { emit chosen(m_prepared); });
    connect(m_dialog, &ExportDialog::browseWanted, this, &ExportController::browse);
    connect(m_dialog, &ExportDialog::likeWanted, this, [this] {
        dialogs::chooseFileOn(m_dialog, m_machine, tr("Be like this checkpoint"), {},
                              std::bind_front(&ExportDialog::setLike, m_dialog));
    });
    connect(m_dialog, &ExportDialog::rulesWanted, this, [this] {
        dialogs::chooseFileOn(m_dialog, m_machine, tr("Choose the rule file"), tr("Rule files (*.json)"),
                              std::bind_front(&ExportDialog::setRules, m_dialog));
    });
    m_dialog->open();
    plan();
}

void ExportController::browse()
{
    const QString typed = QFile::decodeName(m_dialog->request().output.c_str());
    const Place output{m_machine, m_machine->isRemote() ? HostAndPath::parse(typed).path : typed};
    dialogs::chooseSaveTargetOn(m_dialog, output, tr("Export to"), dialogs::exportFilters(dialogs::TensorCount::Any),
                                std::bind_front(&ExportDialog::setOutput, m_dialog));
}

void ExportController::plan()
{
    m_checkJob.cancel();
    ExportRequest typed = m_dialog->request();
    typed.readsAllFiles = m_hasAllFiles;
    const Checkpoint& opened = *m_document->checkpoint;
    typed.dequantizes = opened.hasFoldedWeights();
    typed.consolidates = opened.reading.consolidates && !opened.pieces.empty();
    typed.adapter = opened.reading.adapter;
    for (std::string* place : {&typed.output, &typed.like, &typed.rules}) {
        if (!m_machine->isRemote())
            break;
        const auto [host, path] = HostAndPath::parse(QFile::decodeName(place->c_str()));
        if (!host.isEmpty() && host != m_machine->host()) {
            m_planJob.cancel();
            const QString refusal = place == &typed.output
                                        ? tr("The export is written on %1, and cannot go to %2.")
                                        : tr("The export is written on %1, and cannot read from %2.");
            return m_dialog->showError(refusal.arg(m_machine->host(), host));
        }
        *place = QFile::encodeName(path).toStdString();
    }
    const auto prepare = [engine = m_engine, document = m_document, tensors = m_scopes[m_dialog->scope()],
                          typed](const Call& call) {
        const CheckpointPtr& source = document->checkpoint;
        ExportRequest request = typed;
        request.selection.include = patternsCovering(*source, document->names, tensors);
        return std::pair(engine->ask(requests::PlanExport{source, indicesOf(tensors, *source), request}, call),
                         request.commandLine(source->path));
    };
    m_planJob.start(
        prepare, [this](const auto& result) { showPlan(result.first, result.second); },
        std::bind_front(&ExportController::showFailure, this));
}

void ExportController::showPlan(const PreparedExportPtr& prepared, const std::string& commandLine)
{
    m_prepared = prepared;
    m_dialog->showPreview(prepared, commandLine);
    m_checkJob.ask(m_engine, requests::CheckExport{prepared}, std::bind_front(&ExportDialog::addWarnings, m_dialog),
                   std::bind_front(&ExportController::showFailure, this));
}

void ExportController::showFailure(const Error& error)
{
    if (isLoss(error))
        m_dialog->showError(tr("Not connected. Close this, and reconnect."));
    else
        m_dialog->showError(shown(error.what())
                                .replace("pass --force to replace it", tr("tick Replace"))
                                .replace("pass --allow-missing", tr("tick Allow missing")));
}

} // namespace tl
