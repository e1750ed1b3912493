#pragma once

#include "model/stats/summary.h"
#include "model/values/elements.h"
#include <QWidget>

class QLabel;
class QPushButton;

namespace tl {

/// The name and the facts of what is selected, over the tabs that show it.
class SubjectHeader final : public QWidget {
    Q_OBJECT

public:
    explicit SubjectHeader(QWidget* parent = nullptr);

    /// Also takes the counts away.
    void setSubject(const QString& name, const QString& description);

    /// Offers to go to the NaN and Inf that it counts.
    void setCounts(const Summary& summary);

signals:
    void landmarkWanted(tl::Landmark landmark);

private:
    QLabel* m_name;
    QLabel* m_description;
    QPushButton* m_nan;
    QPushButton* m_inf;
};

} // namespace tl
