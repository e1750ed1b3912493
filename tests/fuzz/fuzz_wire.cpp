// A libFuzzer target for each thing that comes over a link, chosen by TL_FUZZ_TARGET: the frames, the requests that an
// engine carries out, and the answers that a window goes on to use.

#include "app/engine/local_engine.h"
#include "io/base/json/unfold.h"
#include "io/documents/comparison_report.h"
#include "io/wire/frames.h"
#include "model/browse/document.h"
#include "tests/support/tour.h"

#include <cstring>
#include <filesystem>

namespace {

using namespace tl;
using test::Transcript;

constexpr std::string_view target = TL_FUZZ_TARGET;

/// Real messages, and the handles that they name.
struct Conversation {
    Conversation()
    {
        ::setenv("XDG_CACHE_HOME", "/dev/null", 1);
        test::askEverything(transcript, output);
        std::filesystem::remove(output);
    }

    std::string output = TL_WORK_DIR "/" TL_FUZZ_TARGET "-export.safetensors";
    LocalEngine engine;
    Transcript transcript{engine};
};

Conversation& conversation()
{
    static auto* const kept = new Conversation; // Never destroyed, since the caches that it uses may go first.
    return *kept;
}

void readFrames(std::string_view bytes)
{
    wire::FrameReader reader;
    for (const std::string_view half : {bytes.substr(0, bytes.size() / 2), bytes.substr(bytes.size() / 2)}) {
        reader.append(half);
        while (reader.next())
            reader.takeOwedReceipts();
    }
}

void carryOut(std::string_view body)
{
    requests::Request request = conversation().transcript.decodeRequest(body).request;
    // Random paths would read and write all over the machine.
    if (auto* plan = std::get_if<requests::PlanExport>(&request)) {
        plan->request.output = conversation().output;
        plan->request.config.clear();
    }
    if (auto* plan = std::get_if<requests::PlanComparisonExport>(&request))
        plan->path = conversation().output;
    if (auto* scan = std::get_if<requests::Scan>(&request))
        scan->results.clear();
    if (auto* measure = std::get_if<requests::Measure>(&request))
        measure->results.clear();
    if (auto* run = std::get_if<requests::FollowRun>(&request))
        run->results.clear();
    if (std::holds_alternative<requests::Open>(request) || std::holds_alternative<requests::ListFolder>(request) ||
        std::holds_alternative<requests::ReadStatus>(request) || std::holds_alternative<requests::RunExport>(request))
        return;
    Progress progress;
    const std::any answer = conversation().engine.answer(request, {{}, progress});
    wire::encodeAnswer(answer, request, [](const wire::Handle&) { return wire::HandleId{}; });
}

/// What the window computes from an answer before it draws.
void use(const std::any& answer)
{
    if (const auto* opened = std::any_cast<OpenedFile>(&answer))
        std::ignore = Document(opened->checkpoint, io::unfoldJsonStrings(opened->checkpoint->metadata));
    if (const auto* comparison = std::any_cast<ComparisonPtr>(&answer);
        comparison != nullptr && (*comparison)->verdict) {
        io::comparisonHtml(**comparison);
        io::comparisonCsv(**comparison);
    }
    if (const auto* pictures = std::any_cast<Pictures>(&answer)) {
        for (const std::vector<PicturePtr>& layers : {pictures->overviews, pictures->details})
            spreadOf(layers, pictures->pooling);
    }
}

/// The first byte chooses the request, and whether this is its answer, its news or its failure.
void takeReply(std::string_view bytes)
{
    const Transcript& transcript = conversation().transcript;
    const auto choice = static_cast<unsigned char>(bytes.front());
    const requests::Request& request = transcript.exchanges()[choice / 3 % transcript.exchanges().size()].request;
    if (choice % 3 == 0)
        use(transcript.decodeAnswer(bytes.substr(1), request));
    else if (choice % 3 == 1)
        wire::decodeNews(bytes.substr(1), request);
    else
        wire::decodeFailure(bytes.substr(1));
}

std::string realInput(std::size_t choice)
{
    const std::vector<Transcript::Exchange>& exchanges = conversation().transcript.exchanges();
    const std::size_t position = choice / 2 % exchanges.size();
    const Transcript::Exchange& exchange = exchanges[position];
    if (target == "requests")
        return exchange.requestBody;
    if (target == "frames")
        return wire::OutgoingMessage({wire::Kind::Answer, 1, exchange.answerBody}).takeFrame();
    return static_cast<char>(3 * position + choice % 2) + (choice % 2 == 0 ? exchange.answerBody : exchange.newsBody);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t maxSize);

/// The messages change with the source, so the seeds are made here and not kept in files.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t maxSize, unsigned seed)
{
    if (seed % 64 != 0)
        return LLVMFuzzerMutate(data, size, maxSize);
    const std::string real = realInput(seed / 64).substr(0, maxSize);
    std::ranges::copy(real, data);
    return real.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
try {
    const std::string bytes(data, data + size);
    if (target == "frames")
        readFrames(bytes);
    else if (target == "requests")
        carryOut(bytes);
    else if (!bytes.empty())
        takeReply(bytes);
    return 0;
} catch (const Error&) {
    return 0; // A refusal is a right answer.
}
// NOLINTEND(readability-identifier-naming)
