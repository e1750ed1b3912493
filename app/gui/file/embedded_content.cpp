#include "app/gui/file/embedded_content.h"

#include "model/tensor/rearrange.h"
#include <QBuffer>
#include <QImageReader>
#include <QJsonDocument>
#include <cassert>

namespace tl {
namespace {

std::optional<EmbeddedContent> decodeImage(const Tensor& tensor, QByteArray bytes, const char* format)
{
    QBuffer buffer(&bytes);
    QImageReader reader(&buffer, format);
    reader.setAutoDetectImageFormat(false); // No other decoder ever sees the file's bytes.
    QImage image = reader.read();
    if (image.isNull())
        return std::nullopt;
    const std::uint64_t channels = image.hasAlphaChannel() ? 4 : 3;
    image.convertTo(channels == 4 ? QImage::Format_RGBA8888 : QImage::Format_RGB888);
    Tensor pixels{
        .name = tensor.name,
        .id = newTensorId(),
        .dtype = DType::U8,
        .shape = {static_cast<std::uint64_t>(image.height()), static_cast<std::uint64_t>(image.width()), channels},
        .strides = {static_cast<std::uint64_t>(image.bytesPerLine()), channels, 1}};
    pixels.attach(
        memorySource(std::string(reinterpret_cast<const char*>(image.constBits()), image.sizeInBytes()), tensor.name),
        0);
    const auto holder = std::make_shared<Checkpoint>();
    holder->tensors.push_back(std::move(pixels));
    return EmbeddedContent{QObject::tr("a %1 image of %2 × %3").arg(format).arg(image.width()).arg(image.height()),
                           Subject::of(holder, holder->tensors.front()),
                           {}};
}

} // namespace

bool mayEmbedContent(const Tensor& tensor)
{

    return tensor.dtype == DType::U8 && tensor.unavailable.empty() && withoutUnitAxes(tensor.shape).size() == 1 &&
           tensor.elementCount() <= requests::ReadBytes::mostBytes;
}

std::optional<EmbeddedContent> decodeEmbeddedContent(Engine& engine, const StoredTensor& stored, const Call& call)
{
    const Tensor& tensor = stored.file->tensors[stored.index];
    assert(mayEmbedContent(tensor));
    const auto firstBytes = [&](std::uint64_t most) {
        return QByteArray::fromStdString(
            engine.ask(requests::ReadBytes{stored, 0, std::min(most, tensor.elementCount())}, call));
    };
    constexpr std::uint64_t longestText = 2 << 20;
    const QByteArray head = firstBytes(64);
    if (head.startsWith("\xFF\xD8\xFF"))
        return decodeImage(tensor, firstBytes(tensor.elementCount()), "JPEG");
    if (head.startsWith("\x89PNG"))
        return decodeImage(tensor, firstBytes(tensor.elementCount()), "PNG");
    if (!head.trimmed().startsWith('{') && !head.trimmed().startsWith('['))
        return std::nullopt;
    QByteArray text = firstBytes(longestText);
    while (text.endsWith('\0')) // Padding, to stack texts of several lengths.
        text.chop(1);
    if (QJsonDocument::fromJson(text).isNull())
        return std::nullopt;
    return EmbeddedContent{QObject::tr("JSON text"), std::nullopt, QString::fromUtf8(text)};
}

} // namespace tl
