#include "views/picture/axis_bar.h"

#include "model/core/error.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSlider>
#include <QSpinBox>

namespace tl {

AxisBar::AxisBar(bool forImages, QWidget* parent)
    : QWidget(parent),
      m_forImages(forImages),
      m_slice(makeField(tr("Slice"), tr("Slice, as in 0, :8"))),
      m_firstLine(new QHBoxLayout),
      m_roles(new QHBoxLayout),
      m_steppers(new QHBoxLayout)
{
    m_slice->setToolTip(tr("A NumPy slice, such as 0, -1, :8, ::2"));
    m_firstLine->addWidget(m_slice, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    for (QBoxLayout* line : {m_firstLine, m_roles, m_steppers})
        layout->addLayout(line);
    m_roles->addStretch();
    setMinimumWidth(1); // Many axes must not widen the window.
    connect(m_slice, &QLineEdit::returnPressed, this, &AxisBar::readSlice);
}

void AxisBar::addControl(QWidget* control)
{
    m_firstLine->addWidget(control);
}

void AxisBar::setArrangement(const Arrangement& arrangement)
{
    const bool isNewShape = arrangement.shape() != m_arrangement.shape();
    m_arrangement = arrangement;
    if (isNewShape) {
        for (const AxisControls& controls : std::exchange(m_axes, {})) {
            delete controls.role;
            delete controls.stepper;
        }
        const auto realAxes = std::ranges::count_if(arrangement.shape(), [](std::uint64_t size) { return size > 1; });
        for (std::size_t axis = 0; axis < arrangement.shape().size() && realAxes > 1; ++axis) {
            if (arrangement.shape()[axis] > 1)
                addAxis(axis);
        }
    }
    for (const auto& [axis, role, stepper, slider, index] : m_axes) {
        const QSignalBlocker quietSlider(slider);
        const QSignalBlocker quietIndex(index);
        role->setCurrentIndex(role->findData(static_cast<int>(arrangement.roleOf(axis))));
        stepper->setVisible(arrangement.roleOf(axis) == AxisRole::Fixed);
        slider->setValue(static_cast<int>(std::min<std::uint64_t>(arrangement.slice()[axis].start, INT_MAX)));
        index->setValue(slider->value());
    }
    const bool isWhole = arrangement.slice() == wholeSlice(arrangement.shape());
    m_slice->setText(isWhole ? QString() : shown(sliceText(arrangement.slice(), arrangement.shape())));
}

void AxisBar::addAxis(std::size_t axis)
{
    const std::uint64_t size = m_arrangement.shape()[axis];
    const AxisControls controls{axis, makeChoice(tr("Role of axis %1").arg(axis), {}), new QWidget(this),
                                new QSlider(Qt::Horizontal), new QSpinBox};
    const QStringList names{tr("tiles"), tr("channels"), tr("rows"), tr("columns"), tr("slices")};
    for (int role = m_forImages ? 0 : static_cast<int>(AxisRole::Rows); role < names.size(); ++role)
        controls.role->addItem(QString::number(size) + " " + names[role], role);
    m_roles->insertWidget(m_roles->count() - 1, controls.role);

    controls.slider->setMaximum(static_cast<int>(std::min<std::uint64_t>(size - 1, INT_MAX)));
    controls.slider->setAccessibleName(tr("Slider of axis %1").arg(axis));
    controls.index->setMaximum(controls.slider->maximum());
    controls.index->setAccessibleName(tr("Index on axis %1").arg(axis));
    QLabel* label = makeLabel(tr("Axis %1").arg(axis), Tone::Muted);
    label->setWordWrap(false);
    auto* line = new QHBoxLayout(controls.stepper);
    line->setContentsMargins({});
    line->addWidget(label);
    line->addWidget(controls.slider, 1);
    line->addWidget(controls.index);
    m_steppers->addWidget(controls.stepper);

    const auto moveTo = [this, axis](int index) {
        m_arrangement.setIndex(axis, index);
        commit();
    };
    connect(controls.slider, &QSlider::valueChanged, this, moveTo);
    connect(controls.index, &QSpinBox::valueChanged, this, moveTo);
    connect(controls.role, &QComboBox::activated, this, [this, axis, role = controls.role] {
        m_arrangement.assign(axis, static_cast<AxisRole>(role->currentData().toInt()));
        commit();
    });
    m_axes.push_back(controls);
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
