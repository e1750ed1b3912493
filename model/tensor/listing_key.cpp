#include "model/tensor/listing_key.h"

#include <fmt/format.h>

namespace tl {

std::uint64_t combinedKey(std::uint64_t key, std::string_view more)
{
    return std::hash<std::string>()(std::to_string(key).append(" ").append(more));
}

std::uint64_t combinedKey(std::uint64_t key, std::uint64_t more)
{
    return combinedKey(key, std::to_string(more));
}

std::uint64_t listingKeyOf(const Tensor& tensor)
{
    std::string text = fmt::format("{} [{}] [{}] {} ", info(tensor.dtype).name, fmt::join(tensor.shape, ","),
                                   fmt::join(tensor.strides, ","), tensor.byteOffset);
    if (const auto& form = tensor.quantized)
        text += fmt::format("{} {} ", form->type, form->settingsHash);
    if (const auto& update = tensor.update)
        text += fmt::format("{} {} ", update->module, update->scale);
    return combinedKey(text.size(), text + tensor.name);
}

} // namespace tl
