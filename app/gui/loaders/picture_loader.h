#pragma once

#include "app/gui/kit/job.h"
#include <QObject>
#include <QStringList>
#include <QTimer>

namespace tl {

class DistributionLoader;
class PictureView;

/// Keeps a `PictureView` supplied while it shows: an overview of the slice, the part in view at screen resolution,
/// the histogram of the range control, the value under the pointer, and the figures of a dragged region.
class PictureLoader final : public QObject {
    Q_OBJECT

public:
    explicit PictureLoader(PictureView* view);

    /// One tensor, or A, B and their difference in one shape.
    void load(EnginePtr engine, Subjects subjects, const QStringList& titles);
    void find(Landmark landmark);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void invalidate();
    void loadContent();
    void loadOverviews();
    void loadDetails();
    void loadHistogram();
    void loadRegion();
    void pointAt(const std::optional<Shape>& index);
    void loadElements();
    /// The index itself, or for a colour that of each channel.
    std::vector<Shape> indicesToReadOut(const Shape& index) const;
    Job::Failed failure();
    Job::Failed failureToRefine();

    PictureView* m_view;
    EnginePtr m_engine;
    Subjects m_subjects;
    /// Their real values as they are arranged. Empty while the content is out of date.
    Subjects m_arranged;
    /// Where the pointer has gone since the read-out was last asked for.
    std::optional<Shape> m_pointedIndex;
    std::optional<PictureRequest> m_overviewRequest;
    std::optional<PictureRequest> m_detailRequest;
    /// Lets the layout settle first, so that the overview is pooled for the right size.
    QTimer m_contentTimer;
    /// Null until a region is dragged.
    DistributionLoader* m_regionLoader = nullptr;
    Job m_contentJob;
    Job m_detailJob;
    Job m_histogramJob{Priority::Background};
    Job m_elementJob;
    Job m_findJob;
};

} // namespace tl
