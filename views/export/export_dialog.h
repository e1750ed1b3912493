#pragma once

#include "model/engine/answers.h"
#include "model/export/export_request.h"
#include <QDialog>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;

namespace tl {

/// Asks how to export, and previews the names, sizes and warnings that the answers give.
class ExportDialog final : public QDialog {
    Q_OBJECT

public:
    /// `scopes` describe the sets of tensors on offer.
    ExportDialog(const QStringList& scopes, const QString& output, QWidget* parent = nullptr);

    int scope() const;
    ExportRequest request() const;
    void setLike(const QString& path);
    void setRules(const QString& path);
    void setOutput(const QString& path, bool replaces);

    void showPreview(PreparedExportPtr plan, const std::string& commandLine);
    /// Those that take a read of the values, and come later.
    void addWarnings(const std::vector<std::string>& warnings);
    void showError(const QString& text);

signals:
    void edited();
    void browseWanted();
    void likeWanted();
    void rulesWanted();

private:
    class PreviewModel;

    QLayout* makeForm();
    void addConversionRows(QFormLayout* form);
    void showWarnings(bool isStillChecking);

    QComboBox* m_scope;
    QLineEdit* m_slice;
    QLineEdit* m_root;
    QCheckBox* m_stripWrappers;
    QPlainTextEdit* m_renames;
    QLineEdit* m_like;
    QCheckBox* m_matchValues;
    QLineEdit* m_rules;
    QCheckBox* m_allowsMissing;
    QComboBox* m_dtype;
    QLineEdit* m_keptDtypes;
    QCheckBox* m_keepStructure;
    QCheckBox* m_stripMetadata;
    QPlainTextEdit* m_metadata;
    QLineEdit* m_output;
    QLineEdit* m_shardSize;
    QCheckBox* m_force;
    PreviewModel* m_preview;
    QLabel* m_summary;
    QLabel* m_warningText;
    QLineEdit* m_command;
    QPushButton* m_export;
    std::vector<std::string> m_warnings;
    QString m_commandLine;
};

} // namespace tl
