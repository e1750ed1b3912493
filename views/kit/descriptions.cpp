#include "views/kit/descriptions.h"

#include "model/core/display.h"
#include "views/kit/plain_text.h"

#include <QObject>

namespace tl {
namespace {

QString typeAndShape(const Tensor& tensor)
{
    return tensor.dtype == DType::Unknown ? QObject::tr("Unknown dtype")
                                          : shown(std::string(tensor.typeName()) + " " + displayList(tensor.shape));
}

QString joined(QStringList parts)
{
    parts.removeAll(QString());
    return parts.join("  ·  ");
}

} // namespace

QString describeTensor(const Checkpoint& checkpoint, const Tensor& tensor)
{
    QStringList parts{typeAndShape(tensor)};
    if (tensor.dtype != DType::Unknown)
        parts << shown(counted(tensor.elementCount(), "value")) << shown(displayBytes(tensor.listedBytes()));
    if (tensor.quantized && tensor.quantized->isListedAsStored)
        parts << QObject::tr("%1 bits per weight").arg(shown(displayNumber(tensor.quantized->bitsPerValue, 3)));
    if (tensor.isQuantizedPart)
        parts << QObject::tr("part of a quantized weight");
    if (!tensor.parameter.empty())
        parts << (tensor.isParameterInferred ? QObject::tr("state of %1 (inferred)") : QObject::tr("state of %1"))
                     .arg(shown(tensor.parameter));
    parts << shown(tensor.storageNote);
    if (tensor.isExtra && tensor.storageNote.empty() && tensor.parameter.empty())
        parts << QObject::tr("outside the state_dict");
    if (!tensor.isContiguous())
        parts << QObject::tr("strides %1").arg(shown(displayList(tensor.strides)));
    if (const std::vector<std::string> tied = checkpoint.tiedNames(checkpoint.indexOf(tensor)); !tied.empty())
        parts << QObject::tr("tied to %1")
                     .arg(shown(tied.front() + (tied.size() > 1 ? " and " + counted(tied.size() - 1, "other") : "")));
    if (tensor.source && !tensor.isComposite && checkpoint.files.size() > 1)
        parts << QObject::tr("in %1").arg(shown(tensor.source->file()).section('/', -1));
    return joined(parts);
}

QString describePair(const TensorPair& pair)
{
    const auto side = [](const QString& letter, const Tensor* tensor) {
        return letter + ": " + (tensor != nullptr ? typeAndShape(*tensor) : QObject::tr("absent"));
    };
    const bool hasTwoNames = pair.a != nullptr && pair.b != nullptr && pair.a->name != pair.b->name;
    return joined(
        {side("A", pair.a), side(hasTwoNames ? "B, " + shown(pair.b->name) : "B", pair.b), shown(pair.notesText())});
}

} // namespace tl
