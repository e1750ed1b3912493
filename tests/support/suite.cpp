#include "tests/support/suite.h"

#include <QFileInfo>

#include <map>
#include <memory>

namespace tl::test {
namespace {

std::map<QString, QObject* (*)()>& suites()
{
    static std::map<QString, QObject* (*)()> registered;
    return registered;
}

} // namespace

bool registerSuite(const char* sourceFile, QObject* (*make)())
{
    return suites().emplace(QFileInfo(sourceFile).baseName(), make).second;
}

int runSuites(QStringList arguments)
{
    const QString wanted = arguments.size() > 1 ? arguments.takeAt(1) : QString();
    if (!wanted.isEmpty() && !suites().contains(wanted)) {
        qCritical("There is no suite %s", qPrintable(wanted));
        return 2;
    }
    int failures = 0;
    for (const auto& [name, make] : suites()) {
        if (wanted.isEmpty() || name == wanted)
            failures += QTest::qExec(std::unique_ptr<QObject>(make()).get(), arguments);
    }
    return failures == 0 ? 0 : 1;
}

} // namespace tl::test
