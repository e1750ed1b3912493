#include "views/kit/theme.h"

#include <QApplication>
#include <QFile>
#include <QPalette>

#include <cmath>

namespace tl {
namespace {

constexpr Theme light{QColor(0xF5, 0xF6, 0xF8), QColor(0xFF, 0xFF, 0xFF), QColor(0xDC, 0xE0, 0xE6),
                      QColor(0x1C, 0x22, 0x2B), QColor(0x65, 0x6E, 0x7C), QColor(0x2F, 0x6F, 0xED),
                      QColor(0xE8, 0x7D, 0x0E), QColor(0x18, 0x80, 0x50), QColor(0xA8, 0x62, 0x00),
                      QColor(0xCF, 0x2E, 0x3B)};
constexpr Theme dark{QColor(0x16, 0x19, 0x1F), QColor(0x1D, 0x21, 0x28), QColor(0x33, 0x39, 0x44),
                     QColor(0xE4, 0xE8, 0xEE), QColor(0x94, 0x9D, 0xAB), QColor(0x6B, 0xA1, 0xFF),
                     QColor(0xFF, 0xA9, 0x4D), QColor(0x55, 0xC9, 0x90), QColor(0xF0, 0xB4, 0x4C),
                     QColor(0xFF, 0x7B, 0x80)};

const Theme* current = &light;

QColor selectionColor()
{
    return current->tint(current->accent, 0.18F);
}

QPalette paletteOf(const Theme& colors)
{
    QPalette palette(colors.surface, colors.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText,
                            QPalette::ToolTipText}) {
        palette.setColor(role, colors.text);
        palette.setColor(QPalette::Disabled, role, colors.muted);
    }
    palette.setColor(QPalette::Base, colors.surface);
    palette.setColor(QPalette::AlternateBase, colors.window);
    palette.setColor(QPalette::ToolTipBase, colors.surface);
    palette.setColor(QPalette::PlaceholderText, colors.muted);
    palette.setColor(QPalette::Highlight, selectionColor());
    palette.setColor(QPalette::Link, colors.accent);
    return palette;
}

QString styleSheetOf(const Theme& colors)
{
    QFile file(":/style.qss");
    QString sheet = file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    // A name comes before any that it starts with.
    const std::initializer_list<std::pair<const char*, QColor>> names{{"@goodTint", colors.tint(colors.good)},
                                                                      {"@warningTint", colors.tint(colors.warning)},
                                                                      {"@badTint", colors.tint(colors.bad)},
                                                                      {"@hover", colors.tint(colors.muted)},
                                                                      {"@faint", colors.tint(colors.muted, 0.45F)},
                                                                      {"@selection", selectionColor()},
                                                                      {"@window", colors.window},
                                                                      {"@surface", colors.surface},
                                                                      {"@border", colors.border},
                                                                      {"@text", colors.text},
                                                                      {"@muted", colors.muted},
                                                                      {"@accent", colors.accent},
                                                                      {"@good", colors.good},
                                                                      {"@warning", colors.warning},
                                                                      {"@bad", colors.bad}};
    for (const auto& [name, color] : names)
        sheet.replace(name, color.name());
    return sheet;
}

} // namespace

QColor Theme::colorOf(Tone tone) const
{
    return std::array{text, muted, good, warning, bad}[static_cast<std::size_t>(tone)];
}

QColor Theme::tint(const QColor& color, float strength) const
{
    return QColor::fromRgbF(std::lerp(surface.redF(), color.redF(), strength),
                            std::lerp(surface.greenF(), color.greenF(), strength),
                            std::lerp(surface.blueF(), color.blueF(), strength));
}

const Theme& theme()
{
    return *current;
}

void applyTheme(ThemeChoice choice)
{
    // Asked once, before our own palette hides the system's.
    static const bool systemIsDark = [] {
        const bool isDark = QApplication::palette().window().color().lightness() < 128;
        QApplication::setStyle("Fusion");
        return isDark;
    }();
    current = choice == ThemeChoice::Dark || (choice == ThemeChoice::System && systemIsDark) ? &dark : &light;
    qApp->setStyleSheet({}); // While one is set, existing widgets keep their old palette.
    QApplication::setPalette(paletteOf(*current));
    qApp->setStyleSheet(styleSheetOf(*current));
}

} // namespace tl
