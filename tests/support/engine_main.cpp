#include "tests/support/suite.h"

#include <QCoreApplication>

#include <ctime>

int main(int argc, char** argv)
{
    // Without TZ, each mktime of libzip frees and copies the zone's name, under a lock in glibc that ThreadSanitizer
    // cannot see.
    qputenv("TZ", "UTC");
    ::tzset();
    const QCoreApplication application(argc, argv);
    return tl::test::runSuites(QCoreApplication::arguments());
}

// The packaged Qt is not instrumented, so ThreadSanitizer would see its accesses without its locks.
extern "C" const char* __tsan_default_suppressions() // NOLINT(readability-identifier-naming)
{
    return "called_from_lib:libQt6Core.so\ncalled_from_lib:libQt6Test.so\n";
}
