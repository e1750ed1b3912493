#include "app/gui/file/file_details.h"

#include "app/engine/local_engine.h"
#include "app/gui/file/embedded_content.h"
#include "app/gui/loaders/distribution_loader.h"
#include "app/gui/loaders/picture_loader.h"
#include "app/gui/loaders/update_loader.h"
#include "views/adapter/update_view.h"
#include "views/file/distribution_view.h"
#include "views/file/group_view.h"
#include "views/file/metadata_view.h"
#include "views/file/problems_view.h"
#include "views/kit/descriptions.h"
#include "views/kit/figures.h"
#include "views/kit/plain_text.h"
#include "views/kit/subject_header.h"
#include "views/models/metadata_model.h"
#include "views/models/problem_model.h"
#include "views/models/tensor_tree_model.h"
#include "views/picture/picture_view.h"
#include <QPlainTextEdit>
#include <QStackedWidget>
#include <QTabWidget>

namespace tl {

FileDetails::FileDetails(ProblemModel* problems, QWidget* parent)
    : DetailsPane(parent),
      m_statistics(distribution->addFigures(tr("Statistics"))),
      m_quantiles(distribution->addFigures(tr("Quantiles"))),
      m_casts(distribution->addFigures(tr("Lost in a cast"))),
      m_group(new GroupView),

      m_text(new QPlainTextEdit),
      m_problems(new ProblemsView(problems))
{
    m_text->setReadOnly(true);
    m_text->setAccessibleName(tr("Text in the tensor"));

    imagePage->addWidget(m_text);
    insertView(0, m_group, "overview", tr("Overview"));
    insertView(4, new QStackedWidget, "metadata", tr("Metadata"));
    insertView(5, m_problems, "problems", tr("Problems"));
    insertView(6, new QStackedWidget, "update", tr("Update"));
    tabs->setTabVisible(indexOfView("update"), false);
    addViewCommands();

    connect(problems, &ProblemModel::modelReset, this, [this, problems] {
        tabs->setTabText(indexOfView("problems"),
                         problems->rowCount() == 0 ? tr("Problems") : tr("Problems (%1)").arg(problems->rowCount()));
    });
    connect(tabs, &QTabWidget::currentChanged, this, &FileDetails::showOverview);
    connect(tabs, &QTabWidget::currentChanged, this, &FileDetails::makeMetadataIfShown);
    connect(tabs, &QTabWidget::currentChanged, this, &FileDetails::loadUpdateIfShown);
    connect(m_group, &GroupView::layoutNeeded, this, &FileDetails::loadLayout);
    connect(m_group, &GroupView::ridgesNeeded, this, &FileDetails::loadRidges);
    connect(m_group, &GroupView::tensorChosen, this, [this](const std::string& name) {
        showView(m_tensorView);
        emit tensorChosen(name);
    });
    connect(distributionLoader, &DistributionLoader::summariesReady, this,
            [this](const std::vector<Summary>& summaries) {
                m_statistics->setFigures(summaryFigures(summaries.front()));
                m_counts = summaries.front();
                showHeader();
            });
    connect(distributionLoader, &DistributionLoader::quantilesReady, this,
            [this](const std::vector<double>& quantiles) { m_quantiles->setFigures(quantileFigures(quantiles)); });
    connect(distributionLoader, &DistributionLoader::castLossReady, this, [this](const std::vector<CastLoss>& losses) {
        m_casts->setFigures(castFigures(losses, m_shownTensor->elementCount()));
    });
}

void FileDetails::setModel(EnginePtr engine, const TensorTreeModel* model)
{
    m_engine = std::move(engine);
    m_layoutJob.cancel();
    m_model = model;
    m_row = QModelIndex();
    m_shownTensor = nullptr;
    m_updatedTensor = nullptr;
    m_group->clear();
    delete m_metadata;
    m_metadata = nullptr;
    const bool hasUpdates = std::ranges::any_of(model->document()->checkpoint->tensors,
                                                [](const Tensor& tensor) { return tensor.update != nullptr; });
    if (!hasUpdates && currentView() == "update")
        showView("distribution");
    tabs->setTabVisible(indexOfView("update"), hasUpdates);
    if (model->document()->checkpoint->tensors.empty())
        showView("metadata");
    makeMetadataIfShown();
}

void FileDetails::makeMetadataIfShown()
{
    if (m_metadata != nullptr || m_model == nullptr || currentView() != "metadata")
        return;
    auto* metadata = new MetadataModel(m_model->document());
    m_metadata = new MetadataView(metadata);
    metadata->setParent(m_metadata);
    static_cast<QStackedWidget*>(tabs->currentWidget())->addWidget(m_metadata);
}

const Tensor* FileDetails::updatedTensorAt(const QModelIndex& index) const
{
    // A module has two factors, and perhaps a bias and magnitudes.
    constexpr std::uint64_t mostInModule = 4;
    if (!index.isValid() || m_model->rowAt(index).rollup.totals.tensors > mostInModule)
        return nullptr;
    const Tensor* found = nullptr;
    for (const Tensor* tensor : m_model->tensorsAt({index})) {
        if (tensor->update && found != nullptr && tensor->update != found->update)
            return nullptr;
        found = tensor->update ? tensor : found;
    }
    return found;
}

void FileDetails::loadUpdateIfShown()
{
    if (currentView() != "update" || m_updatedTensor == nullptr)
        return;
    if (m_updateLoader == nullptr) {
        auto* view = new UpdateView;
        static_cast<QStackedWidget*>(tabs->currentWidget())->addWidget(view);
        m_updateLoader = new UpdateLoader(view);
    }
    m_updateLoader->load(m_engine, m_model->document()->checkpoint, *m_updatedTensor);
}

void FileDetails::showRow(const QModelIndex& index)
{

    const bool wasGroup = m_shownTensor == nullptr && !tabs->isTabEnabled(indexOfView("values"));
    const TensorRow row = m_model->rowAt(index);
    const QStringList tensorViews{"distribution", "values", "image"};
    m_row = index;
    m_updatedTensor = updatedTensorAt(index);
    const bool hasUpdate = m_updatedTensor != nullptr;
    if (!hasUpdate && currentView() == "update")
        showView("distribution");
    tabs->setTabEnabled(indexOfView("update"), hasUpdate);
    if (row.tensor == nullptr) {
        m_shownTensor = nullptr;
        m_contentJob.cancel();
        distributionLoader->cancel();

        if (tensorViews.contains(currentView())) {
            m_tensorView = currentView();
            showView("overview");
        }
    }
    for (const QString& view : tensorViews)
        tabs->setTabEnabled(indexOfView(view), row.tensor != nullptr);
    if (row.tensor != nullptr && wasGroup && currentView() == "overview")
        showView(m_tensorView);
    if (row.tensor != nullptr && std::exchange(m_shownTensor, row.tensor) != row.tensor)
        showTensor(*row.tensor);
    showOverview();
    loadUpdateIfShown();
}

void FileDetails::clearFigures(const std::optional<Summary>& known)
{
    m_statistics->setFigures(summaryFigures(known));
    m_quantiles->setFigures(quantileFigures({}));
    m_casts->setFigures(castFigures({}, 0));
}

void FileDetails::showTensor(const Tensor& tensor)
{
    const Digest* digest = m_model->digestOf(&tensor);
    m_counts = {};
    m_contentNote.clear();
    clearFigures(digest != nullptr ? digest->summary : std::nullopt);
    m_casts->setVisible(isFloat(tensor.dtype));
    const Subject subject = Subject::of(m_model->document()->checkpoint, tensor);
    distributionLoader->load(m_engine, {subject});
    valuesLoader->load(m_engine, {subject}, {tensor.name.c_str()});
    m_contentJob.cancel();
    showImage(m_engine, subject);
    if (!mayEmbedContent(tensor))
        return;
    m_contentJob.start([engine = m_engine, stored = std::get<StoredTensor>(subject.origin)](
                           const Call& call) { return decodeEmbeddedContent(*engine, stored, call); },
                       [this](const std::optional<EmbeddedContent>& content) {
                           if (content)
                               showContent(*content);
                       },
                       [](const Error&) {}); // The other views say why it cannot be read.
}

void FileDetails::showContent(const EmbeddedContent& content)
{
    m_contentNote = tr("  ·  holds %1").arg(content.description);
    showHeader();
    if (content.pixels)
        return showImage(std::make_shared<LocalEngine>(), *content.pixels);
    m_text->setPlainText(content.json);
    imagePage->setCurrentWidget(m_text);
    tabs->setTabText(indexOfView("image"), tr("Text"));
}

void FileDetails::showImage(EnginePtr engine, const Subject& subject)
{
    imagePage->setCurrentWidget(image);
    tabs->setTabText(indexOfView("image"), tr("Image"));
    imageLoader->load(std::move(engine), {subject}, {subject.description().name.c_str()});
}

void FileDetails::showOverview()
{
    if (m_model == nullptr)
        return;
    showHeader();
    if (currentView() == "overview")
        m_group->showGroup(*m_model, shownGroup());
}

QModelIndex FileDetails::shownGroup() const
{
    return m_shownTensor != nullptr ? QModelIndex() : QModelIndex(m_row);
}

void FileDetails::showHeader()
{
    if (m_shownTensor != nullptr && currentView() != "overview") {
        header->setSubject(shown(m_shownTensor->name),
                           describeTensor(*m_model->document()->checkpoint, *m_shownTensor) + m_contentNote);
        header->setCounts(m_counts);
    } else {
        const TensorRow row = m_model->rowAt(shownGroup());
        const QString whole = row.rollup.totals.tensors == 0 ? tr("No tensor is shown") : tr("All tensors shown");
        header->setSubject(shownGroup().isValid() ? shown(row.path) : whole, shown(row.rollup.totals.describe()));
    }
}

void FileDetails::refresh()
{
    if (currentView() == "overview")
        m_group->refresh();
}

void FileDetails::raiseSelection()
{
    if (currentView() == "metadata" || currentView() == "problems" || currentView() == "overview")
        showView(m_shownTensor != nullptr ? m_tensorView : "overview");
}

void FileDetails::loadLayout()
{
    m_layoutJob.start([keepsTensors = m_model->document(),
                       tensors = m_group->tensors()](const Call&) { return GroupView::Layout(tensors); },
                      [this](GroupView::Layout made) { m_group->showLayout(std::move(made)); },
                      [](const Error&) {}); // The largest members go on showing.
}

void FileDetails::loadRidges()
{
    constexpr std::uint32_t bins = 96;
    Subjects subjects;
    for (const Tensor* tensor : m_group->ridgeTensors())
        subjects.push_back(Subject::of(m_model->document()->checkpoint, *tensor));
    m_ridgeJob.ask(
        m_engine, requests::CountInBins{.subjects = subjects, .bins = bins},
        [this](const std::vector<Histogram>& histograms) { m_group->showRidges(histograms); },
        [this](const Error&) { m_group->showRidges({}); });
}

} // namespace tl
