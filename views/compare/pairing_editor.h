#pragma once

#include "model/engine/answers.h"
#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;
class QStandardItemModel;

namespace tl {

class PairingPreview;

/// Edits how a comparison pairs and judges, and shows what the rules would do as they are typed.
class PairingEditor final : public QDialog {
    Q_OBJECT

public:
    explicit PairingEditor(QWidget* parent);

    void setOptions(const CompareOptions& options);
    /// Throws if something typed is not valid.
    CompareOptions options() const;

    /// `renamedCounts` has the number of names that each rename rule changes.
    void showPreview(const ComparisonPtr& previewed, const std::vector<std::size_t>& renamedCounts);
    void showSuggestions(const SuggestedRules& suggested);
    void showError(const QString& text);
    /// With a button that calls `fetch`.
    void offerFetch(const QString& text, std::function<void()> fetch);

signals:
    void edited();
    void suggestionsWanted();
    void loadWanted();
    void saveWanted();

private:
    QLayout* makeRuleForm();
    QLayout* makeHandPairs();
    QLayout* makeLayoutForm();
    QLayout* makePreviewSide();
    void addHandPair(const std::string& a, const std::string& b);

    /// Holds what has no control here.
    CompareOptions m_base;
    QPlainTextEdit* m_renames;
    QLabel* m_renameCounts;
    QPlainTextEdit* m_layouts;
    QPlainTextEdit* m_accepted;
    std::array<QLineEdit*, 2> m_roots;
    QLineEdit* m_ignored;
    QLineEdit* m_limits;
    QLineEdit* m_mask;
    QLineEdit* m_atol;
    QLineEdit* m_rtol;
    QLineEdit* m_minPaired;
    QComboBox* m_rule;
    QComboBox* m_precision;
    QCheckBox* m_matchValues;
    QCheckBox* m_sameShapes;
    QCheckBox* m_allowsMissing;
    PairingPreview* m_preview;
    QStandardItemModel* m_handPairs;
    QLabel* m_warnings;
    QLabel* m_summary;
    QPushButton* m_fetch;
    std::function<void()> m_onFetch;
    QPushButton* m_apply;
};

} // namespace tl
