#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tl {

/// Something that was found and may hold values, but was not read.
struct Unread {
    enum class Kind : std::uint8_t {
        /// An array whose values cannot be decoded. Its name is that of a tensor.
        Array,
        /// A file, or a part of one. The names of the tensors inside it are unknown.
        Part,
        /// A tensor file that lies beside a folder's model, when only the model was asked for.
        BesideModel,
        /// What other ranks hold of tensors that are whole without it, when only the model was asked for.
        SpareCopies,
    };

    Kind kind = Kind::Part;
    /// Empty for a part of the file itself that has no name, such as bytes at its end.
    std::string name;
    std::string reason;

    /// Whether it is part of what the user pointed at, so that nothing may be called clean or identical.
    bool withholdsAllClear() const { return kind == Kind::Array || kind == Kind::Part; }
    std::string text() const { return name.empty() ? reason : name + ": " + reason; }
};

/// What an entry of the kind `SpareCopies` is called.
inline constexpr const char* spareCopiesName = "the ranks' spare copies";

/// One sentence for each entry that withholds the all-clear, and one for all the others.
std::vector<std::string> describeUnread(const std::vector<Unread>& unread);

} // namespace tl
