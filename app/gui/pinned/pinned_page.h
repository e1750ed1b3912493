#pragma once

#include "app/gui/page/page.h"

namespace tl {

class DistributionLoader;
class FigureGrid;
class PictureLoader;
class SubjectHeader;

/// The tab that holds any two tensors side by side, over their overlaid histograms. It judges nothing, so their shapes
/// and their files need have nothing in common.
class PinnedPage final : public Page {
    Q_OBJECT

public:
    PinnedPage(const TensorAddress& a, const TensorAddress& b);

    bool canTakeResults() const override { return false; }
    QString pythonLine() const override;

protected:
    void reload() override;
    DetailsPane* makeDetails(QSplitter* splitter) override;
    QString summary() const override;
    void withdrawAllClear() override;

private:
    struct Side {
        TensorAddress address;
        SubjectHeader* header = nullptr;
        PictureLoader* picture = nullptr;
        FigureGrid* figures = nullptr;
        QString pythonLine;
    };

    QWidget* makePictures();
    void showTensors(const std::vector<ServedFile>& files);

    std::array<Side, 2> m_sides;
    DistributionLoader* m_distribution = nullptr;
    Job m_openJob;
};

} // namespace tl
