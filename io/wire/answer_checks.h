#pragma once

#include "model/engine/requests.h"

namespace tl::wire {

// Whether an answer is one to the request that was made: as many results as subjects, and positions that exist. Each
// throws if not.

/// Most answers fit any request of their kind.
template <class Request>
void checkAnswer(const Request& /*request*/, const typename Request::Answer& /*answer*/)
{
}

void checkAnswer(const requests::Open& request, const OpenedFile& opened);
void checkAnswer(const requests::Summarize& request, const std::vector<Summary>& summaries);
void checkAnswer(const requests::FindQuantiles& request, const std::vector<std::vector<double>>& quantiles);
void checkAnswer(const requests::CountInBins& request, const std::vector<Histogram>& histograms);
void checkAnswer(const requests::MeasureCastLoss& request, const std::vector<CastLoss>& losses);
void checkAnswer(const requests::PoolPictures& request, const Pictures& pictures);
void checkAnswer(const requests::ReadValuePage& request, const ValuePage& page);
void checkAnswer(const requests::ReadElements& request, const std::vector<Element>& elements);
void checkAnswer(const requests::ReadBytes& request, const std::string& bytes);
void checkAnswer(const requests::Pair& request, const ComparisonPtr& paired);
void checkAnswer(const requests::Measure& request, const ComparisonPtr& judged);

void checkAnswer(const requests::CountOverRun& request, const std::vector<Histogram>& histograms);

void checkNews(const requests::Request& request, const News& news);

} // namespace tl::wire
