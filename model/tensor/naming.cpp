#include "model/tensor/naming.h"

#include <algorithm>
#include <array>

namespace tl {
namespace {

/// In a live PEFT model, each of these is followed by the name of the adapter.
constexpr std::array adapterHolders{".lora_A",
                                    ".lora_B",
                                    ".lora_E",
                                    ".lora_embedding_A",
                                    ".lora_embedding_B",
                                    ".lora_magnitude_vector",
                                    ".ia3_l",
                                    ".hra_u",
                                    ".fourierft_spectrum",
                                    ".ln_tuning_layers",
                                    ".modules_to_save",
                                    ".trainable_tokens_delta",
                                    ".hada_w1_a",
                                    ".hada_w1_b",
                                    ".hada_w2_a",
                                    ".hada_w2_b",
                                    ".hada_t1",
                                    ".hada_t2",
                                    ".lokr_w1",
                                    ".lokr_w1_a",
                                    ".lokr_w1_b",
                                    ".lokr_w2",
                                    ".lokr_w2_a",
                                    ".lokr_w2_b",
                                    ".lokr_t2",
                                    ".oft_R",
                                    ".boft_R",
                                    ".boft_s",
                                    ".vera_A",
                                    ".vera_B",
                                    ".vera_lambda_b",
                                    ".vera_lambda_d"};

} // namespace

bool mentions(std::string_view name, std::initializer_list<std::string_view> words)
{
    return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

std::string joinedName(const std::string& group, const std::string& name)
{
    return group.empty() || name.empty() ? group + name : group + "." + name;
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

std::string withoutTrainingWrappers(std::string_view name)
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

std::string withoutWrappers(std::string_view name)
{
    constexpr std::string_view peftPrefix = "base_model.model.";
    std::string bare = withoutTrainingWrappers(name);
    if (bare.starts_with(peftPrefix))
        bare.erase(0, peftPrefix.size());
    for (const std::string_view holder : {".base_layer.", ".original_module.", ".token_adapter."}) {
        for (auto at = bare.find(holder); at != std::string::npos; at = bare.find(holder))
            bare.erase(at, holder.size() - 1);
    }
    return bare;
}

std::optional<std::string> savedAdapterName(std::string_view name)
{
    for (const std::string_view holder : adapterHolders) {
        const std::size_t start = name.find(holder);
        if (start == std::string_view::npos)
            continue;
        const std::size_t end = start + holder.size();
        const std::string_view rest = name.substr(end);
        if (!rest.empty() && rest.front() != '.')
            continue;
        if (rest.empty() || rest == ".weight" || rest == ".bias")
            return std::string(name);
        if (holder == ".lora_magnitude_vector")
            return std::string(name.substr(0, end));
        const std::string_view afterAdapter = rest.substr(std::min(rest.find('.', 1), rest.size()));
        return std::string(name.substr(0, holder == ".modules_to_save" ? start : end)) += afterAdapter;
    }
    return std::nullopt;
}

} // namespace tl
