#include "io/pieces/whole_tensors.h"

#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl::io {
namespace {

using Whole = WholeTensors::Whole;

/// Keeps one box for each place, a readable one if there is any. The others' values go to `copies`.
void dropCopies(Whole& whole, std::vector<Tensor>& copies, std::vector<std::string>& unlikeCopies)
{
    std::map<std::pair<Shape, Shape>, std::size_t> places;
    std::vector<PlacedBox> kept;
    bool areAlike = true;
    for (PlacedBox& box : whole.boxes) {
        const auto [place, isNew] = places.try_emplace({box.origin, box.shape}, kept.size());
        if (isNew) {
            kept.push_back(std::move(box));
            continue;
        }
        Tensor& first = kept[place->second].values;
        if (!first.source)
            std::swap(first, box.values);
        areAlike = areAlike && (!box.values.source || startAlike(first, box.values));
        copies.push_back(std::move(box.values));
    }
    whole.boxes = std::move(kept);
    if (!areAlike)
        unlikeCopies.push_back(whole.description.name);
}

void requireWholeCover(const Whole& whole, const std::vector<std::string>& losses)
{
    if (whole.boxes.size() > limits::ranks)
        limits::refuse("pieces of one tensor", limits::ranks);
    std::uint64_t covered = 0;
    for (const PlacedBox& box : whole.boxes) {
        if (!box.values.source)
            throw Error("a piece cannot be read: " + box.values.unavailable);
        if (!liesWithin(box, whole.grid) || box.values.elementCount() != elementsOf(box.shape))
            throw Error(fmt::format("a piece of {} at {} does not fit into {}", displayList(box.values.shape),
                                    displayList(box.origin), displayList(whole.grid)));
        if (box.values.dtype != whole.description.dtype)
            throw Error::mismatch("dtype of a piece", std::string(info(whole.description.dtype).name),
                                  std::string(info(box.values.dtype).name));
        covered += elementsOf(box.shape);
    }
    if (anyOverlap(whole.boxes))
        throw Error("its pieces overlap");
    if (const std::uint64_t total = elementsOf(whole.grid); covered != total) {
        constexpr std::size_t mostNamed = 3;
        throw Error(fmt::format("no piece holds {} of its {}{}", groupDigits(total - covered), counted(total, "value"),
                                losses.empty() ? "; the file of a rank may be missing"
                                               : ": " + displayNames(losses, mostNamed)));
    }
}

/// Two names whose pieces are the same data are tied, and so get one source.
std::string placementOf(const Whole& whole)
{
    std::string text = displayList(whole.grid);
    for (const auto& [values, origin, shape] : whole.boxes) {
        text += fmt::format("{} {} {}{}{}{}{}{}", static_cast<const void*>(values.source.get()), values.byteOffset,
                            info(values.dtype).name, displayList(values.strides), displayList(origin),
                            displayList(shape), values.encoding.negated, values.encoding.conjugated);
    }
    return text;
}

Tensor joinBoxes(Whole& whole, const std::string& path)
{
    const Tensor& description = whole.description;
    if (whole.boxes.empty()) {
        Tensor empty{.dtype = description.dtype, .shape = description.shape};
        empty.attach(memorySource({}, path), 0);
        return empty;
    }
    if (whole.boxes.size() == 1)
        return reshapedTensor(whole.boxes.front().values, description.shape);
    if (isPacked(description.dtype))
        throw Error("pieces of " + std::string(info(description.dtype).name) + " cannot be joined");
    const std::size_t count = whole.boxes.size();
    Tensor tensor = tensorOfBoxes(whole.grid, std::move(whole.boxes));
    tensor.shape = description.shape;
    tensor.storageNote = "joined from " + counted(count, "piece");
    return tensor;
}

} // namespace

std::string typeAndShapeOf(DType dtype, const Shape& shape)
{
    return std::string(info(dtype).name) + " " + displayList(shape);
}

WholeTensors::Whole& WholeTensors::declare(const std::string& name, DType dtype, const Shape& shape)
{
    const auto [found, isNew] = m_byName.try_emplace(name);
    if (isNew) {
        if (m_wholes.size() >= limits::tensors)
            limits::refuse("tensors", limits::tensors);
        Whole whole{{.name = name, .dtype = dtype, .shape = shape}, shape};
        whole.description.validateLayout();
        found->second = &m_wholes.emplace_back(std::move(whole));
    }
    Whole& whole = *found->second;
    const Tensor& known = whole.description;
    if (known.dtype != dtype || known.shape != shape)
        whole.fault = fmt::format("it is {} in one file, and {} in another", typeAndShapeOf(known.dtype, known.shape),
                                  typeAndShapeOf(dtype, shape));
    return whole;
}

WholeTensors::Whole& WholeTensors::declareFlat(const std::string& name, DType dtype, const Shape& shape)
{
    Whole& whole = declare(name, dtype, shape);
    whole.grid = {whole.description.elementCount()};
    return whole;
}

std::vector<Tensor> WholeTensors::addTo(Checkpoint& checkpoint, const std::vector<std::string>& losses)
{
    std::vector<Tensor> copies;
    std::vector<std::string> unlikeCopies;
    std::unordered_map<std::string, std::size_t> joinedAt;
    for (Whole& whole : m_wholes) {
        const Tensor& description = whole.description;
        Tensor tensor = description;
        try {
            std::erase_if(whole.boxes, [](const PlacedBox& box) { return elementsOf(box.shape) == 0; });
            dropCopies(whole, copies, unlikeCopies);
            if (!whole.fault.empty())
                throw Error(whole.fault);
            requireWholeCover(whole, losses);
            const std::string placement = typeAndShapeOf(description.dtype, description.shape) + placementOf(whole);
            const auto earlier = joinedAt.find(placement);
            tensor =
                earlier != joinedAt.end() ? checkpoint.tensors[earlier->second] : joinBoxes(whole, checkpoint.path);
            joinedAt.try_emplace(placement, checkpoint.tensors.size());
        } catch (const Error& error) {
            tensor.markDamaged(error.cause());
        }
        tensor.name = description.name;
        tensor.isExtra = description.isExtra;
        tensor.isBuried = tensor.isComposite = true;
        tensor.accessor.clear();
        checkpoint.add(std::move(tensor));
    }
    const auto isStepCounter = [](const std::string& name) {
        return name.starts_with("optimizer.") && name.ends_with(".step");
    };
    if (const auto counter = std::ranges::find_if(unlikeCopies, isStepCounter); counter != unlikeCopies.end())
        checkpoint.damage.emplace_back("the ranks differ in " + *counter + ", so their files are not of one save",
                                       checkpoint.path);
    else if (constexpr std::size_t mostNamed = 3; !unlikeCopies.empty())
        checkpoint.warnings.push_back("the ranks hold different copies of " + displayNames(unlikeCopies, mostNamed) +
                                      "; that of the lowest rank is shown");
    m_byName.clear();
    m_wholes.clear();
    return copies;
}

bool startAlike(const Tensor& one, const Tensor& other)
try {
    constexpr std::uint64_t mostCompared = 1024;
    const auto startOf = [&](const Tensor& tensor) {
        const std::size_t count = std::min(mostCompared, tensor.elementCount());
        std::vector<std::byte> bytes(count * elementBytes(tensor.dtype));
        TensorReader(tensor).read(0, count, bytes.data());
        return bytes;
    };
    return startOf(one) == startOf(other);
} catch (const Error&) {
    return false;
}

} // namespace tl::io
