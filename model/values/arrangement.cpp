#include "model/values/arrangement.h"

#include "model/tensor/rearrange.h"
#include <algorithm>

namespace tl {
namespace {

std::vector<std::size_t> axesLongerThan(std::uint64_t size, const Shape& shape)
{
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > size)
            axes.push_back(axis);
    }
    return axes;
}

std::uint64_t mostShown(AxisRole role)
{
    return role == AxisRole::Grid       ? mostTiles
           : role == AxisRole::Channels ? 4
           : role == AxisRole::Fixed    ? 1
                                        : UINT64_MAX;
}

} // namespace

Arrangement::Arrangement(const Shape& shape)
    : m_shape(shape), m_slice(shape.size(), {0, 1, 1, false}), m_roles(shape.size(), AxisRole::Fixed)
{
}

Arrangement Arrangement::asMatrix(const Shape& shape)
{
    // Short axes tend to be channels or kernel taps, and make a poor picture.
    std::vector<std::size_t> axes = axesLongerThan(4, shape);
    if (axes.size() < 2)
        axes = axesLongerThan(1, shape);
    Arrangement arrangement(shape);
    if (!axes.empty())
        arrangement.setRole(axes.back(), AxisRole::Columns);
    if (axes.size() > 1)
        arrangement.setRole(axes[axes.size() - 2], AxisRole::Rows);
    return arrangement;
}

std::optional<Arrangement> Arrangement::asImages(const Shape& shape)
{
    std::vector<std::size_t> axes = axesLongerThan(1, shape);
    if (axes.size() < 2)
        return std::nullopt;
    Arrangement arrangement(shape);
    const auto sizeFromEnd = [&](std::size_t back) {
        return back < axes.size() ? shape[axes[axes.size() - 1 - back]] : 0;
    };
    const auto takeLast = [&](AxisRole role) {
        arrangement.setRole(axes.back(), role);
        axes.pop_back();
    };
    const bool hasChannelsLast = sizeFromEnd(0) >= 3 && sizeFromEnd(0) <= 4 && sizeFromEnd(1) > 4 && sizeFromEnd(2) > 4;
    const bool hasOneChannelLast = shape.back() == 1;
    if (hasChannelsLast)
        takeLast(AxisRole::Channels);
    takeLast(AxisRole::Columns);
    takeLast(AxisRole::Rows);
    if (!hasChannelsLast && !hasOneChannelLast && sizeFromEnd(0) == 3)
        takeLast(AxisRole::Channels);
    if (!axes.empty())
        takeLast(AxisRole::Grid);
    return arrangement;
}

std::optional<std::size_t> Arrangement::axisOf(AxisRole role) const
{
    const auto found = std::ranges::find(m_roles, role);
    return found == m_roles.end() ? std::nullopt : std::optional<std::size_t>(found - m_roles.begin());
}

std::uint64_t Arrangement::extent(AxisRole role) const
{
    return along(role).count;
}

AxisSlice Arrangement::along(AxisRole role) const
{
    const auto axis = axisOf(role);
    return axis ? m_slice[*axis] : AxisSlice{.count = 1};
}

void Arrangement::setRole(std::size_t axis, AxisRole role)
{
    m_roles[axis] = role;
    m_slice[axis] = {0, std::min(m_shape[axis], mostShown(role)), 1, role != AxisRole::Fixed};
}

void Arrangement::assign(std::size_t axis, AxisRole role)
{
    if (role == m_roles[axis])
        return;
    if (const auto other = axisOf(role); other && role != AxisRole::Fixed)
        setRole(*other, m_roles[axis]);
    setRole(axis, role);
}

void Arrangement::setIndex(std::size_t axis, std::uint64_t index)
{
    if (m_roles[axis] == AxisRole::Fixed)
        m_slice[axis].start = std::min(index, m_shape[axis] - 1);
}

void Arrangement::step(int direction)
{
    for (std::size_t axis = m_shape.size(); axis-- > 0;) {
        if (m_roles[axis] != AxisRole::Fixed)
            continue;
        std::uint64_t& index = m_slice[axis].start;
        const bool wraps = index == (direction > 0 ? m_shape[axis] - 1 : 0);
        index = (index + m_shape[axis] + direction) % m_shape[axis];
        if (!wraps)
            return;
    }
}

void Arrangement::setSlice(const Slice& slice, bool asImages)
{
    m_slice = slice;
    for (std::size_t axis = 0; axis < slice.size(); ++axis) {
        if (!slice[axis].keepsAxis)
            m_roles[axis] = AxisRole::Fixed;
    }
    for (std::size_t axis = slice.size(); axis-- > 0;) {
        AxisRole& role = m_roles[axis];
        const bool wantsRole = slice[axis].keepsAxis && slice[axis].count > 1;
        for (const AxisRole free : {AxisRole::Columns, AxisRole::Rows, AxisRole::Grid}) {
            if (wantsRole && role == AxisRole::Fixed && !axisOf(free) && (asImages || free != AxisRole::Grid))
                role = free;
        }
        m_slice[axis].count = role == AxisRole::Fixed ? 1 : std::min(slice[axis].count, mostShown(role));
        m_slice[axis].keepsAxis = role != AxisRole::Fixed;
        m_slice[axis].step = m_slice[axis].count > 1 ? slice[axis].step : 1;
    }
}

ViewPosition Arrangement::reveal(const Shape& index)
{
    ViewPosition position{};
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
        AxisSlice& part = m_slice[axis];
        const auto positionOfIndex = [&] {
            return static_cast<std::uint64_t>(static_cast<std::int64_t>(index[axis] - part.start) / part.step);
        };
        if (positionOfIndex() >= part.count || part.indexAt(positionOfIndex()) != index[axis]) {
            setRole(axis, m_roles[axis]);
            part.start = std::min(index[axis] / part.count * part.count, m_shape[axis] - part.count);
        }
        if (m_roles[axis] != AxisRole::Fixed)
            position[static_cast<std::size_t>(m_roles[axis])] = positionOfIndex();
    }
    return position;
}

Shape Arrangement::indexAt(const ViewPosition& position) const
{
    Shape index;
    for (std::size_t axis = 0; axis < m_shape.size(); ++axis)
        index.push_back(m_slice[axis].indexAt(
            m_roles[axis] == AxisRole::Fixed ? 0 : position[static_cast<std::size_t>(m_roles[axis])]));
    return index;
}

bool Arrangement::contains(const ViewPosition& position) const
{
    return position[0] < extent(AxisRole::Grid) && position[1] < extent(AxisRole::Channels) &&
           position[2] < extent(AxisRole::Rows) && position[3] < extent(AxisRole::Columns);
}

Arrangement Arrangement::between(const ViewCorners& corners) const
{
    Arrangement part = *this;
    for (std::size_t axis = 0; axis < m_shape.size(); ++axis) {
        if (m_roles[axis] == AxisRole::Fixed)
            continue;
        const auto role = static_cast<std::size_t>(m_roles[axis]);
        const auto [first, last] = std::minmax(corners[0][role], corners[1][role]);
        part.m_slice[axis].start = m_slice[axis].indexAt(first);
        part.m_slice[axis].count = last - first + 1;
    }
    return part;
}

bool Arrangement::fits(const Shape& shape) const
{
    if (shape != m_shape || m_slice.size() != shape.size() || m_roles.size() != shape.size())
        return false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto& [start, count, step, keepsAxis] = m_slice[axis];
        const AxisRole role = m_roles[axis];
        if (keepsAxis != (role != AxisRole::Fixed) || (keepsAxis && axisOf(role) != axis))
            return false;
        if (start >= shape[axis] || count == 0 || count > mostShown(role) || step == 0 || step == INT64_MIN)
            return false;
        const std::uint64_t room = step > 0 ? shape[axis] - 1 - start : start;
        if (count - 1 > room / static_cast<std::uint64_t>(std::abs(step)))
            return false;
    }
    return true;
}

Tensor Arrangement::view(const Tensor& tensor) const
{
    Tensor view = stridedView(slicedTensor(tensor, m_slice));
    Shape shape(4, 1);
    Shape strides(4, 0);
    std::size_t kept = 0;
    for (const AxisRole role : m_roles) {
        if (role == AxisRole::Fixed)
            continue;
        shape[static_cast<std::size_t>(role)] = view.shape[kept];
        strides[static_cast<std::size_t>(role)] = view.strides[kept++];
    }
    view.shape = std::move(shape);
    view.strides = std::move(strides);
    return view;
}

} // namespace tl
