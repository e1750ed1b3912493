#pragma once

#include "model/reduce/reducer.h"

#include <functional>

namespace tl::test {

/// Something that every `Reducer` must get right. `run` throws if it does not.
struct ContractCase {
    std::string name;
    std::function<void(Reducer&)> run;
};

/// The one suite for all back ends. It needs no test framework, so that `cmake -S gpu` can build it.
/// `largeCount` elements should span several of the back end's chunks.
std::vector<ContractCase> reducerContract(std::size_t largeCount);

/// Every bit of the results of some passes, for reducers with one size of chunks to agree on.
std::string bitsOfResults(Reducer& reducer, std::size_t largeCount);

} // namespace tl::test
