#include "views/picture/picture_view.h"

#include "model/core/display.h"
#include "model/core/error.h"
#include "views/kit/controls.h"
#include "views/kit/message_view.h"
#include "views/kit/plain_text.h"
#include "views/picture/axis_bar.h"
#include "views/picture/look_controls.h"
#include "views/picture/margins.h"
#include "views/picture/region_panel.h"
#include "views/picture/value_table.h"
#include "views/plots/line_plot.h"
#include <QAction>
#include <QEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QStackedLayout>
#include <QTimer>

namespace tl {
namespace {

constexpr std::uint64_t mostPlainNumbers = 36;

} // namespace

void PictureView::setSubject(const Tensor& tensor, const QStringList& titles)
{
    const std::optional<Arrangement> guess =
        m_showsImages ? Arrangement::asImages(tensor.shape) : Arrangement::asMatrix(tensor.shape);
    if (!tensor.unavailable.empty())
        return showMessage(tr("No values to show"), shownSentence(tensor.unavailable),
                           tensor.damaged ? Tone::Bad : Tone::Muted);
    if (tensor.elementCount() == 0)
        return showMessage(tr("No values to show"), tr("The tensor is empty."), Tone::Muted);
    if (!guess)
        return showMessage(tr("Not an image"), tr("An image needs a height and a width. Values shows this tensor."),
                           Tone::Muted);
    m_hasValues = true;
    m_name = tensor.name;
    m_titles = titles;
    if (std::exchange(m_shape, tensor.shape) != tensor.shape) {
        m_axes->setArrangement(*guess);
        m_isSliceChosen = false;
        m_look->useAutomaticRange();
        m_pick.reset();
        m_region.reset();
        const std::uint64_t cells = guess->extent(AxisRole::Rows) * guess->extent(AxisRole::Columns);
        m_asTable->setChecked(!m_showsImages && cells <= mostPlainNumbers);
    }
    rearrange();
}

void PictureView::setPresentation(Presentation presentation)
{
    m_presentation = presentation;
    m_canvas->setPresentation(presentation);
    m_look->setEditsDifference(presentation == Presentation::Difference);
    if (form() == Form::Line)
        emit contentNeeded();
}

PictureView::Form PictureView::formFor(const Arrangement& arranged) const
{
    if (m_showsImages)
        return Form::Canvas;
    const bool isOneValue = !arranged.axisOf(AxisRole::Rows) && !arranged.axisOf(AxisRole::Columns);
    if (m_asTable->isChecked() || isOneValue)
        return Form::Table;
    return arranged.axisOf(AxisRole::Rows) ? Form::Canvas : Form::Line;
}

void PictureView::rearrange()
{
    if (!m_hasValues)
        return;
    const Arrangement& arranged = arrangement();
    const Form chosen = formFor(arranged);
    // Most pictures come sooner than this, and stepping through them should not flicker.
    if (!std::exchange(m_isStale, true))
        m_staleTimer->start(std::chrono::milliseconds(120));
    m_canvas->setTitleNotes({});
    m_pointedValue.clear();
    m_stack->setCurrentIndex(static_cast<int>(chosen));
    m_axes->show();
    m_readout->show();
    m_look->setVisible(chosen == Form::Canvas);
    m_display->setEnabled(chosen == Form::Canvas);
    m_look->setChannels(arranged.extent(AxisRole::Channels), m_name);
    m_canvas->setArrangement(arranged, m_titles);
    m_line->setAxis(arranged.along(AxisRole::Columns), titleOfAxis(arranged, AxisRole::Columns));
    setPick(m_pick && arranged.contains(*m_pick) ? m_pick : std::nullopt, false);
    emit contentNeeded();
    const bool keepsRegion =
        m_region && chosen != Form::Table && arranged.contains((*m_region)[0]) && arranged.contains((*m_region)[1]);
    setRegion(keepsRegion ? m_region : std::nullopt);
}

void PictureView::dropStaleContent()
{
    m_canvas->setOverviews({}, {});
    m_line->setLines({}, {});
    m_table->setPage({}, arrangement());
    showHint();
}

void PictureView::noteFreshContent()
{
    m_isStale = false;
    m_staleTimer->stop();
}

void PictureView::suggestSliceOf(const Shape& index)
{
    if (m_isSliceChosen || !m_hasValues || !isIndexOf(index, arrangement().shape()))
        return;
    Arrangement revealing = arrangement();
    revealing.reveal(index);
    m_axes->setArrangement(revealing);
    rearrange();
}

void PictureView::goTo(const Shape& index)
{
    // The index may come from an engine on another machine.
    if (form() == Form::Message || !isIndexOf(index, arrangement().shape()))
        return;
    Arrangement revealing = arrangement();
    const ViewPosition position = revealing.reveal(index);
    if (revealing != arrangement()) {
        m_axes->setArrangement(revealing);
        rearrange();
    }
    setPick(position, true);
    m_stack->currentWidget()->setFocus();
}

void PictureView::readIndex()
try {
    Shape index;
    for (const AxisSlice& axis : parseSlice(m_index->text().toStdString(), arrangement().shape())) {
        if (axis.count != 1)
            throw Error("give an index for each axis of " + displayList(arrangement().shape()));
        index.push_back(axis.start);
    }
    goTo(index);
} catch (const Error& error) {
    showRemark(shownSentence(error.cause()), Tone::Bad);
}

void PictureView::setPick(std::optional<ViewPosition> position, bool bringsIntoView)
{
    m_pick = position;
    m_canvas->setPick(position, bringsIntoView);
    m_line->setPick(position, bringsIntoView);
    if (position && bringsIntoView && form() == Form::Table && !m_table->setPick(*position))
        emit contentNeeded();
    pointAt(std::nullopt);
}

void PictureView::setRegion(std::optional<ViewCorners> corners)
{
    m_region = corners;
    m_canvas->setRegion(corners);
    m_line->setRegion(corners);
    if (m_dropRegion != nullptr)
        m_dropRegion->setVisible(corners.has_value());
    if (const std::optional<Arrangement> part = region())
        regionPanel().setRegion(*part, m_titles);
    if (m_regionPanel != nullptr)
        m_regionPanel->setVisible(corners.has_value());
    emit regionChanged();
}

std::optional<Arrangement> PictureView::region() const
{
    if (!m_region)
        return std::nullopt;
    ViewCorners corners = *m_region;
    corners[0][1] = 0;
    corners[1][1] = arrangement().extent(AxisRole::Channels) - 1;
    return arrangement().between(corners);
}

RegionPanel& PictureView::regionPanel()
{
    if (m_regionPanel == nullptr) {
        m_regionPanel = new RegionPanel;
        m_middle->addWidget(m_regionPanel);
        connect(m_regionPanel, &RegionPanel::closeWanted, this, [this] { setRegion(std::nullopt); });
    }
    return *m_regionPanel;
}

void PictureView::applyLooks()
{
    m_canvas->setLooks(m_look->looks());
    m_canvas->setTitleNotes(m_isStale ? QStringList() : m_look->titleNotes());
    showHint();
}

void PictureView::pointAt(std::optional<ViewPosition> hovered)
{
    std::optional<ViewPosition> position = hovered ? hovered : m_pick;
    if (const Look look = m_look->looks().front(); position && look.mode == ChannelMode::Single)
        (*position)[1] = look.channel;
    emit pointedAt(position ? std::optional(arrangement().indexAt(*position)) : std::nullopt);
    if (!position) {
        m_pointedValue.clear();
        showHint();
    }
}

void PictureView::showMessage(const QString& title, const QString& detail, Tone tone)
{
    m_hasValues = false;
    m_message->setMessage(title, detail, tone);
    m_stack->setCurrentWidget(m_message);
    for (QWidget* controls : QList<QWidget*>{m_axes, m_readout, m_look})
        controls->hide();
    setRegion(std::nullopt);
    emit contentNeeded();
}

void PictureView::showOverviews(const std::vector<PicturePtr>& pictures, std::vector<PictureSpread> spreads)
{
    noteFreshContent();
    m_look->setContent(pictures, std::move(spreads));
    m_canvas->setTitleNotes(m_look->titleNotes());
    m_canvas->setOverviews(pictures, m_look->looks());
    showHint();
}

void PictureView::showDetails(const std::vector<PicturePtr>& pictures)
{
    if (form() == Form::Line)
        noteFreshContent();
    if (form() == Form::Line && m_presentation == Presentation::Difference && pictures.size() == 3)
        m_line->setLines({std::make_shared<Picture>(), std::make_shared<Picture>(), pictures[2]}, m_titles);
    else if (form() == Form::Line)
        m_line->setLines(pictures, m_titles);
    else
        m_canvas->setDetails(pictures);
    showHint();
}

void PictureView::showPage(ValuePage page)
{
    noteFreshContent();
    m_table->setPage(std::move(page), arrangement());
    if (m_pick)
        m_table->setPick(*m_pick);
    showHint();
}

void PictureView::showElements(const Shape& index, const std::vector<Element>& elements)
{
    QStringList parts{shown(displayList(index))};
    for (std::size_t i = 0; i < elements.size(); ++i)
        parts.append((m_titles.size() > 1 ? m_titles[static_cast<int>(i)] + " = " : "") +
                     shown(elements[i].fullText()));
    if (m_titles.size() == 1 && elements.size() == 1)
        parts.append(tr("bits %1").arg(shown(elements.front().bits)));
    const QString difference = elements.size() == 3 ? '\n' + parts.takeLast() : QString();
    showRemark(parts.join("    ") + difference, Tone::Plain);
    m_pointedValue = shown(elements.front().fullText());
}

void PictureView::showRemark(const QString& text, Tone tone)
{
    m_readout->setText(text);
    setTone(m_readout, tone);
}

void PictureView::showHint()
{
    if (!m_pointedValue.isEmpty())
        return;
    if (m_isStale && !m_staleTimer->isActive())
        return showRemark(tr("Reading…"), Tone::Muted);
    if (form() == Form::Table)
        return showRemark(m_table->pageNote(), Tone::Muted);

    const bool isCanvas = form() == Form::Canvas;
    const bool showsAll = isCanvas ? m_canvas->showsAll() : m_line->showsAll();
    QStringList lines{showsAll ? tr("Scroll to zoom, drag to measure") : tr("Drag to pan, Shift-drag to measure")};
    if (const QSize block = m_canvas->pooledBlock(); isCanvas && block != QSize(1, 1))
        lines.prepend(tr("Each cell is the %1 of %2 × %3 values")
                          .arg(m_look->pooling() == Pooling::Extreme ? tr("extreme") : tr("mean"))
                          .arg(block.height())
                          .arg(block.width()));
    const QString sizeNote = isCanvas ? m_look->sizeNote() : QString();
    if (!sizeNote.isEmpty())
        lines = {sizeNote, lines.front()};
    showRemark(lines.join('\n'), sizeNote.isEmpty() ? Tone::Muted : Tone::Warning);
}

PictureView::Form PictureView::form() const
{
    return static_cast<Form>(m_stack->currentIndex());
}

const Arrangement& PictureView::arrangement() const
{
    return m_axes->arrangement();
}

PictureRequest PictureView::request() const
{
    return form() == Form::Line ? m_line->request() : m_canvas->request();
}

PictureRequest PictureView::requestForAll() const
{
    return m_canvas->requestForAll();
}

bool PictureView::event(QEvent* event)
{
    if (event->type() == QEvent::StyleChange)
        m_canvas->setLooks(m_look->looks());
    return QWidget::event(event);
}

} // namespace tl
