#pragma once

#include "model/values/value_page.h"
#include <QTableView>

namespace tl {

/// Exact values in rows and columns, which copy as tab-separated text.
class ValueTable final : public QTableView {
    Q_OBJECT

public:
    explicit ValueTable(QWidget* parent = nullptr);

    void setPage(ValuePage page, const Arrangement& arrangement);
    /// False if the position is not on the page.
    bool setPick(const ViewPosition& position);
    /// Says which part shows, unless all does.
    QString pageNote() const;

signals:
    void picked(tl::ViewPosition position);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    class Model;

    void copySelection() const;

    Model* m_model;
};

} // namespace tl
