#pragma once

#include "app/gui/details_pane.h"
#include "model/compare/comparison.h"

namespace tl {

class FigureGrid;

/// The right half of a comparison's tab.
class PairDetails final : public DetailsPane {
    Q_OBJECT

public:
    explicit PairDetails(const std::shared_ptr<Reducer>& reducer);
    void showPair(const TensorPair& pair);

private:
    FigureGrid* m_difference;
};

} // namespace tl
