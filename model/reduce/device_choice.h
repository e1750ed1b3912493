#pragma once

#include "model/core/error.h"

#include <charconv>
#include <cstdint>
#include <optional>

namespace tl {

/// What `--device` says.
struct DeviceChoice {
    enum class Kind : std::uint8_t { Auto, Cpu, Cuda };

    Kind kind = Kind::Auto;
    /// As CUDA numbers them. Without one, the card with the most free memory is taken.
    std::optional<int> card;

    static DeviceChoice parse(const std::string& text)
    {
        for (const Kind kind : {Kind::Auto, Kind::Cpu, Kind::Cuda}) {
            if (DeviceChoice{kind}.text() == text)
                return {kind};
        }
        int card = -1;
        if (const std::string_view prefix = "cuda:"; text.starts_with(prefix))
            std::from_chars(text.data() + prefix.size(), text.data() + text.size(), card);
        if (card < 0 || DeviceChoice{Kind::Cuda, card}.text() != text)
            throw Error::mismatch("--device", "auto, cpu, cuda, or cuda:N for card N", "'" + text + "'");
        return {Kind::Cuda, card};
    }

    std::string text() const
    {
        if (kind != Kind::Cuda)
            return kind == Kind::Auto ? "auto" : "cpu";
        return card ? "cuda:" + std::to_string(*card) : "cuda";
    }
};

} // namespace tl
