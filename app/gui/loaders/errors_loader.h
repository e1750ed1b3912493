#pragma once

#include "app/gui/kit/job.h"
#include <QObject>

namespace tl {

class ErrorsView;

/// Keeps an `ErrorsView` supplied while it shows.
class ErrorsLoader final : public QObject {
    Q_OBJECT

public:
    explicit ErrorsLoader(ErrorsView* view);

    /// With nothing, the view says that there is nothing to set against each other.
    void load(EnginePtr engine, const std::optional<PairView>& pair);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void start();
    void binAgain();

    ErrorsView* m_view;
    EnginePtr m_engine;
    Subject m_difference;
    bool m_isStale = false;
    Job m_job;
};

} // namespace tl
