#pragma once

#include "views/kit/theme.h"

#include <QVariant>

namespace tl {

/// What our models say about a cell beyond Qt's own roles.
enum Role {
    /// A `Tone`, as an int.
    ToneRole = Qt::UserRole,
    /// True to draw the text as a badge.
    BadgeRole,
    /// A byte array of bar heights from 0 to 255, drawn instead of text.
    SparklineRole,
    /// A share from 0 to 1, drawn as a bar behind the text.
    BarRole,
};

inline QVariant toneData(Tone tone)
{
    return static_cast<int>(tone);
}

inline QVariant alignmentData(bool isNumber)
{
    return static_cast<int>((isNumber ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
}

} // namespace tl
