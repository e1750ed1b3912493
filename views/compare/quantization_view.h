#pragma once

#include "model/compare/comparison.h"
#include "model/compare/pair_profile.h"

#include <QStackedWidget>

class QHBoxLayout;

namespace tl {

class DistributionView;
class FigureGrid;
class MessageView;
enum class Tone : std::uint8_t;

/// What quantization did to one tensor: its histogram over the original's, and the error of each row and column.
class QuantizationView final : public QStackedWidget {
    Q_OBJECT

public:
    explicit QuantizationView(QWidget* parent = nullptr);

    void showMessage(const QString& title, const QString& detail, Tone tone);
    /// For a pair that has metrics. Its errors follow.
    void showPair(const TensorPair& pair);
    void clearErrors();
    /// `rank` is that of the pair once it is laid out.
    void showErrors(const PairProfile& profile, std::size_t rank);

    DistributionView* distribution() const { return m_distribution; }

private:
    MessageView* m_message;
    FigureGrid* m_figures;
    DistributionView* m_distribution;
    QHBoxLayout* m_axes;
};

} // namespace tl
