// What training writes takes several files to mean anything. So the input stands in for the fixture that it is most
// like, and that one's folder is read around it.

#include "io/adapters/merging.h"
#include "io/open/detect.h"
#include "io/open/file_set.h"
#include "io/open/folder.h"
#include "io/runs/trainer_state.h"
#include "model/lora/update_figures.h"
#include "tests/fuzz/read_everything.h"

namespace {

using namespace tl;

struct Fixture {
    std::string path;
    std::string bytes;
};

std::vector<Fixture> readFixtures()
{
    std::vector<Fixture> fixtures;
    for (const io::ArchiveEntry& entry : io::listFolder(TL_SOURCE_DIR "/tests/fixtures/training", {}).archive.entries)
        fixtures.push_back({entry.name, entry.bytes->readText(0, entry.bytes->size())});
    return fixtures;
}

/// A mutation leaves the bytes before it in place, and those after it at the same distance from the end.
std::size_t likeness(std::string_view one, std::string_view other)
{
    std::size_t same = 0;
    for (std::size_t i = 0; i < std::min(one.size(), other.size()); ++i)
        same += one[i] == other[i] || one[one.size() - 1 - i] == other[other.size() - 1 - i] ? 1 : 0;
    return 1000 * same / std::max<std::size_t>({one.size(), other.size(), 1});
}

Checkpoint readFolder(const std::vector<Fixture>& fixtures, const std::string& folder, const Fixture& changed)
{
    io::Archive archive;
    for (const auto& [path, bytes] : fixtures) {
        if (path.starts_with(folder))
            archive.entries.push_back(
                {path.substr(folder.find('/') + 1), memorySource(path == changed.path ? changed.bytes : bytes, path)});
    }
    Checkpoint checkpoint;
    io::readFileSet(io::folderInput({}, {.consolidates = true}), archive, io::FolderScope::AllFiles, checkpoint);
    return checkpoint;
}

Checkpoint mergeLora(const std::vector<Fixture>& fixtures, const Fixture& changed)
{
    const std::string config = std::string("lora/") + io::adapterConfigName;
    const std::string& text =
        changed.path == config ? changed.bytes : std::ranges::find(fixtures, config, &Fixture::path)->bytes;
    Checkpoint base = readFolder(fixtures, "zero2/", {});
    io::mergeAdapter(io::readLoraAdapter(readFolder(fixtures, "lora/", changed),
                                         io::ArchiveEntry{config, memorySource(text, config)}),
                     base);
    CpuReducer reducer;
    for (const Tensor& tensor : base.tensors) {
        if (tensor.update)
            measureUpdate(*tensor.update, reducer, {});
    }
    return base;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
try {
    static const std::vector<Fixture> fixtures = readFixtures();
    const std::string bytes(data, data + size);
    if (bytes.find("global_step\"") != std::string::npos) {
        io::parseTrainerState(*memorySource(bytes, "input"));
        return 0;
    }
    const std::string& path =
        std::ranges::max_element(fixtures, {}, [&](const Fixture& one) { return likeness(one.bytes, bytes); })->path;
    const std::string folder = path.substr(0, std::min(path.find('/'), path.size() - 1) + 1);
    Checkpoint checkpoint =
        folder == "lora/" ? mergeLora(fixtures, {path, bytes}) : readFolder(fixtures, folder, {path, bytes});
    checkpoint.finish();
    readEverything(checkpoint);
    return 0;
} catch (const Error&) {
    return 0; // A refusal is a right answer.
}
