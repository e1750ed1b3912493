// Writes a tensor of each dtype with both recorders: `same_bytes FOLDER`. The bytes count up from 0.
#include <tensorloupe/recorder.h>

#include <iostream>
#include <numeric>

int main(int /*argc*/, char** argv)
try {
    std::array<std::uint8_t, 48> bytes{};
    std::iota(bytes.begin(), bytes.end(), 0);
    std::vector<tensorloupe::TensorView> sample;
    tensorloupe::HookRecorder recorder;
    for (int dtype = 0; dtype <= static_cast<int>(tensorloupe::DType::Bool); ++dtype) {
        for (const char* name : {"é\t\"", "t"}) {
            sample.push_back(
                {name + std::to_string(dtype), bytes.data(), static_cast<tensorloupe::DType>(dtype), {2, 3}});
            recorder.record(sample.back().name, bytes.data(), sample.back().dtype, {1, 2, 3});
        }
    }
    tensorloupe::ChunkWriter(argv[1]).add(sample);
    recorder.write(std::filesystem::path(argv[1]) / "hooks.safetensors");
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
