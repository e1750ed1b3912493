#pragma once

#include "app/gui/kit/job.h"
#include "app/gui/page/details_pane.h"
#include "model/compare/comparison.h"

class QCheckBox;
class QComboBox;
class QLabel;

namespace tl {

class ErrorsLoader;
class FigureGrid;

/// The right half of a comparison's tab: the selected pair with its metrics and its cause.
class PairDetails final : public DetailsPane {
    Q_OBJECT

public:
    PairDetails(std::shared_ptr<Reducer> reducer, QWidget* parent);

    /// `pair` is of `comparison`, and may have a side missing.
    void showPair(const ComparisonPtr& comparison, const TensorPair& pair);

private:
    QWidget* makeControls();
    void findCause();
    void showCause(std::shared_ptr<const Cause> cause);
    void loadViews();

    std::shared_ptr<Reducer> m_reducer;
    ComparisonPtr m_comparison;
    TensorPair m_pair;
    FigureGrid* m_difference;
    std::array<FigureGrid*, 2> m_sides;
    QLabel* m_causeText;
    QCheckBox* m_undo;
    QComboBox* m_presentation;
    QComboBox* m_kind;
    ErrorsLoader* m_errors = nullptr;
    Job m_causeJob{Priority::Background};
};

} // namespace tl
