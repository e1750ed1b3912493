#include "io/base/json/json_writer.h"
#include "io/open/open.h"
#include "model/stats/findings.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <random>
#include <sstream>

namespace tl::test {

/// Files that real PyTorch, NumPy and safetensors wrote, held against what those say is in them.
class FixturesTest : public QObject {
    Q_OBJECT

    const nlohmann::json m_expected = nlohmann::json::parse(contentOf(fixture("../expected.json")));

    void addFixtureRows(bool withFolders) const
    {
        QTest::addColumn<QString>("file");
        for (const auto& entry : m_expected.items()) {
            if (withFolders || !std::filesystem::is_directory(fixture(entry.key())))
                QTest::newRow(entry.key().c_str()) << QString::fromStdString(entry.key());
        }
    }

    static Values parseValues(const std::string& text)
    {
        Values values;
        std::istringstream words(text);
        for (std::string word; words >> word;)
            values.push_back(QByteArray::fromStdString(word).toDouble());
        return values;
    }

    static nlohmann::json metadataOf(const std::string& name)
    {
        return nlohmann::json::parse(io::JsonWriter(io::JsonWriter::Escaping::Minimal)
                                         .value(io::openCheckpoint(fixture(name))->metadata)
                                         .take());
    }

private slots:
    void readsWhatPyTorchReads_data() const { addFixtureRows(true); }
    void readsWhatPyTorchReads()
    {
        QFETCH(QString, file);
        const nlohmann::json& expected = m_expected[file.toStdString()];
        const CheckpointPtr checkpoint = io::openCheckpoint(fixture(file.toStdString()));
        QCOMPARE(checkpoint->format, expected["format"].get<std::string>());
        QVERIFY(checkpoint->damage.empty());
        for (const Tensor& tensor : checkpoint->tensors) {
            QVERIFY2(expected["tensors"].contains(tensor.name), tensor.name.c_str());
            const nlohmann::json& truth = expected["tensors"][tensor.name];
            QCOMPARE(std::string(info(tensor.dtype).name), truth["dtype"].get<std::string>());
            QCOMPARE(tensor.shape, truth["shape"].get<Shape>());
            QVERIFY2(!tensor.damaged && tensor.unavailable.empty() == truth.contains("bytes"), tensor.name.c_str());
            if (!truth.contains("bytes"))
                continue;
            QVERIFY2(sameValues(valuesOf(tensor), parseValues(truth["values"])), tensor.name.c_str());
            if (tensor.storedValues)
                continue; // PyTorch loses the sign of a stored zero, and we keep it.
            QCOMPARE(QByteArray::fromStdString(denseBytesOf(tensor)).toHex().toStdString(),
                     truth["bytes"].get<std::string>());
        }
        QCOMPARE(checkpoint->tensors.size(), expected["tensors"].size());
        Progress progress;
        QVERIFY(findBadChecksums(*checkpoint, allTensors(*checkpoint), progress, {}).findings.empty());
    }

    void aCutFileNeverGivesWrongValues_data() const { addFixtureRows(false); }
    void aCutFileNeverGivesWrongValues()
    {
        QFETCH(QString, file);
        const std::string bytes = contentOf(fixture(file.toStdString()));
        const CheckpointPtr whole = openBytes(bytes);
        std::mt19937 random(3);
        for (std::size_t length = 0; length < bytes.size(); length += 1 + random() % (1 + bytes.size() / 60)) {
            CheckpointPtr cut;
            if (!errorOf([&] { cut = openBytes(bytes.substr(0, length)); }).empty())
                continue;
            std::size_t intact = 0;
            for (const Tensor& tensor : cut->tensors) {
                std::string found;
                if (!errorOf([&] { found = denseBytesOf(tensor); }).empty())
                    continue;
                // What is left of an archive may be its first checkpoint alone, whose names then get no prefix.
                const Tensor* original = whole->find(tensor.name);
                if (original == nullptr)
                    original = whole->find("actor." + tensor.name);
                QVERIFY2(original != nullptr && found == denseBytesOf(*original),
                         (tensor.name + " at " + std::to_string(length)).c_str());
                ++intact;
            }
            const bool admitsIt = !cut->damage.empty() || std::ranges::any_of(cut->tensors, &Tensor::damaged);
            QVERIFY2(admitsIt || intact == whole->tensors.size(), std::to_string(length).c_str());
        }
    }

    void trainingStateIsMetadata()
    {
        const nlohmann::json metadata = metadataOf("training.ckpt");
        QVERIFY(metadata["epoch"] == 12);
        QVERIFY(metadata["best"] == 0.25);
        QVERIFY(metadata["optimizer"]["param_groups"][0]["lr"] == 3e-4);
        QVERIFY(metadata["args"]["name"] == "tiny");
        VERIFY_CONTAINS(metadata["args"].dump(), "1180591620717411303424");
    }

    void globalsAreListedAndNeverRun()
    {
        const std::set<PickleGlobal> globals = io::openCheckpoint(fixture("objects.pt"))->globals;
        QVERIFY(globals.contains({"posix.system", false}));
        QVERIFY(globals.contains({"torch._utils._rebuild_tensor_v2", true}));
    }

    void onlyTheVerySameDataIsTied()
    {
        const CheckpointPtr views = io::openCheckpoint(fixture("views.pt"));
        QCOMPARE(views->tiedNames(views->indexOf(*views->find("base"))), Names{"tied"});
        QCOMPARE(views->ties.size(), 1U);
    }

    void theOrderOfAPickleOrFolderIsKept()
    {
        QCOMPARE(namesOf(allTensors(*io::openCheckpoint(fixture("protocol_2.pt")))), (Names{"w", "wt", "b", "ids"}));
        QCOMPARE(namesOf(allTensors(*io::openCheckpoint(fixture("dump")))),
                 (Names{"2_attention", "3_chunks/000000.color", "10_head"}));
    }
};

TL_SUITE(FixturesTest)

} // namespace tl::test

#include "fixtures_test.moc"
