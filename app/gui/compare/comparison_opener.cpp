#include "app/gui/compare/comparison_opener.h"

#include "app/engine/local_engine.h"

namespace tl {
namespace {

struct ComparedSide {
    std::function<ServedFile(const Call&)> open;
    /// `host:`, or empty for this machine.
    std::string hostPrefix;
};

ComparisonPtr askToPair(Engine& engine, const requests::Pair& request, const Call& call)
try {
    return engine.ask(request, call);
} catch (const Error& error) {
    if (isLoss(error) || (request.options.rootA.empty() && request.options.rootB.empty()))
        throw;
    throw GroupRefused(error);
}

OpenedComparison pairOnOneMachine(const ComparedSide& a, const ComparedSide& b, bool isOneFile,
                                  const CompareOptions& options, const Call& call)
{
    const ServedFile reference = a.open(call);
    const ServedFile other = isOneFile ? reference : b.open(call);
    return {{reference, other},
            reference.engine,
            askToPair(*reference.engine, {reference.checkpoint, other.checkpoint, options}, call)};
}

TensorList tensorsToRead(const Comparison& paired, bool matchesValues)
{
    TensorList tensors = matchesValues ? paired.tensorsToMatch() : paired.unpaired();
    // Without a pair, the tab starts by showing the first of these.
    if (!matchesValues)
        tensors.resize(paired.pairs.empty() && !tensors.empty() ? 1 : 0);
    for (const TensorPair& pair : paired.pairs)
        tensors.insert(tensors.end(), {pair.a, pair.b});
    return tensors;
}

MirroredFile mirrorOf(const ServedFile& file, const std::string& hostPrefix, const std::vector<MirroredFile>& earlier)
{
    const auto unchanged = std::ranges::find_if(earlier, [&](const MirroredFile& kept) {
        return kept.original.engine == file.engine && kept.original.stamp == file.stamp;
    });
    if (unchanged != earlier.end())
        return *unchanged;
    return {file, mirrorCheckpoint(file.engine, file.checkpoint, hostPrefix + file.checkpoint->path)};
}

OpenedComparison pairAcrossMachines(const EnginePtr& here, const std::array<ComparedSide, 2>& sides,
                                    const WantedComparison& wanted, const Call& call)
{
    const CompareOptions& options = wanted.options;
    OpenedComparison opened{.engine = here, .room = roomForFetching()};
    std::vector<CheckpointPtr> readable;
    for (const auto& [open, hostPrefix] : sides) {
        const ServedFile& file = opened.sides.emplace_back(open(call));
        if (!hostPrefix.empty())
            opened.mirrors.push_back(mirrorOf(file, hostPrefix, wanted.mirrors));
        readable.push_back(hostPrefix.empty() ? file.checkpoint : opened.mirrors.back().mirror);
    }

    // Matching by values reads them, which has not been agreed to yet.
    requests::Pair request{readable[0], readable[1], options};
    request.options.matchValues = false;
    const ComparisonPtr byName = askToPair(*here, request, call);
    opened.bytesToMove = bytesToFetch(tensorsToRead(*byName, options.matchValues));
    request.options = options;
    if (opened.bytesToMove <= wanted.allowedBytes)
        opened.paired = options.matchValues ? here->ask(request, call) : byName;
    return opened;
}

} // namespace

std::function<OpenedComparison(const Call&)> comparisonOpener(const Place& a, const Place& b,
                                                              const WantedComparison& wanted)
{
    const requests::Open request{.readsAllFiles = wanted.readsAllFiles, .reading = wanted.reading};
    if (a.machine == b.machine)
        return std::bind_front(pairOnOneMachine, ComparedSide{a.opener(request)}, ComparedSide{b.opener(request)},
                               a == b, wanted.options);

    // This machine's own engine may be another process, which could not read a mirror.
    EnginePtr here = std::make_shared<LocalEngine>();
    const auto sideAt = [&](const Place& place) -> ComparedSide {
        if (place.machine->isRemote())
            return {place.opener(request), place.machine->spell({}).toStdString()};
        return {place.opener(request, [here](const Call&) { return here; })};
    };
    return std::bind_front(pairAcrossMachines, here, std::array{sideAt(a), sideAt(b)}, wanted);
}

} // namespace tl
