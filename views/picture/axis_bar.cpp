#include "views/picture/axis_bar.h"

#include "model/core/error.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include <QBoxLayout>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSlider>
#include <QSpinBox>

namespace tl {
namespace {

constexpr int sliderWidth = 64;

} // namespace

AxisBar::AxisBar(bool forImages, QWidget* parent)
    : QWidget(parent),
      m_forImages(forImages),
      m_slice(makeField(tr("Slice"), tr("Slice: 0, :8"))),
      m_rolesButton(makeMenuButton(tr("Axes"), tr("Choose which axis runs down, which across, and which stay fixed"))),
      m_line(new QHBoxLayout(this)),
      m_steppers(new QHBoxLayout)
{
    m_slice->setToolTip(tr("A NumPy slice, such as 0, -1, :8, ::2"));
    m_slice->setMinimumWidth(fontMetrics().horizontalAdvance(m_slice->placeholderText()) + 22);
    m_line->setContentsMargins({});
    m_line->addWidget(m_slice, 1);
    m_line->addWidget(m_rolesButton);
    m_line->addLayout(m_steppers);
    setMinimumWidth(1); // Many axes must not widen the window.
    connect(m_slice, &QLineEdit::returnPressed, this, &AxisBar::readSlice);
}

void AxisBar::addControl(QWidget* control)
{
    m_line->addWidget(control);
}

void AxisBar::setArrangement(const Arrangement& arrangement)
{
    const bool isNewShape = arrangement.shape() != m_arrangement.shape();
    m_arrangement = arrangement;
    if (isNewShape) {
        for (const AxisControls& controls : std::exchange(m_axes, {})) {
            delete controls.roles;
            delete controls.slider;
            delete controls.index;
        }
        const auto realAxes = std::ranges::count_if(arrangement.shape(), [](std::uint64_t size) { return size > 1; });
        for (std::size_t axis = 0; axis < arrangement.shape().size() && realAxes > 1; ++axis) {
            if (arrangement.shape()[axis] > 1)
                addAxis(axis);
        }
    }
    for (const auto& [axis, roles, slider, index] : m_axes) {
        const QSignalBlocker quietSlider(slider);
        const QSignalBlocker quietIndex(index);
        for (QAction* role : roles->actions())
            role->setChecked(role->data() == static_cast<int>(arrangement.roleOf(axis)));
        slider->setValue(static_cast<int>(std::min<std::uint64_t>(arrangement.slice()[axis].start, INT_MAX)));
        index->setValue(slider->value());
    }
    m_rolesButton->setEnabled(!m_axes.empty());
    showSteppersThatFit();
    const bool isWhole = arrangement.slice() == wholeSlice(arrangement.shape());
    m_slice->setText(isWhole ? QString() : shown(sliceText(arrangement.slice(), arrangement.shape())));
}

void AxisBar::addAxis(std::size_t axis)
{
    const std::uint64_t size = m_arrangement.shape()[axis];
    const AxisControls controls{axis, m_rolesButton->menu()->addMenu(tr("Axis %1, of size %2").arg(axis).arg(size)),
                                new QSlider(Qt::Horizontal, this), new QSpinBox(this)};
    const QStringList names{tr("tiles"), tr("channels"), tr("rows"), tr("columns"), tr("slices")};
    for (int role = m_forImages ? 0 : static_cast<int>(AxisRole::Rows); role < names.size(); ++role) {
        QAction* action = controls.roles->addAction(tr("Axis %1 as %2").arg(axis).arg(names[role]), this, [=, this] {
            m_arrangement.assign(axis, static_cast<AxisRole>(role));
            commit();
        });
        action->setCheckable(true);
        action->setData(role);
    }

    controls.slider->setMaximum(static_cast<int>(std::min<std::uint64_t>(size - 1, INT_MAX)));
    controls.slider->setAccessibleName(tr("Slider of axis %1").arg(axis));
    controls.slider->setFixedWidth(sliderWidth);
    controls.index->setMaximum(controls.slider->maximum());
    controls.index->setPrefix(tr("Axis %1: ").arg(axis));
    controls.index->setAccessibleName(tr("Index on axis %1").arg(axis));
    controls.index->setToolTip(tr("Comma and full stop step through the slices"));
    m_steppers->addWidget(controls.index);
    m_steppers->addWidget(controls.slider);

    const auto moveTo = [this, axis](int index) {
        m_arrangement.setIndex(axis, index);
        commit();
    };
    connect(controls.slider, &QSlider::valueChanged, this, moveTo);
    connect(controls.index, &QSpinBox::valueChanged, this, moveTo);
    m_axes.push_back(controls);
}

void AxisBar::resizeEvent(QResizeEvent* /*event*/)
{
    showSteppersThatFit();
}

void AxisBar::showSteppersThatFit()
{
    const int spacing = m_line->spacing();
    int room = width() - m_slice->minimumWidth();
    for (int item = 1; item < m_line->count(); ++item) {
        if (const QWidget* control = m_line->itemAt(item)->widget(); control != nullptr && control->isVisibleTo(this))
            room -= std::min(control->sizeHint().width(), control->maximumWidth()) + spacing;
    }
    // The last axes come first, and numbers before sliders. The slice reaches whatever is left out.
    const auto showIfItFits = [&](QWidget* control, std::size_t axis, int controlWidth) {
        const bool shows = m_arrangement.roleOf(axis) == AxisRole::Fixed && controlWidth + spacing <= room;
        room -= shows ? controlWidth + spacing : 0;
        control->setVisible(shows);
    };
    for (auto each = m_axes.rbegin(); each != m_axes.rend(); ++each)
        showIfItFits(each->index, each->axis, each->index->sizeHint().width());
    for (auto each = m_axes.rbegin(); each != m_axes.rend(); ++each)
        showIfItFits(each->slider, each->axis, each->index->isHidden() ? width() : sliderWidth);
}

void AxisBar::step(int direction)
{
    m_arrangement.step(direction);
    commit();
}

void AxisBar::readSlice()
try {
    const Slice slice = parseSlice(m_slice->text().toStdString(), m_arrangement.shape());
    if (std::ranges::count(slice, 0U, &AxisSlice::count) != 0)
        throw Error("that slice holds no value");
    m_arrangement.setSlice(slice, m_forImages);
    commit();
} catch (const Error& error) {
    emit refused(shownSentence(error.cause()));
}

void AxisBar::commit()
{
    setArrangement(Arrangement(m_arrangement));
    emit changed();
}

} // namespace tl
