#include "app/gui/kit/job.h"
#include "tests/support/suite.h"
#include "views/kit/theme.h"

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

int main(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QTemporaryDir settings;
    qputenv("XDG_CACHE_HOME", settings.path().toUtf8());
    qputenv("HF_HUB_CACHE", settings.filePath("hub").toUtf8());
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, settings.path());
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
    tl::applyTheme(tl::ThemeChoice::Light);
    const int result = tl::test::runSuites(QApplication::arguments());
    tl::Job::waitForThreads();
    return result;
}
