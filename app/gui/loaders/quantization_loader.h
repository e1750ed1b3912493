#pragma once

#include "app/gui/kit/job.h"

#include <QObject>

namespace tl {

class DistributionLoader;
class QuantizationView;

/// Keeps a `QuantizationView` supplied while it shows.
class QuantizationLoader final : public QObject {
    Q_OBJECT

public:
    explicit QuantizationLoader(QuantizationView* view);

    /// With nothing, the view says that there is nothing to set against each other.
    void load(EnginePtr engine, const std::optional<PairView>& pair);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void start();

    QuantizationView* m_view;
    DistributionLoader* m_histograms;
    EnginePtr m_engine;
    /// The pair that is yet to be read.
    std::optional<PairView> m_awaited;
    Job m_job;
};

} // namespace tl
