#pragma once

#include "io/open/open.h"
#include "tests/support/files.h"

#include <nlohmann/json.hpp>
#include <random>

namespace tl::test {

/// Random codes and scales, packed by plain loops, and the folders that hold them.
class SchemeSamples {
protected:
    using Json = nlohmann::json;

    Values randomCodes(std::size_t count, unsigned bits)
    {
        Values codes(count);
        std::ranges::generate(codes, [&] { return m_random() % (1U << bits); });
        return codes;
    }

    /// Powers of two from 1/4 to 2, which every float dtype holds.
    Values randomScales(std::size_t count)
    {
        Values scales = randomCodes(count, 2);
        std::ranges::transform(scales, scales.begin(), [](double power) { return std::exp2(power - 2); });
        return scales;
    }

    static double f4(double code)
    {
        const double magnitude = std::array{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0}.at(static_cast<int>(code) % 8);
        return code >= 8 ? -magnitude : magnitude;
    }

    template <class At>
    static Values matrixOf(std::size_t rows, std::size_t columns, At at)
    {
        Values values;
        for (std::size_t i = 0; i < rows * columns; ++i)
            values.push_back(at(i / columns, i % columns));
        return values;
    }

    static Values transposed(const Values& values, std::size_t rows)
    {
        const std::size_t columns = values.size() / rows;
        return matrixOf(columns, rows, [&](auto column, auto row) { return values[row * columns + column]; });
    }

    /// Each row is a stream of bits, low ones first, that is padded to a whole element.
    static Tensor packedRows(const std::string& name, DType dtype, const Values& codes, std::size_t rows, unsigned bits)
    {
        const std::size_t length = codes.size() / rows;
        const std::size_t elements = (length * bits + info(dtype).bits - 1) / info(dtype).bits;
        std::string bytes(rows * elements * elementBytes(dtype), '\0');
        for (std::size_t i = 0; i < codes.size() * bits; ++i) {
            const std::size_t place = i / bits / length * elements * info(dtype).bits + i % (length * bits);
            bytes[place / 8] |=
                static_cast<char>((static_cast<unsigned>(codes[i / bits]) >> (i % bits) & 1) << (place % 8));
        }
        return named(name, tensorOfBytes(dtype, {rows, elements}, bytes));
    }

    static Tensor packedColumns(const std::string& name, const Values& codes, std::size_t rows, unsigned bits)
    {
        const Tensor words = packedRows(name, DType::I32, transposed(codes, rows), codes.size() / rows, bits);
        return makeTensor(name, {words.shape[1], words.shape[0]}, transposed(valuesOf(words), words.shape[0]),
                          DType::I32);
    }

    static Values withNeighboursSwapped(Values codes)
    {
        codes.resize((codes.size() + 1) / 2 * 2);
        for (std::size_t i = 0; i < codes.size(); i += 2)
            std::swap(codes[i], codes[i + 1]);
        return codes;
    }

    static Tensor named(const std::string& name, Tensor tensor)
    {
        tensor.name = name;
        return tensor;
    }

    static Tensor jsonTensor(const std::string& name, const Json& value)
    {
        return named(name, tensorOfBytes(DType::U8, {value.dump().size()}, value.dump()));
    }

    static Json groupSettings(const Json& weights)
    {
        return {{"quant_method", "compressed-tensors"}, {"config_groups", {{"group_0", {{"weights", weights}}}}}};
    }

    /// In a new folder, with a configuration unless `settings` is null.
    std::string saveModel(const std::vector<Tensor>& tensors, const Json& settings = {})
    {
        const std::string name = std::to_string(++m_models);
        folder.save(name + "/model.safetensors", tensors);
        if (!settings.is_null())
            folder.write(name + "/config.json", Json{{"quantization_config", settings}}.dump());
        return folder.path(name);
    }

    static CheckpointPtr openFolded(const std::string& path)
    {
        return io::openCheckpoint(path, {}, io::FolderScope::Model, {QuantizedWeights::Folded});
    }

    TempFolder folder;

private:
    std::mt19937 m_random{1};
    int m_models = 0;
};

} // namespace tl::test
