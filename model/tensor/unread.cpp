#include "model/tensor/unread.h"

#include "model/core/display.h"

#include <fmt/core.h>

namespace tl {

std::vector<std::string> describeUnread(const std::vector<Unread>& unread)
{
    std::vector<std::string> sentences;
    std::vector<std::string> besideModel;
    bool hasCopies = false;
    for (const Unread& entry : unread) {
        if (entry.withholdsAllClear())
            sentences.push_back("not read: " + entry.text());
        else if (entry.kind == Unread::Kind::SpareCopies)
            hasCopies = true;
        else
            besideModel.push_back(entry.name);
    }
    if (!besideModel.empty()) {
        constexpr std::size_t mostNamed = 12;
        sentences.push_back(fmt::format("left out {} beside the model: {}", counted(besideModel.size(), "tensor file"),
                                        displayNames(besideModel, mostNamed)));
    }
    if (hasCopies && besideModel.empty())
        sentences.push_back(std::string("left out ") + spareCopiesName);
    else if (hasCopies)
        sentences.back() += std::string(", and ") + spareCopiesName;
    return sentences;
}

} // namespace tl
