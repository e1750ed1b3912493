#include "app/gui/kit/device.h"

#include "gpu/cuda_backend.h"
#include "views/kit/plain_text.h"

#include <QCoreApplication>
#include <QPointer>

namespace tl {

Device::Device(DeviceChoice choice)
{
    // Jobs may keep the router for longer than this object lives.
    const auto warn = [self = QPointer(this)](const std::string& text) {
        QMetaObject::invokeMethod(qApp, [self, text] {
            if (self) {
                emit self->changed();
                emit self->warned(shown(text));
            }
        });
    };
    m_router = std::make_shared<DeviceRouter>(choice, gpu::startCudaReducer, warn);
    m_startJob.start(
        [router = m_router](const std::stop_token&, Progress&) {
            router->start();
            return router->usesGpu();
        },
        [this](bool /*usesGpu*/) { emit changed(); }, [this](const Error& error) { emit warned(shown(error.what())); });
}

QString Device::name() const
{
    return shown(m_router->name());
}

} // namespace tl
