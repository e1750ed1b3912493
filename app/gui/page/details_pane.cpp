#include "app/gui/page/details_pane.h"

#include "app/gui/loaders/distribution_loader.h"
#include "app/gui/loaders/picture_loader.h"
#include "views/file/distribution_view.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/subject_header.h"
#include "views/picture/picture_view.h"
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QVBoxLayout>

namespace tl {

DetailsPane::DetailsPane(QWidget* parent)
    : QWidget(parent),
      header(new SubjectHeader),
      tabs(new QTabWidget),
      distribution(new DistributionView),
      values(new PictureView(false)),
      imagePage(new QStackedWidget),
      image(new PictureView(true)),
      distributionLoader(new DistributionLoader(distribution)),
      valuesLoader(new PictureLoader(values)),
      imageLoader(new PictureLoader(image))
{
    useSurface(this);
    setAccessibleName(tr("Views"));
    tabs->tabBar()->setAccessibleName(tr("View tabs"));
    tabs->setUsesScrollButtons(false);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(header);
    layout->addWidget(tabs, 1);
    insertView(0, distribution, "distribution", tr("Distribution"));
    insertView(1, values, "values", tr("Values"));
    insertView(2, imagePage, "image", tr("Image"));
    imagePage->addWidget(image);

    connect(header, &SubjectHeader::landmarkWanted, this, [this](Landmark landmark) {
        showView("values");
        valuesLoader->find(landmark);
    });
}

bool DetailsPane::showView(const QString& name)
{
    const int index = indexOfView(name);
    if (index < 0 || !tabs->isTabEnabled(index))
        return false;
    tabs->setCurrentIndex(index);
    return true;
}

void DetailsPane::goTo(const Shape& index)
{
    showView("values");
    values->goTo(index);
}

void DetailsPane::insertView(int position, QWidget* view, const QString& name, const QString& title)
{
    view->setObjectName(name);
    tabs->insertTab(position, view, title);
}

void DetailsPane::addViewCommands()
{
    for (int tab = 0; tab < tabs->count(); ++tab) {
        addCommand(this, tr("Show %1").arg(tabs->tabText(tab)),
                   {QKeySequence(Qt::ALT | static_cast<Qt::Key>(Qt::Key_1 + tab))}, [this, tab] {
                       if (tabs->isTabEnabled(tab))
                           tabs->setCurrentIndex(tab);
                   });
    }
}

int DetailsPane::indexOfView(const QString& name) const
{
    int index = tabs->count() - 1;
    while (index >= 0 && tabs->widget(index)->objectName() != name)
        --index;
    return index;
}

QString DetailsPane::currentView() const
{
    return tabs->currentWidget()->objectName();
}

} // namespace tl
