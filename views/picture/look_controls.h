#pragma once

#include "views/kit/look.h"
#include <QWidget>

class QComboBox;
class QDoubleSpinBox;
class QLineEdit;
class QPushButton;

namespace tl {

class RangeControl;

/// The controls under a picture that choose its colours. They work out a `Look` for each layer.
class LookControls final : public QWidget {
    Q_OBJECT

public:
    explicit LookControls(bool forImages, QWidget* parent = nullptr);

    /// Offers the modes that suit this many channels, and guesses one by the tensor's name.
    void setChannels(std::uint64_t channels, std::string_view name);
    /// Of the values, or of A and B together and then of their difference.
    void setSpreads(std::vector<PictureSpread> spreads);
    /// Whether the range control is for the difference.
    void setEditsDifference(bool editsDifference);
    void useAutomaticRange();
    void useWholeRange();

    Pooling pooling() const;
    std::vector<Look> looks() const;
    RangeControl& rangeControl() const { return *m_range; }

signals:
    void looksChanged();
    void poolingChanged();

private:
    std::size_t edited() const { return m_editsDifference && m_spreads.size() > 1 ? 1 : 0; }
    Look lookOf(std::size_t spread) const;
    void chooseRange(std::optional<ValueRange> range);
    void readLimits();
    void refresh();

    QComboBox* m_mode;
    QComboBox* m_map;
    QComboBox* m_pooling;
    QComboBox* m_transfer;
    QDoubleSpinBox* m_exposure;
    RangeControl* m_range;
    std::array<QLineEdit*, 2> m_limits{};
    QPushButton* m_automatic;
    std::vector<PictureSpread> m_spreads{{}};
    std::array<std::optional<ValueRange>, 2> m_chosenRanges;
    bool m_editsDifference = false;
    /// What the modes were last offered for.
    std::pair<std::uint64_t, bool> m_offered;
};

} // namespace tl
