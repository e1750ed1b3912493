#include "views/models/problem_model.h"

#include "model/core/display.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

namespace tl {

void ProblemModel::add(std::vector<Error> errors, std::vector<Finding> findings)
{
    if (errors.empty() && findings.empty())
        return;
    beginResetModel();
    std::ranges::move(errors, std::back_inserter(m_errors));
    std::ranges::move(findings, std::back_inserter(m_findings));
    sortFindings(m_findings);
    endResetModel();
}

void ProblemModel::setUnread(std::vector<Unread> unread)
{
    beginResetModel();
    m_unread = std::move(unread);
    endResetModel();
}

const std::string& ProblemModel::tensorNameAt(int row) const
{
    if (const Finding* finding = findingAt(row))
        return finding->name;
    const Unread* unread = unreadAt(row);
    return unread != nullptr ? unread->name : m_errors[row].tensor();
}

int ProblemModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_errors.size() + m_findings.size() + m_unread.size());
}

int ProblemModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant ProblemModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const bool isProblem = index.column() == Problem;
    switch (role) {
    case Qt::DisplayRole:
        return shown(textAt(index.row(), index.column()));
    case Qt::ToolTipRole:
        return plainToolTip(shown(toolTipAt(index.row(), index.column())));
    case Qt::TextAlignmentRole:
        return alignmentData(index.column() == Count);
    case ToneRole:
        return toneData(isProblem ? toneAt(index.row()) : Tone::Plain);
    case BadgeRole:
        return isProblem;
    default:
        return {};
    }
}

QVariant ProblemModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (role == Qt::TextAlignmentRole)
        return alignmentData(section == Count);
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Where"), tr("Problem"), tr("Count"), tr("First at")}.value(section);
}

const Finding* ProblemModel::findingAt(int row) const
{
    const std::ptrdiff_t position = row - std::ssize(m_errors);
    return position >= 0 && position < std::ssize(m_findings) ? &m_findings[position] : nullptr;
}

const Unread* ProblemModel::unreadAt(int row) const
{
    const std::ptrdiff_t position = row - std::ssize(m_errors) - std::ssize(m_findings);
    return position >= 0 ? &m_unread[position] : nullptr;
}

Tone ProblemModel::toneAt(int row) const
{
    if (const Unread* unread = unreadAt(row))
        return unread->withholdsAllClear() ? Tone::Warning : Tone::Muted;
    const Finding* finding = findingAt(row);
    return finding != nullptr && finding->kind == Finding::Kind::Inf ? Tone::Warning : Tone::Bad;
}

std::string ProblemModel::toolTipAt(int row, int column) const
{
    return row < std::ssize(m_errors) ? m_errors[row].what() : textAt(row, column);
}

std::string ProblemModel::textAt(int row, int column) const
{
    if (const Unread* unread = unreadAt(row)) {
        if (column == Problem)
            return unread->withholdsAllClear() ? "not read" : "left out";
        return column == Name ? unread->text() : "";
    }
    const Finding* finding = findingAt(row);
    if (finding == nullptr) {
        const Error& error = m_errors[row];
        const std::string where =
            error.tensor().empty() ? error.file().substr(error.file().rfind('/') + 1) : error.tensor();
        if (column == Name)
            return where + ": " + error.cause();
        return column == Problem ? "unreadable" : "";
    }
    switch (column) {
    case Name:
        return finding->name;
    case Problem:
        return std::string(titleOf(finding->kind));
    case Count:
        return groupDigits(finding->count);
    default:
        return finding->firstIndex ? displayList(*finding->firstIndex) : "";
    }
}

void ProblemModel::clear()
{
    beginResetModel();
    m_errors.clear();
    m_findings.clear();
    m_unread.clear();
    endResetModel();
}

} // namespace tl
