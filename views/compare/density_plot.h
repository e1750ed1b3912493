#pragma once

#include "model/compare/pair_profile.h"
#include "views/plots/chart.h"

class QCPColorMap;
class QCPItemStraightLine;

namespace tl {

/// B against A, with every place counted. Agreement lies on the diagonal; a scale tilts it, an offset lifts it.
class DensityPlot final : public Chart {
    Q_OBJECT

public:
    explicit DensityPlot(QWidget* parent = nullptr);

    void setDensity(const PairDensity& density);

protected:
    void restyle() override;

private:
    QCPColorMap* m_map;
    QCPItemStraightLine* m_diagonal;
};

} // namespace tl
