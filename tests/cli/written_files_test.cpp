#include "io/documents/survey_cache.h"
#include "io/open/open.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

namespace tl::test {

/// What `--cache`, `--csv` and `--export-differences` leave on the disk.
class WrittenFilesTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    const std::string m_a = m_folder.save(
        "a", {makeTensor("equal", {2}, {1, 2}), makeTensor("moved, far", {2}, {3, 4}), makeTensor("lone", {1}, {NAN})},
        true);
    const std::string m_b =
        m_folder.save("b", {makeTensor("equal", {2}, {1, 2}), makeTensor("moved, far", {2}, {3, -1})}, true);

    Outcome runCaching(const Names& command, const TempFolder& cacheHome) const
    {
        return runCli(command, "export XDG_CACHE_HOME='" + cacheHome.path() + "'");
    }

    static Tensor wideInteger(std::uint64_t value, DType dtype)
    {
        Tensor tensor = tensorOfBytes(dtype, {1}, littleEndianBytes(value, sizeof value));
        tensor.name = "id";
        return tensor;
    }

private slots:
    void theCacheGetsAScanThatTheWindowCanRecall()
    {
        for (const char* verb : {"stats", "check"}) {
            const TempFolder home;
            const Outcome plain = runCaching({verb, m_a, "--json"}, home);
            QCOMPARE(home.entries(), Names{});
            const Outcome caching = runCaching({verb, m_a, "--json", "--cache"}, home);
            QCOMPARE(caching.exitCode, plain.exitCode);
            QCOMPARE(caching.out, plain.out);
            const auto survey =
                io::SurveyCache(io::CacheFolder(home.path("tensorloupe/surveys"))).recall(*io::openCheckpoint(m_a));
            QVERIFY(survey);
            QCOMPARE(survey->findings.at(0).name, "lone");
        }
    }

    void aScanThatCannotBeKeptGetsAWarning()
    {
        const TempFolder home;
        VERIFY_CONTAINS(runCaching({"stats", m_a, "--cache", "--bins", "4"}, home).err, "--cache has no effect");
        VERIFY_CONTAINS(runCaching({"check", m_a, "--cache", "--include", "equal"}, home).err, "--cache has no effect");
        QCOMPARE(home.entries(), Names{});
    }

    void theCsvHasARowForEachPairAndEachUnpairedTensor()
    {
        const std::string csv = m_folder.path("pairs.csv");
        QCOMPARE(runCli({"diff", m_a, m_b, "--rule", "exact", "--csv", csv}).exitCode, 1);
        const QStringList rows = QString::fromStdString(contentOf(csv)).split('\n', Qt::SkipEmptyParts);
        QCOMPARE(rows.size(), 4);
        QCOMPARE(rows[0], "a,b,status,rel_l2,worst_row,max_abs,mean_abs,rmse,cosine,notes");
        QCOMPARE(rows[1], R"("equal","equal",identical,0,0,0,0,0,1,"")");
        VERIFY_CONTAINS(rows[2], "\"moved, far\",\"moved, far\",diverges,1,1,5,2.5,");
        QCOMPARE(rows[3], R"("lone",,only_a,,,,,,,)");
    }

    void theDifferencesAreBMinusAAndReplaceAFileOnlyByForce()
    {
        const std::string path = m_folder.path("differences.safetensors");
        QCOMPARE(runCli({"diff", m_a, m_b, "--export-differences", path}).exitCode, 1);
        const CheckpointPtr differences = io::openCheckpoint(path);
        QCOMPARE(namesOf(allTensors(*differences)), Names{"moved, far"});
        QCOMPARE(differences->tensors[0].dtype, DType::F32);
        QCOMPARE(valuesOf(differences->tensors[0]), (Values{0, -5}));

        QCOMPARE(runCli({"diff", m_b, m_a, "--export-differences", path}).exitCode, 2);
        QCOMPARE(valuesOf(io::openCheckpoint(path)->tensors[0]), (Values{0, -5}));
        QCOMPARE(runCli({"diff", m_b, m_a, "--export-differences", path, "--force"}).exitCode, 1);
        QCOMPARE(valuesOf(io::openCheckpoint(path)->tensors[0]), (Values{0, 5}));
    }

    void integersThatADoubleCannotTellApartKeepTheirDifference()
    {
        constexpr std::uint64_t large = std::uint64_t{1} << 62;
        const std::string path = m_folder.path("wide.safetensors");
        for (const DType dtype : {DType::I64, DType::U64}) {
            const Outcome outcome = runCli({"diff", m_folder.save("c", {wideInteger(large, dtype)}),
                                            m_folder.save("d", {wideInteger(large + 1, dtype)}), "--json",
                                            "--export-differences", path, "--force"});
            QCOMPARE(outcome.exitCode, 1);
            QCOMPARE(outcome.json()["pairs"][0]["max_abs"].get<double>(), 1.0);
            QCOMPARE(valuesOf(io::openCheckpoint(path)->tensors[0]), Values{1});
        }
    }
};

TL_SUITE(WrittenFilesTest)

} // namespace tl::test

#include "written_files_test.moc"
