#pragma once

#include "app/gui/kit/job.h"
#include "app/gui/page/details_pane.h"
#include "model/stats/summary.h"
#include <QPersistentModelIndex>

class QPlainTextEdit;

namespace tl {

struct EmbeddedContent;
class FigureGrid;
class GroupView;
class ProblemModel;
class ProblemsView;
class TensorTreeModel;
class UpdateLoader;

/// The right half of a file's tab: the overview, the selected tensor, the metadata and the problems.
class FileDetails final : public DetailsPane {
    Q_OBJECT

public:
    FileDetails(ProblemModel* problems, QWidget* parent);

    /// Again after each reload. The views keep their slice, zoom and range.
    void setModel(EnginePtr engine, const TensorTreeModel* model);
    void showRow(const QModelIndex& index);
    /// Leaves their labels, and the statistics that are known already.
    void clearFigures(const std::optional<Summary>& known = {});
    /// Takes in what the scan has found since.
    void refresh();
    /// Leaves the metadata or the problems for a view of what is selected.
    void raiseSelection();
    ProblemsView& problemsView() const { return *m_problems; }

signals:
    void tensorChosen(const std::string& name);

private:
    void showTensor(const Tensor& tensor);
    void showImage(EnginePtr engine, const Subject& subject);
    void showContent(const EmbeddedContent& content);
    void showOverview();
    void makeMetadataIfShown();
    const Tensor* updatedTensorAt(const QModelIndex& index) const;
    void loadUpdateIfShown();
    /// With a tensor selected, the overview is of the whole file.
    QModelIndex shownGroup() const;
    void showHeader();
    void loadLayout();
    void loadRidges();

    EnginePtr m_engine;
    const TensorTreeModel* m_model = nullptr;
    QPersistentModelIndex m_row;
    const Tensor* m_shownTensor = nullptr;
    /// That tensor if it has an update, or the one that has in a selected module.
    const Tensor* m_updatedTensor = nullptr;
    /// Where to return to from a group's overview.
    QString m_tensorView = "distribution";
    Summary m_counts;
    QString m_contentNote;
    FigureGrid* m_statistics;
    FigureGrid* m_quantiles;
    FigureGrid* m_casts;
    GroupView* m_group;

    QPlainTextEdit* m_text;
    ProblemsView* m_problems;
    /// Null until its tab is shown.
    QWidget* m_metadata = nullptr;
    /// Null until its tab is shown.
    UpdateLoader* m_updateLoader = nullptr;
    Job m_layoutJob;
    Job m_ridgeJob{Priority::Background};
    Job m_contentJob;
};

} // namespace tl
