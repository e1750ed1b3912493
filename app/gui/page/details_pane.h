#pragma once

#include "model/values/elements.h"
#include <QWidget>
#include <memory>

class QStackedWidget;
class QTabWidget;

namespace tl {

class DistributionLoader;
class DistributionView;
class PictureLoader;
class PictureView;

class SubjectHeader;

/// The right half of a tab: a header over views of what is selected. Files and comparisons each add their own views
/// to the distribution, the values and the image.
class DetailsPane : public QWidget {
    Q_OBJECT

public:
    /// By its name on the command line. False if there is no such view.
    bool showView(const QString& name);
    /// Shows an element under Values.
    void goTo(const Shape& index);

protected:
    explicit DetailsPane(QWidget* parent);

    void insertView(int position, QWidget* view, const QString& name, const QString& title);
    /// Once all views are there.
    void addViewCommands();

    int indexOfView(const QString& name) const;
    QString currentView() const;

    SubjectHeader* const header;
    QTabWidget* const tabs;
    DistributionView* const distribution;
    PictureView* const values;
    /// The tab that holds the image view, and may show something else in its place.
    QStackedWidget* const imagePage;
    PictureView* const image;
    DistributionLoader* const distributionLoader;
    PictureLoader* const valuesLoader;
    PictureLoader* const imageLoader;
};

} // namespace tl
