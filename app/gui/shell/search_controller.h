#pragma once

#include "app/gui/page/page.h"
#include "views/shell/search_box.h"

namespace tl {

/// What the search box looks through.
struct Searched {
    struct Tab {
        QString title;
        NameList names;
        std::function<void(const std::string&)> select;
    };

    /// Commands, and whatever else there are few of.
    std::vector<SearchResult> entries;
    /// The current one first.
    std::vector<Tab> tabs;
    /// For a query that looks like a path or the id of a model.
    std::function<void(const QString&)> open;
};

SearchResult resultFor(QAction* command);

/// Opens a `SearchBox`, and searches in the background as the user types. It ends with the box.
class SearchController final : public QObject {
    Q_OBJECT

public:
    SearchController(Searched searched, QWidget* parent);

private:
    struct Hit;
    struct Hits;

    static Hits find(const std::string& query, const std::vector<NameList>& lists, const std::stop_token& stop);
    void search(const QString& query);
    void showHits(const QString& query, const Hits& hits);

    Searched m_searched;
    /// The entries, and then each tab.
    std::vector<NameList> m_lists;
    SearchBox* m_box;
    Job m_job;
};

} // namespace tl
