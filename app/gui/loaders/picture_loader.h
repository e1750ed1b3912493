#pragma once

#include "app/gui/kit/job.h"
#include "model/values/elements.h"
#include "model/values/picture.h"
#include <QObject>
#include <QStringList>
#include <QTimer>

namespace tl {

class PictureView;
class Reducer;

/// Keeps a `PictureView` supplied while it shows: an overview of the slice, the part in view at screen resolution,
/// the histogram of the range control, and the value under the pointer.
class PictureLoader final : public QObject {
    Q_OBJECT

public:
    PictureLoader(PictureView* view, std::shared_ptr<Reducer> reducer);

    /// One tensor, or A, B and their difference in one shape.
    void load(std::vector<Tensor> tensors, const QStringList& titles);
    void find(Landmark landmark);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void invalidate();
    void loadContent();
    void loadOverviews();
    void loadDetails();
    void loadHistogram();
    void loadElements(const std::optional<Shape>& index);
    Job::Failed failure();

    PictureView* m_view;
    std::shared_ptr<Reducer> m_reducer;
    std::vector<Tensor> m_tensors;
    /// Their real values as they are arranged. Empty while the content is out of date.
    std::vector<Tensor> m_arranged;
    std::optional<PictureRequest> m_overviewRequest;
    std::optional<PictureRequest> m_detailRequest;
    /// Lets the layout settle first, so that the overview is pooled for the right size.
    QTimer m_contentTimer;
    Job m_contentJob;
    Job m_detailJob;
    Job m_histogramJob{Priority::Background};
    Job m_elementJob;
    Job m_findJob;
};

} // namespace tl
