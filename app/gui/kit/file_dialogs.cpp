#include "app/gui/kit/file_dialogs.h"

#include "app/gui/kit/settings.h"

#include <QFileDialog>

namespace tl::dialogs {
namespace {

QFileDialog* makeDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode, const PathChosen& chosen)
{
    auto* dialog = new QFileDialog(parent, title, QFileInfo(settings::recentPaths().value(0)).path());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    if (mode != QFileDialog::Directory) {
        dialog->setNameFilters({QObject::tr("Tensor files (*.safetensors *.pt *.pth *.ckpt *.bin *.pkl *.tar *.npy "
                                            "*.npz *.joblib *.nemo *.zip *.gz *.tgz *.xz *.bz2 *.lz4 *.zst *.json)"),
                                QObject::tr("All files (*)")});
    }
    QObject::connect(dialog, &QDialog::accepted, parent, [dialog, chosen] {
        for (const QString& path : dialog->selectedFiles())
            chosen(path);
    });
    return dialog;
}

} // namespace

void chooseFiles(QWidget* parent, const PathChosen& chosen)
{
    makeDialog(parent, QObject::tr("Open"), QFileDialog::ExistingFiles, chosen)->open();
}

void chooseFile(QWidget* parent, const QString& title, const PathChosen& chosen, const QString& filter)
{
    QFileDialog* dialog = makeDialog(parent, title, QFileDialog::ExistingFile, chosen);
    if (!filter.isEmpty())
        dialog->setNameFilter(filter);
    dialog->open();
}

void chooseFolder(QWidget* parent, const PathChosen& chosen)
{
    makeDialog(parent, QObject::tr("Open a model or a folder of tensors"), QFileDialog::Directory, chosen)->open();
}

void chooseSaveTarget(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
                      const PathChosen& chosen)
{
    QFileDialog* dialog = makeDialog(parent, title, QFileDialog::AnyFile, chosen);
    const auto useSuffixOf = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section("*.", 1).chopped(1));
    };
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    dialog->selectFile(name);
    useSuffixOf(filters.front());
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, useSuffixOf);
    dialog->open();
}

} // namespace tl::dialogs
