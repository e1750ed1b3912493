#include "app/gui/loaders/picture_loader.h"

#include "model/stats/inspector.h"
#include "model/tensor/rearrange.h"
#include "views/kit/plain_text.h"
#include "views/kit/theme.h"
#include "views/picture/look_controls.h"
#include "views/picture/picture_view.h"
#include "views/picture/range_control.h"
#include <QEvent>

namespace tl {
namespace {

std::vector<PicturePtr> poolEach(const std::vector<Tensor>& views, const PictureRequest& request,
                                 const std::stop_token& stop)
{
    std::vector<PicturePtr> pictures;
    pictures.reserve(views.size());
    for (const Tensor& view : views)
        pictures.push_back(std::make_shared<const Picture>(poolPicture(view, request, stop)));
    return pictures;
}

} // namespace

PictureLoader::PictureLoader(PictureView* view, std::shared_ptr<Reducer> reducer)
    : QObject(view), m_view(view), m_reducer(std::move(reducer))
{
    view->installEventFilter(this);
    m_contentTimer.setSingleShot(true);
    connect(&m_contentTimer, &QTimer::timeout, this, &PictureLoader::loadContent);
    connect(view, &PictureView::contentNeeded, this, &PictureLoader::invalidate);
    connect(view, &PictureView::detailNeeded, this, &PictureLoader::loadDetails);
    connect(view, &PictureView::pointedAt, this, &PictureLoader::loadElements);
    connect(view, &PictureView::landmarkWanted, this, &PictureLoader::find);
    connect(&view->lookControls().rangeControl(), &RangeControl::spanChanged, this, &PictureLoader::loadHistogram);
}

void PictureLoader::load(std::vector<Tensor> tensors, const QStringList& titles)
{
    m_tensors = std::move(tensors);
    m_findJob.cancel();
    m_elementJob.cancel();
    m_view->setSubject(m_tensors.front(), titles);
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
    if (!m_view->isVisible() || m_tensors.empty() || m_view->form() == PictureView::Form::Message)
        return;
    const Arrangement& arrangement = m_view->arrangement();
    m_arranged.clear();
    for (const Tensor& tensor : m_tensors)
        m_arranged.push_back(arrangement.view(realTensor(tensor)));
    if (m_view->form() == PictureView::Form::Canvas)
        return loadOverviews();
    if (m_view->form() == PictureView::Form::Line)
        return loadDetails();
    const std::vector sides(m_tensors.begin(), m_tensors.begin() + std::min<std::ptrdiff_t>(std::ssize(m_tensors), 2));
    m_contentJob.start(
        [sides, arrangement, around = m_view->pick().value_or(ViewPosition{})](const std::stop_token& stop, Progress&) {
            return readValuePage(sides, arrangement, around, stop);
        },
        [this](ValuePage page) { m_view->showPage(std::move(page)); }, failure());
}

void PictureLoader::loadOverviews()
{
    struct Overviews {
        std::vector<PicturePtr> pictures;
        std::vector<PictureSpread> spreads;
        std::vector<PicturePtr> details;
    };
    // The detail comes along, so that stepping through slices while zoomed in does not flicker.
    const PictureRequest all = m_view->requestForAll();
    const PictureRequest inView = m_view->request();
    m_contentJob.start(
        [views = m_arranged, all, inView, pooling = m_view->lookControls().pooling()](const std::stop_token& stop,
                                                                                      Progress&) {
            Overviews made{poolEach(views, all, stop),
                           {},
                           inView == all ? std::vector<PicturePtr>() : poolEach(views, inView, stop)};
            const std::vector<PicturePtr>& pictures = made.pictures;
            made.spreads = pictures.size() == 1 ? std::vector{spreadOf(pictures, pooling)}
                                                : std::vector{spreadOf({pictures[0], pictures[1]}, pooling),
                                                              spreadOf({pictures[2]}, pooling)};
            return made;
        },
        [this, all, inView](Overviews made) {
            m_overviewRequest = all;
            m_detailRequest = inView;
            m_view->showOverviews(made.pictures, std::move(made.spreads));
            m_view->showDetails(made.details);
            loadDetails();
            loadHistogram();
        },
        failure());
}

void PictureLoader::loadDetails()
{
    // One under way is left to finish: during a drag, each would otherwise cancel the one before.
    if (m_arranged.empty() || m_contentJob.isRunning() || m_detailJob.isRunning() ||
        m_view->form() == PictureView::Form::Table)
        return;
    const PictureRequest request = m_view->request();
    if (std::exchange(m_detailRequest, request) == request)
        return;
    if (request == m_overviewRequest)
        return m_view->showDetails({});
    m_detailJob.start([views = m_arranged, request](const std::stop_token& stop,
                                                    Progress&) { return poolEach(views, request, stop); },
                      [this](const std::vector<PicturePtr>& pictures) {
                          m_view->showDetails(pictures);
                          loadDetails();
                      },
                      failure());
}

void PictureLoader::loadHistogram()
{
    if (!m_overviewRequest)
        return;
    RangeControl* control = &m_view->lookControls().rangeControl();
    m_histogramJob.start(
        [view = m_view->presentation() == Presentation::Difference ? m_arranged.back() : m_arranged.front(),
         reducer = m_reducer, bins = equalBins(control->span(), 96)](const std::stop_token& stop, Progress&) {
            return Inspector(view, *reducer, stop).histogram(bins);
        },
        [control](Histogram histogram) { control->setHistogram(std::move(histogram)); },
        [control](const Error&) { control->setHistogram({}); });
}

void PictureLoader::loadElements(const std::optional<Shape>& index)
{
    if (!index)
        return m_elementJob.cancel();
    // A colour shows all of its channels.
    Shape last = *index;
    const auto channelAxis = m_view->arrangement().axisOf(AxisRole::Channels);
    const bool isColor =
        m_tensors.size() == 1 && channelAxis && m_view->lookControls().looks().front().mode != ChannelMode::Single;
    std::vector<Shape> indices{*index};
    for (std::uint64_t channel = 0; isColor && channel < m_view->arrangement().extent(AxisRole::Channels); ++channel) {
        last[*channelAxis] = m_view->arrangement().along(AxisRole::Channels).indexAt(channel);
        indices.resize(channel);
        indices.push_back(last);
    }
    m_elementJob.start(
        [tensors = m_tensors, indices](const std::stop_token&, Progress&) {
            std::vector<Element> elements;
            for (const Tensor& tensor : tensors) {
                for (const Shape& place : indices)
                    elements.push_back(readElements(tensor, ravelIndex(place, tensor.shape), 1).front());
            }
            return elements;
        },
        [this, first = indices.front()](const std::vector<Element>& elements) {
            m_view->showElements(first, elements);
        },
        failure());
}

void PictureLoader::find(Landmark landmark)
{
    if (m_tensors.empty() || m_view->form() == PictureView::Form::Message)
        return;
    const Tensor& tensor = m_tensors.back();
    const auto pick = m_view->pick();
    const bool goesOn = pick && landmark != Landmark::Minimum && landmark != Landmark::Maximum;
    m_view->showRemark(tr("Searching…"), Tone::Muted);
    m_findJob.start(
        [tensor, landmark, from = goesOn ? ravelIndex(m_view->arrangement().indexAt(*pick), tensor.shape) + 1 : 0](
            const std::stop_token& stop, Progress&) { return locate(tensor, landmark, from, stop); },
        [this](const std::optional<Shape>& index) {
            index ? m_view->goTo(*index)
                  : m_view->showRemark(tr("There is no such value in this tensor."), Tone::Plain);
        },
        failure());
}

Job::Failed PictureLoader::failure()
{
    return [this](const Error& error) {
        m_view->showMessage(tr("The values cannot be read"), shownSentence(error.cause()), Tone::Bad);
    };
}

} // namespace tl
