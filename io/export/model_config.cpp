#include "io/export/model_config.h"

#include "io/base/json/python_numbers.h"
#include "io/formats/torch/torch_types.h"
#include "io/schemes/settings.h"
#include "model/core/error.h"
#include "model/core/limits.h"
#include "model/tensor/dtype_spelling.h"

#include <nlohmann/json.hpp>

namespace tl::io {
namespace {

using Config = nlohmann::ordered_json;

/// A key that names the file of the weights, which an export does not keep.
constexpr std::string_view weightsFileKey = "transformers_weights";

bool namesAWideFloat(const Config& value)
{
    const std::string name = value.is_string() ? canonicalDtypeName(value.get<std::string>()) : "";
    return name == "f64" || name == "f32" || name == "bf16" || name == "f16";
}

/// A model and its submodels state the dtype of their weights. In the settings of a quantizer, the key means another
/// thing.
void setModelDtypes(Config& config, std::string_view dtype, bool isOutermost)
{
    for (const auto& [key, value] : config.items()) {
        if ((key == "dtype" || key == "torch_dtype") && (isOutermost || namesAWideFloat(value)))
            value = dtype;
        else if (value.is_object() && key.find("quant") == std::string::npos &&
                 key.find("compression") == std::string::npos)
            setModelDtypes(value, dtype, false);
    }
}

/// With these, a library would look for codes and scales.
void dropQuantizerSettings(Config& config)
{
    for (const char* key : quantizerConfigKeys)
        config.erase(key);
    if (const auto text = config.find("text_config"); text != config.end() && text->is_object())
        dropQuantizerSettings(*text);
}

} // namespace

std::string updatedConfig(const std::string& text, std::optional<DType> castTo, bool isDequantized)
{
    // transformers builds no model in FP8.
    const bool changesDtype = castTo && info(*castTo).bits >= 16;
    if (!changesDtype && !isDequantized && text.find(weightsFileKey) == std::string::npos)
        return text;
    const auto limitNesting = [](int depth, nlohmann::json::parse_event_t /*event*/, Config& /*value*/) {
        if (depth > static_cast<int>(limits::nesting))
            limits::refuse("levels of nesting", limits::nesting);
        return true;
    };
    Config config = Config::parse(withPythonNumbersDisguised(text), limitNesting, false);
    if (!config.is_object())
        throw Error("it is not a JSON object, so its dtype cannot be updated");
    const Config before = config;
    config.erase(std::string(weightsFileKey));
    if (isDequantized)
        dropQuantizerSettings(config);
    if (changesDtype) {
        setModelDtypes(config, torchNameOf(*castTo), true);
        // diffusers keeps no dtype in its configuration, and warns of keys that it does not know.
        if (!config.contains("dtype") && !config.contains("torch_dtype") && !config.contains("_class_name"))
            config["dtype"] = torchNameOf(*castTo);
    }
    return config == before ? text : withPythonNumbersRestored(config.dump(2)) + '\n';
}

} // namespace tl::io
