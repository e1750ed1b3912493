#include "io/runs/trainer_state.h"

#include "io/base/json/json_events.h"
#include "io/base/json/python_numbers.h"
#include "model/core/limits.h"

#include <cmath>
#include <map>

namespace tl::io {
namespace {

/// Keeps only the steps and losses, since a long run logs millions of values.
class TrainerStateEvents final : public JsonEvents {
public:
    void key(std::string text) override { (m_depth == 1 ? m_section : m_key) = std::move(text); }

    void scalar(JsonScalar value) override
    {
        if (m_depth == 1 && m_section == "global_step")
            globalStep = value.size;
        if (!isInLogEntry())
            return;
        if (m_key == "step")
            m_step = value.size;
        else if (m_key == "loss" && value.kind != MetadataNode::Kind::Null)
            m_loss = MetadataNode{.text = std::move(value.text)}.number().value_or(0);
    }

    void open(MetadataNode::Kind /*kind*/) override { ++m_depth; }

    void close() override
    {
        if (isInLogEntry() && m_step && m_loss)
            losses[*m_step] = *m_loss;
        if (isInLogEntry()) {
            m_step.reset();
            m_loss.reset();
        }
        --m_depth;
    }

    std::optional<std::uint64_t> globalStep;
    /// What is no finite number counts as 0.
    std::map<std::uint64_t, double> losses;

private:
    bool isInLogEntry() const { return m_depth == 3 && m_section == "log_history"; }

    std::size_t m_depth = 0;
    std::string m_section;
    std::string m_key;
    std::optional<std::uint64_t> m_step;
    std::optional<double> m_loss;
};

} // namespace

TrainerState parseTrainerState(const ByteSource& file)
{
    if (file.size() > limits::indexBytes)
        limits::refuse("bytes of trainer state", limits::indexBytes);
    TrainerStateEvents events;
    parseJson(withPythonNumbersDisguised(file.readText(0, file.size())), events);
    if (!events.globalStep)
        throw Error("it has no global_step");
    TrainerState state{*events.globalStep};
    for (const auto& [step, loss] : events.losses) {
        if (loss != 0 && std::isfinite(loss))
            state.losses.push_back({step, loss});
        else if (!state.firstBadLoss)
            state.firstBadLoss = step;
    }
    return state;
}

} // namespace tl::io
