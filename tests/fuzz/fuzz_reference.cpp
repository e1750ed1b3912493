// The libFuzzer target for the C++ recorder's reader of the dump that it follows. The input is tried as a file, and as
// the header of one.

#include <sstream>
#include <tensorloupe/recorder.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace tensorloupe;
    const std::string input(data, data + size);
    const std::uint64_t length = size;
    const std::string asHeader =
        std::string(reinterpret_cast<const char*>(&length), sizeof length) + input + std::string(64, '\xF3');
    for (const std::string& bytes : {input, asHeader}) {
        try {
            detail::Reference reference(std::make_unique<std::istringstream>(bytes), "input");
            for (std::size_t dtype = 0; dtype < detail::dtypeNames.size(); ++dtype) {
                std::vector<char> buffer(2 * detail::widthOf(static_cast<DType>(dtype)));
                reference.overwrite({"x", buffer.data(), static_cast<DType>(dtype), {2}}, buffer.data());
            }
        } catch (const std::runtime_error&) {
            continue; // A refusal is a right answer.
        }
    }
    return 0;
}
