#pragma once

#include "model/compare/pair_profile.h"
#include <QStackedWidget>

class QHBoxLayout;
class QStandardItemModel;

namespace tl {

class DensityPlot;
class HistogramPlot;
class MessageView;
enum class Tone : std::uint8_t;

/// Where a pair's error lies: along each axis, by value, and in which elements.
class ErrorsView final : public QStackedWidget {
    Q_OBJECT

public:
    explicit ErrorsView(QWidget* parent = nullptr);

    void showMessage(const QString& title, const QString& detail, Tone tone);
    void showErrors(const PairProfile& profile, const PairDensity& density, const Histogram& differences);
    HistogramPlot& histogram() const { return *m_histogram; }

signals:
    void elementChosen(const tl::Shape& index);

private:
    QWidget* makeWorstList();

    MessageView* m_message;
    QHBoxLayout* m_axes;
    DensityPlot* m_density;
    HistogramPlot* m_histogram;
    QStandardItemModel* m_worstModel;
    std::vector<WorstElement> m_worst;
};

} // namespace tl
