#include "app/gui/pinned/pinned_page.h"

#include "app/gui/loaders/distribution_loader.h"
#include "app/gui/loaders/picture_loader.h"
#include "io/base/python_line.h"
#include "views/file/distribution_view.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/descriptions.h"
#include "views/kit/figures.h"
#include "views/kit/plain_text.h"
#include "views/kit/subject_header.h"
#include "views/picture/picture_view.h"

#include <QBoxLayout>
#include <QSplitter>

namespace tl {
namespace {

constexpr std::array sideLetters{"A", "B"};

QString lastPartsOf(const std::string& name)
{
    return shown(name).section('.', -2).right(32);
}

} // namespace

PinnedPage::PinnedPage(const TensorAddress& a, const TensorAddress& b) : Page({a.file, b.file}), m_sides{{{a}, {b}}}
{
    setWindowTitle(tr("%1 beside %2").arg(lastPartsOf(a.name), lastPartsOf(b.name)));
}

void PinnedPage::reload()
{
    std::vector<std::pair<std::function<ServedFile(const Call&)>, std::string>> wanted;
    wanted.reserve(m_sides.size());
    for (const Side& side : m_sides)
        wanted.emplace_back(
            side.address.file.opener({.readsAllFiles = side.address.readsAllFiles, .reading = side.address.reading}),
            side.address.name);
    const auto open = [wanted](const Call& call) {
        std::vector<ServedFile> files;
        for (const auto& [openFile, name] : wanted) {
            const Checkpoint& file = *files.emplace_back(openFile(call)).checkpoint;
            if (file.find(name) == nullptr)
                throw Error("there is no tensor of that name", file.path, name);
        }
        return files;
    };
    m_openJob.start(open, std::bind_front(&PinnedPage::showTensors, this),
                    [this](const Error& error) { failToOpen(error); });
    watchOpening(m_openJob);
}

DetailsPane* PinnedPage::makeDetails(QSplitter* splitter)
{
    splitter->setOrientation(Qt::Vertical);
    auto* strip = new QWidget(splitter);
    useSurface(strip);
    auto* view = new DistributionView(DistributionView::Form::PlotAlone);
    confineKeys(view);
    m_distribution = new DistributionLoader(view);
    auto* layout = new QHBoxLayout(strip);
    layout->setContentsMargins(paneMargin, 4, paneMargin, 2);
    layout->setSpacing(24);
    for (std::size_t side = 0; side < m_sides.size(); ++side) {
        m_sides[side].figures = new FigureGrid(sideLetters[side]);
        layout->addWidget(m_sides[side].figures, 0, Qt::AlignTop);
    }
    layout->insertWidget(1, view, 1);

    connect(m_distribution, &DistributionLoader::summariesReady, this, [this](const std::vector<Summary>& summaries) {
        for (std::size_t side = 0; side < m_sides.size(); ++side) {
            m_sides[side].figures->setFigures(summaryFigures(summaries[side]));
            m_sides[side].header->setCounts(summaries[side]);
        }
    });
    return nullptr;
}

QWidget* PinnedPage::makePictures()
{
    auto* pictures = new QWidget;
    useSurface(pictures);
    auto* layout = new QGridLayout(pictures);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    for (int column = 0; column < 2; ++column) {
        Side& side = m_sides[column];
        auto* view = new PictureView(false);
        confineKeys(view);
        side.header = new SubjectHeader;
        side.picture = new PictureLoader(view);
        connect(side.header, &SubjectHeader::landmarkWanted, side.picture, &PictureLoader::find);
        layout->addWidget(side.header, 0, column);
        layout->addWidget(view, 1, column);
        layout->setColumnStretch(column, 1);
    }
    layout->setRowStretch(1, 1);
    return pictures;
}

void PinnedPage::showTensors(const std::vector<ServedFile>& files)
{
    if (!hasContent())
        showBrowser(makePictures(), 85);
    announce(files);

    Subjects subjects;
    for (std::size_t i = 0; i < files.size(); ++i) {
        Side& side = m_sides[i];
        const Checkpoint& file = *files[i].checkpoint;
        const Tensor& tensor = *file.find(side.address.name);
        subjects.push_back(Subject::of(files[i].checkpoint, tensor));
        side.header->setSubject(QString("%1: %2").arg(sideLetters[i], shown(tensor.name)),
                                describeTensor(file, tensor) + "  ·  " + side.address.file.nameOnceOpen(file));
        side.figures->setFigures(summaryFigures(std::nullopt));
        side.picture->load(files[i].engine, {subjects.back()}, {sideLetters[i]});
        side.pythonLine = QString::fromStdString(io::pythonLine(file, tensor, i == 0 ? "a" : "b"));
    }
    m_distribution->load(std::vector{files[0].engine, files[1].engine}, subjects);
    emit statusChanged();
}

void PinnedPage::withdrawAllClear()
{
    m_distribution->cancel();
    for (const Side& side : m_sides)
        side.figures->setFigures(summaryFigures(std::nullopt));
}

QString PinnedPage::pythonLine() const
{
    return (m_sides[0].pythonLine + '\n' + m_sides[1].pythonLine).trimmed();
}

QString PinnedPage::summary() const
{
    return tr("A: %1  ·  B: %2")
        .arg(shown(places().front().text().toStdString()), shown(places().back().text().toStdString()));
}

} // namespace tl
