#include "io/documents/rule_file.h"

#include "io/base/file/file_source.h"
#include "model/core/error.h"
#include <nlohmann/json.hpp>

namespace tl::io {
namespace {

using RuleJson = nlohmann::ordered_json;

constexpr const char* versionKey = "tensorloupe_rules";
/// Version 2 adds layouts. A file that has no use for them is written as version 1, which earlier releases read too.
constexpr int ruleFileVersion = 2;

template <class Enum>
Enum choiceIn(const RuleJson& value, std::optional<Enum> (*named)(std::string_view))
{
    const auto choice = named(value.get<std::string>());
    if (!choice)
        throw Error(value.dump() + " is not one of the choices");
    return *choice;
}

double toleranceIn(const RuleJson& value)
{
    if (!value.is_number() || value < 0)
        throw Error("it must be a number, 0 or more");
    return value.get<double>();
}

RuleJson listIn(RuleJson value)
{
    if (!value.is_array())
        throw Error("it must be a list");
    return value;
}

template <class Item>
void readTexts(const RuleJson& value, std::vector<Item>& items)
{
    for (const RuleJson& text : listIn(value))
        items.push_back(Item::parse(text.get<std::string>()));
}

void readField(const std::string& key, const RuleJson& value, CompareOptions& options)
{
    if (key == "rule") {
        options.rule = choiceIn(value, ruleNamed);
    } else if (key == "precision") {
        options.precision = choiceIn(value, precisionNamed);
    } else if (key == "atol" || key == "rtol") {
        (key == "atol" ? options.atol : options.rtol) = toleranceIn(value);
    } else if (key == "min_paired") {
        options.minPaired = toleranceIn(value);
        options.validate();
    } else if (key == "same_shapes") {
        value.get_to(options.sameShapes);
    } else if (key == "mask") {
        value.get_to(options.mask);
    } else if (key == "root_a" || key == "root_b") {
        value.get_to(key == "root_a" ? options.rootA : options.rootB);
    } else if (key == "include" || key == "ignore") {
        value.get_to(key == "include" ? options.selection.include : options.selection.exclude);
    } else if (key == "match_values") {
        value.get_to(options.matchValues);
    } else if (key == "allow_missing") {
        value.get_to(options.allowsMissing);
    } else if (key == "layouts") {
        readTexts(value, options.layouts);
    } else if (key == "accept") {
        readTexts(value, options.accepted);
    } else if (key == "only_a" || key == "only_b") {
        readTexts(value, key == "only_a" ? options.onlyInA : options.onlyInB);
    } else if (key == "rename") {
        for (const RuleJson& rule : listIn(value))
            options.renames.emplace_back(rule.at("from"), rule.at("to"));
    } else if (key == "pairs") {
        for (const RuleJson& pair : listIn(value))
            options.manualPairs.emplace_back(pair.at("a"), pair.at("b"));
    } else if (key == "limits") {
        for (const RuleJson& limit : listIn(value))
            options.limits.push_back({limit.at("pattern"), toleranceIn(limit.at("rel_l2"))});
    } else if (key != versionKey) {
        throw Error("there is no such field");
    }
}

/// Without the library's tag in brackets.
std::string causeOf(const RuleJson::exception& error)
{
    const std::string_view text = error.what();
    return std::string(text.substr(text.find("] ") + 2));
}

RuleJson parseRules(const std::string& path)
try {
    constexpr std::uint64_t largestFile = 16 << 20;
    const SourcePtr file = fileSource(path);
    if (file->size() > largestFile)
        throw Error("it is too large to be a rule file");
    return RuleJson::parse(
        file->readText(0, file->size()),
        [](int depth, RuleJson::parse_event_t, const RuleJson&) {
            if (depth > 4)
                throw Error("it nests too deeply to be a rule file");
            return true;
        },
        /*allow_exceptions=*/true, /*ignore_comments=*/true);
} catch (const RuleJson::exception& error) {
    throw Error("not a rule file: " + causeOf(error));
}

} // namespace

CompareOptions readRuleFile(const std::string& path)
try {
    const RuleJson rules = parseRules(path);
    if (!rules.is_object() || !rules.contains(versionKey) || !rules[versionKey].is_number() || rules[versionKey] < 1)
        throw Error(std::string("not a rule file: it lacks a version number in \"") + versionKey + "\"");
    if (rules[versionKey] > ruleFileVersion)
        throw Error("it has version " + rules[versionKey].dump() + ", which needs a newer Tensorloupe");
    CompareOptions options{.ruleFile = path};
    for (const auto& [key, value] : rules.items()) {
        try {
            readField(key, value, options);
        } catch (const RuleJson::exception& error) {
            throw Error("field \"" + key + "\": " + causeOf(error));
        } catch (const Error& error) {
            throw Error("field \"" + key + "\": " + error.cause());
        }
    }
    return options;
} catch (const Error& error) {
    throw error.within(path);
}

std::string ruleFileText(const CompareOptions& options)
{
    RuleJson rules{{versionKey, 1}};
    const auto addIf = [&](const char* key, bool isGiven, const RuleJson& value) {
        if (isGiven)
            rules[key] = value;
    };
    addIf("rule", options.rule.has_value(), nameOf(options.rule.value_or(Rule{})));
    addIf("precision", options.precision.has_value(), nameOf(options.precision.value_or(Precision{})));
    addIf("atol", options.atol.has_value(), options.atol.value_or(0));
    addIf("rtol", options.rtol.has_value(), options.rtol.value_or(0));
    addIf("mask", !options.mask.empty(), options.mask);
    addIf("root_a", !options.rootA.empty(), options.rootA);
    addIf("root_b", !options.rootB.empty(), options.rootB);
    addIf("include", !options.selection.include.empty(), options.selection.include);
    addIf("ignore", !options.selection.exclude.empty(), options.selection.exclude);
    addIf("match_values", options.matchValues, true);
    addIf("min_paired", options.minPaired.has_value(), options.minPaired.value_or(0));
    addIf("same_shapes", options.sameShapes, true);
    for (const RenameRule& rule : options.renames)
        rules["rename"].push_back({{"from", rule.pattern()}, {"to", rule.replacement()}});
    for (const auto& [a, b] : options.manualPairs)
        rules["pairs"].push_back({{"a", a}, {"b", b}});
    for (const ErrorLimit& limit : options.limits)
        rules["limits"].push_back({{"pattern", limit.pattern}, {"rel_l2", limit.relL2}});
    const std::size_t fieldsOfVersion1 = rules.size();
    const auto addTexts = [&](const char* key, const auto& items) {
        for (const auto& item : items)
            rules[key].push_back(item.text());
    };
    addIf("allow_missing", options.allowsMissing, true);
    addTexts("layouts", options.layouts);
    addTexts("accept", options.accepted);
    addTexts("only_a", options.onlyInA);
    addTexts("only_b", options.onlyInB);
    if (rules.size() != fieldsOfVersion1)
        rules[versionKey] = ruleFileVersion;
    return rules.dump(2, ' ', false, RuleJson::error_handler_t::replace) + '\n';
}

} // namespace tl::io
