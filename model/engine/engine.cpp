#include "model/engine/engine.h"

namespace tl {

void Mailbox::post(News news)
{
    const std::scoped_lock lock(m_mutex);
    m_waiting.survey.append(std::move(news.survey));
    std::ranges::move(news.pairs, std::back_inserter(m_waiting.pairs));
    if (news.series)
        m_waiting.series = std::move(news.series);
    if (news.resultsUse)
        m_waiting.resultsUse = std::move(news.resultsUse);
}

News Mailbox::collect()
{
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_waiting, {});
}

std::vector<std::size_t> indicesOf(const TensorList& tensors, const Checkpoint& file)
{
    std::vector<std::size_t> indices;
    indices.reserve(tensors.size());
    for (const Tensor* tensor : tensors)
        indices.push_back(file.indexOf(*tensor));
    return indices;
}

} // namespace tl
