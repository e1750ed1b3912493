#include "views/shell/remote_dialog.h"

#include "model/core/display.h"
#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"

#include <QComboBox>
#include <QDateTime>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeView>

namespace tl {

class RemoteDialog::FolderModel final : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void reset(std::vector<FolderEntry> entries)
    {
        beginResetModel();
        m_entries = std::move(entries);
        // As in any file dialog, hidden entries are reached by typing their names.
        const auto hidden = std::ranges::stable_partition(
            m_entries, [](const FolderEntry& entry) { return !entry.name.starts_with('.'); });
        m_shownCount = static_cast<int>(hidden.begin() - m_entries.begin());
        endResetModel();
    }

    const FolderEntry& entryAt(const QModelIndex& index) const { return m_entries.at(index.row()); }

    const FolderEntry* find(const QString& name) const
    {
        const auto found = std::ranges::find(m_entries, QFile::encodeName(name).toStdString(), &FolderEntry::name);
        return found == m_entries.end() ? nullptr : &*found;
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_shownCount; }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : 3; }

    QVariant data(const QModelIndex& index, int role) const override
    {
        const auto& [name, isFolder, bytes, modified] = entryAt(index);
        const bool isName = index.column() == 0;
        if (role == Qt::TextAlignmentRole)
            return alignmentData(!isName);
        if (role == ToneRole)
            return toneData(isName ? Tone::Plain : Tone::Muted);
        if (role != Qt::DisplayRole)
            return {};
        if (isName)
            return shown(isFolder ? name + '/' : name);
        if (index.column() == 1)
            return isFolder ? RemoteDialog::tr("folder") : shown(displayBytes(bytes));
        return modified == 0 ? QString() : QDateTime::fromSecsSinceEpoch(modified).toString("yyyy-MM-dd hh:mm");
    }

    QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override
    {
        if (role == Qt::TextAlignmentRole)
            return alignmentData(section != 0);
        const QStringList titles{RemoteDialog::tr("Name"), RemoteDialog::tr("Size"), RemoteDialog::tr("Modified")};
        return role == Qt::DisplayRole ? titles.value(section) : QVariant();
    }

private:
    std::vector<FolderEntry> m_entries;
    int m_shownCount = 0;
};

RemoteDialog::RemoteDialog(const QStringList& hosts, QWidget* parent)
    : QDialog(parent),
      m_host(makeChoice(tr("Host"), hosts)),
      m_launchCommand(makeField(tr("Launch command"), tr("ssh, unless you give another command: docker exec -i NAME"))),
      m_path(makeField(tr("Remote path"), tr("Your home folder"))),
      m_name(makeField(tr("Name of the new file"), {})),
      m_connect(makeButton(tr("Connect"))),
      m_up(makeButton(tr("Up"), tr("Go to the folder above"))),
      m_entries(new FolderModel(this)),
      m_list(makeList(tr("Remote files"), m_entries)),
      m_status(makeLabel()),
      m_copy(makeButton(tr("Copy it there"))),
      m_cancel(makeButton(tr("Cancel"))),
      m_accept(makeButton(tr("Open"), {}, "primary"))
{
    setWindowTitle(tr("Open remote"));
    m_host->setEditable(true);
    m_host->setInsertPolicy(QComboBox::NoInsert);
    m_host->setFocusPolicy(Qt::StrongFocus);
    m_host->lineEdit()->setPlaceholderText(tr("As for ssh: server, or user@server"));
    m_host->lineEdit()->setAccessibleName(tr("Typed host"));
    m_launchCommand->setToolTip(tr("It runs on this machine, with tensorloupe-cli serve added at its end"));
    m_status->setAccessibleName(tr("Connection"));

    m_list->setSelectionMode(QAbstractItemView::SingleSelection);
    new ColumnFitter(m_list);
    // Return belongs to the field that it is pressed in.
    for (QPushButton* button : {m_connect, m_up, m_copy, m_cancel, m_accept})
        button->setAutoDefault(false);
    layOut();
    connectParts();
    showFolder({});
    m_host->setFocus();
}

void RemoteDialog::layOut()
{
    m_form = new QFormLayout;
    m_form->addRow(tr("Host"), inOneLine({m_host, m_connect}));
    m_form->addRow(tr("Start with"), m_launchCommand);
    m_form->addRow(tr("Path"), inOneLine({m_path, m_up}));
    m_form->addRow(tr("Save as"), m_name);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(8);
    layout->addLayout(m_form);
    layout->addWidget(m_list, 1);
    layout->addLayout(inOneLine({m_status, m_copy, m_cancel, m_accept}));
    showRowOf(m_name, false);
    resize(760, 540);
}

void RemoteDialog::showRowOf(QWidget* field, bool isShown)
{
    field->setVisible(isShown);
    m_form->labelForField(field)->setVisible(isShown);
}

void RemoteDialog::connectParts()
{
    const auto listTypedPath = [this] {
        if (!hasHost())
            return;
        // From here on the command is this host's, and must not follow the user to another.
        m_launchCommand->setModified(false);
        emit folderWanted(m_path->text());
    };
    for (QLineEdit* field : {m_host->lineEdit(), m_launchCommand, m_path})
        connect(field, &QLineEdit::returnPressed, this, listTypedPath);
    connect(m_connect, &QPushButton::clicked, this, listTypedPath);
    connect(m_host, &QComboBox::currentTextChanged, this, [this] {
        const QString typedPath = m_path->isModified() ? m_path->text() : QString();
        m_isHostRefused = false;
        showFolder({});
        m_path->insert(typedPath);
        emit hostChanged();
    });
    connect(m_up, &QPushButton::clicked, this, [this] { emit folderWanted(pathOf("..")); });
    connect(m_list->selectionModel(), &QItemSelectionModel::currentChanged, this, &RemoteDialog::pointAt);
    connect(m_list, &QTreeView::activated, this, &RemoteDialog::activate);
    connect(m_path, &QLineEdit::textChanged, this, &RemoteDialog::updateAcceptButton);
    connect(m_name, &QLineEdit::textChanged, this, [this] { showStatus({}, Tone::Muted); });
    connect(m_name, &QLineEdit::returnPressed, m_accept, &QPushButton::click);
    connect(m_copy, &QPushButton::clicked, this, &RemoteDialog::copyWanted);
    connect(m_cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_accept, &QPushButton::clicked, this, &RemoteDialog::acceptIfSettled);
}

void RemoteDialog::keepToItsHost(const QString& title)
{
    setWindowTitle(title);
    m_host->setEnabled(false);
    showRowOf(m_launchCommand, false);
    m_connect->hide();
}

void RemoteDialog::askForNewFile(const QString& title, const QString& name, const QString& suffix)
{
    keepToItsHost(title);
    m_suffix = suffix;
    m_name->setText(name.contains('.') ? name : name + '.' + suffix);
    showRowOf(m_name, true);
    m_name->setFocus();
}

QString RemoteDialog::host() const
{
    return m_host->currentText().trimmed();
}

QString RemoteDialog::launchCommand() const
{
    return m_launchCommand->text().trimmed();
}

void RemoteDialog::suggestLaunchCommand(const QString& command)
{
    if (!m_launchCommand->isModified())
        m_launchCommand->setText(command);
}

void RemoteDialog::refuseHost()
{
    m_isHostRefused = true;
    showStatus(tr("A host's name may hold letters, digits and . _ - @ : % +"), Tone::Bad);
}

QString RemoteDialog::path() const
{
    return m_suffix.isEmpty() ? m_path->text() : pathOf(m_name->text());
}

QString RemoteDialog::pathOf(const QString& name) const
{
    return QDir::cleanPath(m_folder + '/' + name);
}

void RemoteDialog::showFolder(FolderContents contents)
{
    const QString typedName = m_path->isModified() ? m_path->text().section('/', -1) : QString();
    m_folder = QFile::decodeName(contents.path.c_str());
    m_entries->reset(std::move(contents.entries));
    m_up->setEnabled(m_folder.size() > 1);
    m_path->setText(m_folder);
    showStatus({}, Tone::Muted);
    if (m_folder.isEmpty())
        return showStatus(tr("Name a host, and connect to see its folders."), Tone::Muted);
    // For the path of a file, the folder that holds it has been listed.
    if (const FolderEntry* typed = m_entries->find(typedName); typed != nullptr && !typed->isFolder)
        m_suffix.isEmpty() ? m_path->setText(pathOf(typedName)) : m_name->setText(typedName);
    if (m_suffix.isEmpty())
        showStatus(tr("Open a file, or a folder that holds a model."), Tone::Muted);
}

void RemoteDialog::showStatus(const QString& text, Tone tone)
{
    m_status->setText(text);
    setTone(m_status, tone);
    m_copy->hide();
    updateAcceptButton();
}

void RemoteDialog::offerCopy(const QString& reason)
{
    showStatus(reason, Tone::Plain);
    m_copy->show();
}

void RemoteDialog::pointAt(const QModelIndex& index)
{
    if (!index.isValid())
        return;
    const FolderEntry& entry = m_entries->entryAt(index);
    const QString name = QFile::decodeName(entry.name.c_str());
    if (m_suffix.isEmpty())
        m_path->setText(pathOf(name));
    else if (!entry.isFolder)
        m_name->setText(name);
}

void RemoteDialog::activate(const QModelIndex& index)
{
    pointAt(index);
    if (const FolderEntry& entry = m_entries->entryAt(index); entry.isFolder)
        emit folderWanted(pathOf(QFile::decodeName(entry.name.c_str())));
    else
        acceptIfSettled();
}

void RemoteDialog::acceptIfSettled()
{
    if (m_suffix.isEmpty()) {
        emit openWanted();
        return;
    }
    if (m_isAskingToReplace)
        return accept();
    if (m_name->text().contains('/'))
        return showStatus(tr("Give the name alone here, and its folder under Path."), Tone::Bad);
    // Only the folder that is listed can be checked for a file of that name.
    if (m_path->text() != m_folder) {
        emit folderWanted(m_path->text());
        return;
    }
    if (!m_name->text().contains('.'))
        m_name->setText(m_name->text() + '.' + m_suffix);
    if (m_entries->find(m_name->text()) == nullptr)
        return accept();
    showStatus(tr("%1 is there already.").arg(m_name->text()), Tone::Warning);
    m_isAskingToReplace = true;
    m_accept->setText(tr("Replace"));
}

void RemoteDialog::updateAcceptButton()
{
    m_accept->setText(m_suffix.isEmpty() ? tr("Open") : tr("Save"));
    m_isAskingToReplace = false;
    m_accept->setEnabled(hasHost() && !m_path->text().isEmpty() && (m_suffix.isEmpty() || !m_name->text().isEmpty()));
}

} // namespace tl
