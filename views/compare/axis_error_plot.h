#pragma once

#include "model/compare/pair_profile.h"
#include "views/plots/chart.h"

namespace tl {

/// The relative error at each index of one axis. A fault of position and one of channel look nothing alike here.
class AxisErrorPlot final : public Chart {
    Q_OBJECT

public:
    /// Only the first of a row says what the height is.
    AxisErrorPlot(const AxisErrors& errors, bool isFirst, QWidget* parent = nullptr);

protected:
    void restyle() override;
};

} // namespace tl
