#include "views/file/problems_view.h"

#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/message_view.h"
#include "views/models/problem_model.h"

#include <QStackedLayout>
#include <QTreeView>

namespace tl {

ProblemsView::ProblemsView(ProblemModel* model, QWidget* parent)
    : QWidget(parent), m_message(new MessageView), m_stack(new QStackedLayout(this))
{
    QTreeView* list = makeList(tr("Problems"), model);
    // Any row but a finding is a sentence, which needs all the width that there is.
    new ColumnFitter(list, {.neededOnlyIfFilled = {ProblemModel::Count, ProblemModel::FirstIndex}});
    m_stack->addWidget(m_message);
    m_stack->addWidget(list);
    connect(model, &ProblemModel::modelReset, this,
            [this, model] { m_stack->setCurrentIndex(model->rowCount() == 0 ? 0 : 1); });
    list->setToolTip(tr("Double-click a NaN or an infinity to see it among its neighbours"));
    connect(list, &QTreeView::activated, this, [this, model](const QModelIndex& index) {
        if (const Finding* finding = model->findingAt(index.row()); finding != nullptr && finding->firstIndex) {
            emit tensorChosen(finding->name);
            emit elementChosen(*finding->firstIndex);
        }
    });
    connect(list->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this, model](const QModelIndex& index) {
                if (index.isValid() && !model->tensorNameAt(index.row()).empty())
                    emit tensorChosen(model->tensorNameAt(index.row()));
            });
}

void ProblemsView::setSearch(Search search, bool hasChecksums, bool listsQuantizedParts)
{
    if (search == Search::Running)
        m_message->setMessage(tr("Nothing wrong so far"), tr("The scan is still looking."));
    else if (search == Search::Cancelled)
        m_message->setMessage(tr("Nothing wrong so far"), tr("Not every tensor has been scanned."));
    else if (search == Search::OutOfDate)
        m_message->setMessage(tr("Out of date"), tr("The file as it is now has not been scanned."));
    else if (listsQuantizedParts)
        m_message->setMessage(tr("No problems in the stored parts"),
                              tr("The real values of the quantized weights were not checked. Ctrl+U shows them."));
    else
        m_message->setMessage(tr("No problems"),
                              hasChecksums ? tr("No NaN, no infinity, and every checksum is right.")
                                           : tr("No NaN and no infinity. This file has no checksums to verify."));
}

} // namespace tl
