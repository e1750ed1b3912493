#pragma once

#include "model/compare/activation_curves.h"
#include "views/plots/chart.h"

namespace tl {

/// Both sides' outputs against their inputs, over the functions that they fit.
class CurvePlot final : public Chart {
    Q_OBJECT

public:
    /// Two kinds of GELU look the same until A's function is taken from everything.
    enum class Height : std::uint8_t { Output, OutputLessFunctionOfA };

    explicit CurvePlot(Height height, QWidget* parent = nullptr);

    void setCurves(const ActivationCurves& curves);
    QStringList legendNames() const;

protected:
    void restyle() override;

private:
    Height m_height;
};

/// Shows why a pair's cause is another activation function.
class CurvesView final : public QWidget {
    Q_OBJECT

public:
    explicit CurvesView(QWidget* parent = nullptr);

    void setCurves(const ActivationCurves& curves);

private:
    std::array<CurvePlot*, 2> m_plots;
};

} // namespace tl
