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

/// Labelled numbers.
class FigureGrid final : public QWidget {
    Q_OBJECT

public:
    enum class Form : std::uint8_t {
        /// Under the title, one to a line.
        Column,
        /// Side by side, each under its label, wrapping where the room is narrow. The title does not show.
        Row,
    };

    explicit FigureGrid(const QString& title, Form form = Form::Column, QWidget* parent = nullptr);

    void setFigures(const QList<Figure>& figures);
    QString valueOf(const QString& label) const;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    int fittingColumns() const;
    void arrange();

    Form m_form;
    QGridLayout* m_grid;
    int m_columns = 0;
    QList<std::pair<QLabel*, QLabel*>> m_cells;
};

} // namespace tl
