#include "io/containers/compression/compressions.h"

#include "io/base/impostors.h"

#include <algorithm>

namespace tl::io {
namespace {

/// Text may begin with a signature of under four bytes by chance.
bool hasSignature(std::string_view head, std::string_view signature)
{
    return head.starts_with(signature) && (signature.size() >= 4 || !isText(head));
}

bool looksLikeLz4(std::string_view head)
{
    return hasSignature(head, "\x04\x22\x4D\x18");
}

bool looksLikeZstd(std::string_view head)
{
    const bool isSkippableFrame = head.size() >= 4 && (head[0] & 0xF0) == 0x50 && head.substr(1, 3) == "\x2A\x4D\x18";
    return isSkippableFrame || hasSignature(head, "\x28\xB5\x2F\xFD");
}

bool looksLikeGzip(std::string_view head)
{
    return hasSignature(head, "\x1F\x8B\x08");
}

bool looksLikeXz(std::string_view head)
{
    return hasSignature(head, "\xFD\x37zXZ");
}

bool looksLikeBzip2(std::string_view head)
{
    return hasSignature(head, "BZh");
}

bool looksLikeLzma(std::string_view head)
{
    return hasSignature(head, {"\x5D\0\0", 3});
}

bool looksLikeZlib(std::string_view head)
{
    constexpr std::array<std::string_view, 4> byLevel{"\x78\x01", "\x78\x5E", "\x78\x9C", "\x78\xDA"};
    return std::ranges::any_of(byLevel, [&](std::string_view signature) { return hasSignature(head, signature); });
}

/// joblib writes zlib's and LZMA's own framing.
constexpr std::array compressions{
    Compression{looksLikeLz4, Codec::Lz4, "lz4", {".lz4"}},
    Compression{looksLikeZstd, Codec::Zstd, "zstd", {".zst"}},
    Compression{looksLikeGzip, Codec::Gzip, "gzip", {".gz", Extension::Promise::Nothing}},
    Compression{looksLikeXz, Codec::Xz, "xz", {".xz", Extension::Promise::Nothing}},
    Compression{looksLikeBzip2, Codec::Bzip2, "bzip2", {".bz2", Extension::Promise::Nothing}},
    Compression{
        looksLikeLzma, Codec::Xz, "lzma", {.text = ".lzma", .promise = Extension::Promise::Nothing, .isRare = true}},
    Compression{
        looksLikeZlib, Codec::Gzip, "zlib", {.text = ".z", .promise = Extension::Promise::Nothing, .isRare = true}},
};

} // namespace

std::span<const Compression> knownCompressions()
{
    return compressions;
}

std::optional<Compression> compressionOf(std::string_view head)
{
    for (const Compression& compression : compressions) {
        if (compression.matches(head))
            return compression;
    }
    return std::nullopt;
}

} // namespace tl::io
