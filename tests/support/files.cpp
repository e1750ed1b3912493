#include "tests/support/files.h"

#include "io/open/detect.h"

#include <QDir>

#include <nlohmann/json.hpp>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace tl::test {

std::string fixture(const std::string& name)
{
    return TL_SOURCE_DIR "/tests/fixtures/data/" + name;
}

std::string trainingFixture(const std::string& name)
{
    return TL_SOURCE_DIR "/tests/fixtures/training/" + name;
}

std::string sample(const std::string& name)
{
    return TL_SOURCE_DIR "/resources/samples/" + name + ".safetensors";
}

std::string contentOf(const std::string& path)
{
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

std::string TempFolder::path(const std::string& name) const
{
    return m_folder.path().toStdString() + (name.empty() ? "" : "/" + name);
}

std::string TempFolder::write(const std::string& name, const std::string& bytes) const
{
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
}

std::string TempFolder::save(const std::string& name, const std::vector<Tensor>& tensors, bool recordOrder) const
{
    auto header = nlohmann::json::object();
    auto order = nlohmann::json::array();
    auto unfollowed = nlohmann::json::array();
    std::string data;
    for (const Tensor& tensor : tensors) {
        if (!tensor.isFollowed)
            unfollowed.push_back(tensor.name);
        header[tensor.name] = {{"dtype", info(tensor.dtype).name},
                               {"shape", tensor.shape},
                               {"data_offsets", {data.size(), data.size() + tensor.byteCount()}}};
        order.push_back(tensor.name);
        data += denseBytesOf(tensor);
    }
    if (recordOrder)
        header["__metadata__"][std::string(orderKey)] = order.dump();
    if (unfollowed.size() < tensors.size())
        header["__metadata__"].update({{std::string(followKey), "1"}, {std::string(unfollowedKey), unfollowed.dump()}});
    return write(name, safetensorsBytes(header.dump(), data));
}

std::string TempFolder::writeHollow(const std::string& name, const std::map<std::string, std::uint64_t>& sizes,
                                    DType dtype) const
{
    nlohmann::json header;
    std::uint64_t end = 0;
    for (const auto& [tensor, size] : sizes) {
        header[tensor] = {
            {"dtype", info(dtype).name}, {"shape", {size / elementBytes(dtype)}}, {"data_offsets", {end, end + size}}};
        end += size;
    }
    std::string file = write(name, safetensorsBytes(header.dump()));
    std::filesystem::resize_file(file, std::filesystem::file_size(file) + end);
    return file;
}

std::string TempFolder::copyIn(const std::string& folder, const std::string& name) const
{
    std::filesystem::create_directories(path(name));
    std::filesystem::copy(folder, path(name), std::filesystem::copy_options::recursive);
    return path(name);
}

Names TempFolder::entries() const
{
    Names names;
    for (const QString& name : QDir(m_folder.path()).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot))
        names.push_back(name.toStdString());
    return names;
}

std::string littleEndianBytes(std::uint64_t value, std::size_t width)
{
    return {reinterpret_cast<const char*>(&value), width};
}

std::string safetensorsBytes(const std::string& header, const std::string& data)
{
    return littleEndianBytes(header.size(), 8) + header + data;
}

std::string zipBytes(const std::vector<std::pair<std::string, std::string>>& entries, bool deflate)
{
    const auto number = littleEndianBytes;
    std::string body;
    std::string directory;
    for (const auto& [name, content] : entries) {
        const auto* bytes = reinterpret_cast<const uchar*>(content.data());
        // Qt puts a length and zlib's frame around the raw stream.
        const std::string stored =
            deflate ? qCompress(bytes, std::ssize(content)).mid(6).chopped(4).toStdString() : content;
        const std::string fields = number(20, 4) + number(deflate ? 8 : 0, 6) +
                                   number(crc32_z(0, bytes, content.size()), 4) + number(stored.size(), 4) +
                                   number(content.size(), 4) + number(name.size(), 4);
        for (const std::string& part :
             {"PK\1\2" + number(20, 2), fields, std::string(10, '\0'), number(body.size(), 4), name})
            directory += part;
        body.append("PK\3\4").append(fields).append(name).append(stored);
    }
    return body + directory + "PK\5\6" + number(0, 4) + number(entries.size(), 2) + number(entries.size(), 2) +
           number(directory.size(), 4) + number(body.size(), 6);
}

CheckpointPtr openBytes(const std::string& bytes)
{
    auto checkpoint = std::make_shared<Checkpoint>(
        io::readAnyFormat(io::folderInput({}).inner(memorySource(bytes, "input"), "bare")));
    checkpoint->finish();
    return checkpoint;
}

} // namespace tl::test
