#pragma once

#include "model/lora/update_figures.h"
#include "views/plots/chart.h"

class QCPBars;

namespace tl {

class FigureGrid;
class PictureView;

/// A bar for each singular value. Those beyond the used rank are pale.
class SingularValuePlot final : public Chart {
    Q_OBJECT

public:
    explicit SingularValuePlot(QWidget* parent = nullptr);

    void setValues(const std::vector<double>& values, std::size_t used, const QString& caption);
    int barCount() const;

protected:
    void restyle() override;

private:
    QCPBars* m_used;
    QCPBars* m_spare;
};

/// What an adapter adds to one weight: its size, its singular values and its heatmap.
class UpdateView final : public QWidget {
    Q_OBJECT

public:
    explicit UpdateView(QWidget* parent = nullptr);

    /// Without figures, it shows what the adapter itself says.
    void showUpdate(const LoraUpdate& update, const std::optional<UpdateFigures>& figures);
    PictureView* picture() const { return m_picture; }

private:
    FigureGrid* m_figures;
    SingularValuePlot* m_singularValues;
    PictureView* m_picture;
};

} // namespace tl
