// The choices of what a page opens: the files beside a model, and the stored parts of quantized weights.

#include "app/gui/page/page.h"
#include "model/core/display.h"
#include "views/kit/commands.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QAction>
#include <set>

namespace tl {

void Page::setReadsAllFiles(bool readsAll)
{
    m_readsAllFiles = readsAll;
    reload();
}

void Page::postFolderScope(const std::vector<ServedFile>& files)
{
    if (m_readsAllFiles) {
        m_notices->post(Tone::Plain, tr("The files beside the model are shown too, each under its own name"), {},
                        tr("Show the model alone"), [this] { setReadsAllFiles(false); });
        return;
    }
    std::set<std::string> names;
    for (const ServedFile& file : files) {
        for (const Unread& entry : file.checkpoint->unread) {
            if (!entry.withholdsAllClear())
                names.insert(entry.name);
        }
    }
    if (names.empty())
        return;
    constexpr std::size_t mostNamed = 6;
    m_filesBesideNotice =
        m_notices->post(Tone::Plain, tr("Only the model is shown"),
                        tr("Left out: %1").arg(shown(displayNames(std::vector(names.begin(), names.end()), mostNamed))),
                        tr("Open all files"), [this] { setReadsAllFiles(true); });
}

void Page::reportOnFilesBeside(Tone tone, const QString& text, const QString& detail)
{
    if (m_filesBesideNotice && !m_filesBesideNotice->isHidden())
        m_filesBesideNotice->setMessage(tone, text, detail);
    else
        m_notices->post(tone, text, detail, tr("Open all files"), [this] { setReadsAllFiles(true); });
}

void Page::switchWeights()
{
    m_weights = m_weights == QuantizedWeights::Stored ? QuantizedWeights::Folded : QuantizedWeights::Stored;
    reload();
}

void Page::postWeightsSwitch(const std::vector<ServedFile>& files)
{
    std::set<std::string> schemes;
    for (const ServedFile& file : files)
        schemes.insert(file.checkpoint->schemes.begin(), file.checkpoint->schemes.end());
    delete m_weightsCommand;
    const bool showsParts = m_weights == QuantizedWeights::Stored;
    if (schemes.empty() && !showsParts)
        return;

    const QString action = showsParts ? tr("Show the real values") : tr("Show the stored parts");
    m_weightsCommand = addCommand(this, action, {tr("Ctrl+U")}, [this] { switchWeights(); });
    const QString names = shown(displayNames(std::vector(schemes.begin(), schemes.end()), schemes.size()));
    const QString text = showsParts ? tr("Quantized weights are shown as their stored codes and scales")
                                    : tr("Quantized weights (%1) are shown as their real values").arg(names);
    m_notices->post(Tone::Plain, text, {}, action, [this] { switchWeights(); });
}

} // namespace tl
