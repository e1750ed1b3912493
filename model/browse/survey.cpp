#include "model/browse/survey.h"

#include <algorithm>

namespace tl {

void Survey::append(Survey more)
{
    std::ranges::move(more.digests, std::back_inserter(digests));
    std::ranges::move(more.findings, std::back_inserter(findings));
    std::ranges::move(more.errors, std::back_inserter(errors));
}

void Surveyor::run(const Checkpoint& checkpoint, const TensorList& measured, const TensorList& verified,
                   bool withSparklines, Reducer& reducer, Progress& progress, const std::stop_token& stop)
{
    progress.expect(scanWork(measured) + checksumWork(checkpoint));
    scan(measured, withSparklines ? Digest::sparklineBars : 0, reducer, progress, stop,
         [&](std::size_t, const ScanResult& result) {
             add({{digestOf(result, checkpoint.indexOf(*result.tensor))},
                  findNonFinite(result, stop),
                  result.error ? std::vector{result.error->within(checkpoint.path)} : std::vector<Error>()});
         });
    add({.findings = findBadChecksums(checkpoint, verified, progress, stop)});
}

void Surveyor::add(Survey found)
{
    const std::scoped_lock lock(m_mutex);
    m_found.append(std::move(found));
}

Survey Surveyor::takeNews()
{
    const std::scoped_lock lock(m_mutex);
    const auto newIn = []<class T>(const std::vector<T>& items, std::size_t& taken) {
        return std::vector<T>(items.begin() + static_cast<std::ptrdiff_t>(std::exchange(taken, items.size())),
                              items.end());
    };
    return {newIn(m_found.digests, m_taken[0]), newIn(m_found.findings, m_taken[1]), newIn(m_found.errors, m_taken[2])};
}

Survey Surveyor::all()
{
    const std::scoped_lock lock(m_mutex);
    return m_found;
}

} // namespace tl
