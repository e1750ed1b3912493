#include "io/formats/polygraphy/reader.h"

#include "io/base/impostors.h"
#include "io/base/json/json_events.h"
#include "io/base/member_merging.h"
#include "model/core/glob.h"
#include "model/core/limits.h"
#include "model/tensor/naming.h"

namespace tl::io {
namespace {

std::string decodeBase64(std::string_view text)
{
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<int, 256> values{};
    values.fill(-1);
    for (int i = 0; i < std::ssize(digits); ++i)
        values[static_cast<unsigned char>(digits[i])] = i;

    std::string bytes;
    bytes.reserve(text.size() / 4 * 3);
    unsigned pending = 0;
    int pendingBits = 0;
    for (const unsigned char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
        if (values[digit] < 0)
            throw Error("its data is not valid base64");
        pending = pending << 6 | static_cast<unsigned>(values[digit]);
        pendingBits += 6;
        if (pendingBits >= 8) {
            pendingBits -= 8;
            bytes += static_cast<char>(pending >> pendingBits);
        }
    }
    return bytes;
}

void addEncodedArray(const std::string& text, const std::string& name, const Input& input, Checkpoint& checkpoint)
try {
    Checkpoint array = input.nested.read(input.inner(memorySource(decodeBase64(text), input.bytes->file())));
    for (Tensor& tensor : array.tensors) {
        tensor.isBuried = true;
        if (array.tensors.size() == 1)
            tensor.name.clear(); // Early releases wrap each array in an .npz.
    }
    addMember(array, {.prefix = name, .label = name}, checkpoint);
} catch (const Error& error) {
    Tensor lost{.name = name};
    lost.markDamaged(error.cause());
    checkpoint.add(std::move(lost));
}

/// The fields of Polygraphy's own classes add nothing to a name, and nor does the index in a list of one item.
void addArraysBelow(const MetadataNode& node, const std::string& name, const Input& input, Checkpoint& checkpoint)
{
    throwIfStopped(input.stop);
    const MetadataNode* className = node.child("polygraphy_class");
    const bool isArray = className != nullptr && (className->text == "ndarray" || className->text == "Tensor");
    const bool isOnlyItem = node.kind == MetadataNode::Kind::List && node.children.size() == 1;
    for (const MetadataNode& child : node.children) {
        if (child.isContainer())
            addArraysBelow(child, className != nullptr || isOnlyItem ? name : joinedName(name, child.key), input,
                           checkpoint);
        else if ((isArray && &child != className) || child.text.starts_with("k05VTVBZ"))
            addEncodedArray(child.text, isArray ? name : joinedName(name, child.key), input, checkpoint);
    }
}

} // namespace

bool looksLikePolygraphy(std::string_view head)
{
    std::string start(head);
    std::erase_if(start, [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; });
    if (start.starts_with("\xEF\xBB\xBF"))
        start.erase(0, 3);
    // The patterns end in the signatures of a .npy file and of a zip, in base64.
    return isText(head) &&
           (start.starts_with(R"({"lst":[[")") || matchesGlob(R"([[{]*":"k05VTVBZ*)", start) ||
            matchesGlob(R"([[{]*"tensor":"UEsDB*)", start) || matchesGlob(R"([[{]*"array":"UEsDB*)", start));
}

std::uint64_t readPolygraphy(const Input& input, Checkpoint& checkpoint)
{
    if (input.bytes->size() > limits::jsonArrayBytes)
        limits::refuse("bytes of JSON", limits::jsonArrayBytes);
    checkpoint.format = "polygraphy";
    checkpoint.orderIsRecorded = true;
    const MetadataNode root = parseJsonTree(input.bytes->readText(0, input.bytes->size()), limits::tensors);
    const MetadataNode* runs = root.child("lst");
    if (runs == nullptr) {
        addArraysBelow(root, {}, input, checkpoint);
        return input.bytes->size();
    }
    for (const MetadataNode& run : runs->children) {
        if (run.children.size() != 2)
            throw Error("a Polygraphy result is not a runner's name and its iterations");
        const std::string& runner = run.children[0].text;
        checkpoint.metadata.children.push_back({"runner " + run.key, MetadataNode::Kind::String, runner});
        // The name has the time of the run in it, and would keep two files from pairing up.
        addArraysBelow(run.children[1], runs->children.size() == 1 ? "" : runner, input, checkpoint);
    }
    return input.bytes->size();
}

} // namespace tl::io
