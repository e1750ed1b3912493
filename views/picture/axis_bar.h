#pragma once

#include "model/values/arrangement.h"

#include <QWidget>

class QBoxLayout;
class QLineEdit;
class QMenu;
class QPushButton;
class QSlider;
class QSpinBox;

namespace tl {

/// Edits an `Arrangement` in one line: the slice as text, a menu with a role for each axis, and steppers for the last
/// axes that stay fixed.
class AxisBar final : public QWidget {
    Q_OBJECT

public:
    explicit AxisBar(bool forImages, QWidget* parent = nullptr);

    const Arrangement& arrangement() const { return m_arrangement; }
    /// Does not signal.
    void setArrangement(const Arrangement& arrangement);
    void step(int direction);
    /// Puts a control at the end of the line.
    void addControl(QWidget* control);

signals:
    void changed();
    void refused(const QString& reason);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct AxisControls {
        std::size_t axis;
        QMenu* roles;
        QSlider* slider;
        QSpinBox* index;
    };

    void addAxis(std::size_t axis);
    void showSteppersThatFit();
    void readSlice();
    void commit();

    bool m_forImages;
    Arrangement m_arrangement;
    QLineEdit* m_slice;
    QPushButton* m_rolesButton;
    QBoxLayout* m_line;
    QBoxLayout* m_steppers;
    std::vector<AxisControls> m_axes;
};

} // namespace tl
