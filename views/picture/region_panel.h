#pragma once

#include "model/stats/summary.h"
#include "model/values/arrangement.h"

#include <QWidget>

class QLabel;
class QStandardItemModel;
class QTreeView;

namespace tl {

class DistributionView;

/// The histogram and the statistics of a region that has been dragged, beside its picture.
class RegionPanel final : public QWidget {
    Q_OBJECT

public:
    explicit RegionPanel(QWidget* parent = nullptr);

    /// Takes the figures away. `titles` has an entry for each layer.
    void setRegion(const Arrangement& region, const QStringList& titles);
    void showSummaries(const std::vector<Summary>& summaries);
    DistributionView* distribution() const { return m_distribution; }

signals:
    void closeWanted();

private:
    QLabel* m_slice;
    DistributionView* m_distribution;
    QStandardItemModel* m_figures;
    QTreeView* m_list = nullptr;
};

} // namespace tl
