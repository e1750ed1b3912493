#pragma once

#include "app/gui/kit/job.h"
#include "model/browse/document.h"
#include <QObject>

namespace tl::io {
class Writer;
}

namespace tl {

class ExportDialog;
class Reducer;

/// Opens an `ExportDialog`, and plans what it asks for in the background. It ends with the dialog.
class ExportController final : public QObject {
    Q_OBJECT

public:
    /// `selected` and `shown` are tensors of the document, in its order.
    ExportController(DocumentPtr document, const TensorList& selected, const TensorList& shown, bool hasAllFiles,
                     std::shared_ptr<Reducer> reducer, QWidget* parent);

signals:
    void chosen(const std::shared_ptr<tl::io::Writer>& writer);

private:
    void plan();

    DocumentPtr m_document;
    std::shared_ptr<Reducer> m_reducer;
    bool m_hasAllFiles;
    std::vector<TensorList> m_scopes;
    ExportDialog* m_dialog = nullptr;
    std::shared_ptr<io::Writer> m_writer;
    Job m_planJob;
    Job m_checkJob{Priority::Background};
};

} // namespace tl
