#pragma once

#include "app/gui/kit/job.h"

#include <QObject>

namespace tl {

class PictureLoader;
class UpdateView;

/// Keeps an `UpdateView` supplied.
class UpdateLoader final : public QObject {
    Q_OBJECT

public:
    explicit UpdateLoader(UpdateView* view);

    /// For a tensor that has an `update`. It does nothing if that one shows already.
    void load(const EnginePtr& engine, const CheckpointPtr& file, const Tensor& tensor);

private:
    UpdateView* m_view;
    PictureLoader* m_picture;
    std::shared_ptr<const LoraUpdate> m_shown;
    Job m_job;
};

} // namespace tl
