#include "model/browse/survey.h"

#include "model/browse/tensor_kinds.h"

#include <algorithm>

namespace tl {

void Survey::append(Survey more)
{
    std::ranges::move(more.digests, std::back_inserter(digests));
    std::ranges::move(more.findings, std::back_inserter(findings));
    std::ranges::move(more.errors, std::back_inserter(errors));
}

void Surveyor::run(const Checkpoint& checkpoint, const TensorList& measured, const TensorList& verified,
                   ScanDepth depth, Reducer& reducer, Progress& progress, const std::stop_token& stop)
{
    progress.expect(scanWork(measured) + checksumWork(checkpoint));
    const bool keepsOrder = isOrderedDump(checkpoint);
    scan(
        measured, depth, reducer, progress, stop,
        [&](std::size_t, const ScanResult& result) {
            const std::size_t index = checkpoint.indexOf(*result.tensor);
            Survey found{{digestOf(result, index)}};
            try {
                found.findings = findNonFinite(result, stop);
            } catch (const Error& error) {
                found.errors.push_back(result.tensor->blame(error));
            }
            for (Finding& finding : found.findings)
                finding.step = keepsOrder ? index : 0;
            if (result.error)
                found.errors.push_back(result.error->within(checkpoint.path));
            add(std::move(found));
        },
        m_known.tensors);
    ChecksumResults checksums = findBadChecksums(checkpoint, verified, progress, stop, m_known.checksums);
    add({.findings = std::move(checksums.findings), .errors = std::move(checksums.errors)});
}

void Surveyor::add(Survey found)
{
    if (m_listener)
        m_listener(found);
    const std::scoped_lock lock(m_mutex);
    m_found.append(std::move(found));
}

Survey Surveyor::all()
{
    const std::scoped_lock lock(m_mutex);
    return m_found;
}

} // namespace tl
