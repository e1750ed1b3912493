#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

namespace tl::test {

using namespace std::string_literals;

/// Hostile files, given to the real program under a 2 GiB cap.
class LimitsTest : public QObject {
    Q_OBJECT

    static Outcome check(const std::string& bytes)
    {
#ifdef __SANITIZE_ADDRESS__
        const std::string cap = ":"; // The sanitizer reserves terabytes.
#else
        const std::string cap = "ulimit -v 2097152";
#endif
        const TempFolder folder;
        return runCli({"check", folder.write("hostile", bytes), "--threads", "2", "--device", "cpu"}, cap);
    }

    static std::string repeated(const std::string& text, std::size_t times)
    {
        return QByteArray::fromStdString(text).repeated(static_cast<qsizetype>(times)).toStdString();
    }

    /// A pickle of `leaf` in 60 levels of tuples that each hold the level below twice.
    static std::string doubling(const std::string& leaf) { return "\x80\x02" + leaf + repeated("2\x86", 60) + "."; }

    static std::string pickledTensor(const std::string& size)
    {
        return "ctorch._utils\n_rebuild_tensor\n((Vstorage\nctorch\nFloatStorage\nV0\nVcpu\nK\x01tQK\0"s + size +
               "\x85K\0\x85tR"s;
    }

    static std::string archiveOf(const std::string& pickle, bool deflate = false)
    {
        return zipBytes({{"a/data.pkl", pickle}, {"a/data/0", "1234"}}, deflate);
    }

    static void verifyRefusal(const std::string& bytes, const std::string& cause)
    {
        const Outcome outcome = check(bytes);
        VERIFY_CONTAINS(outcome.err, cause);
        VERIFY_CONTAINS(outcome.err, "hostile");
        QCOMPARE(outcome.exitCode, 2);
    }

private slots:
    void aHugeHeader() { verifyRefusal(littleEndianBytes(1ULL << 40, 8) + R"({"a":1})", "100,000,000"); }
    void deepJson() { verifyRefusal(safetensorsBytes(R"({"__metadata__":)" + repeated("[", 100'000)), "nesting"); }
    void aDeepPickle() { verifyRefusal("\x80\x02N" + repeated("\x85", 100'000) + ".", "nesting"); }
    void tooManyAxes()
    {
        verifyRefusal(
            safetensorsBytes(R"({"a":{"dtype":"U8","data_offsets":[0,1],"shape":[1)" + repeated(",1", 64) + "]}}", "x"),
            "rank");
    }

    void aStringLongerThanTheFile()
    {
        verifyRefusal("\x80\x04\x8D" + littleEndianBytes(1ULL << 50, 8) + "abc", "truncated");
    }
    void aHugeMemoIndex() { QCOMPARE(check("\x80\x02}r\xFF\xFF\xFF\x7F.").exitCode, 0); }
    void sharedReferencesToTensors() { verifyRefusal(archiveOf(doubling(pickledTensor("K\x01"))), "limit"); }
    void sharedReferencesToPlainValuesOpen() { QCOMPARE(check(doubling("K\x01")).exitCode, 0); }

    void aPickleThatInflatesIntoTooManyObjects()
    {
#ifdef __SANITIZE_ADDRESS__
        QSKIP("Too slow without optimisation, and there is no memory cap to test.");
#endif
        verifyRefusal(archiveOf("\x80\x02" + repeated("}", 60'000'000) + ".", true), "limit");
    }

    void anEntryThatClaimsToInflateWithoutBound()
    {
        std::string bytes = archiveOf("\x80\x02" + pickledTensor("K\x01") + ".", true);
        constexpr std::size_t sizeField = 24;
        bytes.replace(bytes.rfind("PK\1\2") + sizeField, 4, littleEndianBytes(4'000'000'000, 4));
        verifyRefusal(bytes, "inflated bytes");
    }

    void aFileThatInflatesWithoutBound()
    {
        // Each block of this zstd frame repeats one byte 128 Ki times.
        const std::string header = safetensorsBytes("{}");
        verifyRefusal("\x28\xB5\x2F\xFD\0\x58"s + littleEndianBytes(header.size() << 3, 3) + header +
                          repeated("\x02\0\x10\0"s, 100'000),
                      "inflated bytes");
    }

    void aHugeBroadcastIsCounted()
    {
        QCOMPARE(
            check(archiveOf("\x80\x02" + pickledTensor("\x8A\x07" + littleEndianBytes(1ULL << 50, 7)) + ".")).exitCode,
            0);
    }
};

TL_SUITE(LimitsTest)

} // namespace tl::test

#include "limits_test.moc"
