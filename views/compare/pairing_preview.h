#pragma once

#include "model/compare/comparison.h"

#include <QWidget>

class QTreeView;

namespace tl {

/// What the rules that are being edited would pair, and what they would leave over on each side.
class PairingPreview final : public QWidget {
    Q_OBJECT

public:
    explicit PairingPreview(QWidget* parent = nullptr);

    void showPairing(const ComparisonPtr& paired);
    /// The selected tensor that is only in A, and that only in B. Either may be null.
    std::array<const Tensor*, 2> selectedTensors() const;

private:
    class Model;

    ComparisonPtr m_paired;
    /// Only in A, only in B, and the pairs.
    std::array<Model*, 3> m_models{};
    std::array<QTreeView*, 3> m_lists{};
};

} // namespace tl
