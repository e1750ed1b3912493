#include "io/documents/survey_cache.h"
#include "io/open/open.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <QFile>

namespace tl::test {

class SurveyCacheTest : public QObject {
    Q_OBJECT

    std::optional<TempFolder> m_folder;

    std::string saved(double value, const std::string& name = "model")
    {
        return m_folder->save(name, {makeTensor("x", {3}, {value, NAN, 0})});
    }

    io::SurveyCache cache() const
    {
        return io::SurveyCache(io::CacheFolder(m_folder->path("cache"), std::uint64_t{3} * 4096));
    }

    Survey surveyOf(const Checkpoint& checkpoint) const
    {
        Surveyor surveyor;
        Progress progress;
        CpuReducer cpu;
        cache().survey(checkpoint, surveyor, cpu, progress, {});
        return surveyor.all();
    }

    Survey surveyOf(const std::string& path) const { return surveyOf(*io::openCheckpoint(path)); }
    std::optional<Survey> recalled(const std::string& path) const { return cache().recall(*io::openCheckpoint(path)); }

    static double largestIn(const Survey& survey)
    {
        return rangeOf(survey.digests.at(0).summary.value().finite.value()).high;
    }

private slots:
    void init() { m_folder.emplace(); }

    void aScanIsRememberedAsSuch()
    {
        const std::string path = saved(7);
        const Survey first = surveyOf(path);
        const Survey second = recalled(path).value();
        QCOMPARE(largestIn(second), 7.0);
        QVERIFY(second.digests[0].isRemembered && !first.digests[0].isRemembered);
        QCOMPARE(second.digests[0].sparkline, first.digests[0].sparkline);
        QCOMPARE(second.findings.at(0).firstIndex, Shape{1});
    }

    void aWriteThroughAMapIsSeen()
    {
        const std::string path = saved(7);
        QFile file(path.c_str());
        QVERIFY(file.open(QFile::ReadWrite));
        uchar* first = file.map(0, file.size()) + file.size() - 3 * sizeof(float);
        // Only the first write to a page changes the times of the file.
        for (const float value : {8.0F, 9.0F}) {
            std::memcpy(first, &value, sizeof value);
            QCOMPARE(largestIn(surveyOf(path)), value);
        }
    }

    void aFileThatTakesTheNameDoesNotGetTheScan()
    {
        const CheckpointPtr old = io::openCheckpoint(saved(7));
        std::filesystem::rename(saved(8, "next"), old->path);
        QCOMPARE(largestIn(surveyOf(*old)), 7.0);
        QVERIFY(!recalled(old->path));
    }

    void aDamagedEntryIsAMiss()
    {
        const std::string path = saved(7);
        surveyOf(path);
        const std::string entry =
            "cache/" + std::filesystem::directory_iterator(m_folder->path("cache"))->path().filename().string();
        const std::string whole = contentOf(m_folder->path(entry));
        for (std::size_t place = 0; place < whole.size(); place += 13) {
            m_folder->write(entry, place % 2 == 0
                                       ? whole.substr(0, place)
                                       : std::string(whole).replace(place, 1, 1, static_cast<char>(~whole[place])));
            QVERIFY(!recalled(path));
        }
    }

    void itStaysWithinItsBudget()
    {
        for (const char* name : {"a", "b", "c", "d", "e"})
            surveyOf(saved(1, name));
        QCOMPARE(std::ranges::distance(std::filesystem::directory_iterator(m_folder->path("cache"))), 3);
    }
};

TL_SUITE(SurveyCacheTest)

} // namespace tl::test

#include "survey_cache_test.moc"
