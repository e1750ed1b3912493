#pragma once

#include "model/browse/document.h"

#include <QTabWidget>

class QStackedWidget;

namespace tl {

class DistributionLoader;
class DistributionView;
class FigureGrid;
class GroupView;
class ProblemModel;
class ProblemsView;
class Reducer;
class TensorTreeModel;

/// The right half of a file's tab: the selected tensor or group, the metadata and the problems.
class FileDetails final : public QTabWidget {
    Q_OBJECT

public:
    FileDetails(const DocumentPtr& document, ProblemModel* problems, std::shared_ptr<Reducer> reducer);

    void showRow(const TensorTreeModel& model, const QModelIndex& index);
    void raiseSelection() { setCurrentIndex(0); }
    ProblemsView& problemsView() const { return *m_problems; }

private:
    QStackedWidget* m_selection;
    DistributionView* m_distribution;
    FigureGrid* m_statistics;
    FigureGrid* m_quantiles;
    DistributionLoader* m_loader;
    GroupView* m_group;
    ProblemsView* m_problems;
    const Tensor* m_shownTensor = nullptr;
};

} // namespace tl
