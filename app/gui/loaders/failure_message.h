#pragma once

#include "model/engine/engine.h"
#include "views/kit/plain_text.h"
#include "views/kit/theme.h"

#include <QObject>

namespace tl {

/// Says in a view why it has no values to show.
template <class View>
void showFailure(View& view, const Error& error)
{
    if (isLoss(error))
        view.showMessage(QObject::tr("Not connected"), QObject::tr("Reconnect to see these values."), Tone::Muted);
    else
        view.showMessage(QObject::tr("The values cannot be read"), shownSentence(error.cause()), Tone::Bad);
}

/// For a request that only refines what a view shows, which stays readable once the engine is lost.
template <class View>
void showFailureUnlessLoss(View& view, const Error& error)
{
    if (!isLoss(error))
        showFailure(view, error);
}

} // namespace tl
