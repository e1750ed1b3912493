#include "app/gui/loaders/quantization_loader.h"

#include "app/gui/loaders/distribution_loader.h"
#include "app/gui/loaders/failure_message.h"
#include "views/compare/quantization_view.h"

#include <QEvent>

namespace tl {

QuantizationLoader::QuantizationLoader(QuantizationView* view)
    : QObject(view), m_view(view), m_histograms(new DistributionLoader(view->distribution()))
{
    view->installEventFilter(this);
}

void QuantizationLoader::load(EnginePtr engine, const std::optional<PairView>& pair)
{
    m_job.cancel();
    m_histograms->cancel();
    m_engine = std::move(engine);
    m_awaited = pair;
    m_view->clearErrors();
    if (!pair)
        m_view->showMessage(tr("Nothing to show"), tr("This takes two readable tensors whose shapes agree."),
                            Tone::Muted);
    else if (m_view->isVisible())
        start();
}

bool QuantizationLoader::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Show && m_awaited)
        start();
    return false;
}

void QuantizationLoader::start()
{
    const PairView pair = std::exchange(m_awaited, {}).value();
    const auto layer = [&](PairLayer::Part part) { return Subject{PairLayer{pair, part, DifferenceKind::Signed}}; };
    const Subject difference = layer(PairLayer::Part::Difference);
    m_histograms->load(m_engine, {layer(PairLayer::Part::A), layer(PairLayer::Part::B)});
    m_job.ask(
        m_engine, requests::ProfileErrors{difference, 1},
        [this, rank = difference.description().shape.size()](const PairErrors& found) {
            m_view->showErrors(found.profile, rank);
        },
        [this](const Error& error) { showFailure(*m_view, error); });
}

} // namespace tl
