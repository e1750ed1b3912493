#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <QLabel>

namespace tl::test {

/// The whole way from the window, through `serve`, to the CUDA kernels on the emulator.
class GpuEngineTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;
    /// With this choice, no reduction falls back on the CPU.
    const EngineOptions m_emulated{.device = {DeviceChoice::Kind::Cuda}, .programFolder = TL_EMULATED_PROGRAM_DIR};

private slots:
    void statisticsComeFromTheKernels()
    {
        Values values = noise(5000, 1);
        values[77] = NAN;
        const std::string path =
            m_folder.save("w", {makeTensor("f32", {50, 100}, values), makeTensor("bf16", {5000}, values, DType::BF16)});
        const auto figuresOf = [](Driver& user) {
            QStringList figures;
            for (const char* name : {"f32", "bf16"}) {
                user.select(name);
                for (const char* label : {"Min", "Max", "Mean", "Std", "NaN"})
                    figures.append(user.figure("Statistics", label));
            }
            return figures;
        };
        Driver onCpu({path});
        const QStringList expected = figuresOf(onCpu);
        Driver user({path}, m_emulated);
        QCOMPARE(figuresOf(user), expected);
        QTRY_VERIFY(user.find<QLabel>("Device").text().startsWith("CUDA: "));
    }

    void aComparisonDoesToo()
    {
        Driver user({sample("reference"), sample("port")}, m_emulated);
        QCOMPARE(user.find<QLabel>("Selection").text(), "layers.2.attention.context");
        QTRY_VERIFY(user.find<QLabel>("Device").text().startsWith("CUDA: "));
    }

    void aMissingCommandLineIsSaid()
    {
        Driver user({sample("port")}, {.device = {DeviceChoice::Kind::Cuda}, .programFolder = m_folder.path()});
        QTRY_VERIFY(user.labels().contains("This machine's GPU cannot be used"));
        VERIFY_CONTAINS(user.labels(), m_folder.path() + "/tensorloupe-cli");
    }
};

TL_SUITE(GpuEngineTest)

} // namespace tl::test

#include "gpu_engine_test.moc"
