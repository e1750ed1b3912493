#pragma once

#include "model/engine/engine.h"
#include "model/engine/part_results.h"

namespace tl::wire {

// The bodies of messages. Each `decode` throws unless what it returns is safe to use: the other end is not trusted.

struct HandleId {
    /// The request that was answered with it.
    std::uint32_t number = 0;
    std::uint32_t serial = 0;

    auto operator<=>(const HandleId&) const = default;
};

using Handle = std::variant<CheckpointPtr, ComparisonPtr, CausePtr, PreparedExportPtr>;

/// The engine keeps what it hands out, until the window lets go of its copy.
using KeepHandle = std::function<HandleId(Handle)>;
/// Throws if there is none.
using FindHandle = std::function<Handle(HandleId)>;
/// Called when the last pointer to the window's copy goes. It also tells the handles of one link from another's.
using ReleaseHandle = std::shared_ptr<const std::function<void(HandleId)>>;

struct AskedRequest {
    requests::Request request;
    Priority priority = Priority::Foreground;
};

std::string encodeRequest(const AskedRequest& asked, const ReleaseHandle& link);
AskedRequest decodeRequest(std::string_view body, const FindHandle& find);

std::string encodeAnswer(const std::any& answer, const requests::Request& request, const KeepHandle& keep);
std::any decodeAnswer(std::string_view body, const requests::Request& request, const ReleaseHandle& link);

std::string encodeNews(const News& news, const requests::Request& request);
News decodeNews(std::string_view body, const requests::Request& request);

std::string encodeFailure(const Error& error);
Error decodeFailure(std::string_view body);

/// Progress is counted in these parts of the whole.
inline constexpr std::uint32_t progressSteps = 1000;
std::string encodeProgress(std::uint32_t steps);
std::uint32_t decodeProgress(std::string_view body);

std::string encodeRelease(HandleId id);
HandleId decodeRelease(std::string_view body);

// These go into result files, and over no link.

std::string encodeResults(const std::vector<ResultGroup>& groups);
std::vector<ResultGroup> decodeResults(std::string_view body);

std::string encodePair(const TensorPair& pair, const Comparison& comparison);
TensorPair decodePair(std::string_view body, const Comparison& comparison);

std::string encodeOptions(const CompareOptions& options);

} // namespace tl::wire
