#pragma once

#include "views/kit/theme.h"

#include <QWidget>

class QGridLayout;
class QLabel;

namespace tl {

struct Figure {
    QString label;
    /// Empty while it is not known.
    QString value;
    /// The same with every digit, for the tooltip.
    QString exact;
    Tone tone = Tone::Plain;
};

/// A heading over a row of labelled numbers, which wraps where it is narrow.
class FigureGrid final : public QWidget {
    Q_OBJECT

public:
    enum class Heading : std::uint8_t { Shown, Hidden };

    explicit FigureGrid(const QString& title, Heading heading = Heading::Shown, QWidget* parent = nullptr);

    void setFigures(const QList<Figure>& figures);
    QString valueOf(const QString& label) const;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrange();

    QGridLayout* m_grid;
    int m_columns = 0;
    QList<std::pair<QLabel*, QLabel*>> m_cells;
};

} // namespace tl
