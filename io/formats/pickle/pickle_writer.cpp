#include "io/formats/pickle/pickle_writer.h"

#include "model/core/display.h"
#include "model/core/error.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <bit>

namespace tl::io::pickle {

PickleWriter::PickleWriter()
{
    op(Op::Proto).littleEndian(2, 1);
}

PickleWriter& PickleWriter::op(Op code)
{
    m_bytes += static_cast<char>(code);
    return *this;
}

PickleWriter& PickleWriter::littleEndian(std::uint64_t value, std::size_t width)
{
    m_bytes.append(reinterpret_cast<const char*>(&value), width);
    return *this;
}

PickleWriter& PickleWriter::sized(Op code, std::string_view content)
{
    if (content.size() > INT32_MAX)
        limits::refuse("bytes in one string of a pickle", INT32_MAX);
    op(code).littleEndian(content.size(), 4).m_bytes += content;
    return *this;
}

PickleWriter& PickleWriter::integer(std::int64_t value)
{
    const auto bits = static_cast<std::uint64_t>(value);
    if (value >= INT32_MIN && value <= INT32_MAX)
        return op(Op::BinInt).littleEndian(bits, 4);
    return op(Op::Long1).littleEndian(8, 1).littleEndian(bits, 8);
}

PickleWriter& PickleWriter::bigInteger(std::string_view digits)
{
    constexpr std::size_t mostDigits = 500;
    const bool isNegative = digits.starts_with('-');
    digits.remove_prefix(isNegative ? 1 : 0);
    if (digits.size() > mostDigits || digits.find_first_not_of("0123456789") != std::string_view::npos)
        throw Error("it has an integer that is too long to be copied");
    // Two's complement, in more bytes than it needs. Each digit multiplies by ten and adds or subtracts.
    std::string number(digits.size() / 2 + 2, '\0');
    for (const char digit : digits) {
        int carry = isNegative ? '0' - digit : digit - '0';
        for (char& byte : number) {
            carry += 10 * static_cast<unsigned char>(byte);
            byte = static_cast<char>(carry & 0xFF);
            carry >>= 8;
        }
    }
    op(Op::Long1).littleEndian(number.size(), 1).m_bytes += number;
    return *this;
}

PickleWriter& PickleWriter::real(double value)
{
    return op(Op::BinFloat).littleEndian(__builtin_bswap64(std::bit_cast<std::uint64_t>(value)), 8);
}

PickleWriter& PickleWriter::text(std::string_view utf8)
{
    return sized(Op::BinUnicode, utf8);
}

PickleWriter& PickleWriter::rawText(std::string_view bytes)
{
    if (bytes.size() > UINT8_MAX)
        return sized(Op::BinString, bytes);
    op(Op::ShortBinString).littleEndian(bytes.size(), 1).m_bytes += bytes;
    return *this;
}

PickleWriter& PickleWriter::bytes(std::string_view content)
{
    // Protocol 2 has no bytes, so they travel as a string with a character for each.
    std::string characters;
    for (const unsigned char byte : content)
        appendUtf8(characters, byte);
    return global("_codecs", "encode").text(characters).sharedText("latin1").op(Op::Tuple2).op(Op::Reduce);
}

PickleWriter& PickleWriter::shared(std::string key, const std::function<void()>& write)
{
    if (const auto known = m_shared.find(key); known != m_shared.end())
        return recall(known->second);
    write();
    m_shared.emplace(std::move(key), remember());
    return *this;
}

PickleWriter& PickleWriter::sharedText(const std::string& utf8)
{
    return shared("'" + utf8, [&] { text(utf8); });
}

PickleWriter& PickleWriter::global(const std::string& module, const std::string& name)
{
    // A line break would end the name, and what follows it would be read as opcodes.
    if ((module + name).find('\n') != std::string::npos || name.find('.') != std::string::npos)
        throw Error("it names the class '" + elided(module + "." + name, 200) + "', which protocol 2 cannot spell");
    const std::string lines = module + '\n' + name + '\n';
    return shared("c" + lines, [&] { op(Op::Global).m_bytes += lines; });
}

PickleWriter& PickleWriter::sizes(const std::vector<std::uint64_t>& values)
{
    return shared(displayList(values), [&] {
        op(Op::Mark);
        for (const std::uint64_t value : values)
            integer(static_cast<std::int64_t>(value));
        op(Op::Tuple);
    });
}

std::uint32_t PickleWriter::remember()
{
    op(Op::LongBinPut).littleEndian(m_memoSize, 4);
    return m_memoSize++;
}

PickleWriter& PickleWriter::recall(std::uint32_t place)
{
    return place <= UINT8_MAX ? op(Op::BinGet).littleEndian(place, 1) : op(Op::LongBinGet).littleEndian(place, 4);
}

std::string PickleWriter::finish()
{
    return std::move(op(Op::Stop).m_bytes);
}

} // namespace tl::io::pickle
