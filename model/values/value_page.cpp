#include "model/values/value_page.h"

#include "model/core/error.h"
#include "model/values/elements.h"

namespace tl {

ValuePage readValuePage(const std::vector<Tensor>& tensors, const Arrangement& arrangement, const ViewPosition& around,
                        const std::stop_token& stop)
{
    constexpr std::uint64_t longestSide = 1 << 13;
    const auto spanAround = [](std::uint64_t position, std::uint64_t size, std::uint64_t most) {
        const std::uint64_t count = std::min(size, most);
        return AxisSlice{std::min(position - std::min(position, count / 2), size - count), count};
    };
    ValuePage page;
    page.columns = spanAround(around[3], arrangement.extent(AxisRole::Columns), longestSide);
    page.rows = spanAround(around[2], arrangement.extent(AxisRole::Rows),
                           std::min(longestSide, mostPageCells / page.columns.count));
    page.texts.resize(page.rows.count * page.columns.count);
    for (const Tensor& tensor : tensors) {
        throwIfStopped(stop);
        const Tensor part =
            slicedTensor(arrangement.view(tensor), {{.count = 1}, {.count = 1}, page.rows, page.columns});
        const std::vector<Element> elements = readElements(part, 0, page.texts.size());
        for (std::size_t i = 0; i < elements.size(); ++i) {
            if (const std::string text = elements[i].fullText(); text != page.texts[i])
                page.texts[i] += (page.texts[i].empty() ? "" : " → ") + text;
        }
    }
    return page;
}

} // namespace tl
