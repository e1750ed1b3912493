#include "app/gui/file/embedded_content.h"

#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"
#include <QBuffer>
#include <QImageReader>
#include <QJsonDocument>

namespace tl {
namespace {

QByteArray firstBytes(const Tensor& tensor, std::uint64_t most)
{
    QByteArray bytes(static_cast<qsizetype>(std::min(most, tensor.elementCount())), Qt::Uninitialized);
    TensorReader(tensor).read(0, bytes.size(), bytes.data());
    return bytes;
}

std::optional<EmbeddedContent> decodeImage(const Tensor& tensor, const char* format)
{
    QByteArray bytes = firstBytes(tensor, tensor.elementCount());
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
    pixels.attach(memorySource(std::string(reinterpret_cast<const char*>(image.constBits()), image.sizeInBytes()),
                               tensor.source->file()),
                  0);
    return EmbeddedContent{
        QObject::tr("a %1 image of %2 × %3").arg(format).arg(image.width()).arg(image.height()), pixels, {}};
}

} // namespace

bool mayEmbedContent(const Tensor& tensor)
{
    constexpr std::uint64_t mostBytes = 64 << 20;
    return tensor.dtype == DType::U8 && tensor.unavailable.empty() && withoutUnitAxes(tensor.shape).size() == 1 &&
           tensor.elementCount() <= mostBytes;
}

std::optional<EmbeddedContent> decodeEmbeddedContent(const Tensor& tensor)
{
    constexpr std::uint64_t longestText = 2 << 20;
    const QByteArray head = firstBytes(tensor, 64);
    if (head.startsWith("\xFF\xD8\xFF"))
        return decodeImage(tensor, "JPEG");
    if (head.startsWith("\x89PNG"))
        return decodeImage(tensor, "PNG");
    if (!head.trimmed().startsWith('{') && !head.trimmed().startsWith('['))
        return std::nullopt;
    QByteArray text = firstBytes(tensor, longestText);
    while (text.endsWith('\0')) // Padding, to stack texts of several lengths.
        text.chop(1);
    if (QJsonDocument::fromJson(text).isNull())
        return std::nullopt;
    return EmbeddedContent{QObject::tr("JSON text"), std::nullopt, QString::fromUtf8(text)};
}

} // namespace tl
