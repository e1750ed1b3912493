#include "io/containers/compression/inflated_source.h"
#include "model/runtime/scheduler.h"
#include "tests/support/suite.h"

#include <future>
#include <random>

namespace tl::test {

class InflationTest : public QObject {
    Q_OBJECT

    /// Calls a function each time that the decoder comes for more bytes.
    class TappedSource final : public ByteSource {
    public:
        TappedSource(SourcePtr inner, std::function<void()> tap) : m_inner(std::move(inner)), m_tap(std::move(tap)) {}

        std::uint64_t size() const override { return m_inner->size(); }
        const std::string& file() const override { return m_inner->file(); }

        std::shared_ptr<const ByteReader> open() const override
        {
            m_tap();
            return m_inner->open();
        }

    private:
        SourcePtr m_inner;
        std::function<void()> m_tap;
    };

    /// They do not compress, so the decoder comes back for more many times.
    static std::string randomBytes()
    {
        std::string bytes(2 << 20, '\0');
        std::ranges::generate(bytes, [random = std::mt19937(1)]() mutable { return static_cast<char>(random()); });
        return bytes;
    }

    SourcePtr inflated(std::function<void()> tap) const
    {
        constexpr int lengthPrefixBytes = 4;
        const QByteArray stream = qCompress(QByteArray::fromStdString(m_content)).mid(lengthPrefixBytes);
        const auto tapped =
            std::make_shared<TappedSource>(memorySource(stream.toStdString(), "memory"), std::move(tap));
        return io::inflatedSource(io::Codec::Gzip, tapped, m_content.size());
    }

    static bool isReadCancelled(const ByteSource& source, const std::stop_token& stop)
    try {
        const StopScope scope(stop);
        source.readText(source.size() - 1, 1);
        return false;
    } catch (const Cancelled&) {
        return true;
    }

    const std::string m_content = randomBytes();

private slots:
    void aCancelledReadStopsEarlyAndTheNextCarriesOn()
    {
        std::stop_source stop;
        int reads = 0;
        const SourcePtr source = inflated([&] {
            if (++reads == 3)
                stop.request_stop();
        });
        QVERIFY(isReadCancelled(*source, stop.get_token()));
        QCOMPARE(reads, 3);
        QVERIFY(source->readText(0, source->size()) == m_content);
    }

    void aReadThatWaitsForAnotherCanBeCancelled()
    {
        std::stop_source stop;
        std::future<bool> waiter;
        bool endedInTime = false;
        // The tap runs while this thread has the decoder to itself.
        const SourcePtr source = inflated([&] {
            if (waiter.valid())
                return;
            waiter = std::async(std::launch::async, [&] { return isReadCancelled(*source, stop.get_token()); });
            waiter.wait_for(std::chrono::milliseconds(20));
            stop.request_stop();
            endedInTime = waiter.wait_for(std::chrono::seconds(20)) == std::future_status::ready;
        });
        QVERIFY(source->readText(0, source->size()) == m_content);
        QVERIFY(waiter.get());
        QVERIFY(endedInTime);
    }
};

TL_SUITE(InflationTest)

} // namespace tl::test

#include "inflation_test.moc"
