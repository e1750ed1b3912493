// A libFuzzer target for result files, and for the commands that go on to use them. An input is the body of a file,
// which gets a right checksum here.

#include "app/engine/parts/divided_comparison.h"
#include "app/engine/parts/divided_scan.h"
#include "io/base/file/file_source.h"
#include "io/open/open.h"
#include "io/wire/messages.h"
#include "io/wire/result_file.h"
#include "model/compare/pairing.h"
#include "model/reduce/cpu_reducer.h"

#include <filesystem>
#include <fstream>

namespace {

using namespace tl;

struct Work {
    Work()
    {
        std::filesystem::remove_all(folder);
        Progress progress;
        for (const PartOutcome& outcome :
             {doPart(scan, {}, folder, cpu, progress), doPart(paired, {}, folder, cpu, progress)}) {
            const SourcePtr file = io::fileSource(outcome.file);
            seeds.push_back(wire::encodeResults(wire::parseResultFile(file->readText(0, file->size()))));
            files.push_back(outcome.file);
        }
    }

    std::string folder = TL_WORK_DIR "/results";
    CpuReducer cpu;
    CheckpointPtr a = io::openCheckpoint(TL_SOURCE_DIR "/resources/samples/reference.safetensors");
    Comparison paired = pairTensors(a, io::openCheckpoint(TL_SOURCE_DIR "/resources/samples/port.safetensors"),
                                    {.selection = {{"layers.2.attention*"}}});
    TensorList tensors{a->tensors.data(), &a->tensors.back()};
    DividedScan scan{*a, tensors};
    std::vector<std::string> seeds;
    std::vector<std::string> files;
};

Work& work()
{
    static auto* const kept = new Work; // Never destroyed, since the caches that it uses may go first.
    return *kept;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t maxSize);

/// The files change with the source and name their inputs, so the seeds are made here.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t maxSize, unsigned seed)
{
    if (seed % 64 != 0)
        return LLVMFuzzerMutate(data, size, maxSize);
    const std::string real = work().seeds[seed / 64 % 2].substr(0, maxSize);
    std::ranges::copy(real, data);
    return real.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
try {
    const std::string bytes(data, data + size);
    const std::string content =
        bytes.starts_with("tensorloupe") ? bytes : wire::resultFileOf(wire::decodeResults(bytes));
    for (const std::string& file : work().files)
        std::ofstream(file, std::ios::binary) << content;
    Progress progress;
    Surveyor({}, takeResults(work().scan, work().folder, {}).known)
        .run(*work().a, work().tensors, {}, depthOfDigests, work().cpu, progress, {});
    if (const KnownPairs known = takeResults(work().paired, work().folder, {}).known; !known.empty()) {
        Comparison comparison = work().paired;
        evaluate(comparison, work().cpu, progress, {}, {}, known);
    }
    return 0;
} catch (const Error&) {
    return 0; // A refusal is a right answer.
}
// NOLINTEND(readability-identifier-naming)
