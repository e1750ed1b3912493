#include "views/picture/picture_view.h"

#include "model/core/display.h"
#include "model/core/error.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/message_view.h"
#include "views/kit/plain_text.h"
#include "views/picture/axis_bar.h"
#include "views/picture/look_controls.h"
#include "views/picture/margins.h"
#include "views/picture/region_panel.h"
#include "views/picture/value_table.h"
#include "views/plots/line_plot.h"
#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QStackedLayout>
#include <QTimer>

namespace tl {
namespace {

constexpr std::uint64_t mostPlainNumbers = 36;
constexpr Qt::Key flashKey = Qt::Key_X;

} // namespace

PictureView::PictureView(bool showsImages, QWidget* parent)
    : QWidget(parent),
      m_showsImages(showsImages),
      m_axes(new AxisBar(showsImages)),
      m_index(makeField(tr("Go to index"), tr("Go to index"), 15)),
      m_asTable(makeButton(tr("Table"), tr("Show the exact values, to read or copy"))),
      m_display(makeMenuButton(tr("Display"), tr("Colours, their scale and the shape of the cells"))),
      m_middle(new QHBoxLayout),
      m_stack(new QStackedLayout),
      m_canvas(new PictureCanvas(showsImages)),
      m_line(new LinePlot),
      m_table(new ValueTable),
      m_message(new MessageView),
      m_readout(makeLabel({}, Tone::Muted)),
      m_staleTimer(new QTimer(this)),
      m_look(new LookControls(showsImages, m_display->menu()))
{
    useSurface(this);
    setAccessibleName(tr("Values and images"));
    m_readout->setAccessibleName(tr("Read-out"));
    m_readout->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_readout->setFixedHeight(2 * fontMetrics().lineSpacing() + 2);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(paneMargin, 6, paneMargin, 3);
    layout->setSpacing(3);
    layout->addWidget(m_axes);
    layout->addLayout(m_middle, 1);
    layout->addLayout(inOneLine({m_readout, m_look}));
    m_middle->addLayout(m_stack, 1);
    // Before the stack has a parent, it would show its first page as a window.
    for (QWidget* page : QList<QWidget*>{m_canvas, m_line, m_table, m_message})
        m_stack->addWidget(page);
    showMessage(tr("Nothing is selected"), tr("Choose a tensor on the left."), Tone::Muted);

    makeControls();
    addCommands();
    connectParts();
}

void PictureView::makeControls()
{
    for (QWidget* control : QList<QWidget*>{m_index, m_asTable, m_display})
        m_axes->addControl(control);
    m_asTable->setCheckable(true);
    m_asTable->setVisible(!m_showsImages);

    auto* landmarks = new QMenu(this);
    for (const auto& [text, key, landmark] :
         {std::tuple(tr("Go to the minimum"), QKeySequence(Qt::SHIFT | Qt::Key_M), Landmark::Minimum),
          {tr("Go to the maximum"), Qt::Key_M, Landmark::Maximum},
          {tr("Go to the next NaN or Inf"), Qt::Key_F3, Landmark::NonFinite}})
        landmarks->addAction(addCommand(this, text, {key}, [this, wanted = landmark] { emit landmarkWanted(wanted); }));
    connect(addIconTo(m_index, "expanded", tr("Go to an extreme or a NaN"), QLineEdit::TrailingPosition),
            &QAction::triggered, this,
            [this, landmarks] { landmarks->popup(m_index->mapToGlobal(m_index->rect().bottomLeft())); });
}

void PictureView::addCommands()
{
    addCommand(this, tr("Go to an index"), {tr("Ctrl+G")}, [this] {
        m_index->setFocus();
        m_index->selectAll();
    });
    addCommand(this, tr("Previous slice"), {Qt::Key_Comma}, [this] { m_axes->step(-1); });
    addCommand(this, tr("Next slice"), {Qt::Key_Period}, [this] { m_axes->step(1); });
    addCommand(this, tr("Copy the value"), {tr("Ctrl+Shift+V")}, [this] {
        if (!m_pointedValue.isEmpty())
            QGuiApplication::clipboard()->setText(m_pointedValue);
    });
    m_dropRegion = addCommand(
        this, tr("Drop the region"), {Qt::Key_Escape}, [this] { setRegion(std::nullopt); },
        Qt::WidgetWithChildrenShortcut);
    m_dropRegion->setVisible(false);

    m_canvas->addActions(m_look->commands());
    if (!m_showsImages) {
        QAction* square = addCommand(m_display->menu(), tr("Square cells"), {Qt::Key_S}, [] {});
        square->setCheckable(true);
        connect(square, &QAction::toggled, m_canvas, &PictureCanvas::setSquareCells);
        m_canvas->addAction(square);
    }
    addCommand(m_canvas, tr("Swap A and B while held"), {flashKey}, [this] {
        m_canvas->setFlashing(true);
        qApp->installEventFilter(this); // Actions hear of no release.
    })->setProperty(keyOnlyProperty, true);
}

void PictureView::connectParts()
{
    const auto pickInPlace = [this](ViewPosition position) { setPick(position, false); };
    m_staleTimer->setSingleShot(true);
    connect(m_staleTimer, &QTimer::timeout, this, &PictureView::dropStaleContent);
    connect(m_axes, &AxisBar::changed, this, [this] {
        m_isSliceChosen = true;
        rearrange();
    });
    connect(m_axes, &AxisBar::refused, this, [this](const QString& reason) { showRemark(reason, Tone::Bad); });
    connect(m_asTable, &QPushButton::clicked, this, &PictureView::rearrange);
    connect(m_index, &QLineEdit::returnPressed, this, &PictureView::readIndex);
    connect(m_canvas, &PictureCanvas::viewChanged, this, &PictureView::detailNeeded);
    connect(m_canvas, &PictureCanvas::hovered, this, &PictureView::pointAt);
    connect(m_canvas, &PictureCanvas::picked, this, pickInPlace);
    connect(m_canvas, &PictureCanvas::regionDragged, this, &PictureView::setRegion);
    connect(m_line, &LinePlot::regionDragged, this, &PictureView::setRegion);
    connect(m_line, &LinePlot::viewChanged, this, &PictureView::detailNeeded);
    connect(m_line, &LinePlot::hovered, this, &PictureView::pointAt);
    connect(m_line, &LinePlot::picked, this, pickInPlace);
    connect(m_table, &ValueTable::picked, this, pickInPlace);
    connect(m_look, &LookControls::looksChanged, this, &PictureView::applyLooks);
    connect(m_look, &LookControls::poolingChanged, this, &PictureView::contentNeeded);
}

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

bool PictureView::eventFilter(QObject* /*watched*/, QEvent* event)
{
    const bool isRelease = event->type() == QEvent::KeyRelease && !static_cast<QKeyEvent*>(event)->isAutoRepeat();
    if (isRelease || event->type() == QEvent::WindowDeactivate) {
        m_canvas->setFlashing(false);
        qApp->removeEventFilter(this);
    }
    return false;
}

} // namespace tl
