#include "app/gui/compare/pairing_controller.h"

#include "app/gui/kit/file_dialogs.h"
#include "io/documents/document_file.h"
#include "io/documents/rule_file.h"
#include "model/compare/idle_options.h"
#include "model/compare/pairing.h"
#include "views/compare/pairing_editor.h"
#include "views/kit/plain_text.h"
#include <QFile>

namespace tl {

PairingController::PairingController(ComparisonPtr comparison, QWidget* parent)
    : m_editor(new PairingEditor(parent)), m_comparison(std::move(comparison))
{
    setParent(m_editor);
    m_editor->setAttribute(Qt::WA_DeleteOnClose);
    connect(m_editor, &PairingEditor::edited, this, &PairingController::preview);
    connect(m_editor, &PairingEditor::suggestionsWanted, this, &PairingController::suggest);
    connect(m_editor, &PairingEditor::loadWanted, this, [this] {
        dialogs::chooseFile(m_editor, tr("Load rules"), std::bind_front(&PairingController::load, this),
                            tr("Rule files (*.json)"));
    });
    connect(m_editor, &PairingEditor::saveWanted, this, [this] {
        dialogs::chooseSaveTarget(m_editor, tr("Save rules"), "rules", {tr("Rule file (*.json)")},
                                  std::bind_front(&PairingController::save, this));
    });
    connect(m_editor, &QDialog::accepted, this, [this] {
        if (const auto options = typedOptions())
            emit chosen(*options);
    });
    m_editor->setOptions(m_comparison->options);
    m_editor->open();
}

std::optional<CompareOptions> PairingController::typedOptions()
try {
    return m_editor->options();
} catch (const Error& error) {
    m_previewJob.cancel();
    failure()(error);
    return std::nullopt;
}

void PairingController::preview()
{
    const auto options = typedOptions();
    if (!options)
        return;
    m_previewJob.start(
        [a = m_comparison->a, b = m_comparison->b, typed = *options](const std::stop_token& stop, Progress&) {
            const auto paired = std::make_shared<const Comparison>(pairTensors(a, b, typed, stop));
            return std::pair(paired, countRenamed(*paired));
        },
        [this](const auto& result) {
            m_comparison = result.first;
            m_editor->showPreview(*m_comparison, result.second);
        },
        failure());
}

void PairingController::suggest()
{
    m_previewJob.start([paired = m_comparison](const std::stop_token& stop,
                                               Progress&) { return matchByValues(paired->onlyA, paired->onlyB, stop); },
                       [this](const ValueMatching& matching) { m_editor->showSuggestions(matching); }, failure());
}

void PairingController::load(const QString& path)
{
    m_fileJob.start([file = QFile::encodeName(path).toStdString()](const std::stop_token&,
                                                                   Progress&) { return io::readRuleFile(file); },
                    [this](const CompareOptions& options) { m_editor->setOptions(options); }, failure());
}

void PairingController::save(const QString& path)
{
    const auto options = typedOptions();
    if (!options)
        return;
    // Rules may be saved over the file that they were loaded from.
    std::vector<std::string> inputs = m_comparison->inputFiles();
    std::erase(inputs, m_comparison->options.ruleFile);
    m_fileJob.start(
        [inputs, file = QFile::encodeName(path).toStdString(),
         text = io::ruleFileText(*options)](const std::stop_token&, Progress&) {
            io::saveDocument(file, text, inputs);
            return true;
        },
        [this](bool /*isSaved*/) { preview(); }, failure());
}

Job::Failed PairingController::failure()
{
    return [this](const Error& error) {
        m_editor->showError(error.file().empty() ? shownSentence(error.cause()) : shown(error.what()));
    };
}

} // namespace tl
