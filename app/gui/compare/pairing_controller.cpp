#include "app/gui/compare/pairing_controller.h"

#include "app/engine/mirror.h"
#include "app/gui/kit/file_dialogs.h"
#include "io/documents/document_file.h"
#include "io/documents/rule_file.h"
#include "model/compare/idle_options.h"
#include "model/core/display.h"
#include "views/compare/pairing_editor.h"
#include "views/kit/plain_text.h"
#include <QFile>

namespace tl {
namespace {

/// Pairs by names alone if the values of what is then left would have to be fetched.
ComparisonPtr pairWithoutFetching(Engine& engine, const requests::Pair& request, const Call& call)
{
    if (request.options.matchValues &&
        bytesToFetch(allTensors(*request.a)) + bytesToFetch(allTensors(*request.b)) != 0) {
        requests::Pair byNames = request;
        byNames.options.matchValues = false;
        if (ComparisonPtr paired = engine.ask(byNames, call); bytesToFetch(paired->tensorsToMatch()) != 0)
            return paired;
    }
    return engine.ask(request, call);
}

} // namespace

PairingController::PairingController(EnginePtr engine, ComparisonPtr comparison, QWidget* parent)
    : m_editor(new PairingEditor(parent)), m_engine(std::move(engine)), m_comparison(std::move(comparison))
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
    const requests::Pair request{m_comparison->a, m_comparison->b, *options};
    m_previewJob.start(
        [engine = m_engine, request, mayFetch = m_mayFetch](const Call& call) {
            const ComparisonPtr paired =
                mayFetch ? engine->ask(request, call) : pairWithoutFetching(*engine, request, call);
            return std::pair(paired, countRenamed(*paired));
        },
        [this, wantsValues = options->matchValues](const auto& result) {
            m_comparison = result.first;
            m_editor->showPreview(m_comparison, result.second);
            if (wantsValues && !m_comparison->options.matchValues)
                askToFetch(&PairingController::preview);
        },
        failure());
}

void PairingController::askToFetch(void (PairingController::*then)())
{
    const QString amount = shown(displayBytes(bytesToFetch(m_comparison->tensorsToMatch())));
    m_editor->offerFetch(tr("Pairing by value fetches up to %1.").arg(amount), [this, then] {
        m_mayFetch = true;
        (this->*then)();
    });
}

void PairingController::suggest()
{
    if (!m_mayFetch && bytesToFetch(m_comparison->tensorsToMatch()) != 0)
        return askToFetch(&PairingController::suggest);
    m_previewJob.ask(
        m_engine, requests::SuggestPairs{m_comparison},
        [this](const SuggestedRules& suggested) { m_editor->showSuggestions(suggested); }, failure());
}

void PairingController::load(const QString& path)
{
    m_fileJob.start([file = QFile::encodeName(path).toStdString()](const Call&) { return io::readRuleFile(file); },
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
        [inputs, file = QFile::encodeName(path).toStdString(), text = io::ruleFileText(*options)](const Call&) {
            io::saveDocument(file, text, inputs);
            return true;
        },
        [this](bool /*isSaved*/) { preview(); }, failure());
}

Job::Failed PairingController::failure()
{
    return [this](const Error& error) {
        if (isLoss(error))
            m_editor->showError(tr("Not connected. Close this, and reconnect."));
        else
            m_editor->showError(shownError(error));
    };
}

} // namespace tl
