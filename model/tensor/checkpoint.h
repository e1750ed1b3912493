#pragma once

#include "model/tensor/metadata.h"
#include "model/tensor/reading.h"
#include "model/tensor/tensor.h"
#include "model/tensor/unread.h"

#include <functional>
#include <map>
#include <set>
#include <stop_token>

namespace tl {

/// A class or function that a pickle names, or its protocol if PyTorch objects to that. Nothing is imported or called.
struct PickleGlobal {
    std::string name;
    /// Whether `torch.load(weights_only=True)` accepts it.
    bool allowed = false;

    auto operator<=>(const PickleGlobal&) const = default;
};

/// A part of a file that comes with a checksum.
struct ChecksummedPart {
    std::string name;
    SourcePtr bytes;
    /// Throws if the machine keeps it from finding out.
    std::function<bool(const ByteSource&, const std::stop_token&)> isIntact;
};

struct MemberFormat {
    std::string name;
    bool loadsWithWeightsOnly = true;
};

/// Where one rank's shard lies in the tensor that it is cut from.
struct ShardPlace {
    Shape whole;
    Shape origin;
};

/// By path, the stamp that a file or folder had just before it was read.
using PathStamps = std::map<std::string, std::string>;

/// What a file or folder holds. Readers fill it in; after `finish()` it does not change.
struct Checkpoint {
    std::string path;
    std::string format;
    /// Every file that was opened, so that none is ever overwritten.
    std::vector<std::string> files;
    /// Every file and folder whose change could change this checkpoint, even one that was missing or did not open.
    PathStamps stamps;
    /// By path, for a set of files.
    std::map<std::string, MemberFormat> memberFormats;
    std::vector<Tensor> tensors;
    /// Whether `tensors` is in the order in which they were saved or computed. If not, it is sorted by name.
    bool orderIsRecorded = false;
    MetadataNode metadata;
    std::set<PickleGlobal> globals;
    std::vector<ChecksummedPart> checksums;
    /// Oddities that lose nothing.
    std::vector<std::string> warnings;
    /// Loss that goes beyond single tensors, such as a cut-off file.
    std::vector<Error> damage;
    /// The one account of what was found but not read. It includes the tensors that are listed without values, unless
    /// they are damaged.
    std::vector<Unread> unread;
    /// The `_metadata` of PyTorch's state dicts: a map for each module, under the path that its tensors' names start
    /// with.
    std::vector<MetadataNode> moduleVersions;
    /// The bytes of a single file, decompressed. Null for a set of files.
    SourcePtr content;
    /// The names that the saver dropped because they are tied, each with the name of the tensor that has its values.
    /// A model's configuration does not spell such names out, so some of them may belong to no tensor of the model.
    std::map<std::string, std::string> droppedTies;
    /// The numbers in the configuration of its text model, such as `num_attention_heads`.
    std::map<std::string, double> modelSettings;
    /// How that configuration stretches the rotary embedding, such as `llama3`. Empty if it does not say.
    std::string ropeType;
    /// The names of the schemes in which it stores weights as several tensors, whether or not those are folded.
    std::set<std::string> schemes;
    /// The layout in which several ranks have saved it, such as `DeepSpeed ZeRO`, if joining their files is optional.
    /// It is set whether or not they were joined.
    std::string pieces;
    /// By the position of a tensor, for the file of one rank that was read with `Input::placesShards`.
    std::map<std::size_t, ShardPlace> shardPlaces;
    Reading reading;
    /// For each tensor that is the very same data as an earlier one, the index of the first.
    std::map<std::size_t, std::size_t> ties;
    /// Holds views of its tensors. A source's own cache cannot, since a view keeps its source alive.
    std::shared_ptr<const CacheScope> cache = std::make_shared<CacheScope>();

    /// Adds a tensor, within the limits.
    void add(Tensor tensor);
    /// Makes the names valid and unique, and orders the tensors. This is enough for a member of a larger set.
    void settleNames();
    /// Settles the names, finds the ties, and completes `unread`.
    void finish();

    /// How it would be listed in the `memberFormats` of a set.
    MemberFormat asMember() const;
    bool hasFoldedWeights() const { return reading.weights != QuantizedWeights::Stored && !schemes.empty(); }
    bool listsQuantizedParts() const { return reading.weights == QuantizedWeights::Stored && !schemes.empty(); }
    bool listsPieces() const { return !reading.consolidates && !pieces.empty(); }
    const Tensor* find(std::string_view name) const;
    /// Names of the other tensors that are the same data as this one.
    std::vector<std::string> tiedNames(std::size_t index) const;
    std::size_t indexOf(const Tensor& tensor) const { return static_cast<std::size_t>(&tensor - tensors.data()); }

private:
    std::size_t m_nameBytes = 0;
};

using CheckpointPtr = std::shared_ptr<const Checkpoint>;
/// Tensors of a checkpoint that outlives the list.
using TensorList = std::vector<const Tensor*>;

TensorList allTensors(const Checkpoint& checkpoint);

/// Metadata keys of hook dumps.
inline constexpr std::string_view orderKey = "tensorloupe.order";
/// The same for a mapping that the Python package has saved. It makes no hook dump, since that may hold weights.
inline constexpr std::string_view mappingOrderKey = "tensorloupe.mapping_order";
inline constexpr std::string_view precisionKey = "tensorloupe.precision";
inline constexpr std::string_view followKey = "tensorloupe.follow";
inline constexpr std::string_view unfollowedKey = "tensorloupe.unfollowed";
inline constexpr std::string_view unseenKey = "tensorloupe.unseen";
inline constexpr std::string_view lostKey = "tensorloupe.lost";

/// The metadata key under which a GGUF names its architecture.
inline constexpr std::string_view architectureKey = "general.architecture";
/// The metadata key under which ComfyUI names the format of each quantized layer.
inline constexpr std::string_view comfyLayersKey = "_quantization_metadata";

} // namespace tl
