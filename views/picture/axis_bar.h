#pragma once

#include "model/values/arrangement.h"
#include <QWidget>

class QBoxLayout;
class QComboBox;
class QLineEdit;
class QSlider;
class QSpinBox;

namespace tl {

/// Edits an `Arrangement`: a role for each axis, a slider for those that stay fixed, and the slice as text.
class AxisBar final : public QWidget {
    Q_OBJECT

public:
    explicit AxisBar(bool forImages, QWidget* parent = nullptr);

    const Arrangement& arrangement() const { return m_arrangement; }
    /// Does not signal.
    void setArrangement(const Arrangement& arrangement);
    void step(int direction);
    /// Puts a control at the end of the first line.
    void addControl(QWidget* control);

signals:
    void changed();
    void refused(const QString& reason);

private:
    struct AxisControls {
        std::size_t axis;
        QComboBox* role;
        QWidget* stepper;
        QSlider* slider;
        QSpinBox* index;
    };

    void addAxis(std::size_t axis);
    void readSlice();
    void commit();

    bool m_forImages;
    Arrangement m_arrangement;
    QLineEdit* m_slice;
    QBoxLayout* m_firstLine;
    QBoxLayout* m_roles;
    QBoxLayout* m_steppers;
    std::vector<AxisControls> m_axes;
};

} // namespace tl
