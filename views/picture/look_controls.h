#pragma once

#include "views/kit/look.h"

#include <QWidget>

class QActionGroup;
class QDoubleSpinBox;
class QLabel;
class QLineEdit;
class QMenu;
class QPushButton;

namespace tl {

class RangeControl;

/// The colour bar under a picture, and the entries of a menu that choose its colours. They work out a `Look` for each
/// layer.
class LookControls final : public QWidget {
    Q_OBJECT

public:
    LookControls(bool forImages, QMenu* menu);

    /// Offers the modes that suit this many channels, and guesses one by the tensor's name.
    void setChannels(std::uint64_t channels, std::string_view name);
    /// As in `Pictures`.
    void setContent(const std::vector<PicturePtr>& overviews, std::vector<PictureSpread> spreads);
    /// Whether the range control is for the difference.
    void setEditsDifference(bool editsDifference);
    void useAutomaticRange();
    void useWholeRange();

    Pooling pooling() const;
    std::vector<Look> looks() const;
    /// For each layer of a pair, what its colours stand for where the colour bar does not say.
    QStringList titleNotes() const;
    /// Says so if A and B are too far apart in size to share a range. Otherwise it is empty.
    QString sizeNote() const;
    RangeControl& rangeControl() const { return *m_range; }
    /// Those that have a key.
    const QList<QAction*>& commands() const { return m_commands; }

signals:
    void looksChanged();
    void poolingChanged();

private:
    /// Positions in the spreads.
    enum Spread : std::uint8_t { Shared, Difference, OfA, OfB };

    void fillMenu(QMenu* menu);
    void addImageEntries(QMenu* menu);
    bool isPair() const { return m_spreads.size() > OfB; }
    Spread edited() const { return m_editsDifference && isPair() ? Difference : Shared; }
    /// The side that the other dwarfs, if any.
    std::optional<Spread> dwarfedSide() const;
    Look lookOf(Spread spread) const;
    void chooseRange(std::optional<ValueRange> range);
    void readLimits();
    void refresh();

    QActionGroup* m_map = nullptr;
    QAction* m_logarithmic = nullptr;
    QActionGroup* m_pooling = nullptr;
    QList<QAction*> m_commands;
    /// These are null for a heatmap.
    QMenu* m_channelMenu = nullptr;
    QActionGroup* m_mode = nullptr;
    QActionGroup* m_transfer = nullptr;
    QDoubleSpinBox* m_exposure = nullptr;

    QLabel* m_legend;
    RangeControl* m_range;
    std::array<QLineEdit*, 2> m_limits{};
    QPushButton* m_reset;

    std::vector<PictureSpread> m_spreads{{}};
    /// For each layer, whether all its values are finite.
    QList<bool> m_isFinite;
    QString m_nonFiniteLegend;
    /// For `Shared` and `Difference`.
    std::array<std::optional<ValueRange>, 2> m_chosenRanges;
    bool m_editsDifference = false;
    /// What the modes were last offered for.
    std::pair<std::uint64_t, bool> m_offered;
};

} // namespace tl
