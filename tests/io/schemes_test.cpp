#include "model/tensor/tensor_reader.h"
#include "tests/io/scheme_samples.h"
#include "tests/support/suite.h"

namespace tl::test {

class SchemesTest : public QObject, SchemeSamples {
    Q_OBJECT

    /// Also reads it in short pieces, which start in the middle of rows, groups and words.
    void verifyFolds(const std::vector<Tensor>& parts, const Json& settings, const std::string& type,
                     const Shape& shape, const Values& expected)
    {
        const CheckpointPtr model = openFolded(saveModel(parts, settings));
        QCOMPARE(model->tensors.size(), 1U);
        const Tensor& weight = model->tensors.front();
        QCOMPARE(weight.unavailable, "");
        QCOMPARE(weight.typeName(), type);
        QCOMPARE(weight.shape, shape);
        QCOMPARE(valuesOf(weight), expected);
        std::uint64_t bytes = 0;
        for (const Tensor& part : parts)
            bytes += part.byteCount();
        QCOMPARE(weight.listedBytes(), bytes);

        const TensorReader reader(weight);
        for (std::size_t first = 0, count = 1; first + count <= expected.size(); first += count, count = count * 7 % 45)
            QCOMPARE(reader.readValues(first, count), Values(&expected[first], &expected[first] + count));
    }

private slots:
    void tilesMayBePartialAndStacked()
    {
        const Values codes = randomCodes(2 * 5 * 37, 3);
        const Values scales = randomScales(2 * 3 * 3);
        verifyFolds({makeTensor("m.weight", {2, 5, 37}, codes, DType::F8E4M3),
                     makeTensor("m.weight_scale_inv", {2, 3, 3}, scales)},
                    {{"quant_method", "fp8"}, {"weight_block_size", {2, 16}}}, "FP8", {2, 5, 37},
                    matrixOf(10, 37, [&](auto row, auto column) {
                        return codes[row * 37 + column] * scales[(row / 5 * 3 + row % 5 / 2) * 3 + column / 16];
                    }));
    }

    void int8HasZeroPointsAndExponentsForScales()
    {
        verifyFolds({makeTensor("m.weight", {2, 2}, {-128, 127, 0, 1}, DType::I8),
                     makeTensor("m.weight_scale", {2, 1}, {128, 126}, DType::U8),
                     makeTensor("m.weight_zero_point", {2, 1}, {-1, 3}, DType::I8)},
                    {}, "INT8", {2, 2}, {-254, 256, -1.5, -1});
    }

    void unpackedIntegersMayBeNarrowAndReordered()
    {
        verifyFolds(
            {makeTensor("m.weight", {1, 4}, {1, 2, 3, 4}, DType::I8), makeTensor("m.weight_scale", {1, 2}, {1, 10}),
             makeTensor("m.weight_g_idx", {4}, {1, 0, 0, 1}, DType::I32)},
            groupSettings({{"type", "int"}, {"num_bits", 4}, {"group_size", 2}}), "INT4", {1, 4}, {10, 2, 3, 40});
    }

    void gpt2GetsItsOwnOrderOfAxesBack()
    {
        folder.save("gpt2/model.safetensors", {makeTensor("c_fc.weight", {2, 2}, {1, 2, 3, 4}, DType::I8),
                                               makeTensor("c_fc.SCB", {2}, {127, 127})});
        QCOMPARE(valuesOf(openFolded(folder.path("gpt2"))->tensors.at(0)), (Values{1, 2, 3, 4}));
        folder.write("gpt2/config.json", Json{{"model_type", "gpt2"}}.dump());
        QCOMPARE(valuesOf(openFolded(folder.path("gpt2"))->tensors.at(0)), (Values{1, 3, 2, 4}));
    }

    void packedIntegersOfEveryWidth()
    {
        for (unsigned bits = 1; bits <= 8; ++bits) {
            const Values codes = randomCodes(11 * 50, bits);
            const Values zeros = randomCodes(11 * 4, bits);
            const Values scales = randomScales(11 * 4);
            Values groups = matrixOf(1, 50, [](auto, auto column) { return column / 16; });
            std::vector parts{packedRows("m.weight_packed", DType::I32, codes, 11, bits),
                              packedColumns("m.weight_zero_point", zeros, 11, bits),
                              makeTensor("m.weight_scale", {11, 4}, scales, DType::BF16),
                              makeTensor("m.weight_shape", {2}, {11, 50}, DType::I64)};
            for (const bool isReordered : {false, true}) {
                if (isReordered)
                    parts.push_back(makeTensor("m.weight_g_idx", {50}, groups = randomCodes(50, 2), DType::I32));
                verifyFolds(parts, groupSettings({{"num_bits", bits}, {"group_size", 16}}),
                            "INT" + std::to_string(bits), {11, 50}, matrixOf(11, 50, [&](auto row, auto column) {
                                const std::size_t group = row * 4 + groups[column];
                                return (codes[row * 50 + column] - zeros[group]) * scales[group];
                            }));
            }
        }
    }

    void gptqOfEveryWidthAndBothFormats()
    {
        for (const unsigned bits : {2, 3, 4, 8}) {
            const Values codes = randomCodes(96 * 32, bits);
            const Values zeros = randomCodes(2 * 32, bits);
            const Values scales = randomScales(2 * 32);
            Values groups = matrixOf(1, 96, [](auto, auto input) { return input / 64; });
            std::vector parts{packedColumns("m.qweight", codes, 96, bits),
                              packedRows("m.qzeros", DType::I32, zeros, 2, bits),
                              makeTensor("m.scales", {2, 32}, scales, DType::F16)};
            for (const std::string format : {"gptq", "gptq_v2"}) {
                if (format == "gptq_v2")
                    parts.push_back(makeTensor("m.g_idx", {96}, groups = randomCodes(96, 1), DType::I32));
                verifyFolds(parts, {{"checkpoint_format", format}, {"group_size", 64}}, "GPTQ" + std::to_string(bits),
                            {32, 96}, matrixOf(32, 96, [&](auto output, auto input) {
                                const std::size_t group = groups[input] * 32 + output;
                                const double zero = std::fmod(zeros[group] + (format == "gptq" ? 1 : 0), 1 << bits);
                                return (codes[input * 32 + output] - zero) * scales[group];
                            }));
            }
        }
    }

    void awqPutsEvenColumnsFirst()
    {
        const Values codes = randomCodes(6 * 16, 4);
        const Values zeros = randomCodes(2 * 16, 4);
        const Values scales = randomScales(2 * 16);
        const auto shuffled = [](const Values& plain) {
            return matrixOf(plain.size() / 8, 8, [&](auto word, auto nibble) {
                return plain[word * 8 + std::array{0, 2, 4, 6, 1, 3, 5, 7}[nibble]];
            });
        };
        verifyFolds({packedRows("m.qweight", DType::I32, shuffled(codes), 6, 4),
                     packedRows("m.qzeros", DType::I32, shuffled(zeros), 2, 4),
                     makeTensor("m.scales", {2, 16}, scales, DType::F16)},
                    {{"quant_method", "awq"}, {"version", "GEMM"}, {"group_size", 3}}, "AWQ4", {16, 6},
                    matrixOf(16, 6, [&](auto output, auto input) {
                        return (codes[input * 16 + output] - zeros[input / 3 * 16 + output]) *
                               scales[input / 3 * 16 + output];
                    }));
    }

    void bitsandbytesBlocksCrossRows()
    {
        const Values codes = randomCodes(3 * 11, 4);
        const Values absmax = randomCodes(5, 8);
        const Json state{{"shape", {3, 11}}, {"blocksize", 8}, {"nested_blocksize", 4}, {"nested_offset", 0.5}};
        verifyFolds({packedRows("m.weight", DType::U8, withNeighboursSwapped(codes), 1, 4),
                     jsonTensor("m.weight.quant_state.bitsandbytes__nf4", state),
                     makeTensor("m.weight.quant_map", {16}, matrixOf(1, 16, [](auto, auto code) { return f4(code); })),
                     makeTensor("m.weight.absmax", {5}, absmax, DType::U8),
                     makeTensor("m.weight.nested_quant_map", {256}, ramp(256)),
                     makeTensor("m.weight.nested_absmax", {2}, {2, 4})},
                    {}, "NF4", {3, 11}, matrixOf(1, 33, [&](auto, auto i) {
                        return f4(codes[i]) * (absmax[i / 8] * (i < 32 ? 2 : 4) + 0.5);
                    }));
        verifyFolds({makeTensor("m.weight", {2, 1}, {127, -3}, DType::I8), makeTensor("m.SCB", {2}, {127, 254})}, {},
                    "INT8", {2, 1}, {127, -6});
    }

    void mlxTakesTheSettingsOfItsLayer()
    {
        const Values codes = randomCodes(6 * 64, 5);
        const Values scales = randomScales(6 * 2);
        const Values biases = randomScales(6 * 2);
        Tensor packed = packedRows("m.weight", DType::U32, codes, 6, 5);
        packed.shape = {2, 3, 10};
        verifyFolds({packed, makeTensor("m.scales", {2, 3, 2}, scales), makeTensor("m.biases", {2, 3, 2}, biases)},
                    {{"bits", 4}, {"group_size", 64}, {"mode", "mxfp4"}, {"m", {{"bits", 5}, {"group_size", 32}}}},
                    "MLX5", {2, 3, 64},
                    matrixOf(1, 6 * 64, [&](auto, auto i) { return codes[i] * scales[i / 32] + biases[i / 32]; }));
    }

    void nvfp4MultipliesOrDividesByItsWriter()
    {
        const Values codes = randomCodes(3 * 32, 4);
        const Values scales = randomScales(3 * 2);
        const Tensor packed = packedRows("m.weight", DType::U8, codes, 3, 4);
        const Tensor ofGroups = makeTensor("m.weight_scale", {3, 2}, scales, DType::F8E4M3);
        const Values expected = matrixOf(1, 96, [&](auto, auto i) { return f4(codes[i]) * scales[i / 16] * 4; });
        verifyFolds({packed, ofGroups, makeTensor("m.weight_scale_2", {}, {4})}, {}, "NVFP4", {3, 32}, expected);
        verifyFolds({named("m.weight_packed", packed), ofGroups, makeTensor("m.weight_global_scale", {1}, {0.25})}, {},
                    "NVFP4", {3, 32}, expected);
    }

    void comfyShufflesItsScales()
    {
        const Values codes = randomCodes(130 * 80, 4);
        const Values scales = randomScales(256 * 8);
        verifyFolds({packedRows("m.weight", DType::U8, withNeighboursSwapped(codes), 130, 4),
                     makeTensor("m.weight_scale", {256, 8}, scales, DType::F8E4M3),
                     makeTensor("m.weight_scale_2", {}, {2}), jsonTensor("m.comfy_quant", {{"format", "nvfp4"}})},
                    {}, "NVFP4", {130, 80}, matrixOf(130, 80, [&](auto row, auto column) {
                        const std::size_t group = column / 16;
                        const std::size_t place =
                            512 * (row / 128 * 2 + group / 4) + 16 * (row % 32) + 4 * (row % 128 / 32) + group % 4;
                        return f4(codes[row * 80 + column]) * scales[place] * 2;
                    }));
    }

    void gptOssComesOutTransposed()
    {
        const Values codes = randomCodes(3 * 64, 4);
        const Values powers = randomCodes(3 * 2, 2);
        Tensor blocks = packedRows("e.up_proj_blocks", DType::U8, codes, 3, 4);
        blocks.shape = {1, 3, 2, 16};
        verifyFolds({blocks, makeTensor("e.up_proj_scales", {1, 3, 2},
                                        matrixOf(1, 6, [&](auto, auto i) { return powers[i] + 127; }), DType::U8)},
                    {}, "MXFP4", {1, 64, 3}, matrixOf(64, 3, [&](auto input, auto output) {
                        return f4(codes[output * 64 + input]) * std::exp2(powers[output * 2 + input / 32]);
                    }));
    }
};

TL_SUITE(SchemesTest)

} // namespace tl::test

#include "schemes_test.moc"
