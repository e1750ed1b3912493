#include "io/open/extensions.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <QXmlStreamReader>

#include <filesystem>

namespace tl::test {

class DesktopTypesTest : public QObject {
    Q_OBJECT

    static Names declared(const char* element, const char* attribute)
    {
        QXmlStreamReader xml(QByteArray::fromStdString(contentOf(TL_SOURCE_DIR "/resources/desktop/tensorloupe.xml")));
        Names values;
        while (!xml.atEnd()) {
            if (xml.readNext() == QXmlStreamReader::StartElement && xml.name() == QLatin1String(element))
                values.push_back(xml.attributes().value(attribute).toString().toStdString());
        }
        if (xml.hasError())
            throw Error(xml.errorString().toStdString());
        return values;
    }

private slots:
    void eachPatternIsOfAFormatThatOpens()
    {
        const Names readable = io::readableExtensions();
        for (const std::string& pattern : declared("glob", "pattern")) {
            const std::string extension = std::filesystem::path(pattern).extension();
            QVERIFY2(std::ranges::count(readable, extension) != 0, pattern.c_str());
            QVERIFY2(io::isNamedLikeTensors(pattern) || pattern.ends_with(".index.json"), pattern.c_str());
        }
    }

    void eachExtensionOfTensorsIsClaimedOrLeftOnPurpose()
    {
        // Files of these kinds often hold something else, or belong to another program.
        const Names leftToOthers{".bin", ".joblib", ".lz4", ".nemo", ".pkl", ".zst"};
        const Names patterns = declared("glob", "pattern");
        Names unclaimed;
        for (const std::string& extension : io::readableExtensions()) {
            if (io::isNamedLikeTensors("model" + extension) && std::ranges::count(patterns, "*" + extension) == 0)
                unclaimed.push_back(extension);
        }
        std::ranges::sort(unclaimed);
        QCOMPARE(unclaimed, leftToOthers);
    }

    void theLauncherOpensEachType()
    {
        std::string line = "\nMimeType=";
        for (const std::string& type : declared("mime-type", "type"))
            line += type + ";";
        VERIFY_CONTAINS(contentOf(TL_SOURCE_DIR "/resources/desktop/tensorloupe.desktop"), line + "\n");
    }
};

TL_SUITE(DesktopTypesTest)

} // namespace tl::test

#include "desktop_types_test.moc"
