#pragma once

#include "model/stats/summary.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QStackedLayout;
class QVBoxLayout;

namespace tl {

class FigureGrid;
class HistogramPlot;
class MessageView;
enum class Tone : std::uint8_t;

/// The pane for a tensor or a pair: a histogram with its controls and read-out, and figures beside it.
class DistributionView final : public QWidget {
    Q_OBJECT

public:
    /// The plot alone has no buttons and takes no figures.
    enum class Form : std::uint8_t { Whole, PlotAlone };

    explicit DistributionView(Form form = Form::Whole, QWidget* parent = nullptr);

    Form form() const { return m_form; }

    FigureGrid* addFigures(const QString& title);

    /// In place of the histogram.
    void showMessage(const QString& title, const QString& detail, Tone tone);
    /// `finiteCount` is how many values there are, in view or not.
    void showHistograms(std::vector<Histogram> histograms, std::uint64_t finiteCount);
    /// Where most values lie, once that is known.
    void setBulk(std::optional<ValueRange> bulk);

    HistogramPlot& plot() const { return *m_plot; }

private:
    QWidget* makeChart();
    QLayout* makeControls();
    void describeBin(int bin);

    Form m_form;
    HistogramPlot* m_plot;
    QLabel* m_readout;
    QPushButton* m_bulkButton = nullptr;
    MessageView* m_message;
    QStackedLayout* m_stack;
    QVBoxLayout* m_figures = nullptr;
    std::optional<ValueRange> m_bulk;
    std::uint64_t m_finiteCount = 0;
};

} // namespace tl
