#include "model/core/display.h"
#include "model/core/text.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

namespace tl::test {

class TextTest : public QObject {
    Q_OBJECT

private slots:
    void invalidBytesAreSpelledOut()
    {
        QCOMPARE(validUtf8("é模"), "é模");
        QCOMPARE(validUtf8("a\xFF"), "a\\xff");
        QCOMPARE(validUtf8("\xC0\x80"), "\\xc0\\x80");
        QCOMPARE(validUtf8("\xED\xA0\x80"), "\\xed\\xa0\\x80");
    }

    void nothingCanSteerATerminal()
    {
        for (const char32_t code : {0x07, 0x0A, 0x0D, 0x1B, 0x7F, 0x9B, 0x202E, 0x2066}) {
            std::string character;
            appendUtf8(character, code);
            QCOMPARE(printable("a" + character + "b").find(character), std::string::npos);
        }
        QCOMPARE(printable("layers.0 é"), "layers.0 é");
    }

    void textIsCutBetweenCharacters()
    {
        QCOMPARE(elided("模型模型", 7), "模型…");
        QCOMPARE(elided("short", 5), "short");
        QCOMPARE(displayWidth("a模é"), 4U);
    }

    void numbersInNamesSortByValue()
    {
        const Names sorted{"a", "a.2", "a.10", "a.10.b", "a.99999999999999999999998", "a.99999999999999999999999",
                           "b1"};
        for (std::size_t i = 0; i < sorted.size(); ++i) {
            for (std::size_t j = 0; j < sorted.size(); ++j)
                QCOMPARE(naturalLess(sorted[i], sorted[j]), i < j);
        }
        QVERIFY(naturalLess("a01", "a1") != naturalLess("a1", "a01"));
    }

    void figuresReadWell()
    {
        QCOMPARE(counted(1200, "tensor"), "1,200 tensors");
        QCOMPARE(counted(1, "tensor"), "1 tensor");
        QCOMPARE(shortCount(124'439'808), "124 M");
        QCOMPARE(displayBytes(86 << 20), "86.0 MiB");
        QCOMPARE(displayList(Shape{11008, 4096}), "[11008, 4096]");
        QCOMPARE(displayShare(1, 1'000'000), "<0.01%");
        QVERIFY(displayShare(999'999, 1'000'000) != displayShare(1, 1));
    }

    void numbersAreWrittenAsPeopleWriteThem()
    {
        const std::vector<std::tuple<double, int, std::string>> cases{
            {700, 1, "700"},        {1200, 2, "1200"},     {-1234.4, 2, "-1234"},  {9.7, 1, "10"},
            {999'999, 3, "999999"}, {999'999.7, 3, "1e6"}, {1e6, 4, "1e6"},        {1'234'567, 7, "1234567"},
            {2.5e9, 4, "2.5e9"},    {0.0003, 4, "0.0003"}, {1e-5, 4, "1e-5"},      {-1.234e-7, 3, "-1.23e-7"},
            {1e-300, 4, "1e-300"},  {-0.0, 4, "0"},        {-HUGE_VAL, 4, "-inf"}, {NAN, 4, "nan"}};
        for (const auto& [value, digits, text] : cases)
            QCOMPARE(displayNumber(value, digits), text);
        QCOMPARE(displayExactNumber(1e-5), "1e-5");
        QCOMPARE(displayExactNumber(0.1), "0.1");
    }

    void aNumberCanBeReadBack()
    {
        for (int power = -300; power <= 300; ++power) {
            const double value = -1.2345678901234567 * std::pow(10.0, power);
            const auto read = [](const std::string& text) { return QByteArray::fromStdString(text).toDouble(); };
            QVERIFY(read(displayNumber(value, 17)) == value);
            QVERIFY(read(displayExactNumber(value)) == value);
            VERIFY_NEAR(read(displayNumber(value, 3)) / value, 1, 0.005);
        }
    }
};

TL_SUITE(TextTest)

} // namespace tl::test

#include "text_test.moc"
