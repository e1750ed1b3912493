#include "model/core/glob.h"
#include "tests/support/suite.h"

#include <fnmatch.h>

#include <random>

namespace tl::test {

class GlobTest : public QObject {
    Q_OBJECT

private slots:
    void agreesWithTheCLibraryOnAscii()
    {
        const std::vector<std::string> items{"a",    "b",     ".",   "*",    "?",  "[ab]",        "[!a]",
                                             "[^b]", "[a-c]", "[]]", "[a-]", "\\", "[[:digit:]]", "[[]"};
        const std::string letters = "abc.]-1[\\";
        std::mt19937 random(5);
        for (int round = 0; round < 20'000; ++round) {
            std::string pattern;
            std::string name;
            for (auto count = random() % 5; count > 0; --count)
                pattern += items[random() % items.size()];
            for (auto count = random() % 5; count > 0; --count)
                name += letters[random() % letters.size()];
            QVERIFY2(matchesGlob(pattern, name) == (::fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0),
                     qPrintable(QString("%1 %2").arg(pattern.c_str(), name.c_str())));
        }
    }

    void goesByCharactersAndPastANul()
    {
        QVERIFY(matchesGlob("?[α-ω]", "层β"));
        QVERIFY(!matchesGlob("??", "é"));
        QVERIFY(!matchesGlob("a", std::string("a\0b", 3)));
        QVERIFY(matchesGlob("a[", "a["));
    }
};

TL_SUITE(GlobTest)

} // namespace tl::test

#include "glob_test.moc"
