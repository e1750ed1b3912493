#include "app/gui/shell/search_controller.h"

#include "model/browse/fuzzy_match.h"
#include "model/core/display.h"
#include "views/kit/commands.h"
#include "views/kit/plain_text.h"

#include <QAction>

namespace tl {

struct SearchController::Hit {
    int cost;
    std::size_t list;
    std::size_t index;

    auto operator<=>(const Hit&) const = default;
};

struct SearchController::Hits {
    std::vector<Hit> best;
    std::size_t count = 0;
};

SearchResult resultFor(QAction* command)
{
    const QString key = command->shortcut().toString(QKeySequence::NativeText);
    return {shown(nameOfCommand(*command).toStdString()), key.isEmpty() ? topicOfCommand(*command) : key,
            [command = QPointer(command)] {
                if (command)
                    runCommand(*command);
            }};
}

SearchController::SearchController(Searched searched, QWidget* parent)
    : m_searched(std::move(searched)), m_box(new SearchBox(parent))
{
    setParent(m_box);
    const auto texts = std::make_shared<std::vector<std::string>>();
    for (const SearchResult& entry : m_searched.entries)
        texts->push_back(entry.text.toStdString());
    m_lists.push_back({texts->size(), [texts](std::size_t index) -> std::string_view { return (*texts)[index]; }});
    for (const Searched::Tab& tab : m_searched.tabs)
        m_lists.push_back(tab.names);

    connect(m_box, &SearchBox::queryChanged, this, &SearchController::search);
    search({});
}

SearchController::Hits SearchController::find(const std::string& query, const std::vector<NameList>& lists,
                                              const std::stop_token& stop)
{
    constexpr std::size_t mostShown = 100;
    const FuzzyQuery fuzzy(query);
    std::vector<Hit> hits;
    for (std::size_t list = 0; list < lists.size(); ++list) {
        for (std::size_t index = 0; index < lists[list].count; ++index) {
            throwIfStopped(stop);
            if (const std::optional<int> cost = fuzzy.costOf(lists[list].nameAt(index)))
                hits.push_back({*cost, list, index});
        }
    }
    std::vector<Hit> best(std::min(hits.size(), mostShown));
    std::ranges::partial_sort_copy(hits, best);
    return {best, hits.size()};
}

void SearchController::search(const QString& query)
{
    if (query.trimmed().isEmpty()) {
        m_job.cancel();
        return m_box->showResults(m_searched.entries, tr("Type to find a tensor too, as in: l5 q_proj"));
    }
    m_job.start(
        [text = query.toStdString(), lists = m_lists](const Call& call) { return find(text, lists, call.stop); },
        [this, query](const Hits& hits) { showHits(query.trimmed(), hits); },
        [this](const Error& error) { m_box->showResults({}, shownError(error)); });
}

void SearchController::showHits(const QString& query, const Hits& hits)
{
    std::vector<SearchResult> results;
    for (const auto& [cost, list, index] : hits.best) {
        if (list == 0) {
            results.push_back(m_searched.entries[index]);
            continue;
        }
        const Searched::Tab& tab = m_searched.tabs[list - 1];
        const std::string name(tab.names.nameAt(index));
        results.push_back({shown(name), tab.title, std::bind_front(tab.select, name)});
    }
    // A path that is typed out should not open a recent file that merely resembles it.
    if (query.contains('/')) {
        const bool isPath = QStringView(u"/~.").contains(query.front());
        results.insert(isPath ? results.begin() : results.end(),
                       {tr("Open %1").arg(shown(query.toStdString())), tr("A path or a model id"),
                        std::bind_front(m_searched.open, query)});
    }
    const QString all = shown(groupDigits(hits.count));
    if (hits.count > hits.best.size())
        m_box->showResults(std::move(results), tr("The best %1 of %2").arg(hits.best.size()).arg(all));
    else
        m_box->showResults(std::move(results),
                           hits.count == 0 ? tr("No command or tensor matches") : tr("%1 found").arg(all));
}

} // namespace tl
