#include "app/engine/local_engine.h"
#include "io/wire/cell_planes.h"
#include "io/wire/channel.h"
#include "io/wire/greeting.h"
#include "io/wire/limits.h"
#include "tests/engine/links.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "tests/support/tour.h"

#include <bit>
#include <random>

namespace tl::test {

class WireTest : public QObject {
    Q_OBJECT

    /// What the window makes of an engine that says this and ends.
    static std::string greetingError(const std::string& said, std::string& skipped)
    {
        LinkEnds link = makeLink();
        std::jthread engine([&, end = std::move(link.engine)](const std::stop_token& stop) mutable {
            const wire::Link closing = std::move(end);
            try {
                closing.out.write(said, stop);
            } catch (const Cancelled&) {
                return;
            }
        });
        return errorOf([&] { wire::readGreeting(link.window, wire::Role::Engine, skipped, {}); });
    }

    static std::string randomBytes(std::size_t count)
    {
        std::mt19937 random(7);
        std::string bytes(count, '\0');
        std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
        return bytes;
    }

private slots:
    void aGreetingSkipsABannerAndExposesALauncher()
    {
        const std::string greeting = wire::greetingOf(wire::Role::Engine);
        std::string skipped;
        QCOMPARE(greetingError("Welcome\n" + greeting, skipped), "");
        QCOMPARE(skipped, "Welcome\n");

        const std::string mismatch = greetingError("<tensorloupe engine 9.9-abc>\n", skipped);
        VERIFY_CONTAINS(mismatch, "version 9.9-abc");
        VERIFY_CONTAINS(mismatch, wire::protocolName());
        std::string byTerminal = greeting;
        byTerminal.insert(byTerminal.find('\n'), "\r");
        VERIFY_CONTAINS(greetingError(byTerminal, skipped), "alters the bytes");
        VERIFY_CONTAINS(greetingError(greeting.substr(0, 100), skipped), "middle of its greeting");
        VERIFY_CONTAINS(greetingError("no such command", skipped), "without a greeting");
        VERIFY_CONTAINS(greetingError(std::string(2 * wire::limits::bannerBytes, 'x'), skipped), "great deal of text");
    }

    void framesOfSeveralMessagesInterleave()
    {
        const std::string body = randomBytes(3 * wire::limits::frameBytes);
        wire::OutgoingMessage large({wire::Kind::Answer, 1, body});
        std::string bytes = large.takeFrame();
        bytes += wire::OutgoingMessage({wire::Kind::Failure, 2, "short"}).takeFrame();
        while (large.bytesLeft() != 0)
            bytes += large.takeFrame();

        wire::FrameReader reader;
        Names bodies;
        for (std::size_t offset = 0; offset < bytes.size(); offset += 7) {
            reader.append(std::string_view(bytes).substr(offset, 7));
            while (const auto message = reader.next())
                bodies.push_back(message->body);
        }
        QVERIFY(bodies == (Names{"short", body}));
        QCOMPARE(reader.takeOwedReceipts(), 4U);
    }

    void whatIsNoFrameIsRefused()
    {
        const auto errorFor = [](const std::string& bytes) {
            wire::FrameReader reader;
            reader.append(bytes);
            return errorOf([&] { reader.next(); });
        };
        VERIFY_CONTAINS(errorFor("Broadcast message from root"), "something other than a message");
        std::string damaged = wire::OutgoingMessage({wire::Kind::Answer, 1, std::string(999, 'a')}).takeFrame();
        damaged[8] = 'x';
        VERIFY_CONTAINS(errorFor(damaged), "does not decompress");
        std::string endless;
        for (std::uint32_t number = 0; number <= wire::limits::requestsAtOnce; ++number)
            endless += littleEndianBytes(number, 8);
        VERIFY_CONTAINS(errorFor(endless), "messages that do not end");
    }

    void aShortMessageOvertakesALongOne()
    {
        LinkEnds link = makeLink();
        wire::Channel engine(std::move(link.engine));
        wire::Channel window(std::move(link.window));
        const std::string picture = randomBytes(4 << 20);
        engine.send({wire::Kind::Answer, 1, picture});
        engine.send({wire::Kind::Answer, 2, "one element"});
        // Until the engine's end reads its receipts, most of the long one cannot leave.
        QCOMPARE(window.receive({}).value_or(wire::Message{}).body, "one element");
        const std::jthread receipts([&] { engine.receive({}); });
        const bool isWhole = window.receive({}).value_or(wire::Message{}).body == picture;
        window.send({wire::Kind::Cancel, 1});
        QVERIFY(isWhole);
    }

    void silenceIsNotWaitedOutForever()
    {
        LinkEnds link = makeLink();
        wire::Channel window(std::move(link.window));
        QVERIFY_THROWS_EXCEPTION(wire::Silence, window.receive({}, std::chrono::milliseconds(20)));
    }

    void cellsArriveUnrounded()
    {
        std::vector<Pool> cells(1);
        for (const double value : noise(500, 3)) {
            cells.push_back({value, value, value, 1});
            cells.push_back({value - 1e-9, 1e300, value / 3, 1ULL << 40, 1, 0, 1});
        }
        cells.push_back({-0.0, 0.0, 0, 2, 0, 1, 0});
        const auto partsOf = [](const Pool& cell) {
            const auto words = std::bit_cast<std::array<std::uint64_t, 4>>(cell);
            return std::tuple(words[0], words[1], cell.sum, words[3]);
        };
        const std::string packed = wire::packCells(cells, Pooling::Mean);
        const std::vector<Pool> arrived = wire::unpackCells(packed, cells.size());
        for (std::size_t i = 0; i < cells.size(); ++i)
            QVERIFY(partsOf(arrived[i]) == partsOf(cells[i]));
        QVERIFY(!errorOf([&] { wire::unpackCells(packed, cells.size() + 1); }).empty());
    }

    void aMessageThatIsCutShortOrTooLongIsRefused()
    {
        const TempFolder folder;
        LocalEngine local;
        Transcript transcript(local);
        askEverything(transcript, folder.path("out.safetensors"));
        const auto isRefusedUnlessWhole = [](const std::string& body, const auto& decode) {
            for (std::size_t size = 0; size < body.size(); size += 1 + body.size() / 40) {
                if (errorOf([&] { decode(body.substr(0, size)); }).empty())
                    return false;
            }
            return !errorOf([&] { decode(body + '\0'); }).empty();
        };
        for (const Transcript::Exchange& exchange : transcript.exchanges()) {
            QVERIFY(
                isRefusedUnlessWhole(exchange.requestBody, std::bind_front(&Transcript::decodeRequest, &transcript)));
            QVERIFY(isRefusedUnlessWhole(exchange.answerBody, [&](const std::string& body) {
                transcript.decodeAnswer(body, exchange.request);
            }));
        }
    }

    void anAnswerMustFitItsRequest()
    {
        LocalEngine local;
        Transcript transcript(local);
        const CheckpointPtr file = ask(transcript, requests::Open{sample("port")}).checkpoint;
        const Subject subject = Subject::of(file, file->tensors[1]);
        ask(transcript, requests::Summarize{{subject}});
        const auto errorFor = [&](const std::string& body, const Subjects& subjects) {
            return errorOf([&] { transcript.decodeAnswer(body, requests::Summarize{subjects}); });
        };
        const std::string& oneSummary = transcript.exchanges().back().answerBody;
        QCOMPARE(errorFor(oneSummary, {subject}), "");
        VERIFY_CONTAINS(errorFor(oneSummary, {subject, subject}), "invalid");
        // It claims more summaries than any memory holds.
        VERIFY_CONTAINS(errorFor(littleEndianBytes(1ULL << 60, 8), {subject}), "invalid");
    }
};

TL_SUITE(WireTest)

} // namespace tl::test

#include "wire_test.moc"
