#pragma once

#include "model/stats/findings.h"
#include "views/kit/theme.h"

#include <QAbstractTableModel>

namespace tl {

/// All that is wrong with a file: what cannot be read, its findings, and then what was not read.
class ProblemModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Name, Problem, Count, FirstIndex, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void add(std::vector<Error> errors, std::vector<Finding> findings);
    void setUnread(std::vector<Unread> unread);
    void clear();

    const std::vector<Error>& errors() const { return m_errors; }
    const std::vector<Finding>& findings() const { return m_findings; }
    const std::vector<Unread>& unread() const { return m_unread; }
    /// Null for a row that is not a finding.
    const Finding* findingAt(int row) const;
    /// Empty if the row is about the file as a whole.
    const std::string& tensorNameAt(int row) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    /// Null for a row of another kind.
    const Unread* unreadAt(int row) const;
    std::string textAt(int row, int column) const;
    std::string toolTipAt(int row, int column) const;
    Tone toneAt(int row) const;

    std::vector<Error> m_errors;
    std::vector<Finding> m_findings;
    std::vector<Unread> m_unread;
};

} // namespace tl
