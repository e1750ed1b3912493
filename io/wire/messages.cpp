#include "io/wire/messages.h"

#include "io/wire/answer_checks.h"
#include "io/wire/stand_ins.h"

// The only file that includes cereal, which is slow to compile.

namespace tl::wire {
namespace {

Sides sidesOf(const requests::Request& request)
{
    if (const auto* pair = std::get_if<requests::Pair>(&request))
        return {pair->a, pair->b};
    if (const auto* suggest = std::get_if<requests::SuggestPairs>(&request))
        return {suggest->paired->a, suggest->paired->b};
    if (const auto* measure = std::get_if<requests::Measure>(&request))
        return {measure->paired->a, measure->paired->b};
    return {};
}

template <class T>
std::string encodeWith(Encoder&& out, const T& value)
{
    out(value);
    return std::move(out.bytes);
}

template <class T>
T decodeWith(Decoder& in)
try {
    T value{};
    in(value);
    require(in.rest.empty(), "length");
    return value;
} catch (const cereal::Exception&) {
    throw MalformedMessage("a message came with an invalid choice");
}

template <class T>
T decodePlain(std::string_view body)
{
    Decoder in(body);
    return decodeWith<T>(in);
}

} // namespace

std::string encodeRequest(const AskedRequest& asked, const ReleaseHandle& link)
{
    Encoder out;
    out.link = link;
    return encodeWith(std::move(out), asked);
}

AskedRequest decodeRequest(std::string_view body, const FindHandle& find)
{
    Decoder in(body);
    in.find = find;
    return decodeWith<AskedRequest>(in);
}

std::string encodeAnswer(const std::any& answer, const requests::Request& request, const KeepHandle& keep)
{
    Encoder out;
    out.sides = sidesOf(request);
    out.keep = keep;
    const auto encode = [&]<class Request>(const Request& /*asked*/) {
        return encodeWith(std::move(out), std::any_cast<const typename Request::Answer&>(answer));
    };
    return std::visit(encode, request);
}

std::any decodeAnswer(std::string_view body, const requests::Request& request, const ReleaseHandle& link)
{
    Decoder in(body);
    in.sides = sidesOf(request);
    in.link = link;
    const auto decode = [&]<class Request>(const Request& asked) -> std::any {
        auto answer = decodeWith<typename Request::Answer>(in);
        checkAnswer(asked, std::as_const(answer));
        return answer;
    };
    return std::visit(decode, request);
}

std::string encodeNews(const News& news, const requests::Request& request)
{
    Encoder out;
    out.sides = sidesOf(request);
    return encodeWith(std::move(out), news);
}

News decodeNews(std::string_view body, const requests::Request& request)
{
    Decoder in(body);
    in.sides = sidesOf(request);
    News news = decodeWith<News>(in);
    checkNews(request, news);
    return news;
}

std::string encodeFailure(const Error& error)
{
    return encodeWith(Encoder(), error);
}

Error decodeFailure(std::string_view body)
{
    return decodePlain<Error>(body);
}

std::string encodeProgress(std::uint32_t steps)
{
    return encodeWith(Encoder(), steps);
}

std::uint32_t decodeProgress(std::string_view body)
{
    return decodePlain<std::uint32_t>(body);
}

std::string encodeRelease(HandleId id)
{
    return encodeWith(Encoder(), id);
}

HandleId decodeRelease(std::string_view body)
{
    return decodePlain<HandleId>(body);
}

std::string encodeResults(const std::vector<ResultGroup>& groups)
{
    return encodeWith(Encoder(), groups);
}

std::vector<ResultGroup> decodeResults(std::string_view body)
{
    return decodePlain<std::vector<ResultGroup>>(body);
}

std::string encodePair(const TensorPair& pair, const Comparison& comparison)
{
    Encoder out;
    out.sides = {comparison.a, comparison.b};
    return encodeWith(std::move(out), pair);
}

TensorPair decodePair(std::string_view body, const Comparison& comparison)
{
    Decoder in(body);
    in.sides = {comparison.a, comparison.b};
    return decodeWith<TensorPair>(in);
}

std::string encodeOptions(const CompareOptions& options)
{
    return encodeWith(Encoder(), options);
}

} // namespace tl::wire
