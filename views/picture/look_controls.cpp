#include "views/picture/look_controls.h"

#include "model/core/display.h"
#include "model/core/text.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/picture/range_control.h"
#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace tl {

LookControls::LookControls(bool forImages, QWidget* parent)
    : QWidget(parent),
      m_mode(makeChoice(tr("Channels"), {})),
      m_map(makeChoice(tr("Colour map"),
                       {tr("Auto colours"), tr("Viridis"), tr("Inferno"), tr("Grey"), tr("Diverging")})),
      m_pooling(makeChoice(tr("What a pixel of several values shows"), {tr("Pool by extreme"), tr("Pool by mean")})),
      m_transfer(makeChoice(tr("How the values are encoded"), {tr("sRGB"), tr("Linear")})),
      m_exposure(new QDoubleSpinBox),
      m_range(new RangeControl),
      m_automatic(makeButton(tr("Auto"), tr("Fit the range to each slice, from its 0.5% to its 99.5% quantile (R)")))
{
    m_pooling->setCurrentIndex(static_cast<int>(forImages ? Pooling::Mean : Pooling::Extreme));
    m_automatic->setCheckable(true);
    m_exposure->setAccessibleName(tr("Exposure"));
    m_exposure->setToolTip(tr("Exposure, in stops"));
    m_exposure->setRange(-20, 20);
    m_exposure->setDecimals(1);
    m_exposure->setSingleStep(0.5);
    m_exposure->setSuffix(tr(" EV"));
    m_limits = {makeField(tr("Lower limit"), {}, 10), makeField(tr("Upper limit"), {}, 10)};

    auto* choices = new QHBoxLayout;
    for (QWidget* control : QList<QWidget*>{m_mode, m_map, m_pooling, m_transfer, m_exposure})
        choices->addWidget(control);
    choices->addStretch();
    for (const auto& [name, color] :
         {std::pair("NaN", nanColor), {"+Inf", positiveInfColor}, {"−Inf", negativeInfColor}}) {
        auto* swatch = new QLabel(QString("<span style='color:%1'>■</span> %2").arg(QColor(color).name(), name));
        setTone(swatch, Tone::Muted);
        choices->addWidget(swatch);
    }
    auto* range = new QHBoxLayout;
    for (QWidget* control : QList<QWidget*>{m_limits[0], m_range, m_limits[1], m_automatic})
        range->addWidget(control, control == m_range ? 1 : 0, Qt::AlignBottom);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(range);
    layout->addLayout(choices);
    for (QWidget* control : QList<QWidget*>{m_mode, m_transfer, m_exposure})
        control->setVisible(forImages);
    m_pooling->setVisible(!forImages);

    for (QComboBox* choice : {m_mode, m_map, m_transfer})
        connect(choice, &QComboBox::activated, this, &LookControls::refresh);
    for (QLineEdit* limit : m_limits)
        connect(limit, &QLineEdit::editingFinished, this, &LookControls::readLimits);
    connect(m_exposure, &QDoubleSpinBox::valueChanged, this, &LookControls::refresh);
    connect(m_pooling, &QComboBox::activated, this, &LookControls::poolingChanged);
    connect(m_range, &RangeControl::rangeDragged, this, &LookControls::chooseRange);
    connect(m_automatic, &QPushButton::clicked, this,
            [this](bool isOn) { chooseRange(isOn ? std::nullopt : std::optional(lookOf(edited()).range)); });
}

void LookControls::setChannels(std::uint64_t channels, std::string_view name)
{
    const bool isNormal = asciiLower(name).find("normal") != std::string::npos;
    if (const std::pair offer(channels, isNormal); std::exchange(m_offered, offer) == offer)
        return;
    const auto offer = [this](const QString& text, ChannelMode mode, int channel = 0) {
        m_mode->addItem(text, QPoint(static_cast<int>(mode), channel));
    };
    m_mode->clear();
    if (channels > 1)
        offer(tr("RGB"), ChannelMode::Rgb);
    if (channels > 2)
        offer(tr("Normal map"), ChannelMode::Normal);
    if (channels > 3)
        offer(tr("RGBA"), ChannelMode::Rgba);
    if (isNormal && channels > 2)
        m_mode->setCurrentIndex(1);
    else
        m_mode->setCurrentIndex(channels > 3 ? 2 : 0);
    for (int channel = 0; channel < static_cast<int>(channels); ++channel)
        offer(channels == 1 ? tr("One channel") : tr("Channel %1").arg(channel), ChannelMode::Single, channel);
}

void LookControls::setSpreads(std::vector<PictureSpread> spreads)
{
    m_spreads = std::move(spreads);
    const QSignalBlocker quiet(this);
    refresh();
}

void LookControls::setEditsDifference(bool editsDifference)
{
    m_editsDifference = editsDifference;
    refresh();
}

void LookControls::useAutomaticRange()
{
    m_chosenRanges = {};
    refresh();
}

void LookControls::useWholeRange()
{
    chooseRange(m_spreads[edited()].extent);
}

Pooling LookControls::pooling() const
{
    return static_cast<Pooling>(m_pooling->currentIndex());
}

Look LookControls::lookOf(std::size_t spread) const
{
    const QPoint mode = m_mode->currentData().toPoint();
    Look look{.map = static_cast<ColorMap>(m_map->currentIndex()),
              .mode = static_cast<ChannelMode>(mode.x()),
              .channel = static_cast<std::size_t>(mode.y()),
              .pooling = pooling(),
              .exposure = m_exposure->value(),
              .isLinear = m_transfer->currentIndex() == 1};
    if (spread == 1 && look.mode != ChannelMode::Single)
        look.mode = ChannelMode::Rgb;
    if (spread == 1 && look.map == ColorMap::Automatic)
        look.map = m_spreads[1].extent.low < 0 ? ColorMap::Diverging : ColorMap::Inferno;
    return look.fittedTo(m_spreads[spread], m_chosenRanges[spread]);
}

std::vector<Look> LookControls::looks() const
{
    return m_spreads.size() > 1 ? std::vector{lookOf(0), lookOf(0), lookOf(1)} : std::vector{lookOf(0)};
}

void LookControls::chooseRange(std::optional<ValueRange> range)
{
    m_chosenRanges[edited()] = range;
    refresh();
}

void LookControls::readLimits()
{
    bool isLowValid = false;
    bool isHighValid = false;
    const ValueRange range{m_limits[0]->text().toDouble(&isLowValid), m_limits[1]->text().toDouble(&isHighValid)};
    const bool isEdited = m_limits[0]->isModified() || m_limits[1]->isModified();
    const bool isValid = isLowValid && isHighValid && range.low < range.high && std::isfinite(range.magnitude());
    chooseRange(isEdited && isValid ? range : m_chosenRanges[edited()]);
}

void LookControls::refresh()
{
    const Look look = lookOf(edited());
    const int digits = std::max(3, digitsToResolve(look.range.magnitude(), (look.range.high - look.range.low) / 100));
    m_limits[0]->setText(shown(displayNumber(look.range.low, digits)));
    m_limits[1]->setText(shown(displayNumber(look.range.high, digits)));
    m_automatic->setChecked(!m_chosenRanges[edited()]);
    m_map->setEnabled(look.mode == ChannelMode::Single);
    m_range->setLook(look, m_spreads[edited()].extent);
    emit looksChanged();
}

} // namespace tl
