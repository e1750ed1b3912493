#include "app/gui/loaders/update_loader.h"

#include "app/gui/loaders/failure_message.h"
#include "app/gui/loaders/picture_loader.h"
#include "views/adapter/update_view.h"
#include "views/picture/picture_view.h"

namespace tl {

UpdateLoader::UpdateLoader(UpdateView* view)
    : QObject(view), m_view(view), m_picture(new PictureLoader(view->picture()))
{
}

void UpdateLoader::load(const EnginePtr& engine, const CheckpointPtr& file, const Tensor& tensor)
{
    if (std::exchange(m_shown, tensor.update) == tensor.update)
        return;
    const StoredTensor stored{file, file->indexOf(tensor), true};
    m_view->showUpdate(*m_shown, std::nullopt);
    m_picture->load(engine, {Subject{stored}}, {shown(m_shown->module)});
    m_job.ask(
        engine, requests::MeasureUpdate{stored},
        [this](const UpdateFigures& figures) { m_view->showUpdate(*m_shown, figures); },
        [this](const Error& error) { showFailure(*m_view->picture(), error); });
}

} // namespace tl
