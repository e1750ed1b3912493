#include "model/tensor/naming.h"

#include <algorithm>

namespace tl {

bool mentions(std::string_view name, std::initializer_list<std::string_view> words)
{
    return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

std::string_view blockOf(std::string_view name)
{
    for (std::size_t begin = 0, end = 0; begin < name.size(); begin = end + 1) {
        end = std::min(name.find('.', begin), name.size());
        const std::string_view part = name.substr(begin, end - begin);
        const std::string_view word = part.substr(0, part.find_last_not_of("0123456789") + 1);
        if (word != part &&
            (word.empty() || (mentions(word, {"layer", "block", "stage"}) && !mentions(word, {"norm"}))))
            return name.substr(0, end);
    }
    return {};
}

std::string withoutWrappers(std::string_view name)
{
    std::string bare;
    for (std::size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.')) {
        const std::string_view part = name.substr(0, dot);
        const bool wrapsAnywhere =
            part == "_orig_mod" || part == "_fsdp_wrapped_module" || part == "_checkpoint_wrapped_module";
        const bool wrapsAtStart =
            part == "module" || part == "state_dict" || part == "model_state_dict" || part == "_forward_module";
        if (!wrapsAnywhere && !(wrapsAtStart && bare.empty()))
            bare += name.substr(0, dot + 1);
        name.remove_prefix(dot + 1);
    }
    return bare += name;
}

} // namespace tl
