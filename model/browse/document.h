#pragma once

#include "model/browse/name_tree.h"

namespace tl {

/// An open checkpoint with what it takes to browse it, all prepared off the GUI thread.
struct Document {
    Document(CheckpointPtr opened, MetadataNode unfolded)
        : checkpoint(std::move(opened)), names(*checkpoint), metadata(std::move(unfolded))
    {
    }

    CheckpointPtr checkpoint;
    NameTree names;
    /// The checkpoint's, with JSON inside strings unfolded.
    MetadataNode metadata;
};

using DocumentPtr = std::shared_ptr<const Document>;

} // namespace tl
