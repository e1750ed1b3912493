#pragma once

#include "model/engine/engine.h"

namespace tl {

/// What `LocalEngine` gives the function that answers a request.
struct Work : Call {
    Reducer& reducer;

    void post(News news) const
    {
        if (mailbox != nullptr)
            mailbox->post(std::move(news));
    }
};

// file_handlers.cpp
std::uint64_t stampOf(const std::vector<std::string>& paths, const std::stop_token& stop);
OpenedFile handle(const requests::Open& request, const Work& work);
FolderContents handle(const requests::ListFolder& request, const Work& work);
std::monostate handle(const requests::Scan& request, const Work& work);
std::optional<BesideModelScan> handle(const requests::ScanBesideModel& request, const Work& work);

// tensor_handlers.cpp
std::vector<Summary> handle(const requests::Summarize& request, const Work& work);
std::vector<std::vector<double>> handle(const requests::FindQuantiles& request, const Work& work);
std::vector<Histogram> handle(const requests::CountInBins& request, const Work& work);
std::vector<CastLoss> handle(const requests::MeasureCastLoss& request, const Work& work);
Pictures handle(const requests::PoolPictures& request, const Work& work);
ValuePage handle(const requests::ReadValuePage& request, const Work& work);
std::vector<Element> handle(const requests::ReadElements& request, const Work& work);
std::optional<Shape> handle(const requests::Locate& request, const Work& work);
std::string handle(const requests::ReadBytes& request, const Work& work);

// comparison_handlers.cpp
ComparisonPtr handle(const requests::Pair& request, const Work& work);
SuggestedRules handle(const requests::SuggestPairs& request, const Work& work);
ComparisonPtr handle(const requests::Measure& request, const Work& work);
CausePtr handle(const requests::Explain& request, const Work& work);
PairErrors handle(const requests::ProfileErrors& request, const Work& work);

// training_handlers.cpp
FollowedRun handle(const requests::FollowRun& request, const Work& work);
std::vector<Histogram> handle(const requests::CountOverRun& request, const Work& work);
UpdateFigures handle(const requests::MeasureUpdate& request, const Work& work);

// export_handlers.cpp
PreparedExportPtr handle(const requests::PlanExport& request, const Work& work);
PreparedExportPtr handle(const requests::PlanComparisonExport& request, const Work& work);
std::vector<std::string> handle(const requests::CheckExport& request, const Work& work);
std::vector<std::string> handle(const requests::RunExport& request, const Work& work);

} // namespace tl
