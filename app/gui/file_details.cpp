#include "app/gui/file_details.h"

#include "app/gui/distribution_loader.h"
#include "views/controls.h"
#include "views/descriptions.h"
#include "views/distribution_view.h"
#include "views/figures.h"
#include "views/group_view.h"
#include "views/metadata_view.h"
#include "views/models/metadata_model.h"
#include "views/models/problem_model.h"
#include "views/models/tensor_tree_model.h"
#include "views/plain_text.h"
#include "views/problems_view.h"

#include <QStackedWidget>

namespace tl {

FileDetails::FileDetails(const DocumentPtr& document, ProblemModel* problems, std::shared_ptr<Reducer> reducer)
    : m_selection(new QStackedWidget),
      m_distribution(new DistributionView),
      m_statistics(m_distribution->addFigures(tr("Statistics"))),
      m_quantiles(m_distribution->addFigures(tr("Quantiles"))),
      m_loader(new DistributionLoader(m_distribution, std::move(reducer))),
      m_group(new GroupView),
      m_problems(new ProblemsView(problems))
{
    useSurface(this);
    m_selection->addWidget(m_group);
    m_selection->addWidget(m_distribution);
    addTab(m_selection, tr("Distribution"));
    const int metadataTab = addTab(new MetadataView(new MetadataModel(document, this)), tr("Metadata"));
    const int problemsTab = addTab(m_problems, tr("Problems"));
    if (document->checkpoint->tensors.empty())
        setCurrentIndex(metadataTab);

    connect(problems, &ProblemModel::modelReset, this,
            [this, problems, problemsTab] { setTabText(problemsTab, tr("Problems (%1)").arg(problems->rowCount())); });
    connect(m_loader, &DistributionLoader::summariesReady, this, [this](const std::vector<Summary>& summaries) {
        m_statistics->setFigures(summaryFigures(summaries.front()));
    });
    connect(m_loader, &DistributionLoader::quantilesReady, this,
            [this](const std::vector<double>& quantiles) { m_quantiles->setFigures(quantileFigures(quantiles)); });
}

void FileDetails::showRow(const TensorTreeModel& model, const QModelIndex& index)
{
    const TensorRow row = model.rowAt(index);
    m_selection->setCurrentIndex(row.tensor == nullptr ? 0 : 1);
    if (row.tensor == nullptr) {
        m_group->showGroup(model, index);
    } else if (std::exchange(m_shownTensor, row.tensor) != row.tensor) {
        m_distribution->setSubject(shown(row.path), describeTensor(*model.document().checkpoint, *row.tensor));
        m_statistics->setFigures(summaryFigures(row.digest != nullptr ? row.digest->summary : std::nullopt));
        m_quantiles->setFigures(quantileFigures({}));
        m_loader->load({*row.tensor});
    }
}

} // namespace tl
