#include "app/engine/local_engine.h"
#include "model/core/limits.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "tests/support/tour.h"

namespace tl::test {

class ConfigTreeTest : public QObject {
    Q_OBJECT

    /// As it arrives over the wire.
    static std::optional<MetadataNode> configOf(const std::string& path)
    {
        LocalEngine engine;
        Transcript wire(engine);
        return ask(wire, requests::Open{path}).config;
    }

    static std::string nested(std::size_t maps)
    {
        std::string text;
        for (std::size_t i = 0; i < maps; ++i)
            text += R"({"a":)";
        return text + "1" + std::string(maps, '}');
    }

private slots:
    void itIsFoundInAFolderAndBesideAFile()
    {
        const TempFolder folder;
        const std::string file = folder.save("last.safetensors", {makeTensor("w", {1}, {1})});
        QVERIFY(!configOf(file));
        folder.write("config.json", R"({"name": "NaN", "limit": [0.5, -Infinity]})");
        for (const std::string& path : {file, folder.path()}) {
            const MetadataNode config = configOf(path).value();
            QCOMPARE(config.key, "config.json");
            QCOMPARE(config.children.at(0).kind, MetadataNode::Kind::String);
            QCOMPARE(config.children.at(1).children.at(1).kind, MetadataNode::Kind::Other);
            QCOMPARE(config.children.at(1).children.at(1).text, "-Infinity");
        }
    }

    void oneThatCannotBeReadSaysWhy()
    {
        const TempFolder folder;
        const std::string file = folder.save("model.safetensors", {makeTensor("w", {1}, {1})});
        const std::map<std::string, std::string> reasons{{"", "invalid JSON"},
                                                         {"{\"\xff\": ", "invalid JSON"},
                                                         {"[1]", "not a JSON object"},
                                                         {nested(limits::nesting), "nesting"},
                                                         {std::string(limits::configBytes + 1, ' '), "bytes"}};
        for (const auto& [text, reason] : reasons) {
            folder.write("config.json", text);
            const MetadataNode config = configOf(file).value();
            QCOMPARE(config.kind, MetadataNode::Kind::Other);
            VERIFY_CONTAINS(config.text, reason);
        }
        folder.write("config.json", nested(limits::nesting - 1));
        QCOMPARE(configOf(file).value().kind, MetadataNode::Kind::Map);
    }
};

TL_SUITE(ConfigTreeTest)

} // namespace tl::test

#include "config_tree_test.moc"
