#include "app/gui/kit/file_dialogs.h"

#include "app/gui/kit/settings.h"
#include "io/export/format_list.h"
#include "io/open/extensions.h"
#include "io/open/model_cache.h"
#include "views/kit/plain_text.h"

#include <QFileDialog>

namespace tl::dialogs {
namespace {

QString tensorFileFilter()
{
    QStringList patterns;
    for (const std::string& extension : io::readableExtensions())
        patterns.append("*" + shown(extension));
    return QObject::tr("Tensor files (%1)").arg(patterns.join(' '));
}

/// Never one of the Hugging Face cache, where nothing should be saved and every name is a hash.
QString startingFolder()
{
    const auto isInCache = [](const QString& path) {
        return io::isInModelCache(QFileInfo(path).dir().canonicalPath().toStdString());
    };
    for (const QString& path : settings::recentPaths()) {
        if (path.startsWith('/') && !isInCache(path))
            return QFileInfo(path).path();
    }
    return isInCache(QDir::current().filePath("file")) ? QDir::homePath() : QDir::currentPath();
}

QFileDialog* makeDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode, const PathChosen& chosen)
{
    auto* dialog = new QFileDialog(parent, title, startingFolder());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    if (mode != QFileDialog::Directory)
        dialog->setNameFilters({tensorFileFilter(), QObject::tr("All files (*)")});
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
    const auto useSuffixOf = [dialog](const QString& filter) { dialog->setDefaultSuffix(suffixOf(filter)); };
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    dialog->selectFile(name);
    useSuffixOf(filters.front());
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, useSuffixOf);
    dialog->open();
}

QString suffixOf(const QString& filter)
{
    return filter.section("*.", 1).chopped(1);
}

QStringList exportFilters(TensorCount count)
{
    QStringList filters;
    for (const io::ExportFormat& format : io::exportFormats()) {
        if (format.holdsManyTensors || count == TensorCount::Any)
            filters.append(QString("%1 (*%2)").arg(shown(format.title), shown(format.extension)));
    }
    return filters;
}

} // namespace tl::dialogs
