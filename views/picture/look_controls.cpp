#include "views/picture/look_controls.h"

#include "model/core/display.h"
#include "model/core/text.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/picture/range_control.h"
#include <QActionGroup>
#include <QBoxLayout>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QWidgetAction>

namespace tl {
namespace {

/// Of all the cells that hold a NaN or an infinity.
Pool nonFiniteFlagsOf(const Picture& picture)
{
    Pool flags;
    for (const PictureTile& tile : picture) {
        for (const PooledMatrix& channel : tile.channels) {
            for (const Pool& cell : channel.cells) {
                if (cell.hasNonFinite())
                    flags.merge(cell);
            }
        }
    }
    return flags;
}

QString legendOf(const Pool& flags)
{
    const auto entry = [](bool shows, const char* name, QRgb color) {
        return shows ? QString("<span style='color:%1'>■</span>&nbsp;%2 ").arg(QColor(color).name(), name) : QString();
    };
    return entry(flags.hasNan, "NaN", nanColor) + entry(flags.hasPosInf, "+Inf", positiveInfColor) +
           entry(flags.hasNegInf, "−Inf", negativeInfColor);
}

} // namespace

LookControls::LookControls(bool forImages, QMenu* menu)
    : m_legend(new QLabel),
      m_range(new RangeControl),
      m_reset(makeButton(tr("Auto"), tr("Fit the range to each slice again (R)"), "link"))
{
    fillMenu(menu);
    if (forImages)
        addImageEntries(menu);
    m_pooling->actions()[static_cast<int>(forImages ? Pooling::Mean : Pooling::Extreme)]->setChecked(true);

    m_limits = {makeField(tr("Lower limit"), {}, 7), makeField(tr("Upper limit"), {}, 7)};
    m_limits[0]->setAlignment(Qt::AlignRight);
    setTone(m_legend, Tone::Muted);
    m_reset->hide();
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    for (QWidget* part : QList<QWidget*>{m_legend, m_reset, m_limits[0], m_range, m_limits[1]})
        layout->addWidget(part);

    for (QLineEdit* limit : m_limits) {
        limit->setProperty("role", "inline");
        limit->setToolTip(tr("An end of the colour range; type to change it"));
        connect(limit, &QLineEdit::editingFinished, this, &LookControls::readLimits);
    }
    connect(m_range, &RangeControl::rangeDragged, this, &LookControls::chooseRange);
    connect(m_reset, &QPushButton::clicked, this, [this] { chooseRange(std::nullopt); });
}

void LookControls::fillMenu(QMenu* menu)
{
    m_map = addChoices(menu->addMenu(tr("Colour map")),
                       {tr("Automatic colours"), tr("Viridis"), tr("Inferno"), tr("Grey"), tr("Diverging")});
    m_logarithmic = addCommand(menu, tr("Logarithmic colour scale"), {Qt::Key_L}, [this] { refresh(); });
    m_logarithmic->setCheckable(true);
    m_commands = {m_logarithmic,
                  addCommand(menu, tr("Colour from minimum to maximum"), {Qt::Key_N}, [this] { useWholeRange(); }),
                  addCommand(menu, tr("Reset the colour range"), {Qt::Key_R}, [this] { useAutomaticRange(); })};
    menu->addSeparator();
    m_pooling = addChoices(menu, {tr("Pool by extreme"), tr("Pool by mean")});
    menu->addSeparator();
    connect(m_map, &QActionGroup::triggered, this, &LookControls::refresh);
    connect(m_pooling, &QActionGroup::triggered, this, &LookControls::poolingChanged);
}

void LookControls::addImageEntries(QMenu* menu)
{
    m_channelMenu = menu->addMenu(tr("Channels"));
    m_mode = addChoices(m_channelMenu, {});
    m_transfer = addChoices(menu, {tr("Values are sRGB"), tr("Values are linear light")});

    m_exposure = new QDoubleSpinBox;
    m_exposure->setAccessibleName(tr("Exposure"));
    m_exposure->setRange(-20, 20);
    m_exposure->setDecimals(1);
    m_exposure->setSingleStep(0.5);
    m_exposure->setPrefix(tr("Exposure: "));
    m_exposure->setSuffix(tr(" EV"));
    auto* entry = new QWidgetAction(menu);
    entry->setDefaultWidget(m_exposure);
    menu->addAction(entry);

    for (QActionGroup* choices : {m_mode, m_transfer})
        connect(choices, &QActionGroup::triggered, this, &LookControls::refresh);
    connect(m_exposure, &QDoubleSpinBox::valueChanged, this, &LookControls::refresh);
}

void LookControls::setChannels(std::uint64_t channels, std::string_view name)
{
    const bool isNormal = asciiLower(name).find("normal") != std::string::npos;
    if (const std::pair offer(channels, isNormal); m_mode == nullptr || std::exchange(m_offered, offer) == offer)
        return;

    const auto offer = [this](const QString& text, ChannelMode mode, bool isGuess, int channel = 0) {
        QAction* action = m_mode->addAction(m_channelMenu->addAction(text));
        action->setData(QPoint(static_cast<int>(mode), channel));
        action->setCheckable(true);
        action->setChecked(isGuess);
    };
    qDeleteAll(m_mode->actions());
    if (channels > 1)
        offer(tr("RGB"), ChannelMode::Rgb, true);
    if (channels > 3)
        offer(tr("RGBA"), ChannelMode::Rgba, true);
    if (channels > 2)
        offer(tr("Normal map"), ChannelMode::Normal, isNormal);
    for (int channel = 0; channel < static_cast<int>(channels); ++channel)
        offer(tr("Channel %1 alone").arg(channel), ChannelMode::Single, channels == 1, channel);
    m_channelMenu->setEnabled(channels > 1);
}

void LookControls::setContent(const std::vector<PicturePtr>& overviews, std::vector<PictureSpread> spreads)
{
    m_spreads = std::move(spreads);
    m_isFinite.clear();
    Pool all;
    for (const PicturePtr& overview : overviews) {
        const Pool flags = nonFiniteFlagsOf(*overview);
        m_isFinite.append(!flags.hasNonFinite());
        all.merge(flags);
    }
    m_nonFiniteLegend = legendOf(all);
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
    return static_cast<Pooling>(chosenIndex(*m_pooling));
}

std::optional<LookControls::Spread> LookControls::dwarfedSide() const
{
    // From here on, all of the smaller side would take the one colour of zero.
    constexpr double dwarfingRatio = 16;
    if (!isPair())
        return std::nullopt;
    for (const auto& [side, other] : {std::pair(OfA, OfB), {OfB, OfA}}) {
        const double size = m_spreads[side].robust.magnitude();
        if (size > 0 && m_spreads[other].robust.magnitude() > dwarfingRatio * size)
            return side;
    }
    return std::nullopt;
}

Look LookControls::lookOf(Spread spread) const
{
    const QAction* chosenMode = m_mode != nullptr ? m_mode->checkedAction() : nullptr;
    const QPoint mode = chosenMode != nullptr ? chosenMode->data().toPoint() : QPoint();
    Look look{.map = static_cast<ColorMap>(chosenIndex(*m_map)),
              .mode = static_cast<ChannelMode>(mode.x()),
              .channel = static_cast<std::size_t>(mode.y()),
              .pooling = pooling(),
              .exposure = m_exposure != nullptr ? m_exposure->value() : 0,
              .isLinear = m_transfer != nullptr && chosenIndex(*m_transfer) == 1,
              .isLogarithmic = m_logarithmic->isChecked()};
    if (spread == Difference && look.mode != ChannelMode::Single)
        look.mode = ChannelMode::Rgb;
    // No difference always looks like the background, whatever the signs of the rest.
    if (spread == Difference && look.map == ColorMap::Automatic)
        look.map = ColorMap::Diverging;
    return look.fittedTo(m_spreads[spread], spread <= Difference ? m_chosenRanges[spread] : std::nullopt);
}

std::vector<Look> LookControls::looks() const
{
    if (!isPair())
        return {lookOf(Shared)};
    const auto lookOfSide = [this](Spread side) {
        return lookOf(dwarfedSide() == side && !m_chosenRanges[Shared] ? side : Shared);
    };
    return {lookOfSide(OfA), lookOfSide(OfB), lookOf(Difference)};
}

QStringList LookControls::titleNotes() const
{
    if (!isPair())
        return {};
    const std::vector<Look> all = looks();
    QStringList notes;
    for (const Spread spread : {OfA, OfB, Difference}) {
        const ValueRange range = all[notes.size()].range;
        if (m_spreads[spread].extent == ValueRange{})
            notes.append(m_isFinite.value(notes.size()) ? tr("0 throughout this slice")
                                                        : tr("NaN or Inf, and otherwise 0"));
        else if (spread == Difference || all[0].range != all[1].range)
            notes.append(tr("%1 to %2").arg(shown(displayNumber(range.low, 2)), shown(displayNumber(range.high, 2))));
        else
            notes.append(QString());
    }
    return notes;
}

QString LookControls::sizeNote() const
{
    const std::optional<Spread> side = dwarfedSide();
    if (!side || m_editsDifference)
        return {};
    const Spread other = side == OfA ? OfB : OfA;
    const double ratio = m_spreads[other].robust.magnitude() / m_spreads[*side].robust.magnitude();
    const QString note = m_chosenRanges[Shared]
                             ? tr("%1 is about %3 times as large as %2, which may look blank")
                             : tr("%1 is about %3 times as large as %2, so %2 has its own colour range");
    return note.arg(other == OfA ? "A" : "B", side == OfA ? "A" : "B", shown(displayNumber(ratio, 2)));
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
    for (const auto& [limit, value] : {std::pair(m_limits[0], look.range.low), {m_limits[1], look.range.high}}) {
        limit->setText(shown(displayNumber(value, digits)));
        limit->setFixedWidth(fontMetrics().horizontalAdvance(limit->text().leftJustified(6, '8')) + 14);
    }
    m_legend->setText(m_nonFiniteLegend + (look.isLogarithmic ? tr("log") : QString()));
    m_reset->setVisible(m_chosenRanges[edited()].has_value());
    m_map->setEnabled(look.mode == ChannelMode::Single);
    m_range->setLook(look, m_spreads[edited()].extent);
    emit looksChanged();
}

} // namespace tl
