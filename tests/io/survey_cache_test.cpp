#include "io/cache/survey_cache.h"
#include "io/open.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

namespace tl::test {

class SurveyCacheTest : public QObject {
    Q_OBJECT

    /// Counts the tensors that are read.
    class Counting final : public Reducer {
    public:
        std::string name() const override { return {}; }
        Census census(const ElementStream& elements, const std::stop_token& stop) override
        {
            return m_cpu.census(elements, stop);
        }
        Moments moments(const ElementStream& elements, const std::stop_token& stop) override
        {
            ++reads;
            return m_cpu.moments(elements, stop);
        }
        BinCounts histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop) override
        {
            return m_cpu.histogram(elements, bins, stop);
        }
        PairTotals differences(const ElementStream& a, const ElementStream& b, std::uint64_t length,
                               const std::stop_token& stop) override
        {
            return m_cpu.differences(a, b, length, stop);
        }

        int reads = 0;

    private:
        CpuReducer m_cpu;
    };

    std::optional<TempFolder> m_folder;
    Counting m_reducer;

    std::string saved(double value, const std::string& name = "model")
    {
        return m_folder->save(name, {makeTensor("x", {3}, {value, NAN, 0})});
    }

    Survey surveyOf(const std::string& path, std::chrono::milliseconds settling = {})
    {
        Surveyor surveyor;
        Progress progress;
        io::SurveyCache(m_folder->path("cache"), 3 * 4096, settling)
            .survey(*io::openCheckpoint(path), surveyor, m_reducer, progress, {});
        return surveyor.all();
    }

    static double largestIn(const Survey& survey)
    {
        return rangeOf(survey.digests.at(0).summary.value().finite.value()).high;
    }

private slots:
    void init()
    {
        m_folder.emplace();
        m_reducer.reads = 0;
    }

    void aSecondLookReadsNothing()
    {
        const std::string path = saved(7);
        const Survey first = surveyOf(path);
        const Survey second = surveyOf(path);
        QCOMPARE(m_reducer.reads, 1);
        QCOMPARE(largestIn(second), 7.0);
        QCOMPARE(second.digests[0].sparkline, first.digests[0].sparkline);
        QCOMPARE(second.findings.at(0).firstIndex, Shape{1});
    }

    void aRewriteIsNeverServedStale()
    {
        constexpr std::chrono::milliseconds settling(100);
        const std::string path = saved(7);
        const auto time = std::filesystem::last_write_time(path);
        QTest::qSleep(110);
        surveyOf(path, settling);
        for (const double value : {8.0, 9.0}) {
            std::filesystem::last_write_time(saved(value), time);
            QCOMPARE(largestIn(surveyOf(path, settling)), value);
        }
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
            const int before = m_reducer.reads;
            QCOMPARE(largestIn(surveyOf(path)), 7.0);
            QCOMPARE(m_reducer.reads, before + 1);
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
