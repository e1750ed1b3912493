#pragma once

#include <QColor>

namespace tl {

enum class ThemeChoice : std::uint8_t { System, Light, Dark };

/// What a piece of text or a notice means. Models say this, and views choose the colour.
enum class Tone : std::uint8_t { Plain, Muted, Good, Warning, Bad };

struct Theme {
    QColor window;
    QColor surface;
    QColor border;
    QColor text;
    QColor muted;
    QColor accent;
    /// For B in a comparison. Blue against orange stays apart with every common colour blindness.
    QColor secondAccent;
    QColor good;
    QColor warning;
    QColor bad;

    QColor colorOf(Tone tone) const;
    /// The surface with a little of `color` in it.
    QColor tint(const QColor& color, float strength = 0.12F) const;
};

const Theme& theme();

inline QColor translucent(QColor color, float opacity)
{
    color.setAlphaF(opacity);
    return color;
}

/// Restyles the application. Widgets that paint themselves get a `StyleChange` event.
void applyTheme(ThemeChoice choice);

} // namespace tl
