#pragma once

#include "app/gui/kit/job.h"
#include "app/gui/page/details_pane.h"
#include "model/compare/comparison.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;

namespace tl {

class CurvesView;
class ErrorsLoader;
class FigureGrid;
class QuantizationLoader;
class QuantizationView;

/// The right half of a comparison's tab: the selected pair with its metrics and its cause.
class PairDetails final : public DetailsPane {
    Q_OBJECT

public:
    explicit PairDetails(QWidget* parent);

    /// `comparison` is a handle of `engine`. `pair` is what is known by now of the one at `position`, or else a tensor
    /// without a partner.
    void showPair(EnginePtr engine, const ComparisonPtr& comparison, std::size_t position, const TensorPair& pair);

    /// Only the comparison of a quantized model has the view of what that did, and it starts with it.
    void offerQuantization(bool isOffered);
    /// Leaves their labels.
    void clearFigures();
    /// For when the filter hides every pair.
    void showNothing();

signals:
    /// The user takes the cause of the pair that is shown for a convention.
    void accepted(const tl::Acceptance& acceptance);

private:
    QWidget* makeControls();
    void addAcceptCommand();
    void findCause();
    void showCause(std::shared_ptr<const Cause> cause);
    void showCurves(const ActivationCurves* curves);
    /// Nothing unless the sides can be set against each other.
    std::optional<PairView> pairView() const;
    void loadViews();

    EnginePtr m_engine;
    ComparisonPtr m_comparison;
    std::size_t m_position = 0;
    TensorPair m_pair;
    FigureGrid* m_difference;
    std::array<FigureGrid*, 2> m_sides;
    QLabel* m_causeText;
    QCheckBox* m_undo;
    QPushButton* m_accept;
    QAction* m_acceptCommand = nullptr;
    QComboBox* m_presentation;
    QComboBox* m_kind;
    CurvesView* m_curves;
    QuantizationView* m_quantizationView;
    QuantizationLoader* m_quantization;
    /// The view to go back to once a pair has no curves.
    QString m_viewBeforeCurves = "values";
    ErrorsLoader* m_errors = nullptr;
    Job m_causeJob{Priority::Background};
};

} // namespace tl
