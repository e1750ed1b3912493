#include "app/gui/compare/compare_dialog.h"

#include "app/gui/kit/file_dialogs.h"
#include "app/gui/machines/remote_controller.h"
#include "views/kit/controls.h"
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace tl {

CompareDialog::CompareDialog(const QStringList& openPaths, Machines& machines, QWidget* parent)
    : QDialog(parent),
      m_hint(
          makeLabel(tr("For weights against their EMA, give one file twice and a group for each side."), Tone::Muted))
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Compare"));
    QPushButton* compare = makeButton(tr("Compare"), {}, "primary");
    QPushButton* cancel = makeButton(tr("Cancel"));
    const auto checkPaths = [this, compare] {
        compare->setEnabled(!m_paths[0]->currentText().isEmpty() && !m_paths[1]->currentText().isEmpty());
    };
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(18, 16, 18, 14);
    for (const int side : {0, 1}) {
        const QString letter = side == 0 ? "A" : "B";
        QComboBox* path = m_paths[side] = makeChoice(tr("Path of %1").arg(letter), openPaths);
        path->setEditable(true);
        path->setFocusPolicy(Qt::StrongFocus);
        path->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        path->setCurrentText(openPaths.value(side));
        path->lineEdit()->setPlaceholderText(tr("A file, a folder, a model id or host:/path"));
        path->lineEdit()->setAccessibleName(tr("Typed path of %1").arg(letter));
        m_groups[side] = makeField(tr("Group of %1").arg(letter), tr("Group (optional)"), 20);
        QPushButton* browse = makeButton(tr("Browse..."));
        QPushButton* remote = makeButton(tr("Remote..."));
        const auto fillIn = [path](const QString& file) { path->setCurrentText(file); };
        connect(browse, &QPushButton::clicked, this,
                [this, path, fillIn] { dialogs::chooseFile(this, path->accessibleName(), fillIn); });
        connect(remote, &QPushButton::clicked, this,
                [this, &machines, fillIn] { dialogs::chooseRemotePath(this, machines, {}, fillIn); });
        connect(path, &QComboBox::currentTextChanged, this, checkPaths);
        grid->addWidget(new QLabel(side == 0 ? tr("A, the reference") : letter), side, 0);
        grid->addWidget(path, side, 1);
        grid->addWidget(browse, side, 2);
        grid->addWidget(remote, side, 3);
        grid->addWidget(m_groups[side], side, 4);
    }
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_hint, 1);
    buttons->addWidget(cancel);
    buttons->addWidget(compare);
    grid->addLayout(buttons, 2, 0, 1, 5);
    grid->setColumnStretch(1, 1);
    compare->setDefault(true);
    checkPaths();
    m_paths[openPaths.isEmpty() ? 0 : 1]->setFocus();
    resize(960, 0);

    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(compare, &QPushButton::clicked, this, [this] {
        accept();
        m_options.rootA = m_groups[0]->text().trimmed().toStdString();
        m_options.rootB = m_groups[1]->text().trimmed().toStdString();
        emit chosen(m_paths[0]->currentText(), m_paths[1]->currentText(), m_options);
    });
}

void CompareDialog::showRefusal(const CompareOptions& options, const QString& reason)
{
    m_options = options;
    m_groups[0]->setText(QString::fromStdString(options.rootA));
    m_groups[1]->setText(QString::fromStdString(options.rootB));
    m_hint->setText(reason);
    setTone(m_hint, Tone::Bad);
}

} // namespace tl
