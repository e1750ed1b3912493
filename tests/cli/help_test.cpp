#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QProcess>
#include <QRegularExpression>

namespace tl::test {

class HelpTest : public QObject {
    Q_OBJECT

    static QString helpOf(const std::string& command)
    {
        return QString::fromStdString((command.empty() ? runCli({"--help"}) : runCli({command, "--help"})).out);
    }

private slots:
    void eachHelpEndsWithExamplesThatParse()
    {
        const TempFolder empty;
        for (const char* command : {"", "ls", "stats", "show", "check", "diff", "export", "series"}) {
            const QStringList examples = helpOf(command).section("\nExamples:\n", 1).trimmed().split('\n');
            QVERIFY(examples.last().trimmed().startsWith("tensorloupe-cli "));
            for (const QString& line : examples.filter("tensorloupe-cli ")) {
                Names arguments;
                for (const QString& word :
                     QProcess::splitCommand(line.section("tensorloupe-cli ", 1).replace('\'', '"')))
                    arguments.push_back(word.toStdString());
                // The files do not exist, which is another error than one of usage.
                const Outcome outcome = runCli(arguments, "export HF_HUB_CACHE=.; cd '" + empty.path("") + "'");
                QCOMPARE(outcome.exitCode, 2);
                QVERIFY2(outcome.err.find("shows the usage") == std::string::npos, outcome.err.c_str());
            }
        }
    }

    void theFlagsOfDiffAndExportAreGrouped()
    {
        const QRegularExpression flag(R"(\n  --\w)");
        for (const char* command : {"diff", "export"}) {
            for (const QString& group : helpOf(command).split("\n\n"))
                QVERIFY2(group.count(flag) <= 10, qPrintable(group));
        }
        VERIFY_CONTAINS(helpOf("diff").toStdString(), "How to pair the tensors:\n  --rename");
    }
};

TL_SUITE(HelpTest)

} // namespace tl::test

#include "help_test.moc"
