#include "app/gui/page/page.h"
#include "io/documents/survey_cache.h"
#include "io/open/open.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <QAbstractItemView>
#include <QFile>
#include <QLineEdit>

namespace tl::test {

/// The window says what it has not read, and looks beside a folder's model.
class FolderTest : public QObject {
    Q_OBJECT

    TempFolder m_folder;

    std::string trainingRun(const std::string& name, double moment)
    {
        m_folder.save(name + "/model.safetensors", {makeTensor("w", {2}, {1, 2})});
        m_folder.save(name + "/optimizer.safetensors", {makeTensor("exp_avg", {2}, {0, moment})});
        return m_folder.path(name);
    }

private slots:
    void aNanBesideTheModelIsFoundAndReached()
    {
        Driver user({trainingRun("bad", NAN)});
        QCOMPARE(user.rows("Tensors"), Names{"w"});
        VERIFY_CONTAINS(user.labels(), "NaN in optimizer.exp_avg");
        user.showTab("Problems");
        QCOMPARE(user.rows("Problems"), Names{"optimizer.exp_avg"});
        user.press("Problems", Qt::Key_Home);
        user.press("Problems", Qt::Key_Return);
        QCOMPARE(user.rows("Tensors"), (Names{"optimizer.exp_avg", "w"}));
        QCOMPARE(user.window.currentPage()->currentName(), "optimizer.exp_avg");
        user.click("Show the model alone");
        QCOMPARE(user.rows("Tensors"), Names{"w"});
    }

    void aComparisonOffersTheFilesThatItLeavesOut()
    {
        Driver user({trainingRun("a", 1), trainingRun("b", 2)});
        VERIFY_CONTAINS(user.labels(), "optimizer.safetensors");
        user.click("Open all files");
        QVERIFY(user.window.currentPage()->select("optimizer.exp_avg"));
    }

    void aComparisonWarnsOfAnIdleRule()
    {
        const QString run = trainingRun("c", 1).c_str();
        Driver user;
        user.window.openPaths({run, run}, {.renames = {RenameRule("typo", "w")}});
        waitUntilIdle();
        VERIFY_CONTAINS(user.labels(), "The rename rule 'typo=w' changes no name");
    }

    void whatIsNotReadIsAProblem()
    {
        const std::string whole = contentOf(m_folder.save("whole", {makeTensor("w", {2}, {1, 2})}));
        Driver user({m_folder.write("longer", whole + "\1\2\3")});
        VERIFY_CONTAINS(user.labels(), "Not all of longer could be read");
        user.showTab("Problems");
        QCOMPARE(user.rows("Problems", 1), Names{"not read"});
    }

    void aRememberedScanIsCheckedAgain()
    {
        const std::string path =
            m_folder.save("live", {makeTensor("g.a", {2}, {1, 2}), makeTensor("g.b", {2}, {1, 2})});
        QFile file(path.c_str());
        QVERIFY(file.open(QFile::ReadWrite));
        uchar* last = file.map(0, file.size()) + file.size() - sizeof(float);
        std::fill_n(last, sizeof(float), 0);
        Driver user({path});
        QVERIFY(io::SurveyCache().recall(*io::openCheckpoint(path)));
        std::fill_n(last, sizeof(float), 0xFF);
        user.trigger("Reload");
        user.showTab("Problems");
        QCOMPARE(user.rows("Problems"), Names{"g.b"});
        user.type("Filter tensors", "is:nan");
        QCOMPARE(user.rows("Tensors").back(), "b");
    }

    void theDialogKeepsDtypesAndStructure()
    {
        Driver user({m_folder.write("last.ckpt", contentOf(fixture("training.ckpt")))});
        user.trigger("Export");
        user.choose("Tensors to export", "All that is shown");
        user.choose("Cast floats to", "Cast to BF16");
        user.find<QLineEdit>("Tensors that keep their dtype").setText("optimizer.* *.bias");
        user.click("Keep structure");
        VERIFY_CONTAINS(user.find<QLineEdit>("Command line").text(),
                        "--keep-dtype 'optimizer.*' --keep-dtype '*.bias' --keep-structure");
        user.click("Export");
        const CheckpointPtr written = io::openCheckpoint(m_folder.path("last-export.pt"));
        QCOMPARE(written->metadata.child("epoch")->text, "12");
        QCOMPARE(written->tensors.front().dtype, DType::BF16);
    }

    void aNanAmongThePlainValuesIsNamed()
    {
        Driver user({m_folder.write("loss.pkl", "(dp0\nVloss\nFnan\ns.")});
        VERIFY_CONTAINS(user.labels(), "NaN or Inf among the plain values: loss");
    }

    void damageBesideTheModelIsNotTakenForItsOwn()
    {
        m_folder.save("sentence/model.safetensors", {makeTensor("w", {2}, {1, 2})});
        m_folder.write("sentence/modules.json", "[]");
        for (const char* name : {"sentence/1.pt", "sentence/2_Dense/pytorch_model.bin"})
            m_folder.write(name, "\x80\2}}}}}}}}}}");
        Driver user({m_folder.path("sentence")});
        user.showTab("Problems");
        const Names rows = user.rows("Problems");
        QCOMPARE(rows.size(), 2U);
        VERIFY_CONTAINS(rows[1], "1.pt");
    }
};

TL_SUITE(FolderTest)

} // namespace tl::test

#include "folder_test.moc"
