#pragma once

#include "model/browse/layer_grid.h"
#include "model/core/value_range.h"
#include "views/kit/theme.h"
#include <QWidget>
#include <optional>

namespace tl {

struct GridCell {
    /// Colours the cell, if there is one.
    std::optional<double> value;
    /// Unless it is `Plain`, it colours the cell instead and keeps the value off the scale: `Bad` for a fault, and the
    /// others for cells set apart.
    Tone tone = Tone::Plain;
    /// The member that a click goes to.
    std::string name;
    QString text;
};

/// Modules down, layers across, and a colour in each cell.
class GridMap final : public QWidget {
    Q_OBJECT

public:
    using Place = std::pair<std::size_t, std::size_t>;

    enum class Scale : std::uint8_t {
        /// From 0, or logarithmic if the values lie far apart. The highest is brightest.
        Magnitude,
        /// From the lowest value to the highest. The lowest, which is the worst, is brightest.
        Decibels,
    };

    explicit GridMap(QWidget* parent = nullptr);

    /// `cells` has the places of `grid`. `legend` names the tones that they may use.
    void setCells(const LayerGrid& grid, std::map<Place, GridCell> cells, QList<std::pair<Tone, QString>> legend,
                  Scale kind = Scale::Magnitude);
    std::size_t currentModule() const { return m_current.first; }
    void setCurrent(Place place);
    QRectF rectOf(Place place) const;
    /// The values at the ends of the colour scale.
    ValueRange scale() const { return {m_lowest, m_highest}; }
    QSize sizeHint() const override;

signals:
    void tensorChosen(const std::string& name);
    void moduleChanged();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void findScale();
    /// `position` runs from 0 at the lowest value to 1 at the highest.
    QColor colorAt(double position) const;
    QRectF gridRect() const;
    std::optional<Place> placeAt(QPointF pixel) const;
    QColor colorOf(const GridCell& cell) const;
    void paintLabels(QPainter& painter) const;
    void paintLegend(QPainter& painter) const;
    void choose(Place place);

    QStringList m_modules;
    QStringList m_layers;
    std::map<Place, GridCell> m_cells;
    QList<std::pair<Tone, QString>> m_legend;
    double m_lowest = 0;
    double m_highest = 0;
    Scale m_scale = Scale::Magnitude;
    bool m_isLog = false;
    Place m_current;
    std::optional<Place> m_hovered;
};

/// Without what all of them start with, up to a dot.
QStringList shortLayerNames(const std::vector<std::string>& layers);

} // namespace tl
