#pragma once

#include "tests/support/tensors.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tl::test {

/// Puts a GGUF together, field by field.
class GgufFile {
public:
    static constexpr std::uint32_t q8Type = 8;

    explicit GgufFile(bool isBigEndian = false) : m_isBigEndian(isBigEndian) {}

    template <class Number>
    std::string number(Number value) const
    {
        auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
        if (m_isBigEndian)
            std::ranges::reverse(bytes);
        return {bytes.begin(), bytes.end()};
    }
    std::string text(const std::string& value) const { return number<std::uint64_t>(value.size()) + value; }
    std::string arrayHead(std::uint32_t type, std::uint64_t count) const { return number(type) + number(count); }

    GgufFile& setRaw(const std::string& key, std::uint32_t type, const std::string& value)
    {
        m_pairs += text(key) + number(type) + value;
        ++m_pairCount;
        return *this;
    }
    GgufFile& set(const std::string& key, std::uint32_t value) { return setRaw(key, 4, number(value)); }
    GgufFile& set(const std::string& key, const std::string& value) { return setRaw(key, 8, text(value)); }
    GgufFile& setTokens(std::uint64_t count)
    {
        std::string tokens = arrayHead(8, count);
        for (std::uint64_t i = 0; i < count; ++i)
            tokens += text("t\xFF" + std::to_string(i));
        return setRaw("tokenizer.ggml.tokens", 9, tokens);
    }

    GgufFile& addRaw(const std::string& name, const Shape& shape, std::uint32_t type, const std::string& data)
    {
        m_entries += text(name) + number<std::uint32_t>(shape.size());
        for (auto size = shape.rbegin(); size != shape.rend(); ++size)
            m_entries += number(*size);
        m_entries += number(type) + number<std::uint64_t>(m_data.size());
        m_data = padded(m_data + data);
        ++m_tensorCount;
        return *this;
    }
    GgufFile& add(const std::string& name, const Shape& shape, const Values& values)
    {
        std::string data;
        for (const double value : values)
            data += number(static_cast<float>(value));
        return addRaw(name, shape, 0, data);
    }
    /// Rounds the values to Q8_0.
    GgufFile& addQuantized(const std::string& name, const Shape& shape, const Values& values)
    {
        std::string data;
        for (auto block = values.begin(); block != values.end(); block += 32) {
            const auto [low, high] = std::minmax_element(block, block + 32);
            const Tensor scale = makeTensor("", {}, {std::max({-*low, *high, 0.01}) / 126.5}, DType::F16);
            const std::string bits = denseBytesOf(scale);
            data += m_isBigEndian ? std::string(bits.rbegin(), bits.rend()) : bits;
            const double step = valuesOf(scale).front();
            std::transform(block, block + 32, std::back_inserter(data),
                           [step](double value) { return static_cast<char>(std::lround(value / step)); });
        }
        return addRaw(name, shape, q8Type, data);
    }

    std::string bytes(std::uint32_t version = 3) const
    {
        return padded("GGUF" + number(version) + number(m_tensorCount) + number(m_pairCount) + m_pairs + m_entries) +
               m_data;
    }

private:
    static std::string padded(std::string bytes)
    {
        bytes.resize((bytes.size() + 31) / 32 * 32);
        return bytes;
    }

    bool m_isBigEndian;
    std::string m_pairs;
    std::string m_entries;
    std::string m_data;
    std::uint64_t m_pairCount = 0;
    std::uint64_t m_tensorCount = 0;
};

/// A Llama of two layers and two heads of 16, and its Q8_0.
struct SmallLlama {
    std::vector<Tensor> original;
    GgufFile gguf;

    explicit SmallLlama(bool permutes = true)
    {
        gguf.set("general.architecture", "llama").set("llama.attention.head_count", 2);
        add("model.embed_tokens.weight", "token_embd.weight", false);
        for (const std::string layer : {"0", "1"}) {
            add("model.layers." + layer + ".self_attn.q_proj.weight", "blk." + layer + ".attn_q.weight", permutes);
            add("model.layers." + layer + ".mlp.up_proj.weight", "blk." + layer + ".ffn_up.weight", false);
            const Tensor& norm = original.emplace_back(
                makeTensor("model.layers." + layer + ".input_layernorm.weight", {32}, noise(32, 99)));
            gguf.add("blk." + layer + ".attn_norm.weight", {32}, valuesOf(norm));
        }
    }

private:
    void add(const std::string& name, const std::string& ggufName, bool permutes)
    {
        Values values = noise(32 * 32, original.size());
        // Row 5 of the last matrix is an outlier channel.
        for (std::size_t i = 0; ggufName == "blk.1.ffn_up.weight" && i < 32; ++i)
            values[5 * 32 + i] *= 16;
        original.push_back(makeTensor(name, {32, 32}, values));
        Values converted;
        for (std::size_t row = 0; row < 32; ++row) {
            const std::size_t from = permutes ? row / 16 * 16 + row % 16 / 2 + row % 2 * 8 : row;
            converted.insert(converted.end(), values.begin() + from * 32, values.begin() + from * 32 + 32);
        }
        gguf.addQuantized(ggufName, {32, 32}, converted);
    }
};

} // namespace tl::test
