#pragma once

#include "model/engine/answers.h"
#include "views/kit/theme.h"

#include <QDialog>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;
class QTreeView;

namespace tl {

/// Browses the folders of another machine, to open a file or a folder there or to name a new file. It says which
/// folder it needs, and shows what it is given.
class RemoteDialog final : public QDialog {
    Q_OBJECT

public:
    /// `hosts` are offered.
    RemoteDialog(const QStringList& hosts, QWidget* parent);

    /// Offers only the first host, whose engine is to read the file.
    void keepToItsHost(const QString& title);
    /// Asks for the name of a file to write instead, on the first host. `suffix` is added to a name that has none.
    void askForNewFile(const QString& title, const QString& name, const QString& suffix);

    QString host() const;
    QString launchCommand() const;
    /// What the user has typed there stays.
    void suggestLaunchCommand(const QString& command);
    /// Until another is typed.
    void refuseHost();
    /// What has been chosen, once the dialog is accepted.
    QString path() const;
    /// Whether the user has agreed to replace a file that is there.
    bool replacesFile() const { return m_isAskingToReplace; }

    void showFolder(FolderContents contents);
    void showStatus(const QString& text, Tone tone);
    /// With a button that sends `copyWanted`.
    void offerCopy(const QString& reason);

signals:
    void hostChanged();
    void folderWanted(const QString& path);
    void copyWanted();
    /// Whoever hears this accepts the dialog, once the launch command is known to be one to keep.
    void openWanted();

private:
    class FolderModel;

    void layOut();
    void showRowOf(QWidget* field, bool isShown);
    void connectParts();
    bool hasHost() const { return !host().isEmpty() && !m_isHostRefused; }
    QString pathOf(const QString& name) const;
    void pointAt(const QModelIndex& index);
    void activate(const QModelIndex& index);
    void acceptIfSettled();
    void updateAcceptButton();

    QFormLayout* m_form = nullptr;
    QComboBox* m_host;
    QLineEdit* m_launchCommand;
    QLineEdit* m_path;
    QLineEdit* m_name;
    QPushButton* m_connect;
    QPushButton* m_up;
    FolderModel* m_entries;
    QTreeView* m_list;
    QLabel* m_status;
    QPushButton* m_copy;
    QPushButton* m_cancel;
    QPushButton* m_accept;

    /// Empty until one has been listed.
    QString m_folder;
    /// Empty unless a new file is to be named.
    QString m_suffix;
    bool m_isAskingToReplace = false;
    bool m_isHostRefused = false;
};

} // namespace tl
