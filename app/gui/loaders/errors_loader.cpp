#include "app/gui/loaders/errors_loader.h"

#include "model/compare/paired_values.h"
#include "model/stats/inspector.h"
#include "views/compare/errors_view.h"
#include "views/kit/plain_text.h"
#include "views/kit/theme.h"
#include "views/plots/histogram_plot.h"
#include <QEvent>

namespace tl {
namespace {

constexpr std::uint32_t differenceBins = 64;

/// Covers the finite values of all the tensors.
ValueRange extentOf(std::initializer_list<const Tensor*> tensors, Reducer& reducer, const std::stop_token& stop)
{
    ValueRange extent{HUGE_VAL, -HUGE_VAL};
    for (const Tensor* tensor : tensors) {
        if (const auto finite = Inspector(*tensor, reducer, stop).distribution()->summary.finite)
            extent = {std::min(extent.low, rangeOf(*finite).low), std::max(extent.high, rangeOf(*finite).high)};
    }
    return extent.low <= extent.high ? extent : ValueRange{};
}

} // namespace

ErrorsLoader::ErrorsLoader(ErrorsView* view, std::shared_ptr<Reducer> reducer)
    : QObject(view), m_view(view), m_reducer(std::move(reducer))
{
    view->installEventFilter(this);
    connect(&view->histogram(), &HistogramPlot::visibleRangeChanged, this, &ErrorsLoader::binAgain);
}

void ErrorsLoader::load(std::optional<AlignedPair> pair)
{
    m_job.cancel();
    m_pair = std::move(pair);
    m_isStale = m_pair.has_value();
    if (!m_pair)
        return m_view->showMessage(tr("No differences to show"),
                                   tr("This takes two readable tensors whose shapes agree."), Tone::Muted);
    m_difference = differenceTensor(*m_pair, DifferenceKind::Signed);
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
    m_job.start(
        [pair = *m_pair, difference = m_difference, reducer = m_reducer](const std::stop_token& stop, Progress&) {
            return std::tuple(profilePair(pair, stop),
                              measureDensity(pair, equalBins(extentOf({&pair.a, &pair.b}, *reducer, stop), 96), stop),
                              Inspector(difference, *reducer, stop)
                                  .histogram(equalBins(extentOf({&difference}, *reducer, stop), differenceBins)));
        },
        [this](const auto& found) { m_view->showErrors(std::get<0>(found), std::get<1>(found), std::get<2>(found)); },
        [this](const Error& error) {
            m_view->showMessage(tr("The values cannot be read"), shownSentence(error.cause()), Tone::Bad);
        });
}

void ErrorsLoader::binAgain()
{
    m_job.start(
        [difference = m_difference, reducer = m_reducer,
         bins = equalBins(m_view->histogram().visibleRange(), differenceBins)](const std::stop_token& stop, Progress&) {
            return Inspector(difference, *reducer, stop).histogram(bins);
        },
        [this](Histogram histogram) { m_view->histogram().setHistograms({std::move(histogram)}); },
        [this](const Error& error) {
            m_view->showMessage(tr("The values cannot be read"), shownSentence(error.cause()), Tone::Bad);
        });
}

} // namespace tl
