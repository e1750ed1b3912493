#include "io/open/file_set.h"

#include "io/base/file_names.h"
#include "io/base/impostors.h"
#include "io/base/member_merging.h"
#include "io/formats/torch/reader.h"
#include "io/open/detect.h"
#include "io/open/extensions.h"
#include "io/open/gguf_parts.h"
#include "io/open/member_files.h"
#include "io/open/set_members.h"
#include "io/open/siblings.h"
#include "model/core/display.h"
#include "model/runtime/scheduler.h"

#include <filesystem>

namespace tl::io {
namespace {

/// `007_norm`, or names that differ in nothing but their numbers.
bool areNumbered(const std::vector<std::string>& stems)
{
    const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
    const auto withoutDigits = [&](std::string name) {
        std::erase_if(name, isDigit);
        return name;
    };
    return std::ranges::all_of(stems,
                               [&](const std::string& stem) { return !stem.empty() && isDigit(stem.front()); }) ||
           std::ranges::all_of(
               stems, [&](const std::string& stem) { return withoutDigits(stem) == withoutDigits(stems.front()); });
}

/// Empty if the entry cannot be read.
std::string headOfEntry(const ArchiveEntry& entry)
try {
    return entry.bytes ? headOf(*entry.bytes) : std::string();
} catch (const Error&) {
    return {};
}

class SetReader {
public:
    SetReader(const Input& set, const Archive& archive, FolderScope scope, Checkpoint& checkpoint)
        : m_set(set),
          m_archive(archive),
          m_members(archive, set.consolidates),
          m_scope(scope),
          m_checkpoint(checkpoint),
          m_path(checkpoint.path)
    {
    }

    void readAll()
    {
        const SetMember* model = m_members.model();
        const std::string lostTag = m_members.describeLostTag();
        if (!lostTag.empty() && m_set.consolidates && model == nullptr)
            throw Error(lostTag);
        if (!lostTag.empty())
            m_checkpoint.unread.push_back(
                {model == nullptr ? Unread::Kind::Part : Unread::Kind::BesideModel, "latest", lostTag});
        if (model != nullptr) {
            try {
                takeAsMain(read(*model), *model);
            } catch (const Error& error) {
                throw blame(*model, error.cause());
            }
        }
        readOthers(model);
        if (!m_hasRead)
            refuseEmptySet();
        if (const SetMember* pieces = m_members.mainPieces())
            notePieces(*pieces);
    }

    /// Reads, or accounts for, each member but the main one.
    void readOthers(const SetMember* main)
    {
        const std::vector<SetMember>& members = m_members.all();
        std::vector<MemberFile> files(members.size());
        std::vector<std::uint8_t> isLeftOut(members.size());
        parallelFor(members.size(), m_set.stop, [&](std::uint64_t i) {
            const bool isAside = main != nullptr || (isFolder() && isHiddenPath(members[i].entry->name));
            if (&members[i] == main)
                return;
            if (isAside && m_scope == FolderScope::Model && !m_members.isModuleOfModel(members[i]))
                isLeftOut[i] = mayHoldTensors(members[i]) ? 1 : 0;
            else
                files[i] = tryToReadMember(members[i]);
        });

        if (!m_hasRead)
            startDump(files);
        std::vector<std::string> shardNames;
        for (std::size_t i = 0; i < members.size(); ++i) {
            const std::string name = members[i].label();
            if (isLeftOut[i] != 0) {
                m_checkpoint.unread.push_back({Unread::Kind::BesideModel, name, "it is not part of the model"});
            } else if (files[i].content) {
                add(std::move(*files[i].content), members[i],
                    main != nullptr && !m_members.isModuleOfModel(members[i]));
                // The first part of a GGUF has reported the others itself.
                if (laterGgufPartsOf(name).empty())
                    shardNames.push_back(name);
            } else if (!files[i].cause.empty()) {
                reportFailure(members[i], files[i], main != nullptr);
            }
        }
        reportMissingShards(shardNames);
        if (main == nullptr || m_scope == FolderScope::AllFiles) {
            for (const std::string& rank : m_members.missingRanks())
                m_checkpoint.unread.push_back({Unread::Kind::Part, rank, "this file is missing"});
        }
        std::ranges::copy(m_members.warnings(), std::back_inserter(m_checkpoint.warnings));
        if (constexpr std::size_t mostNamed = 5; !m_passedOver.empty())
            m_checkpoint.warnings.push_back("passed over " + counted(m_passedOver.size(), "file") +
                                            " in no format of tensors: " + displayNames(m_passedOver, mostNamed));
    }

    /// The checkpoint has content already, and the members only add to it.
    void keepContent() { m_hasRead = m_hasMain = true; }

private:
    bool isFolder() const { return !m_set.bytes; }

    /// For pieces, that of their folder.
    static std::string pathInSet(const SetMember& member)
    {
        return member.kind == SetMember::Kind::Pieces ? member.stem : member.entry->name;
    }

    Error blame(const SetMember& member, const std::string& cause) const
    {
        const std::string path = pathInSet(member);
        if (path.empty())
            return Error(cause, m_path);
        return isFolder() ? Error(cause, (std::filesystem::path(m_path) / path).string())
                          : Error(path + ": " + cause, m_path);
    }

    void notePieces(const SetMember& member)
    {
        if (member.layout != nullptr && !member.layout->isAlwaysJoined)
            m_checkpoint.pieces = member.layout->title;
    }

    Checkpoint readPieces(const SetMember& member) const
    try {
        return member.layout->join({m_set, blame(member, {}).file(), member.pieces, finderBeside(member),
                                    m_scope == FolderScope::AllFiles && isFolder()});
    } catch (const Error& error) {
        // Only the cause is passed on.
        throw Error(Error(error.cause(), {}, error.tensor()).what());
    }

    Checkpoint read(const SetMember& member) const
    {
        Checkpoint content;
        if (member.kind == SetMember::Kind::File)
            content = readEntry(m_set, *member.entry);
        else if (member.kind == SetMember::Kind::Pieces)
            content = readPieces(member);
        else if (!member.entry->bytes)
            throw Error(member.entry->fault);
        else if (member.kind == SetMember::Kind::Sharded)
            content = readSharded(member);
        else
            content = readUnzipped(member);
        // Pieces are a model, whatever their folder is called.
        completeFromSiblings(m_set, member.entry->name.substr(member.folder().size()),
                             member.kind == SetMember::Kind::Pieces ? "model" : member.stem, finderBeside(member),
                             content);
        return content;
    }

    MemberFile tryToReadMember(const SetMember& member) const
    {
        MemberFile file = tryToRead([&] { return read(member); });
        // Reading a log fails if it has grown since the folder was listed.
        const bool mayBeGrowingLog = isFolder() && member.kind == SetMember::Kind::File && !file.content &&
                                     file.failure == MemberFile::Failure::Damaged;
        return mayBeGrowingLog ? asHarmlessFile(*member.entry).value_or(file) : file;
    }

    Checkpoint readSharded(const SetMember& member) const
    {
        // An index that failed to parse is parsed again, for the reason.
        if (member.index.shards.empty() && !parseShardIndex(*member.entry->bytes))
            throw Error("it is named like a shard index, but is not JSON with a weight_map");
        return readShards(m_set, member.entry->bytes->file(), member.index, finderBeside(member), m_scope);
    }

    ShardFinder finderBeside(const SetMember& member) const
    {
        return [this, folder = member.folder()](const std::string& name) {
            const ArchiveEntry* entry = m_members.find(folder + name);
            return entry != nullptr ? std::optional(*entry) : std::nullopt;
        };
    }

    Checkpoint readUnzipped(const SetMember& member) const
    {
        Checkpoint content;
        content.path = member.entry->bytes->file();
        const Input input = m_set.inner(member.entry->bytes);
        addOtherEntries(input, readTorchFolder(input, m_archive, member.folder(), content), content);
        for (Tensor& tensor : content.tensors)
            tensor.isBuried = true;
        for (const ArchiveEntry& entry : m_archive.entries) {
            if (isFolder() && entry.bytes && entry.name.starts_with(member.folder()))
                content.files.push_back(entry.bytes->file());
        }
        return content;
    }

    /// A large file is judged by its first bytes. A small one is read, as `training_args.bin` holds no tensor.
    bool mayHoldTensors(const SetMember& member) const
    {
        constexpr std::uint64_t largestRead = 256 << 10;
        const ArchiveEntry& entry = *member.entry;
        if (member.kind != SetMember::Kind::File || !describeOtherFormatByName(entry.name).empty())
            return true;
        if (entry.bytes && entry.bytes->size() > largestRead && isKnownFormat(headOfEntry(entry)))
            return true;
        const MemberFile file = tryToReadMember(member);
        if (file.content)
            return !file.content->tensors.empty() || !file.content->unread.empty() || !file.content->damage.empty();
        return !file.isHarmless(entry);
    }

    void takeAsMain(Checkpoint content, const SetMember& member)
    {
        content.path = m_path;
        if (member.kind != SetMember::Kind::Sharded && member.kind != SetMember::Kind::Pieces && isFolder())
            content.memberFormats.try_emplace(member.entry->bytes->file(), content.asMember());
        for (Tensor& tensor : content.tensors) {
            if (tensor.name.empty() && member.kind != SetMember::Kind::Sharded)
                tensor.name = std::filesystem::path(member.stem).filename().string();
        }
        std::ranges::move(m_checkpoint.unread, std::back_inserter(content.unread));
        std::ranges::move(m_checkpoint.damage, std::back_inserter(content.damage));
        std::ranges::move(m_checkpoint.warnings, std::back_inserter(content.warnings));
        std::ranges::move(m_checkpoint.files, std::back_inserter(content.files));
        if (!isFolder())
            content.content = nullptr;
        m_checkpoint = std::move(content);
        m_hasRead = m_hasMain = true;
    }

    void startDump(const std::vector<MemberFile>& files)
    {
        m_checkpoint.format = "folder";
        m_checkpoint.orderIsRecorded = true;
        std::vector<std::string> stems;
        for (std::size_t i = 0; i < files.size(); ++i) {
            const std::optional<Checkpoint>& content = files[i].content;
            if (!content || content->tensors.empty())
                continue;
            stems.push_back(m_members.all()[i].stem);
            m_checkpoint.orderIsRecorded &= content->orderIsRecorded || content->tensors.size() <= 1;
            m_onlyCheckpoint = stems.size() == 1 ? &m_members.all()[i] : nullptr;
        }
        m_checkpoint.orderIsRecorded &= areNumbered(stems);
    }

    void add(Checkpoint content, const SetMember& member, bool isBesideModel)
    {
        const bool isFolderOfItsOwn =
            member.kind == SetMember::Kind::Unzipped || member.kind == SetMember::Kind::Pieces;
        const bool keepsNames = &member == m_onlyCheckpoint && (!isFolder() || isFolderOfItsOwn);
        if (keepsNames)
            takeAsMain(std::move(content), member);
        else
            addUnderItsPath(std::move(content), member, isBesideModel);
        if (!isBesideModel)
            notePieces(member);
    }

    void addUnderItsPath(Checkpoint content, const SetMember& member, bool isBesideModel)
    {
        if (isBesideModel || m_hasMain) {
            for (Tensor& tensor : content.tensors)
                tensor.isExtra |= !isBesideModel;
            content.metadata = {}; // The metadata stays that of the model, which an export takes along.
            m_checkpoint.content = nullptr;
        }
        addMember(content, {member.stem, member.label()}, m_checkpoint);
        m_hasRead = true;
    }

    void reportFailure(const SetMember& member, const MemberFile& file, bool isBesideModel)
    {
        const ArchiveEntry& entry = *member.entry;
        const bool isForeign = file.failure == MemberFile::Failure::Foreign;
        const std::string otherFormat = describeOtherFormatByName(entry.name);
        // In a dump, a file with the name of a tensor file is a member that is broken.
        const bool isBrokenMember = isNamedLikeTensors(entry.name) && isFolder() && !isBesideModel;
        if (file.isHarmless(entry)) {
            if (file.seemsToBe == NotATensorFile::Content::Unknown && !isHiddenPath(entry.name))
                m_passedOver.push_back(entry.name);
        } else if (isForeign && !otherFormat.empty()) {
            m_checkpoint.unread.push_back({Unread::Kind::Part, entry.name, otherFormat});
        } else if (file.failure == MemberFile::Failure::Damaged || (isForeign && isBrokenMember)) {
            m_checkpoint.damage.push_back(blame(member, file.cause));
        } else {
            m_checkpoint.unread.push_back({Unread::Kind::Part, entry.name, file.cause});
        }
    }

    void reportMissingShards(const std::vector<std::string>& names)
    {
        for (const std::string& shard : missingShardsOf(names)) {
            if (m_members.find(shard) == nullptr)
                m_checkpoint.unread.push_back({Unread::Kind::Part, shard, "this shard is missing"});
        }
    }

    [[noreturn]] void refuseEmptySet() const
    {
        if (!m_checkpoint.damage.empty())
            throw Error(m_checkpoint.damage.front());
        const std::string lack = isFolder()
                                     ? "the folder has no safetensors, PyTorch, GGUF or NumPy file"
                                     : "this archive has no data.pkl, no .npy entry, and no checkpoint inside it";
        if (m_checkpoint.unread.empty())
            throw NotATensorFile(lack);
        const std::string first = m_checkpoint.unread.front().text();
        throw UnsupportedFormat(isFolder() ? first : lack + " that opens (" + first + ")");
    }

    const Input& m_set;
    const Archive& m_archive;
    SetMembers m_members;
    FolderScope m_scope;
    Checkpoint& m_checkpoint;
    std::string m_path;
    const SetMember* m_onlyCheckpoint = nullptr;
    /// The files that only their names show to be harmless.
    std::vector<std::string> m_passedOver;
    bool m_hasRead = false;
    bool m_hasMain = false;
};

} // namespace

void readFileSet(const Input& set, const Archive& archive, FolderScope scope, Checkpoint& checkpoint)
{
    SetReader(set, archive, scope, checkpoint).readAll();
}

void addOtherEntries(const Input& set, const Archive& others, Checkpoint& checkpoint)
{
    if (others.entries.empty())
        return;
    SetReader reader(set, others, FolderScope::AllFiles, checkpoint);
    reader.keepContent();
    reader.readOthers(nullptr);
}

} // namespace tl::io
