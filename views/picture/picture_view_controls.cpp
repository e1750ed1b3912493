// How a picture view is put together, and its commands.
#include "views/picture/picture_view.h"

#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/message_view.h"
#include "views/picture/axis_bar.h"
#include "views/picture/look_controls.h"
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
