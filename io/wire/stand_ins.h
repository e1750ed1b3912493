#pragma once

#include "io/wire/cell_planes.h"
#include "io/wire/fields.h"
#include "model/layout/step_text.h"
#include "model/tensor/byte_source.h"

namespace tl::wire {

// The values that cannot travel as they are, since they hold pointers or compiled code, and what goes in their place.

/// Deletes the window's copy of what an engine has handed out, and tells the engine.
struct Borrowed {
    HandleId id;
    ReleaseHandle link;

    template <class T>
    void operator()(const T* copy) const
    {
        delete copy;
        (*link)(id);
    }
};

/// An answer holds the id and the value. A request holds the id alone.
template <class T>
void save(Encoder& out, const std::shared_ptr<const T>& handle)
{
    out(handle != nullptr);
    if (handle && out.keep) {
        out(out.keep(handle), *handle);
    } else if (handle) {
        const Borrowed* borrowed = std::get_deleter<Borrowed>(handle);
        if (borrowed == nullptr || borrowed->link != out.link)
            throw Error("this was opened over an earlier connection; reload it");
        out(borrowed->id);
    }
}

template <class T>
void load(Decoder& in, std::shared_ptr<const T>& handle)
{
    bool isPresent = false;
    in(isPresent);
    require(isPresent || std::is_same_v<T, Cause>, "handle");
    if (!isPresent)
        return;
    HandleId id;
    in(id);
    if (in.find) {
        const Handle found = in.find(id);
        require(std::holds_alternative<std::shared_ptr<const T>>(found), "handle");
        handle = std::get<std::shared_ptr<const T>>(found);
    } else {
        require(in.link != nullptr, "handle");
        const std::shared_ptr<T> copy(new T, Borrowed{id, in.link});
        in(*copy);
        handle = copy;
    }
}

inline void save(Encoder& out, const Error& error)
{
    out(error.cause(), error.file(), error.tensor());
}

inline void load(Decoder& in, Error& error)
{
    std::array<std::string, 3> parts;
    in(parts[0], parts[1], parts[2]);
    error = Error(parts[0], parts[1], parts[2]);
}

inline void save(Encoder& out, const std::vector<RenameRule>& rules)
{
    out(cereal::make_size_tag(rules.size()));
    for (const RenameRule& rule : rules)
        out(rule.pattern(), rule.replacement());
}

inline void load(Decoder& in, std::vector<RenameRule>& rules)
{
    std::vector<std::pair<std::string, std::string>> texts;
    in(texts);
    for (const auto& [pattern, replacement] : texts)
        rules.emplace_back(pattern, replacement);
}

/// These travel as the text that a user would type, and so are checked by their parsers.
template <class T>
concept Typed = std::same_as<T, LayoutRule> || std::same_as<T, Acceptance> || std::same_as<T, NamePattern>;

template <Typed T>
void save(Encoder& out, const T& value)
{
    out(value.text());
}

template <Typed T>
void load(Decoder& in, T& value)
{
    std::string text;
    in(text);
    value = T::parse(text);
}

inline void save(Encoder& out, const Steps& steps)
{
    out(stepsText(steps));
}

inline void load(Decoder& in, Steps& steps)
{
    std::string text;
    in(text);
    steps = parseSteps(text);
}

inline void save(Encoder& out, const MetadataNode& node)
{
    out(node.key, node.kind, node.text);
    save(out, node.children);
}

inline void load(Decoder& in, MetadataNode& node)
{
    require(++in.depth <= limits::nesting, "nesting");
    in(node.key, node.kind, node.text);
    load(in, node.children);
    --in.depth;
}

/// A tensor travels as its description. Its source keeps only the name of its file.
template <class Archive, class SomeTensor>
void describe(Archive& archive, SomeTensor& tensor)
{
    archive(tensor.name, tensor.dtype, tensor.damaged, tensor.isExtra, tensor.isBuried, tensor.isFollowed,
            tensor.isQuantizedPart, tensor.shape, tensor.strides, tensor.unavailable, tensor.storageNote,
            tensor.accessor, tensor.isComposite, tensor.parameter, tensor.isParameterInferred);
}

inline void save(Encoder& out, const Tensor& tensor)
{
    describe(out, tensor);
    out(tensor.quantized ? std::optional(*tensor.quantized) : std::nullopt);
    out(tensor.source ? std::optional(tensor.source->file()) : std::nullopt);
    out(tensor.update != nullptr);
    if (const auto& update = tensor.update)
        out(update->module, update->rank, update->scale, update->isRescaled, update->values.shape);
}

/// An update lacks its base and its factors, which only the engine reads.
inline void loadUpdate(Decoder& in, Tensor& tensor)
{
    bool isPresent = false;
    in(isPresent);
    if (!isPresent)
        return;
    in.charge(sizeof(LoraUpdate));
    LoraUpdate update{
        .values = {.name = tensor.name, .id = newTensorId(), .dtype = DType::F32, .source = tensor.source}};
    in(update.module, update.rank, update.scale, update.isRescaled, update.values.shape);
    checkValue(std::as_const(update.values));
    tensor.update = std::make_shared<LoraUpdate>(std::move(update));
}

inline void load(Decoder& in, Tensor& tensor)
{
    std::optional<std::string> file;
    std::optional<QuantizedForm> form;
    describe(in, tensor);
    in(form, file);
    if (form)
        tensor.quantized = std::make_shared<QuantizedForm>(std::move(*form));
    checkValue(std::as_const(tensor));
    tensor.id = newTensorId();
    if (file) {
        SourcePtr& source = in.sources[*file];
        if (!source)
            source = unreadableSource(*file);
        tensor.source = source;
    }
    loadUpdate(in, tensor);
}

/// What only reading and exporting need stays with the engine.
template <class Archive>
void serialize(Archive& archive, Checkpoint& file)
{
    archive(file.path, file.format, file.files, file.memberFormats, file.tensors, file.orderIsRecorded, file.metadata,
            file.globals, file.warnings, file.damage, file.unread, file.droppedTies, file.modelSettings, file.ropeType,
            file.schemes, file.pieces, file.reading, file.ties);
    if constexpr (Archive::is_loading::value)
        checkValue(std::as_const(file));
}

/// A pointer travels as its position in one of the two sides.
inline void point(Encoder& out, const Tensor* tensor, std::size_t side)
{
    out(out.sides.at(side)->indexOf(*tensor));
}

inline void point(Decoder& in, const Tensor*& tensor, std::size_t side)
{
    std::size_t index = 0;
    in(index);
    require(in.sides.at(side) && index < in.sides[side]->tensors.size(), "tensor");
    tensor = &in.sides[side]->tensors[index];
}

template <class Archive>
void point(Archive& archive, TensorList& tensors, std::size_t side)
{
    std::size_t count = tensors.size();
    archive(cereal::make_size_tag(count));
    if constexpr (Archive::is_loading::value) {
        archive.charge(count * sizeof(const Tensor*));
        tensors.resize(count);
    }
    for (const Tensor*& tensor : tensors)
        point(archive, tensor, side);
}

template <class Archive>
void serialize(Archive& archive, TensorPair& pair)
{
    auto& [a, b, droppedA, droppedB, nameOfPart, step, status, metrics, layout, isLaidOutByPairing, isConverted,
           isExpectedTransposed, certainty, isPartial, dropsPadding, differsOnlyAsPart, isPassedOver, limit, noise,
           cause, error, notes] = pair;
    point(archive, a, 0);
    point(archive, b, 1);
    archive(droppedA, droppedB, nameOfPart, step, status, metrics, layout, isLaidOutByPairing, isConverted,
            isExpectedTransposed, certainty, isPartial, dropsPadding, differsOnlyAsPart, isPassedOver, limit, noise,
            cause, error, notes);
    if constexpr (Archive::is_loading::value)
        checkValue(std::as_const(pair));
}

template <class Archive>
void serialize(Archive& archive, Mask& mask)
{
    auto& [tensor, isAdditive, hidden] = mask;
    bool isOfB = false;
    if constexpr (Archive::is_saving::value) {
        const auto isTheMask = [&mask](const Tensor& each) { return &each == mask.tensor; };
        isOfB = std::ranges::any_of(archive.sides[1]->tensors, isTheMask);
    }
    archive(isOfB);
    point(archive, tensor, isOfB ? 1 : 0);
    archive(isAdditive, hidden);
}

template <class Archive>
void serialize(Archive& archive, Comparison& comparison)
{
    auto& [a, b, options, pairs, orderIsRecorded, usualAxisOrders, onlyA, onlyB, incidentalA, incidentalB, architecture,
           ignored, ignoredParts, mask, warnings, unread, besideModel, errors, rule, precision, isFollowed, verdict,
           doubts, firstDivergence, lastGood, divergences] = comparison;
    archive(options, pairs, orderIsRecorded, usualAxisOrders, architecture, ignored, ignoredParts, mask, warnings,
            unread, besideModel, errors, rule, precision, isFollowed, verdict, doubts, firstDivergence, lastGood,
            divergences);
    point(archive, onlyA, 0);
    point(archive, onlyB, 1);
    point(archive, incidentalA, 0);
    point(archive, incidentalB, 1);
    if constexpr (Archive::is_loading::value) {
        a = archive.sides[0];
        b = archive.sides[1];
        checkValue(std::as_const(comparison));
    }
}

inline void save(Encoder& out, const Pictures& pictures)
{
    out(pictures.pooling, pictures.spreads);
    for (const std::vector<PicturePtr>* layers : {&pictures.overviews, &pictures.details}) {
        out(cereal::make_size_tag(layers->size()));
        for (const PicturePtr& picture : *layers) {
            out(cereal::make_size_tag(picture->size()));
            for (const PictureTile& tile : *picture) {
                out(tile.tile, cereal::make_size_tag(tile.channels.size()));
                for (const PooledMatrix& plane : tile.channels)
                    out(plane.rows, plane.columns, plane.rowProfile, plane.columnProfile,
                        packCells(plane.cells, pictures.pooling));
            }
        }
    }
}

inline void load(Decoder& in, PooledMatrix& plane)
{
    std::string packed;
    in(plane.rows, plane.columns, plane.rowProfile, plane.columnProfile, packed);
    const std::size_t cells = plane.rowProfile.size() * plane.columnProfile.size();
    in.charge(cells * sizeof(Pool));
    plane.cells = unpackCells(packed, cells);
    checkValue(std::as_const(plane));
}

inline void load(Decoder& in, PictureTile& tile)
{
    in(tile.tile, tile.channels);
}

inline void load(Decoder& in, Pictures& pictures)
{
    in(pictures.pooling, pictures.spreads);
    for (std::vector<PicturePtr>* layers : {&pictures.overviews, &pictures.details}) {
        std::vector<Picture> loaded;
        in(loaded);
        for (Picture& picture : loaded)
            layers->push_back(std::make_shared<const Picture>(std::move(picture)));
    }
}

} // namespace tl::wire
