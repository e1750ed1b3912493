#pragma once

#include "model/browse/layer_grid.h"
#include "model/stats/summary.h"
#include "model/tensor/checkpoint.h"
#include "views/kit/figure_grid.h"
#include <QPersistentModelIndex>
#include <QWidget>

class QComboBox;
class QLabel;
class QStackedWidget;
class QStandardItemModel;

namespace tl {

class GridMap;
class RidgePlot;
class TensorTreeModel;

/// The overview of a file or a group: what it adds up to, and its layers side by side, or else its largest members.
class GroupView final : public QWidget {
    Q_OBJECT

public:
    explicit GroupView(QWidget* parent = nullptr);

    /// The invalid index stands for all that the model shows.
    void showGroup(const TensorTreeModel& model, const QModelIndex& group);
    /// What takes a walk over all the tensors, and so is made off the GUI thread.
    struct Layout {
        explicit Layout(const TensorList& tensors);

        LayerGrid grid;
        QList<Figure> dtypeSizes;
    };
    /// Those that `layoutNeeded` is about.
    const TensorList& tensors() const { return m_tensors; }
    void showLayout(Layout made);
    /// Lets go of the model and its tensors.
    void clear();
    /// Takes in what the scan has found since.
    void refresh();

    /// The tensors of the chosen module, one for each layer.
    const TensorList& ridgeTensors() const { return m_ridgeTensors; }
    void showRidges(const std::vector<Histogram>& histograms);

signals:
    void tensorChosen(const std::string& name);
    void layoutNeeded();
    void ridgesNeeded();

private:
    QWidget* makeLayerPage();
    QWidget* makeMemberList();
    void showMembers();
    void showCells();
    void chooseRidges();

    const TensorTreeModel* m_model = nullptr;
    QPersistentModelIndex m_group;
    TensorList m_tensors;
    LayerGrid m_grid{{}};
    TensorList m_ridgeTensors;
    QStringList m_ridgeLabels;
    QList<Figure> m_dtypeSizes;

    FigureGrid* m_totals;

    QStackedWidget* m_stack;
    QStandardItemModel* m_members;
    QComboBox* m_statistic;
    GridMap* m_map;
    QLabel* m_ridgeTitle;
    RidgePlot* m_ridges;
};

} // namespace tl
