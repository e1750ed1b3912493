#include "io/export/writer.h"
#include "io/open/open.h"
#include "model/browse/survey.h"
#include "model/compare/pairing.h"
#include "model/reduce/cpu_reducer.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include <QProcess>
#include <filesystem>
#include <unistd.h>

namespace tl::test {

class SurvivalTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

private slots:
    void aFileThatChangesUnderneathGivesAnErrorOrItsOldValues()
    {
        const auto save = [&](const std::string& name, double value) {
            return m_folder.save(name, {makeTensor("x", {2}, {value, value})});
        };
        const std::string path = m_folder.path("changing");
        const std::vector<std::function<void()>> mishaps{
            [&] { std::filesystem::resize_file(path, 20); }, [&] { save("changing", 2); },
            [&] { std::filesystem::rename(save("other", 2), path); }, [&] { std::filesystem::remove(path); }};
        for (const auto& mishap : mishaps) {
            std::filesystem::last_write_time(save("changing", 1),
                                             std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
            const CheckpointPtr source = io::openCheckpoint(path);
            Comparison comparison = pairTensors(source, io::openCheckpoint(save("same", 1)), {});
            const auto writer =
                io::prepareExport(source, allTensors(*source), {.output = m_folder.path("out.npy"), .force = true});
            mishap();

            CpuReducer cpu;
            Progress progress;
            Surveyor surveyor;
            surveyor.run(*source, allTensors(*source), {}, depthOfDigests, cpu, progress, {});
            evaluate(comparison, cpu, progress, {});
            const std::string exportError = errorOf([&] { writer->write(progress, {}); });
            if (const Survey survey = surveyor.all(); survey.errors.empty()) {
                QCOMPARE(survey.digests.at(0).summary->finite->mean, 1.0);
                QCOMPARE(comparison.verdict, Verdict::Identical);
                QCOMPARE(valuesOf(io::openCheckpoint(m_folder.path("out.npy"))->tensors.at(0)), (Values{1, 1}));
            } else {
                for (const std::string& error : {std::string(survey.errors[0].what()),
                                                 std::string(comparison.pairs[0].error.value().what()), exportError})
                    VERIFY_CONTAINS(error, "changing: tensor 'x': the file has changed");
            }
        }
    }

    void anUnreadableFileIsNamed()
    {
        const std::string path = m_folder.save("locked", {makeTensor("x", {}, {1})});
        std::filesystem::permissions(path, std::filesystem::perms::none);
        // Root reads anything, until it gives that right up.
        const Outcome outcome =
            runCli({"ls", path},
                   ::geteuid() == 0 ? "exec setpriv --bounding-set=-dac_override,-dac_read_search \"$0\" \"$@\"" : ":");
        QCOMPARE(outcome.exitCode, 2);
        VERIFY_CONTAINS(outcome.err, "locked: cannot open: Permission denied");
    }

    void tenThousandFilesFitTheUsualDescriptorLimit()
    {
        const std::string bytes = contentOf(m_folder.save("one", {makeTensor("x", {2}, {1, 2})}));
        for (int i = 0; i < 10'000; ++i)
            m_folder.write("dump/" + std::to_string(i) + ".safetensors", bytes);
        const Outcome outcome = runCli({"diff", m_folder.path("dump"), m_folder.path("dump")}, "ulimit -n 1024");
        QCOMPARE(outcome.exitCode, 0);
        VERIFY_CONTAINS(outcome.out, "10,000 pairs");
    }

    void invalidUtf8StaysReadable()
    {
        m_folder.write("odd/\xFF\x1B.npz",
                       zipBytes({{"a\xC3\x28.npy", std::string("\x93NUMPY\1\0\x35\0", 10) +
                                                       "{'descr': '|u1', 'fortran_order': False, 'shape': ()}\7"}}));
        // The shell finds the path, since Qt would mend it.
        for (const std::string command :
             {"stats *.npz", "diff *.npz *.npz", "export *.npz --force -o $(ls *.npz).pt"}) {
            const std::string start = "cd " + m_folder.path("odd") + "; set -- " + command;
            VERIFY_CONTAINS(runCli({}, start + " --json").json().dump(), "\"a\\\\xc3(");
            const Outcome text = runCli({}, start);
            QCOMPARE(text.exitCode, 0);
            QCOMPARE((text.out + text.err).find_first_of("\xFF\x1B"), std::string::npos);
        }
    }

    void aClosedPipeEndsItQuietly()
    {
        const std::string path = m_folder.save("long", {makeTensor("x", {100'000}, ramp(100'000))});
        for (const std::string setup : {"", "trap '' PIPE; "}) {
            const Outcome outcome = runCli({"show", path, "x", "--json"}, setup + "\"$0\" \"$@\" | head -c 5; exit");
            QCOMPARE(outcome.out + outcome.err, "{\"nam");
        }
    }
};

TL_SUITE(SurvivalTest)

} // namespace tl::test

#include "survival_test.moc"
