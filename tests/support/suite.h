#pragma once

#include "model/core/error.h"

#include <QTest>

#include <cmath>
#include <functional>
#include <string>

namespace tl::test {

bool registerSuite(const char* sourceFile, QObject* (*make)());
/// Runs the suite that the first argument names by its file's stem, or all of them. The rest go to Qt Test.
int runSuites(QStringList arguments);

/// What `work` fails with; empty if it does not.
inline std::string errorOf(const std::function<void()>& work)
try {
    work();
    return {};
} catch (const Error& error) {
    return error.what();
}

inline std::string asText(std::string text)
{
    return text;
}

inline std::string asText(const QString& text)
{
    return text.toStdString();
}

} // namespace tl::test

#define TL_SUITE(Suite)                                                                                                \
    const bool registered##Suite = tl::test::registerSuite(__FILE__, []() -> QObject* { return new (Suite); });

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const std::string searchedText = tl::test::asText(text);                                                       \
        QVERIFY2(searchedText.find(part) != std::string::npos, ("the text is: " + searchedText).c_str());              \
    } while (false)

#define VERIFY_NEAR(actual, expected, tolerance)                                                                       \
    QVERIFY2(std::abs((actual) - (expected)) <= (tolerance),                                                           \
             qPrintable(QString::asprintf("%.17g, expected %.17g", double(actual), double(expected))))
