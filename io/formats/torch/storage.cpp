#include "io/formats/torch/storage.h"

#include "io/formats/pickle/arguments.h"
#include "io/formats/pickle/literals.h"
#include "model/core/arithmetic.h"
#include "model/core/text.h"

namespace tl::io {
namespace {

using pickle::Value;

constexpr std::size_t longestKey = 256;

StorageId makeId(std::string_view className, std::string_view key, std::uint64_t count)
{
    const auto type = typeOfStorageClass(className);
    if (!type)
        throw Error("unknown storage class '" + elided(className, 80) + "'");
    const std::uint64_t bytes = checkedProduct(count, elementBytes(type->dtype));
    return {*type, std::string(key.substr(0, longestKey)), bytes, 0, bytes};
}

/// Protocol 0 can only write an id as text: `('storage', <class 'torch.FloatStorage'>, '0', 'cpu', 6)`.
std::optional<StorageId> idFromText(std::string_view text)
{
    if (!text.starts_with("('storage'") || text.size() > 2 * longestKey)
        return std::nullopt;
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find('\''); end != std::string_view::npos; end = text.find('\'')) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    constexpr std::size_t className = 3;
    constexpr std::size_t key = 5;
    if (parts.size() <= key || !text.starts_with(", "))
        throw Error("a storage reference is malformed");
    text.remove_prefix(2);
    const std::int64_t count = pickle::parseDecimal(text.substr(0, text.find_first_of(",)"))).value_or(-1);
    return makeId(parts[className], parts[key], pickle::sizeFrom(Value(count), "storage size"));
}

} // namespace

std::optional<StorageId> storageIdOf(const pickle::Persistent& reference)
{
    const auto parts = reference.id.items();
    if (parts.empty() || parts[0].text() != "storage")
        return idFromText(reference.id.text());
    if (parts.size() < 5)
        throw Error::mismatch("storage reference", "5 items", std::to_string(parts.size()));
    const auto numberedKey = parts[2].scalar<std::int64_t>();
    const std::string key =
        numberedKey ? std::to_string(*numberedKey) : std::string(parts[2].text().substr(0, longestKey));
    StorageId id = makeId(parts[1].globalName(), key, pickle::sizeFrom(parts[4], "storage size"));
    if (const auto view = parts.size() > 5 ? parts[5].items() : std::span<const Value>(); view.size() == 3) {
        id.viewOffset = checkedProduct(pickle::sizeFrom(view[1], "storage offset"), elementBytes(id.type.dtype));
        id.viewBytes = checkedProduct(pickle::sizeFrom(view[2], "storage size"), elementBytes(id.type.dtype));
    }
    return id;
}

std::map<std::string, StorageId> storagesOf(const pickle::Pickle& pickle)
{
    std::map<std::string, StorageId> storages;
    for (const pickle::Persistent& reference : pickle.all<pickle::Persistent>()) {
        try {
            if (const auto id = storageIdOf(reference))
                storages.emplace(id->key, *id);
        } catch (const Error&) {
            continue; // The tensor that uses it reports this.
        }
    }
    return storages;
}

} // namespace tl::io
