#pragma once

#include "io/pieces/piece_layout.h"
#include "io/pieces/whole_tensors.h"

namespace tl::io {

/// The file of one rank.
struct RankFile {
    std::size_t rank = 0;
    /// Within its folder.
    std::string name;
    /// Its tensors are in the order of the file.
    Checkpoint content;

    /// The name that a tensor has in the folder when that is not consolidated.
    std::string storedName(const Tensor& tensor) const;
};

/// Builds one checkpoint from the files of several ranks, and accounts for all that is in them.
class RankJoiner {
public:
    RankJoiner(const PieceFiles& files, std::string format);

    /// Reads files side by side, by their ranks. One that cannot be read is a loss, and is left out.
    std::vector<RankFile> read(const std::map<std::size_t, std::string>& names);
    /// Counts each rank below `worldSize` that is not among `names` as a loss. `nameOf` gives the file that it lacks.
    void requireRanks(const std::map<std::size_t, std::string>& names, std::size_t worldSize,
                      const std::function<std::string(std::size_t)>& nameOf);
    /// For a layout in which nothing but the names of the files tells the number of ranks.
    void warnOfUnrecordedWorldSize(std::size_t worldSize);
    /// Reports damage that also explains the gaps in tensors.
    void addLoss(const std::string& sentence);

    /// Makes a rank's tensor fill a box of a whole one.
    static void place(const RankFile& file, const Tensor& tensor, Shape origin, WholeTensors::Whole& whole);
    /// For a tensor whose values a whole one has too: the same on another rank, or a rounded copy.
    void addCopy(const RankFile& file, const Tensor& tensor);
    /// For a tensor that is no piece of a whole one. It keeps its stored name, as an extra.
    void addLeftover(const RankFile& file, const Tensor& tensor);

    /// Adds the whole tensors that have been declared so far to `result`.
    void joinWholes();
    /// Joins the rest, and adds the leftovers and the copies.
    Checkpoint finish();

    WholeTensors wholes;
    Checkpoint result;

private:
    const PieceFiles& m_files;
    std::vector<std::string> m_losses;
    std::vector<Tensor> m_leftovers;
    std::vector<Tensor> m_copies;
};

} // namespace tl::io
