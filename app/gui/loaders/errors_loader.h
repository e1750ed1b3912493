#pragma once

#include "app/gui/kit/job.h"
#include "model/compare/pair_metrics.h"
#include <QObject>

namespace tl {

class ErrorsView;
class Reducer;

/// Keeps an `ErrorsView` supplied while it shows.
class ErrorsLoader final : public QObject {
    Q_OBJECT

public:
    ErrorsLoader(ErrorsView* view, std::shared_ptr<Reducer> reducer);

    /// With nothing, the view says that there is nothing to set against each other.
    void load(std::optional<AlignedPair> pair);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void start();
    void binAgain();

    ErrorsView* m_view;
    std::shared_ptr<Reducer> m_reducer;
    std::optional<AlignedPair> m_pair;
    Tensor m_difference;
    bool m_isStale = false;
    Job m_job;
};

} // namespace tl
