#include "app/engine/parts/input_files.h"
#include "app/engine/parts/part.h"
#include "io/open/open.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/training_run.h"

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

namespace tl::test {

/// Work that is divided with `--part`, and gathered with `--results`.
class PartsTest : public QObject {
    Q_OBJECT

    std::unique_ptr<TempFolder> m_folder;

    std::string results() const { return m_folder->path("results"); }

    Outcome withResults(Names command, const Names& more = {}, const std::string& setup = ":") const
    {
        command.insert(command.end(), {"--results", results()});
        command.insert(command.end(), more.begin(), more.end());
        return runCli(command, setup);
    }

    void doParts(const Names& command, int first, int last, int count) const
    {
        for (int part = first; part <= last; ++part)
            QCOMPARE(withResults(command, {"--part", std::to_string(part) + "/" + std::to_string(count)}).exitCode, 0);
    }

    /// What the gathering run says on stderr, if its answer is that of one process.
    std::string gathered(Names command) const
    {
        command.emplace_back("--json");
        const Outcome alone = runCli(command);
        const Outcome outcome = withResults(command);
        return outcome.out == alone.out && outcome.exitCode == alone.exitCode && !alone.out.empty() ? outcome.err
                                                                                                    : "ANOTHER ANSWER";
    }

    std::vector<std::string> resultFiles() const
    {
        std::vector<std::string> files;
        for (const auto& entry : std::filesystem::directory_iterator(results()))
            files.push_back(entry.path());
        std::ranges::sort(files);
        return files;
    }

    std::string saveModel(const std::string& name, double odd = 0) const
    {
        std::vector<Tensor> tensors;
        for (unsigned i = 0; i < 7; ++i) {
            Values values = noise(20'000, i);
            values[4321] = i == 3 ? odd : 0;
            tensors.push_back(
                makeTensor("w" + std::to_string(i), {100, 200}, values, i % 2 == 0 ? DType::BF16 : DType::F32));
        }
        return m_folder->save(name, tensors);
    }

private slots:
    void init() { m_folder = std::make_unique<TempFolder>(); }

    void eachCommandGivesTheAnswerOfOneProcess()
    {
        for (const int step : {1, 2, 3})
            saveRunStep(*m_folder, step, {1.0 * step, step == 3 ? NAN : 2});
        const std::string bad = saveModel("bad", NAN);
        const std::string pickled = m_folder->path("bad.pt");
        QCOMPARE(runCli({"export", bad, "-o", pickled}).exitCode, 0);
        for (const Names& command : {Names{"stats", bad},
                                     {"stats", bad, "--bins", "9"},
                                     {"stats", bad, "--slice", "3:,::2"},
                                     {"check", bad},
                                     {"check", pickled},
                                     {"diff", saveModel("good"), bad},
                                     {"diff", sample("reference"), sample("port")},
                                     {"series", m_folder->path("run")}}) {
            std::filesystem::remove_all(results());
            doParts(command, 0, 1, 3);
            VERIFY_CONTAINS(gathered(command), "the rest are read here");
            doParts(command, 2, 2, 3);
            VERIFY_CONTAINS(gathered(command), "has the results of all");
        }
    }

    void partsMayCountFromOneAndOutnumberTheTensors()
    {
        const Names command{"check", saveModel("model")};
        doParts(command, 1, 9, 9);
        VERIFY_CONTAINS(gathered(command), "results of all 7 tensors");
        VERIFY_CONTAINS(withResults(command, {"--part", "1/9"}).out, "This is no verdict");
    }

    void checkAndStatsShareResultsButNotBins()
    {
        const std::string model = saveModel("model", HUGE_VAL);
        doParts({"check", model}, 0, 0, 1);
        VERIFY_CONTAINS(gathered({"stats", model, "--include", "w[34]"}), "results of all 2 tensors");
        VERIFY_CONTAINS(gathered({"stats", model, "--bins", "5"}), "made with other options");
        VERIFY_CONTAINS(gathered({"stats", model, "--slice", "0"}), "made with other options");
    }

    void onlyTheOptionsOfMeasuringMakeAPairStale()
    {
        const Names pair{"diff", saveModel("a"), saveModel("b", 1e-3)};
        const auto with = [&](const std::string& flag) { return gathered({pair[0], pair[1], pair[2], flag}); };
        doParts(pair, 0, 0, 1);
        VERIFY_CONTAINS(with("--precision=bf16"), "results of all 7");
        VERIFY_CONTAINS(with("--atol=1e-2"), "no results are taken");
        VERIFY_CONTAINS(with("--limit=w3=1"), "results of 6 of");
        VERIFY_CONTAINS(gathered({"diff", pair[2], pair[1]}), "of other files");
    }

    void aChangeIsSeenEvenIfItsTimeIsSetBack()
    {
        const Names command{"check", saveModel("model")};
        doParts(command, 0, 1, 2);
        const auto time = std::filesystem::last_write_time(command[1]);
        const std::string bad = contentOf(saveModel("bad", NAN));
        QTest::qSleep(20); // The clock of files moves in steps.
        std::fstream(command[1], std::ios::in | std::ios::out | std::ios::binary) << bad;
        std::filesystem::last_write_time(command[1], time);
        VERIFY_CONTAINS(gathered(command), command[1] + " has changed: scan-");
        QCOMPARE(withResults(command).exitCode, 1);
    }

    void aChangedAdapterIsSeen()
    {
        const std::string base = m_folder->save("base", {makeTensor("fc.weight", {2, 2}, {1, 2, 3, 4})});
        const auto saveAdapter = [&](double value, int alpha) {
            m_folder->save("lora/adapter_model.safetensors",
                           {makeTensor("base_model.model.fc.lora_A.weight", {1, 2}, {value, 1}),
                            makeTensor("base_model.model.fc.lora_B.weight", {2, 1}, {1, 1})});
            m_folder->write("lora/adapter_config.json",
                            R"({"peft_type": "LORA", "r": 1, "lora_alpha": )" + std::to_string(alpha) + "}");
        };
        const Names command{"stats", base, "--adapter", m_folder->path("lora")};
        saveAdapter(1, 1);
        doParts(command, 0, 0, 1);
        VERIFY_CONTAINS(gathered(command), "results of all");
        VERIFY_CONTAINS(gathered({"stats", base}), "no results are taken");
        saveAdapter(5, 1);
        VERIFY_CONTAINS(gathered(command), "adapter_model.safetensors has changed");
    }

    void aCopyCountsOnlyInTheSteadOfItsOriginalAndIsNamed()
    {
        const std::string good = saveModel("good/model");
        const std::string bad = saveModel("bad/model", NAN);
        const auto time = std::chrono::floor<std::chrono::seconds>(std::filesystem::last_write_time(good)) +
                          std::chrono::milliseconds(5);
        for (const std::string& path : {good, bad})
            std::filesystem::last_write_time(path, time);
        doParts({"check", good}, 0, 0, 1);
        VERIFY_CONTAINS(gathered({"check", bad}), "of other files");

        const std::string copy = m_folder->write("copy/model", contentOf(good));
        std::filesystem::last_write_time(copy, time);
        std::filesystem::remove(good);
        const std::string said = gathered({"check", copy});
        VERIFY_CONTAINS(said, "is taken for a copy of");
        VERIFY_CONTAINS(said, "results of all");

        const InputFile recorded{"node1", "/nowhere/model", 7, 100, {5, 123}, {6, 0}, 42};
        QCOMPARE(likenessOf(recorded, {"node2", "/nowhere/model", 8, 100, {5, 123}, {6, 0}, 42}), Likeness::Same);
        QCOMPARE(likenessOf(recorded, {"node2", "/mounted/model", 7, 100, {5, 123}, {6, 0}, 42}), Likeness::Same);
        QCOMPARE(likenessOf(recorded, {"node2", "/nowhere/model", 8, 100, {5, 123}, {9, 0}, 42}), Likeness::Copy);
        QCOMPARE(likenessOf(recorded, {"node2", "/nowhere/model", 8, 100, {5, 123}, {9, 0}, 43}), Likeness::Different);
        QCOMPARE(likenessOf({"node1", "/nowhere/model", 7, 100, {1, 0}}, {"node1", "/b/model", 8, 100, {1, 0}}),
                 Likeness::Different);
    }

    void aFileThatWasReplacedAfterOpeningGetsNoResults()
    {
        const std::string model = saveModel("model");
        const CheckpointPtr opened = io::openCheckpoint(model);
        QCOMPARE(describeInputs({opened.get()}, {}).size(), 1U);
        std::filesystem::rename(saveModel("bad", NAN), model);
        VERIFY_CONTAINS(errorOf([&] { describeInputs({opened.get()}, {}); }), "has changed since it was opened");
    }

    void resultsMayLieInTheFolderThatIsRead()
    {
        saveModel("model.safetensors");
        const Outcome before = runCli({"check", m_folder->path()});
        doParts({"check", m_folder->path()}, 0, 1, 2);
        const Outcome after = withResults({"check", m_folder->path()});
        QCOMPARE(after.exitCode, 0);
        QCOMPARE(after.out, before.out);
        VERIFY_CONTAINS(after.err, "results of all");
    }

    void damagedResultsCostOnlyTime()
    {
        const Names command{"diff", sample("reference"), sample("port")};
        doParts(command, 0, 3, 4);
        const std::vector<std::string> files = resultFiles();
        std::string flipped = contentOf(files[1]);
        flipped[flipped.size() / 2] ^= 1;
        std::string older = contentOf(files[2]);
        older[older.find('\n') - 1] ^= 1;
        std::filesystem::resize_file(files[0], 300);
        std::ofstream(files[1], std::ios::binary) << flipped;
        std::ofstream(files[2], std::ios::binary) << older;
        const std::string said = gathered(command);
        VERIFY_CONTAINS(said, "damaged or cut short: diff-");
        VERIFY_CONTAINS(said, "another build");
        VERIFY_CONTAINS(said, "the rest are read here");
        std::filesystem::remove_all(results());
        VERIFY_CONTAINS(gathered(command), "cannot list the results");
    }

    void aBadChecksumAndAnUnreadableTensorAreNotLost()
    {
        const std::string pickled = m_folder->path("model.pt");
        const std::string model = saveModel("model");
        QCOMPARE(runCli({"export", model, "-o", pickled}).exitCode, 0);
        std::string bytes = contentOf(pickled);
        bytes[bytes.size() / 2 & ~std::size_t{3}] ^= 1;
        m_folder->write("model.pt", bytes);
        doParts({"check", pickled}, 0, 1, 2);
        VERIFY_CONTAINS(gathered({"check", pickled}), "results of all");
        VERIFY_CONTAINS(withResults({"check", pickled}).out, "checksum");

        std::filesystem::resize_file(model, std::filesystem::file_size(model) - 10);
        QCOMPARE(withResults({"check", model}, {"--part", "0/1"}).exitCode, 2);
        VERIFY_CONTAINS(gathered({"check", model}), "truncated");
    }

    void aRunThatHasGrownKeepsItsResults()
    {
        const Names command{"series", m_folder->path("run")};
        for (const int step : {1, 2, 4})
            saveRunStep(*m_folder, step, {1.0 * step});
        doParts(command, 0, 1, 2);
        saveRunStep(*m_folder, 5, {NAN});
        VERIFY_CONTAINS(gathered(command), "results of 6 of the 8 tensors");
        saveRunStep(*m_folder, 3, {7});
        VERIFY_CONTAINS(gathered(command), "results of 4 of the 10 tensors");
    }

    void autoReadsSlurmsVariables()
    {
        const Names command{"check", sample("port"), "--json", "--part", "auto"};
        const auto partUnder = [&](const std::string& variables) {
            const Outcome outcome =
                withResults(command, {}, "unset ENVIRONMENT $(env | grep -o '^SLURM[A-Z_]*'); export A=1 " + variables);
            return outcome.exitCode == 0 ? outcome.json()["part"].dump() + "/" + outcome.json()["parts"].dump()
                                         : outcome.err;
        };
        const std::string array =
            "SLURM_ARRAY_TASK_ID=7 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_STEP=3 SLURM_ARRAY_TASK_COUNT=4 ";
        QCOMPARE(partUnder("SLURM_PROCID=2 SLURM_NTASKS=5"), "2/5");
        QCOMPARE(partUnder("SLURM_PROCID=0 SLURM_NTASKS=5 ENVIRONMENT=BATCH"), "0/1");
        QCOMPARE(partUnder(array + "SLURM_ARRAY_TASK_MAX=10"), "2/4");
        QCOMPARE(partUnder(array + "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2"), "5/8");
        VERIFY_CONTAINS(partUnder(array + "SLURM_ARRAY_TASK_MAX=99"), "not evenly spaced");
        VERIFY_CONTAINS(partUnder(""), "give --part I/N");
    }

    void badFlagsAreRefused()
    {
        for (const char* typed : {"4/3", "1/0", "-1/3", "1", "1/2/3", "a/b", ""})
            VERIFY_CONTAINS(withResults({"check", sample("port")}, {"--part", typed}).err, "I/N");
        VERIFY_CONTAINS(runCli({"check", sample("port"), "--part", "0/2"}).err, "needs --results");
        m_folder->write("results", "a file");
        VERIFY_CONTAINS(withResults({"check", sample("port")}, {"--part", "0/2"}).err, "cannot make a folder");
    }

    void sharesCoverTheWorkAndStayNearTheMean()
    {
        std::mt19937_64 random(1);
        for (int turn = 0; turn < 300; ++turn) {
            std::vector<std::uint64_t> bytes(random() % 60);
            std::ranges::generate(bytes, [&] { return random() >> (20 + random() % 44); });
            const std::uint64_t total = std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0});
            const std::uint64_t count = 1 + random() % 40;
            std::size_t next = 0;
            for (std::uint64_t number = 0; number < count; ++number) {
                const Share share = shareOf({number, count}, bytes);
                QCOMPARE(share.first, std::exchange(next, share.end));
                QVERIFY(bytes.empty() || share.bytes <= total / count + std::ranges::max(bytes));
            }
            QCOMPARE(next, bytes.size());
        }
    }
};

TL_SUITE(PartsTest)

} // namespace tl::test

#include "parts_test.moc"
