#pragma once

#include "app/gui/kit/job.h"
#include "model/compare/comparison.h"
#include <QObject>

namespace tl {

class PairingEditor;

/// Opens a `PairingEditor` on a comparison, and does its reading and pairing in the background. It ends with the
/// editor.
class PairingController final : public QObject {
    Q_OBJECT

public:
    PairingController(EnginePtr engine, ComparisonPtr comparison, QWidget* parent);

signals:
    void chosen(const tl::CompareOptions& options);

private:
    /// Nothing, with the reason shown, if what is typed is not valid.
    std::optional<CompareOptions> typedOptions();
    void preview();
    /// For a side on another machine.
    void askToFetch(void (PairingController::*then)());
    void suggest();
    void load(const QString& path);
    void save(const QString& path);
    Job::Failed failure();

    PairingEditor* m_editor;
    EnginePtr m_engine;
    /// With the rules as they were last previewed.
    ComparisonPtr m_comparison;
    bool m_mayFetch = false;
    Job m_previewJob;
    Job m_fileJob;
};

} // namespace tl
