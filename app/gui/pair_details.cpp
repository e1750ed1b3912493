#include "app/gui/pair_details.h"

#include "app/gui/distribution_loader.h"
#include "app/gui/picture_loader.h"
#include "views/descriptions.h"
#include "views/distribution_view.h"
#include "views/figures.h"
#include "views/plain_text.h"
#include "views/subject_header.h"

namespace tl {

PairDetails::PairDetails(const std::shared_ptr<Reducer>& reducer)
    : DetailsPane(reducer), m_difference(distribution->addFigures(tr("Difference")))
{
}

void PairDetails::showPair(const TensorPair& pair)
{
    std::vector<Tensor> tensors;
    for (const Tensor* tensor : {pair.a, pair.b}) {
        if (tensor != nullptr)
            tensors.push_back(*tensor);
    }
    header->setSubject(shown(tensors.front().name), describePair(pair));
    m_difference->setFigures(differenceFigures(pair.metrics));
    valuesLoader->load({tensors.front()}, {"A"});
    imageLoader->load({tensors.front()}, {"A"});
    distributionLoader->load(tensors);
}

} // namespace tl
