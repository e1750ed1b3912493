#pragma once

#include "model/compare/options.h"
#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;

namespace tl {

class Machines;

/// Asks what to compare: two open tabs or any two paths, whole or a group of each.
class CompareDialog final : public QDialog {
    Q_OBJECT

public:
    /// `openPaths` are offered, the first as the reference.
    CompareDialog(const QStringList& openPaths, Machines& machines, QWidget* parent);

    /// Comes back to what was chosen before, and says what is wrong with it.
    void showRefusal(const CompareOptions& options, const QString& reason);

signals:
    void chosen(const QString& pathA, const QString& pathB, const tl::CompareOptions& options);

private:
    std::array<QComboBox*, 2> m_paths{};
    std::array<QLineEdit*, 2> m_groups{};
    QLabel* m_hint;
    /// Holds what has no control here.
    CompareOptions m_options;
};

} // namespace tl
