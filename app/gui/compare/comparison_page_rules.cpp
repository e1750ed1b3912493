// The commands of a comparison's tab that change its rules, and then compare again.
#include "app/gui/compare/comparison_page.h"
#include "app/gui/compare/pairing_controller.h"

namespace tl {

void ComparisonPage::swapSides()
{
    swapPlaces();
    m_options.swapSides();
    catchUp();
}

void ComparisonPage::editRules()
{
    connect(new PairingController(m_engine, m_comparison, this), &PairingController::chosen, this,
            &ComparisonPage::compareWith);
}

void ComparisonPage::compareWith(const CompareOptions& options)
{
    m_options = options;
    m_chosenName.reset();
    catchUp();
}

void ComparisonPage::matchByValues()
{
    CompareOptions options = m_options;
    options.matchValues = true;
    compareWith(options);
}

void ComparisonPage::accept(const Acceptance& acceptance)
{
    // A second click before the new verdict would undo the convention twice.
    if (m_openJob.isRunning())
        return;
    CompareOptions options = m_options;
    options.accepted.push_back(acceptance);
    compareWith(options);
}

} // namespace tl
