#pragma once

#include "app/gui/kit/job.h"
#include "model/reduce/device_router.h"

#include <QObject>

namespace tl {

/// The window's reducer. It starts the GPU in the background, and says when the device in use changes.
class Device final : public QObject {
    Q_OBJECT

public:
    explicit Device(DeviceChoice choice);

    std::shared_ptr<Reducer> reducer() const { return m_router; }
    QString name() const;

signals:
    void changed();
    void warned(const QString& text);

private:
    std::shared_ptr<DeviceRouter> m_router;
    Job m_startJob{Priority::Background};
};

} // namespace tl
