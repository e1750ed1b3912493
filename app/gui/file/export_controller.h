#pragma once

#include "app/gui/kit/job.h"
#include "app/gui/machines/machine.h"
#include "model/browse/document.h"
#include <QObject>

namespace tl {

class ExportDialog;

/// Opens an `ExportDialog`, and plans what it asks for in the background. It ends with the dialog.
class ExportController final : public QObject {
    Q_OBJECT

public:
    /// `selected` and `shown` are tensors of the document, in its order. `engine` is the one of `machine` that opened
    /// it.
    ExportController(MachinePtr machine, EnginePtr engine, DocumentPtr document, const TensorList& selected,
                     const TensorList& shown, bool hasAllFiles, QWidget* parent);

signals:
    void chosen(const tl::PreparedExportPtr& prepared);

private:
    void browse();
    void plan();
    void showPlan(const PreparedExportPtr& prepared, const std::string& commandLine);
    void showFailure(const Error& error);

    MachinePtr m_machine;
    EnginePtr m_engine;
    DocumentPtr m_document;
    bool m_hasAllFiles;
    std::vector<TensorList> m_scopes;
    ExportDialog* m_dialog = nullptr;
    PreparedExportPtr m_prepared;
    Job m_planJob;
    Job m_checkJob{Priority::Background};
};

} // namespace tl
