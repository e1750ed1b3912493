#include "app/gui/loaders/errors_loader.h"

#include "app/gui/loaders/failure_message.h"
#include "views/compare/errors_view.h"
#include "views/plots/histogram_plot.h"
#include <QEvent>

namespace tl {
namespace {

constexpr std::uint32_t differenceBins = 64;

} // namespace

ErrorsLoader::ErrorsLoader(ErrorsView* view) : QObject(view), m_view(view)
{
    view->installEventFilter(this);
    connect(&view->histogram(), &HistogramPlot::visibleRangeChanged, this, &ErrorsLoader::binAgain);
}

void ErrorsLoader::load(EnginePtr engine, const std::optional<PairView>& pair)
{
    m_job.cancel();
    m_engine = std::move(engine);
    m_isStale = pair.has_value();
    if (!pair)
        return m_view->showMessage(tr("No differences to show"),
                                   tr("This takes two readable tensors whose shapes agree."), Tone::Muted);
    m_difference = {PairLayer{*pair, PairLayer::Part::Difference, DifferenceKind::Signed}};
    m_view->showMessage(tr("Reading…"), {}, Tone::Muted);
    if (m_view->isVisible())
        start();
}

bool ErrorsLoader::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Show && m_isStale)
        start();
    return false;
}

void ErrorsLoader::start()
{
    m_isStale = false;
    m_job.ask(
        m_engine, requests::ProfileErrors{m_difference, differenceBins},
        [this](const PairErrors& found) { m_view->showErrors(found.profile, found.density, found.differences); },
        [this](const Error& error) { showFailure(*m_view, error); });
}

void ErrorsLoader::binAgain()
{
    m_job.ask(
        m_engine, requests::CountInBins{{m_difference}, m_view->histogram().visibleRange(), differenceBins},
        [this](std::vector<Histogram> histograms) { m_view->histogram().setHistograms(std::move(histograms)); },
        [this](const Error& error) { showFailureUnlessLoss(*m_view, error); });
}

} // namespace tl
