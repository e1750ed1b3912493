#include "io/export/writer.h"
#include "io/open/open.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include <QProcess>
#include <csignal>
#include <filesystem>
#include <thread>

namespace tl::test {

class ExportFaultTest : public QObject {
    Q_OBJECT

    static constexpr std::array outputs{"out.safetensors", "out.pt", "out.npz", "out/"};

    /// Zeros that take no room on the disk.
    static std::string hollowFile(const TempFolder& folder, std::uint64_t bytesPerTensor)
    {
        nlohmann::json header;
        for (const std::uint64_t i : {0, 1})
            header["t" + std::to_string(i)] = {{"dtype", "F32"},
                                               {"shape", {bytesPerTensor / 4}},
                                               {"data_offsets", {i * bytesPerTensor, (i + 1) * bytesPerTensor}}};
        const std::string path = folder.write("in.safetensors", safetensorsBytes(header.dump()));
        std::filesystem::resize_file(path, std::filesystem::file_size(path) + 2 * bytesPerTensor);
        return path;
    }

    /// Every file below the folder but the input, with its content.
    static std::map<std::string, std::string> contentsOf(const TempFolder& folder)
    {
        std::map<std::string, std::string> contents;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
            if (entry.is_regular_file() && entry.path().filename() != "in.safetensors")
                contents[entry.path()] = contentOf(entry.path());
        }
        return contents;
    }

    static Names exportCommand(const std::string& input, const std::string& output)
    {
        Names command{"export", input, "-o", output, "--force"};
        if (output.ends_with('/'))
            command.insert(command.end(), {"--max-shard-size", "1"});
        return command;
    }

    static void writeOldOutputs(const TempFolder& folder)
    {
        const std::string input = hollowFile(folder, 16);
        for (const char* output : outputs)
            QCOMPARE(runCli(exportCommand(input, folder.path(output))).exitCode, 0);
    }

    static bool isWritingIn(const TempFolder& folder, qint64 process)
    {
        std::error_code ignored;
        return std::ranges::any_of(
            std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/fd", ignored),
            [&](const auto& entry) {
                const std::string target = std::filesystem::read_symlink(entry, ignored);
                return target.starts_with(folder.path()) &&
                       (target.ends_with("(deleted)") || target.ends_with(".partial"));
            });
    }

private slots:
    void aFullDiskHarmsNothing()
    {
        const TempFolder folder;
        writeOldOutputs(folder);
        const auto before = contentsOf(folder);
        const std::string input = hollowFile(folder, 4 << 20);
        for (const char* output : outputs) {
            const Outcome outcome = runCli(exportCommand(input, folder.path(output)), "ulimit -f 1024");
            QCOMPARE(outcome.exitCode, 2);
            VERIFY_CONTAINS(outcome.err, "cannot write");
        }
        QVERIFY(contentsOf(folder) == before);
        VERIFY_CONTAINS(runCli(exportCommand(hollowFile(folder, std::uint64_t{1} << 42), folder.path("out.pt"))).err,
                        "No space left");
    }

    void aCancelOrAChangedInputHarmsNothing()
    {
        const TempFolder folder;
        writeOldOutputs(folder);
        const auto before = contentsOf(folder);
        for (const char* output : outputs) {
            const std::string input = hollowFile(folder, 1 << 20);
            const CheckpointPtr source = io::openCheckpoint(input);
            const auto writer =
                io::prepareExport(source, allTensors(*source), {.output = folder.path(output), .force = true});
            const std::stop_source stop;
            stop.request_stop();
            Progress progress;
            QVERIFY_THROWS_EXCEPTION(Cancelled, writer->write(progress, stop.get_token()));
            std::filesystem::resize_file(input, 3 << 19);
            VERIFY_CONTAINS(errorOf([&] { writer->write(progress, {}); }), "the file has changed");
        }
        QVERIFY(contentsOf(folder) == before);
    }

    void anInterruptOrAKillHarmsNothing()
    {
        const TempFolder folder;
        writeOldOutputs(folder);
        const auto before = contentsOf(folder);
        const std::string input = hollowFile(folder, 1 << 30);
        for (const char* output : outputs) {
            for (const int signal : {SIGINT, SIGKILL}) {
                QStringList arguments;
                for (const std::string& argument : exportCommand(input, folder.path(output)))
                    arguments.append(argument.c_str());
                QProcess process;
                process.start(TL_PROGRAM_DIR "/tensorloupe-cli", arguments);
                QVERIFY(process.waitForStarted());
                while (!isWritingIn(folder, process.processId()))
                    QVERIFY(!process.waitForFinished(1));
                ::kill(static_cast<pid_t>(process.processId()), signal);
                QVERIFY(process.waitForFinished());
                QCOMPARE(process.exitStatus(), QProcess::CrashExit);
                // Where files cannot be without a name, a kill leaves a hidden one.
                auto after = contentsOf(folder);
                std::erase_if(after, [&](const auto& file) {
                    return file.first.ends_with(".partial") && signal == SIGKILL && std::filesystem::remove(file.first);
                });
                QVERIFY(after == before);
            }
        }
    }
};

TL_SUITE(ExportFaultTest)

} // namespace tl::test

#include "export_fault_test.moc"
