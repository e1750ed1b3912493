#include "io/pieces/rank_files.h"

#include "io/base/member_merging.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/naming.h"

#include <fmt/core.h>

namespace tl::io {

std::string RankFile::storedName(const Tensor& tensor) const
{
    return joinedName(name.substr(0, name.rfind('.')), tensor.name);
}

RankJoiner::RankJoiner(const PieceFiles& files, std::string format) : m_files(files)
{
    result.path = files.path;
    result.format = std::move(format);
    result.orderIsRecorded = true;
}

std::vector<RankFile> RankJoiner::read(const std::map<std::size_t, std::string>& names)
{
    std::vector<RankFile> files;
    files.reserve(names.size());
    for (const auto& [rank, name] : names)
        files.push_back({rank, name});
    std::vector<std::string> faults(files.size());
    parallelFor(files.size(), m_files.set.stop, [&](std::uint64_t i) {
        const ArchiveEntry& entry = *m_files.entries.at(files[i].name);
        try {
            if (!entry.bytes)
                throw Error(entry.fault);
            Input input = m_files.set.inner(entry.bytes);
            input.placesShards = true;
            files[i].content = input.nested.read(input);
        } catch (const Error& error) {
            faults[i] = error.cause();
        }
    });
    std::vector<RankFile> readable;
    for (std::size_t i = 0; i < files.size(); ++i) {
        RankFile& file = files[i];
        if (!faults[i].empty()) {
            addLoss(fmt::format("rank {} cannot be read ({}: {})", file.rank, file.name, faults[i]));
            continue;
        }
        file.content.moduleVersions.resize(readable.empty() ? file.content.moduleVersions.size() : 0);
        adoptReports(file.content, {.label = file.name}, result);
        readable.push_back(std::move(file));
    }
    return readable;
}

void RankJoiner::requireRanks(const std::map<std::size_t, std::string>& names, std::size_t worldSize,
                              const std::function<std::string(std::size_t)>& nameOf)
{
    if (worldSize > limits::ranks)
        limits::refuse("ranks", limits::ranks);
    if (!names.empty() && names.rbegin()->first >= worldSize)
        throw Error(fmt::format("{} does not belong to a checkpoint of {}", names.rbegin()->second,
                                counted(worldSize, "rank")));
    for (std::size_t rank = 0; rank < worldSize; ++rank) {
        if (!names.contains(rank))
            addLoss(fmt::format("rank {} is missing ({})", rank, nameOf(rank)));
    }
}

void RankJoiner::warnOfUnrecordedWorldSize(std::size_t worldSize)
{
    result.warnings.push_back(
        "its files are those of " + counted(worldSize, "rank") +
        "; this layout does not record how many there were, so a lost last rank may go unnoticed");
}

void RankJoiner::addLoss(const std::string& sentence)
{
    m_losses.push_back(sentence);
    result.damage.emplace_back(sentence, result.path);
}

void RankJoiner::place(const RankFile& file, const Tensor& tensor, Shape origin, WholeTensors::Whole& whole)
{
    PlacedBox& box = whole.boxes.emplace_back(PlacedBox{tensor, std::move(origin), tensor.shape});
    box.values.name = file.storedName(tensor);
    if (!tensor.unavailable.empty())
        box.values.unavailable = file.name + ": " + tensor.unavailable;
}

void RankJoiner::addCopy(const RankFile& file, const Tensor& tensor)
{
    if (tensor.elementCount() != 0)
        m_copies.emplace_back(tensor).name = file.storedName(tensor);
}

void RankJoiner::addLeftover(const RankFile& file, const Tensor& tensor)
{
    m_leftovers.emplace_back(tensor).name = file.storedName(tensor);
}

void RankJoiner::joinWholes()
{
    std::ranges::move(wholes.addTo(result, m_losses), std::back_inserter(m_copies));
}

Checkpoint RankJoiner::finish()
{
    joinWholes();
    if (m_files.listsCopies)
        std::ranges::move(m_copies, std::back_inserter(m_leftovers));
    else if (!m_copies.empty())
        result.unread.push_back({Unread::Kind::SpareCopies, spareCopiesName,
                                 "the whole tensors do not need these " + counted(m_copies.size(), "stored tensor")});
    for (Tensor& tensor : m_leftovers) {
        tensor.isExtra = tensor.isBuried = true;
        result.add(std::move(tensor));
    }
    return std::move(result);
}

} // namespace tl::io
