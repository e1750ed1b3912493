#include "io/documents/survey_cache.h"

#include <fmt/core.h>

namespace tl::io {
namespace {

/// Changes with the layout of an entry, or with what a scan finds.
constexpr int surveyVersion = 5;

std::string surveyIdentityOf(const Checkpoint& checkpoint)
{
    const std::string tensors = identityOfTensors(allTensors(checkpoint));
    return tensors.empty() ? tensors : fmt::format("survey {} {} {}", surveyVersion, sizeof(Summary), tensors);
}

std::string entryOfSurvey(const Survey& survey)
{
    EntryWriter write;
    for (const Digest& digest : survey.digests) {
        write(digest.index);
        write(digest.summary);
        write(digest.sparkline);
    }
    write(survey.findings.size());
    for (const Finding& finding : survey.findings) {
        write(finding.name);
        write(finding.kind);
        write(finding.count);
        write(finding.firstIndex.value_or(Shape()));
        write(finding.step);
        write(finding.firstIndex.has_value());
    }
    return write.bytes;
}

} // namespace

void SurveyCache::survey(const Checkpoint& checkpoint, Surveyor& surveyor, Reducer& reducer, Progress& progress,
                         const std::stop_token& stop) const
{
    const TensorList tensors = allTensors(checkpoint);
    surveyor.run(checkpoint, tensors, tensors, depthOfDigests, reducer, progress, stop);
    if (const Survey found = surveyor.all(); found.errors.empty())
        m_entries.store(surveyIdentityOf(checkpoint), entryOfSurvey(found));
}

std::optional<Survey> SurveyCache::recall(const Checkpoint& checkpoint) const
try {
    const std::optional<std::string> entry = m_entries.recall(surveyIdentityOf(checkpoint));
    if (!entry)
        return std::nullopt;
    const std::size_t tensors = checkpoint.tensors.size();
    EntryReader reader(*entry);
    Survey survey;
    for (std::size_t i = 0; i < tensors; ++i)
        survey.digests.push_back({reader.next<std::size_t>() % tensors,
                                  reader.next<std::optional<Summary>>(),
                                  reader.next<std::vector<std::uint8_t>>(),
                                  {},
                                  true});
    for (auto left = reader.next<std::size_t>(); left > 0; --left) {
        survey.findings.push_back({reader.next<std::string>(), reader.next<Finding::Kind>(),
                                   reader.next<std::uint64_t>(), reader.next<Shape>(), reader.next<std::size_t>()});
        if (!reader.next<bool>())
            survey.findings.back().firstIndex.reset();
    }
    return survey;
} catch (const Error&) {
    return std::nullopt;
}

} // namespace tl::io
