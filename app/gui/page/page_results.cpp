// Taking the results that the parts of divided work have left in a folder.

#include "app/gui/machines/remote_controller.h"
#include "app/gui/page/page.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QFileInfo>

namespace tl {

bool Page::canTakeResults() const
{
    return m_places.front().machine == m_places.back().machine;
}

void Page::chooseResults()
{
    dialogs::chooseFileOn(
        this, m_places.front().machine, tr("Choose any one of the result files"), tr("Results (*.tlpart)"),
        [this](const QString& path) { setResults(path.endsWith(".tlpart") ? QFileInfo(path).path() : path); });
}

void Page::setResults(const QString& folder)
{
    for (Place& place : m_places)
        place.results = folder;
    requestReload();
}

std::string Page::resultsFolder() const
{
    return canTakeResults() ? QFile::encodeName(m_places.front().results).toStdString() : std::string();
}

void Page::postResultsUse(const std::optional<ResultsUse>& use)
{
    if (!use)
        return;
    QStringList warnings;
    for (const std::string& warning : use->warnings)
        warnings.append(shown(warning));
    delete m_resultsNotice;
    m_resultsNotice = m_notices->post(use->isComplete && warnings.isEmpty() ? Tone::Plain : Tone::Warning,
                                      shownSentence(use->summary), firstFew(warnings), tr("Read everything here"),
                                      [this] { setResults({}); });
}

} // namespace tl
