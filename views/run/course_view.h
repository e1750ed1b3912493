#pragma once

#include "views/run/step_chart.h"

class QComboBox;
class QStackedWidget;

namespace tl {

class MessageView;
class RidgePlot;
enum class Tone : std::uint8_t;

/// The update, the norm and the maximum of one tensor, against the step.
class CoursePlot final : public StepChart {
    Q_OBJECT

public:
    explicit CoursePlot(QWidget* parent = nullptr);

    void setCourse(SeriesPtr run, std::size_t tensor);

signals:
    void stepChosen(std::uint64_t step);

protected:
    void restyle() override;
};

/// The right half of a run's tab: one tensor's curves, and its histogram at each step.
class CourseView final : public QWidget {
    Q_OBJECT

public:
    explicit CourseView(QWidget* parent = nullptr);

    /// `neighbours` are the tensors to choose among, and include `tensor`.
    void showCourse(const SeriesPtr& series, std::size_t tensor, const std::vector<std::size_t>& neighbours,
                    std::size_t position);
    /// One for each step.
    void showHistograms(std::vector<std::uint64_t> steps, const std::vector<Histogram>& histograms);
    /// In the place of the histograms.
    void showMessage(const QString& title, const QString& detail, Tone tone);

signals:
    void tensorChosen(const std::string& name);
    void stepChosen(std::uint64_t step);

private:
    QComboBox* m_tensors;
    std::vector<std::string> m_names;
    CoursePlot* m_curves;
    QStackedWidget* m_lower;
    MessageView* m_message;
    RidgePlot* m_ridges;
    std::vector<std::uint64_t> m_ridgeSteps;
};

} // namespace tl
