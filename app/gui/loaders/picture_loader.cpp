#include "app/gui/loaders/picture_loader.h"

#include "app/gui/loaders/distribution_loader.h"
#include "app/gui/loaders/failure_message.h"
#include "views/picture/look_controls.h"
#include "views/picture/picture_view.h"
#include "views/picture/range_control.h"
#include "views/picture/region_panel.h"
#include <QEvent>

namespace tl {

PictureLoader::PictureLoader(PictureView* view) : QObject(view), m_view(view)
{
    view->installEventFilter(this);
    m_contentTimer.setSingleShot(true);
    connect(&m_contentTimer, &QTimer::timeout, this, &PictureLoader::loadContent);
    connect(view, &PictureView::contentNeeded, this, &PictureLoader::invalidate);
    connect(view, &PictureView::detailNeeded, this, &PictureLoader::loadDetails);
    connect(view, &PictureView::regionChanged, this, &PictureLoader::loadRegion);
    connect(view, &PictureView::pointedAt, this, &PictureLoader::pointAt);
    connect(view, &PictureView::landmarkWanted, this, &PictureLoader::find);
    connect(&view->lookControls().rangeControl(), &RangeControl::spanChanged, this, &PictureLoader::loadHistogram);
}

void PictureLoader::load(EnginePtr engine, Subjects subjects, const QStringList& titles)
{
    assert((subjects.size() == 1 || subjects.size() == 3) && std::cmp_equal(subjects.size(), titles.size()));
    m_engine = std::move(engine);
    m_subjects = std::move(subjects);
    m_findJob.cancel();
    pointAt(std::nullopt);
    m_view->setSubject(m_subjects.front().description(), titles);
}

bool PictureLoader::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Show && m_arranged.empty())
        m_contentTimer.start();
    return false;
}

void PictureLoader::invalidate()
{
    for (Job* job : {&m_contentJob, &m_detailJob, &m_histogramJob})
        job->cancel();
    m_arranged.clear();
    m_overviewRequest.reset();
    m_detailRequest.reset();
    m_contentTimer.start();
}

void PictureLoader::loadContent()
{
    if (!m_view->isVisible() || m_subjects.empty() || m_view->form() == PictureView::Form::Message)
        return;
    const Arrangement& arrangement = m_view->arrangement();
    m_arranged.clear();
    for (const Subject& subject : m_subjects)
        m_arranged.push_back(subject.arrangedBy(arrangement));
    loadRegion();
    if (m_view->form() == PictureView::Form::Canvas)
        return loadOverviews();
    if (m_view->form() == PictureView::Form::Line)
        return loadDetails();

    // A table shows A and B, and leaves the subtraction to the eye.
    Subjects sides = m_subjects;
    if (sides.size() == 3)
        sides.pop_back();
    m_contentJob.ask(
        m_engine, requests::ReadValuePage{sides, arrangement, m_view->pick().value_or(ViewPosition{})},
        [this](ValuePage page) { m_view->showPage(std::move(page)); }, failure());
}

void PictureLoader::loadOverviews()
{
    const PictureRequest all = m_view->requestForAll();
    const PictureRequest inView = m_view->request();
    requests::PoolPictures request{
        .subjects = m_arranged, .overview = all, .pooling = m_view->lookControls().pooling()};
    // The detail comes along, so that stepping through slices while zoomed in does not flicker.
    if (inView != all)
        request.detail = inView;
    const auto show = [this, all, inView](Pictures made) {
        m_overviewRequest = all;
        m_detailRequest = inView;
        m_view->showOverviews(made.overviews, std::move(made.spreads));
        m_view->showDetails(made.details);
        loadDetails();
        loadHistogram();
    };
    m_contentJob.ask(m_engine, request, show, failure());
}

void PictureLoader::loadDetails()
{
    // One under way is left to finish: during a drag, each would otherwise cancel the one before.
    if (m_arranged.empty() || m_contentJob.isRunning() || m_detailJob.isRunning() ||
        m_view->form() == PictureView::Form::Table)
        return;
    const PictureRequest inView = m_view->request();
    if (std::exchange(m_detailRequest, inView) == inView)
        return;
    if (inView == m_overviewRequest)
        return m_view->showDetails({});

    const requests::PoolPictures request{
        .subjects = m_arranged, .detail = inView, .pooling = m_view->lookControls().pooling()};
    const auto show = [this](const Pictures& made) {
        m_view->showDetails(made.details);
        loadDetails();
    };
    // A line has no overview to fall back on.
    m_detailJob.ask(m_engine, request, show, m_overviewRequest ? failureToRefine() : failure());
}

void PictureLoader::loadHistogram()
{
    constexpr std::uint32_t bins = 96;
    if (!m_overviewRequest)
        return;
    RangeControl* control = &m_view->lookControls().rangeControl();
    const Subject& colored =
        m_view->presentation() == Presentation::Difference ? m_arranged.back() : m_arranged.front();
    m_histogramJob.ask(
        m_engine, requests::CountInBins{{colored}, control->span(), bins},
        [control](std::vector<Histogram> histograms) { control->setHistogram(std::move(histograms.front())); },
        [control](const Error&) { control->setHistogram({}); });
}

void PictureLoader::loadRegion()
{
    const std::optional<Arrangement> region = m_view->region();
    // While the content is out of date, the region waits for it.
    if (!region || m_arranged.empty()) {
        if (m_regionLoader != nullptr)
            m_regionLoader->cancel();
        return;
    }
    if (m_regionLoader == nullptr) {
        RegionPanel* panel = &m_view->regionPanel();
        m_regionLoader = new DistributionLoader(panel->distribution());
        connect(m_regionLoader, &DistributionLoader::summariesReady, panel, &RegionPanel::showSummaries);
    }
    Subjects parts;
    for (const Subject& subject : m_subjects)
        parts.push_back(subject.arrangedBy(*region));
    m_regionLoader->load(m_engine, parts);
}

void PictureLoader::pointAt(const std::optional<Shape>& index)
{
    m_pointedIndex = index;
    // One under way is left to finish: over a slow link, a moving pointer would otherwise never get an answer.
    if (!index)
        m_elementJob.cancel();
    else if (!m_elementJob.isRunning())
        loadElements();
}

void PictureLoader::loadElements()
{
    const std::optional<Shape> index = std::exchange(m_pointedIndex, std::nullopt);
    if (!index)
        return;
    const std::vector<Shape> indices = indicesToReadOut(*index);
    const auto show = [this, first = indices.front()](const std::vector<Element>& elements) {
        m_view->showElements(first, elements);
        loadElements();
    };
    m_elementJob.ask(m_engine, requests::ReadElements{m_subjects, indices}, show, failureToRefine());
}

std::vector<Shape> PictureLoader::indicesToReadOut(const Shape& index) const
{
    const Arrangement& arrangement = m_view->arrangement();
    const auto channelAxis = arrangement.axisOf(AxisRole::Channels);
    if (m_subjects.size() != 1 || !channelAxis || m_view->lookControls().looks().front().mode == ChannelMode::Single)
        return {index};
    std::vector<Shape> indices(arrangement.extent(AxisRole::Channels), index);
    for (std::size_t channel = 0; channel < indices.size(); ++channel)
        indices[channel][*channelAxis] = arrangement.along(AxisRole::Channels).indexAt(channel);
    return indices;
}

void PictureLoader::find(Landmark landmark)
{
    if (m_subjects.empty() || m_view->form() == PictureView::Form::Message)
        return;
    requests::Locate request{m_subjects.back(), landmark};
    const bool hasMany = landmark != Landmark::Minimum && landmark != Landmark::Maximum;
    if (const auto pick = m_view->pick(); pick && hasMany)
        request.from = ravelIndex(m_view->arrangement().indexAt(*pick), m_view->arrangement().shape()) + 1;
    const auto show = [this](const std::optional<Shape>& index) {
        if (index)
            m_view->goTo(*index);
        else
            m_view->showRemark(tr("There is no such value in this tensor."), Tone::Plain);
    };
    m_view->showRemark(tr("Searching…"), Tone::Muted);
    m_findJob.ask(m_engine, request, show, failureToRefine());
}

Job::Failed PictureLoader::failure()
{
    return [this](const Error& error) { showFailure(*m_view, error); };
}

Job::Failed PictureLoader::failureToRefine()
{
    return [this](const Error& error) {
        if (isLoss(error))
            m_view->showRemark(tr("Not connected, so this is all that can be shown"), Tone::Muted);
        else
            showFailure(*m_view, error);
    };
}

} // namespace tl
