#include "io/formats/torch/embedded_bytes.h"

#include "io/base/impostors.h"
#include "io/base/member_merging.h"
#include "io/formats/ndarray/array.h"
#include "io/formats/torch/torch_types.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/dtype_spelling.h"
#include "model/tensor/naming.h"

#include <algorithm>

namespace tl::io {
namespace {

bool isDtypeWord(std::string_view word)
{
    constexpr std::size_t longestWord = 32;
    if (word.empty() || word.size() > longestWord)
        return false;
    const std::string name = canonicalDtypeName(word);
    return dtypeOfDescr(word) != DType::Unknown || name == "f16" || name == "bf16" || name == "f32" || name == "f64";
}

/// That of SHA-512.
constexpr std::uint64_t longestHash = 64;

bool mayBeAnArray(const ByteSource& bytes, const std::string& name, bool liesBesideDtype)
{
    const std::string key = asciiLower(name.substr(name.rfind('.') + 1));
    if (bytes.size() <= longestHash &&
        (key == "sha" || key.ends_with("_id") ||
         mentions(key, {"hash", "sha1", "sha2", "sha5", "md5", "digest", "checksum", "uuid"})))
        return false;
    // Below this, bytes that no dtype describes are hashes, dates and the like.
    constexpr std::uint64_t smallestUndescribed = 1024;
    if (liesBesideDtype)
        return bytes.size() != 0;
    if (bytes.size() < smallestUndescribed)
        return false;
    const std::string head = bytes.readText(0, smallestUndescribed);
    return !isText(head) && !isPicture(head);
}

} // namespace

bool namesADtype(const Members& members)
{
    if (members.className.starts_with("array.") || members.className.starts_with("numpy.frombuffer"))
        return true;
    return std::ranges::any_of(members.list, [](const Member& member) {
        const pickle::Object* object = member.value.as<pickle::Object>();
        return member.key == "dtype" || (object != nullptr && object->className() == "numpy.dtype") ||
               typeOfDtype(member.value.globalName()) || isDtypeWord(member.value.globalName()) ||
               isDtypeWord(member.value.text());
    });
}

void addEmbeddedBytes(const Input& outer, const SourcePtr& bytes, const std::string& name, bool liesBesideDtype,
                      Checkpoint& checkpoint)
{
    const std::string size = counted(bytes->size(), "byte");
    std::optional<Checkpoint> embedded;
    try {
        if (outer.nested.knows(headOf(*bytes)))
            embedded = outer.nested.read(outer.inner(bytes));
    } catch (const NotATensorFile&) {
        embedded.reset();
    } catch (const Error& error) {
        // A hash may begin like a pickle by chance.
        if (bytes->size() > longestHash)
            return checkpoint.unread.push_back(
                {Unread::Kind::Part, name, size + " that do not open: " + error.cause()});
    }
    if (embedded) {
        for (Tensor& tensor : embedded->tensors)
            tensor.isExtra = tensor.isBuried = true;
        embedded->metadata = {};
        embedded->globals.clear(); // To Python these are just bytes, whatever they name.
        addMember(*embedded, {.prefix = name, .label = name}, checkpoint);
    } else if (mayBeAnArray(*bytes, name, liesBesideDtype)) {
        checkpoint.unread.push_back({Unread::Kind::Array, name, size + " in no known format, which may be an array"});
    }
}

} // namespace tl::io
