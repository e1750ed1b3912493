#pragma once

#include "model/compare/pair_profile.h"
#include "views/plots/chart.h"

namespace tl {

/// The error at each index of one axis. A fault of position and one of channel look nothing alike here.
class AxisErrorPlot final : public Chart {
    Q_OBJECT

public:
    enum class Measure : std::uint8_t { Relative, RootMeanSquare };

    /// Only the first of a row says what the height is.
    AxisErrorPlot(const AxisErrors& errors, bool isFirst, Measure measure = Measure::Relative,
                  QWidget* parent = nullptr);

    void setIndexTitle(const QString& title);

protected:
    void restyle() override;
};

} // namespace tl
