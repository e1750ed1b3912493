// What a comparison's tab writes: reports, rules and exports.
#include "app/gui/compare/comparison_page.h"
#include "app/gui/kit/file_dialogs.h"
#include "app/gui/machines/remote_controller.h"
#include "io/documents/comparison_report.h"
#include "io/documents/rule_file.h"
#include "model/compare/found_rules.h"
#include "views/compare/pair_browser.h"
#include "views/kit/commands.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QFile>
#include <QMenu>

namespace tl {

void ComparisonPage::addOutputCommands()
{
    using Content = requests::PlanComparisonExport::Content;
    const auto addExport = [this](const QString& text, Content content) {
        return addCommand(m_browser, text, {}, [=, this] { chooseExportTarget(text, content); });
    };
    const QString saving = tr("Save the pairing as rules...");
    m_exports = {addExport(tr("Export this pair and the three before it..."), Content::Reproduction),
                 addExport(tr("Export the differences..."), Content::Differences),
                 addExport(tr("Export A laid out like B..."), Content::Conversion),
                 addCommand(m_browser, saving, {}, [saving, this] {
                     dialogs::chooseSaveTarget(this, saving, "rules", {tr("Rule file (*.json)")},
                                               std::bind_front(&ComparisonPage::saveFoundRules, this));
                 })};
    connect(this, &Page::statusChanged, this, [this] {
        for (QAction* command : m_exports)
            command->setEnabled(canExport() && (command != m_exports.front() || currentPair()));
    });
}

void ComparisonPage::saveDocument(const QString& path, const QString& failure,
                                  std::function<std::string(const ComparisonPtr&, const Call&)> textOf)
{
    if (!hasVerdict()) {
        notices().post(Tone::Warning, failure, tr("Try again once there is a verdict."));
        return;
    }
    startSaving(path, failure,
                [judged = m_comparison, write = std::move(textOf)](const std::string& file, const Call& call) {
                    io::saveBeside(*judged, file, write(judged, call));
                });
}

void ComparisonPage::saveReport(const QString& path)
{
    saveDocument(
        path, tr("No report was saved"),
        [isTable = path.endsWith(".csv"), engine = m_engine,
         hostPrefix = m_workingMachine->spell({}).toStdString()](const ComparisonPtr& judged, const Call& call) {
            if (isTable)
                return io::comparisonCsv(*judged);
            return io::comparisonHtml(*judged, histogramsOfTellingPair(*engine, judged, call), hostPrefix);
        });
}

void ComparisonPage::saveFoundRules(const QString& path)
{
    saveDocument(path, tr("No rules were saved"),
                 [](const ComparisonPtr& judged, const Call&) { return io::ruleFileText(optionsAsFound(*judged)); });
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

void ComparisonPage::chooseExportTarget(const QString& title, requests::PlanComparisonExport::Content content)
{
    const std::size_t position = currentPair().value_or(0);
    const bool isOfPair = content == requests::PlanComparisonExport::Content::Reproduction;
    const QString advice = isOfPair ? tr("Compare its groups a and b to see the same again.") : QString();
    const auto write = [this, engine = m_engine, judged = m_comparison, content, position, advice](const QString& path,
                                                                                                   bool replaces) {
        const requests::PlanComparisonExport request{judged, content, position, QFile::encodeName(path).toStdString(),
                                                     replaces};
        startExport(
            *m_workingMachine, engine, [engine, request](const Call& call) { return engine->ask(request, call); },
            advice);
    };
    constexpr std::array fileNames{"reproduction", "differences", "converted"};
    dialogs::chooseSaveTargetOn(this, {m_workingMachine, fileNames.at(static_cast<std::size_t>(content))}, title,
                                dialogs::exportFilters(dialogs::TensorCount::Many), write);
}

} // namespace tl
