#pragma once

#include "model/tensor/slice.h"
#include <array>
#include <optional>

namespace tl {

/// The first four are the axes of `Arrangement::view`, in order.
enum class AxisRole : std::uint8_t { Grid, Channels, Rows, Columns, Fixed };

/// A place in an arranged view: tile, channel, row and column.
using ViewPosition = std::array<std::uint64_t, 4>;

/// Two opposite corners of a part of an arranged view, which both belong to it.
using ViewCorners = std::array<ViewPosition, 2>;

/// How a tensor of any rank is laid out on a screen: what each axis is used for, and which part of it is shown.
class Arrangement {
public:
    Arrangement() = default;
    /// Rows and columns only.
    static Arrangement asMatrix(const Shape& shape);
    /// Guesses which axes are height, width, channels and views. Nothing if the tensor has under two real axes.
    static std::optional<Arrangement> asImages(const Shape& shape);

    bool operator==(const Arrangement&) const = default;

    const Shape& shape() const { return m_shape; }
    const Slice& slice() const { return m_slice; }
    AxisRole roleOf(std::size_t axis) const { return m_roles[axis]; }
    std::optional<std::size_t> axisOf(AxisRole role) const;
    /// 1 if no axis has the role.
    std::uint64_t extent(AxisRole role) const;
    /// The slice of the axis with the role, to label it by.
    AxisSlice along(AxisRole role) const;

    /// The axis that had the role gets this one's.
    void assign(std::size_t axis, AxisRole role);
    void setIndex(std::size_t axis, std::uint64_t index);
    /// Moves through the fixed axes like an odometer, the last one fastest.
    void step(int direction);
    /// Axes that the slice keeps get free roles, and the rest stay at their first index.
    void setSlice(const Slice& slice, bool asImages);
    /// Changes the slice as little as it can to show an element, and says where that is.
    ViewPosition reveal(const Shape& index);
    Shape indexAt(const ViewPosition& position) const;
    bool contains(const ViewPosition& position) const;
    /// Shows only that part of what this one does.
    Arrangement between(const ViewCorners& corners) const;

    /// Whether it shows some of a tensor of this shape, and nothing beyond it. One from another process may not.
    bool fits(const Shape& shape) const;
    /// The shown part of a tensor of this shape, with four axes.
    Tensor view(const Tensor& tensor) const;

    /// For the wire.
    template <class Archive>
    void serialize(Archive& archive)
    {
        archive(m_shape, m_slice, m_roles);
    }

private:
    explicit Arrangement(const Shape& shape);
    void setRole(std::size_t axis, AxisRole role);

    Shape m_shape;
    Slice m_slice;
    std::vector<AxisRole> m_roles;
};

/// More tiles than this are reached through the slice.
inline constexpr std::uint64_t mostTiles = 1024;

} // namespace tl
