#include "app/gui/file_scan.h"

namespace tl {

FileScan::FileScan(CheckpointPtr checkpoint, TensorList tensors, std::shared_ptr<Reducer> reducer)
    : m_checkpoint(std::move(checkpoint)), m_tensors(std::move(tensors)), m_reducer(std::move(reducer))
{
}

std::vector<Finding> FileScan::run(const std::stop_token& stop, Progress& progress)
{
    progress.expect(scanWork(m_tensors) + checksumWork(*m_checkpoint));
    scan(m_tensors, Digest::sparklineBars, *m_reducer, progress, stop,
         [&](std::size_t, const ScanResult& result) { report(result, stop); });
    return findBadChecksums(*m_checkpoint, allTensors(*m_checkpoint), progress, stop);
}

ScanNews FileScan::takeNews()
{
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_news, {});
}

void FileScan::report(const ScanResult& result, const std::stop_token& stop)
{
    std::vector<Finding> findings = findNonFinite(result, stop);
    Digest digest = digestOf(result, m_checkpoint->indexOf(*result.tensor));
    const std::scoped_lock lock(m_mutex);
    m_news.digests.push_back(std::move(digest));
    std::ranges::move(findings, std::back_inserter(m_news.findings));
    if (result.error)
        m_news.errors.push_back(*result.error);
}

} // namespace tl
