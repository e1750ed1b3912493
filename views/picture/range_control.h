#pragma once

#include "model/stats/summary.h"
#include "views/kit/look.h"
#include <QWidget>

namespace tl {

/// A histogram over the colour bar, with a handle at each end of the range.
class RangeControl final : public QWidget {
    Q_OBJECT

public:
    explicit RangeControl(QWidget* parent = nullptr);

    /// `extent` is that of the values.
    void setLook(const Look& look, ValueRange extent);
    void setHistogram(Histogram histogram);
    /// The values that the control spans: the range and some way beyond, so that an outlier cannot squeeze it.
    ValueRange span() const { return m_span; }

signals:
    void rangeDragged(tl::ValueRange range);
    void spanChanged();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void fitSpan();
    double pixelOf(double value) const;
    double valueAt(double pixel) const;

    Look m_look;
    ValueRange m_extent;
    ValueRange m_span{0, 1};
    Histogram m_histogram;
    /// The end that is being dragged.
    double ValueRange::* m_handle = nullptr;
};

} // namespace tl
