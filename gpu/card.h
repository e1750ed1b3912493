#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tl::gpu {

/// This process's hold on one card. Its end gives back all the memory that CUDA took there.
class Card {
public:
    /// Without a number, it takes the card with the most free memory. Throws `NoDevice` if the machine has none.
    explicit Card(std::optional<int> number);
    Card(const Card&) = delete;
    Card& operator=(const Card&) = delete;
    ~Card();

    /// CUDA keeps the choice for each thread, and would otherwise use card 0.
    void useOnThisThread() const;
    const std::string& name() const { return m_name; }
    std::size_t freeBytes() const;

private:
    int m_number;
    std::string m_name;
};

/// Asks the driver's management library, since CUDA would have to occupy the card to tell. 0 if it cannot say.
std::uint64_t freeBytesOfIdleCard(int number);

} // namespace tl::gpu
