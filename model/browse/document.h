#pragma once

#include "model/browse/name_tree.h"
#include "model/browse/tensor_kinds.h"

namespace tl {

/// An open checkpoint with what it takes to browse it, all prepared off the GUI thread.
struct Document {
    Document(CheckpointPtr opened, MetadataNode unfolded, std::optional<MetadataNode> beside = {})
        : checkpoint(std::move(opened)),
          names(*checkpoint),
          metadata(std::move(unfolded)),
          config(std::move(beside)),
          isDump(isOrderedDump(*checkpoint))
    {
    }

    CheckpointPtr checkpoint;
    NameTree names;
    /// The checkpoint's, with JSON inside strings unfolded.
    MetadataNode metadata;
    /// The `config.json` beside the weights.
    std::optional<MetadataNode> config;
    /// Whether it is browsed in its recorded order.
    bool isDump;
};

using DocumentPtr = std::shared_ptr<const Document>;

} // namespace tl
