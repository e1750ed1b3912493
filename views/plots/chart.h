#pragma once

#include "model/stats/summary.h"
#include <QWidget>

class QCPAxis;
class QCPAxisRect;
class QCPItemRect;
class QCPMarginGroup;
class QCustomPlot;

namespace tl {

/// A QCustomPlot that follows the theme and the screen's scale, and can be saved.
class Chart : public QWidget {
    Q_OBJECT

public:
    explicit Chart(const QString& name, QWidget* parent = nullptr);

protected:
    QCustomPlot& chart() const { return *m_chart; }
    void replot();
    /// Gives what the subclass has added the colours of the current theme.
    virtual void restyle() {}
    /// A hidden band over the whole height. Its corners take a value on the horizontal axis, and 0 or 1.
    QCPItemRect* addHighlight() const;
    /// Another plot under the others. They share one horizontal axis, which only the lowest labels.
    QCPAxisRect* addPlotBelow();
    void styleAxis(QCPAxis* axis) const;
    /// Lets the wheel, a drag and the keyboard move along the horizontal axis. `fit` shows all of it.
    void allowZooming(const std::function<void()>& fit);
    /// Labels an axis for values in `extent`, and returns what one unit of it stands for. That is 1 except near the
    /// limits of a double, where QCustomPlot ignores a range and then draws far outside its frame.
    static double labelWithUnit(QCPAxis* axis, const QString& title, ValueRange extent);
    /// Ticks at whole numbers only, for indices.
    static void useWholeTicks(QCPAxis* axis);
    static void useLogScale(QCPAxis* axis);
    static void useLinearScale(QCPAxis* axis);

    bool event(QEvent* event) override;

private:
    void applyTheme();

    QCustomPlot* m_chart;
    QCPMarginGroup* m_sharedMargins = nullptr;
};

} // namespace tl
