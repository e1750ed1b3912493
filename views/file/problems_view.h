#pragma once

#include "model/tensor/tensor.h"
#include <QWidget>

class QStackedLayout;

namespace tl {

class MessageView;
class ProblemModel;

/// The list of a file's problems, or word that it has none.
class ProblemsView final : public QWidget {
    Q_OBJECT

public:
    enum class Search : std::uint8_t { Running, Cancelled, OutOfDate, Complete };

    explicit ProblemsView(ProblemModel* model, QWidget* parent = nullptr);

    void setSearch(Search search, bool hasChecksums, bool listsQuantizedParts = false);

signals:
    void tensorChosen(const std::string& name);
    /// Of the tensor that was just chosen.
    void elementChosen(const tl::Shape& index);

private:
    MessageView* m_message;
    QStackedLayout* m_stack;
};

} // namespace tl
