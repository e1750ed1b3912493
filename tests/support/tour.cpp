#include "tests/support/tour.h"

namespace tl::test {
namespace {

constexpr const char* sampleFolder = TL_SOURCE_DIR "/resources/samples";

void askAboutValues(Engine& engine, const Subjects& subjects)
{
    const Subject& last = subjects.back();
    const Shape& shape = last.description().shape;
    ask(engine, requests::Summarize{subjects});
    ask(engine, requests::FindQuantiles{subjects});
    ask(engine, requests::CountInBins{subjects, std::nullopt, 16});
    ask(engine, requests::CountInBins{subjects, ValueRange{-1, 1}, 8});
    ask(engine, requests::MeasureCastLoss{last, {DType::F16, DType::BF16}});
    ask(engine, requests::Locate{last, Landmark::Maximum});
    ask(engine, requests::ReadElements{subjects, {Shape(shape.size(), 0)}});

    const Arrangement matrix = Arrangement::asMatrix(shape);
    ask(engine, requests::ReadValuePage{{last}, matrix});
    Subjects arranged;
    for (const Subject& subject : subjects)
        arranged.push_back(subject.arrangedBy(matrix));
    const Mosaic mosaic = Mosaic::of(matrix, 1);
    const PictureRequest whole{mosaic, mosaic.whole(), 4, 4};
    const PictureRequest corner{mosaic, {0, 0, 3, 2}, 30, 20};
    for (const Pooling pooling : {Pooling::Extreme, Pooling::Mean})
        ask(engine, requests::PoolPictures{arranged, whole, corner, pooling});
}

ComparisonPtr askAboutPairs(Engine& engine, const CheckpointPtr& a, const CheckpointPtr& b)
{
    const ComparisonPtr paired = ask(
        engine, requests::Pair{a,
                               b,
                               {.layouts = {LayoutRule::parse("layers.{n}.up | transpose = layers.{n}.up | transpose")},
                                .accepted = {Acceptance::parse("layers.{*}.down = scale(1)")}}});
    ask(engine, requests::SuggestPairs{paired});
    ComparisonPtr judged = ask(engine, requests::Measure{paired});
    const std::size_t position = judged->firstDivergence.value_or(0);
    const CausePtr cause = ask(engine, requests::Explain{judged, position});

    const PairView pair{judged, position, judged->pairs[position].layout};
    const Subject difference{PairLayer{pair, PairLayer::Part::Difference}};
    askAboutValues(engine, {{PairLayer{pair, PairLayer::Part::A}}, {PairLayer{pair, PairLayer::Part::B}}, difference});
    ask(engine, requests::ProfileErrors{difference, 8});
    PairView undone = pair;
    undone.undone = cause;
    ask(engine, requests::Summarize{{{PairLayer{undone, PairLayer::Part::Difference}}}});
    return judged;
}

void askAboutTraining(Engine& engine)
{
    const std::string folder = TL_SOURCE_DIR "/tests/fixtures/training";
    const RunRequest run{{folder + "/whole.safetensors", folder + "/dcp_safetensors"}};
    ask(engine, requests::FollowRun{run, false});
    ask(engine, requests::CountOverRun{run, "up.weight", 8});
    const requests::Open open{.path = run.paths.front(), .reading = {.adapter = folder + "/lora"}};
    const CheckpointPtr merged = ask(engine, open).checkpoint;
    const StoredTensor update{merged, merged->indexOf(*merged->find("up.weight")), true};
    ask(engine, requests::MeasureUpdate{update});
    ask(engine, requests::Summarize{{{update}}});
}

} // namespace

void askEverything(Engine& engine, const std::string& output)
{
    const std::string folder = sampleFolder;
    ask(engine, requests::ReadStatus{{folder + "/port.safetensors"}, true});
    ask(engine, requests::ListFolder{folder});
    const CheckpointPtr a = ask(engine, requests::Open{folder + "/reference.safetensors"}).checkpoint;
    const CheckpointPtr b = ask(engine, requests::Open{folder + "/port.safetensors"}).checkpoint;
    ask(engine, requests::Scan{a, {1}});
    ask(engine, requests::ScanBesideModel{a, 1 << 20});
    ask(engine, requests::ReadBytes{{a, 1}, 4, 8});
    askAboutValues(engine, {Subject::of(a, a->tensors[1])});

    const ComparisonPtr judged = askAboutPairs(engine, a, b);
    ask(engine,
        requests::PlanComparisonExport{judged, requests::PlanComparisonExport::Content::Reproduction, 1, output, true});
    const ExportRequest request{.dtype = "f16", .output = output, .force = true};
    const PreparedExportPtr prepared = ask(engine, requests::PlanExport{b, {0, 1}, request});
    ask(engine, requests::CheckExport{prepared});
    ask(engine, requests::RunExport{prepared});
    askAboutTraining(engine);
}

std::any Transcript::answer(const requests::Request& request, const Call& call)
{
    const auto keep = [this](wire::Handle handle) {
        m_handles.push_back(std::move(handle));
        return wire::HandleId{1, static_cast<std::uint32_t>(m_handles.size())};
    };
    Exchange exchange{request, wire::encodeRequest({request}, m_link)};
    const requests::Request received = decodeRequest(exchange.requestBody).request;
    Mailbox mailbox;
    const std::any answered = m_inner.answer(received, {call.stop, call.progress, call.priority, &mailbox});
    exchange.answerBody = wire::encodeAnswer(answered, received, keep);

    // Threads report in any order.
    News news = mailbox.collect();
    std::ranges::sort(news.pairs, {}, &std::pair<std::size_t, TensorPair>::first);
    if (!news.isEmpty())
        exchange.newsBody = wire::encodeNews(news, received);
    m_exchanges.push_back(exchange);
    return decodeAnswer(exchange.answerBody, request);
}

wire::AskedRequest Transcript::decodeRequest(std::string_view body) const
{
    return wire::decodeRequest(body, [this](wire::HandleId id) {
        if (id.serial == 0 || id.serial > m_handles.size())
            throw Error("there is no such handle");
        return m_handles[id.serial - 1];
    });
}

std::any Transcript::decodeAnswer(std::string_view body, const requests::Request& request) const
{
    return wire::decodeAnswer(body, request, m_link);
}

} // namespace tl::test
