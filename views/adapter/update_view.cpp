#include "views/adapter/update_view.h"

#include "model/core/display.h"
#include "views/kit/controls.h"
#include "views/kit/figure_grid.h"
#include "views/kit/plain_text.h"
#include "views/picture/picture_view.h"

#include <qcustomplot.h>

namespace tl {

SingularValuePlot::SingularValuePlot(QWidget* parent)
    : Chart(tr("Singular values"), parent),
      m_used(new QCPBars(chart().xAxis, chart().yAxis)),
      m_spare(new QCPBars(chart().xAxis, chart().yAxis))
{
    useWholeTicks(chart().xAxis);
    chart().xAxis->grid()->setVisible(false);
    chart().yAxis->ticker()->setTickCount(3);
}

void SingularValuePlot::setValues(const std::vector<double>& values, std::size_t used, const QString& caption)
{
    m_used->data()->clear();
    m_spare->data()->clear();
    const double largest = values.empty() || values.front() == 0 ? 1 : values.front();
    const double unit = labelWithUnit(chart().yAxis, tr("Value"), {0, largest});
    for (std::size_t i = 0; i < values.size(); ++i)
        (i < used ? m_used : m_spare)->addData(static_cast<double>(i + 1), values[i] / unit);
    chart().xAxis->setLabel(caption);
    chart().xAxis->setRange(0.4, static_cast<double>(values.size()) + 0.6);
    chart().yAxis->setRange(0, 1.05 * largest / unit);
    replot();
}

int SingularValuePlot::barCount() const
{
    return m_used->dataCount() + m_spare->dataCount();
}

void SingularValuePlot::restyle()
{
    m_used->setBrush(theme().accent);
    m_spare->setBrush(theme().tint(theme().accent, 0.4F));
    for (QCPBars* bars : {m_used, m_spare})
        bars->setPen(Qt::NoPen);
}

UpdateView::UpdateView(QWidget* parent)
    : QWidget(parent),
      m_figures(new FigureGrid(tr("Update"))),
      m_singularValues(new SingularValuePlot),
      m_picture(new PictureView(false))
{
    useSurface(this);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(paneMargin, 6, paneMargin, 0);
    top->setSpacing(20);
    top->addWidget(m_figures, 0, Qt::AlignTop);
    top->addWidget(m_singularValues, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(m_picture, 1);
}

void UpdateView::showUpdate(const LoraUpdate& update, const std::optional<UpdateFigures>& figures)
{
    const UpdateFigures known = figures.value_or(UpdateFigures());
    const auto ifKnown = [&](bool isKnown, const std::string& text) {
        return figures ? shown(isKnown ? text : "–") : QString();
    };
    const double baseNorm = known.baseNorm.value_or(0);
    m_figures->setFigures(
        {{tr("Norm"), ifKnown(true, displayNumber(known.norm))},
         {tr("Base norm"), ifKnown(known.baseNorm.has_value(), displayNumber(baseNorm))},
         {tr("Share of the base"), ifKnown(baseNorm != 0, displayNumber(100 * known.norm / baseNorm, 3) + "%")},
         {tr("Rank used"),
          ifKnown(!known.singularValues.empty(), groupDigits(known.usedRank()) + " of " + groupDigits(update.rank)),
          tr("How many singular values hold 99% of the squared norm of the product")},
         {tr("Scale"), shown(displayNumber(update.scale))}});
    m_singularValues->setValues(known.singularValues, known.usedRank(),
                                figures && known.singularValues.empty()
                                    ? tr("No singular values: the adapter has NaN or Inf here")
                                    : tr("Singular values, largest first"));
}

} // namespace tl
