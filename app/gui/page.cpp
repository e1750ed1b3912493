#include "app/gui/page.h"

#include "model/core/display.h"
#include "views/message_view.h"
#include "views/notice.h"
#include "views/plain_text.h"

#include <QDir>
#include <QSplitter>
#include <QStackedWidget>
#include <QVBoxLayout>

namespace tl {
namespace {

QString firstFew(const QStringList& lines)
{
    constexpr qsizetype mostLines = 3;
    const QString rest =
        lines.size() > mostLines ? Page::tr("\nAnd %1 more.").arg(lines.size() - mostLines) : QString();
    return lines.mid(0, mostLines).join('\n') + rest;
}

} // namespace

Page::Page(const QString& title) : m_notices(new NoticeStack), m_message(new MessageView), m_stack(new QStackedWidget)
{
    setWindowTitle(title);
    m_stack->addWidget(m_message);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_notices);
    layout->addWidget(m_stack, 1);

    m_pollTimer.setInterval(std::chrono::milliseconds(100));
    connect(&m_pollTimer, &QTimer::timeout, this, [this] {
        poll();
        if (currentJob() == nullptr)
            m_pollTimer.stop();
        emit statusChanged();
    });
}

Status Page::status() const
{
    const Watched* current = currentJob();
    return current != nullptr ? Status{summary(), current->activity, current->job->progress()} : Status{summary()};
}

void Page::cancel()
{
    if (const Watched* current = currentJob()) {
        current->job->cancel();
        current->onCancelled();
        emit statusChanged();
    }
}

void Page::watch(Job& job, const QString& activity, std::function<void()> onCancelled)
{
    m_watched.removeIf([&](const Watched& watched) { return watched.job == &job; });
    m_watched.prepend({&job, activity, std::move(onCancelled)});
    m_pollTimer.start();
    emit statusChanged();
}

void Page::watchOpening(Job& job)
{
    m_message->setMessage(tr("Opening…"));
    watch(job, tr("Opening"),
          [this] { m_message->setMessage(tr("Cancelled"), tr("Close this tab, or open a file from the File menu.")); });
}

void Page::failToOpen(const Error& error)
{
    m_failure = error;
    const QString where =
        shown(error.file()) + (error.tensor().empty() ? QString() : tr(", tensor '%1'").arg(shown(error.tensor())));
    m_message->setMessage(tr("Cannot open %1").arg(displayName(shown(error.file()))),
                          shownSentence(error.cause()) + "\n\n" + where, Tone::Bad);
    emit statusChanged();
}

void Page::showContent(QWidget* browser, QWidget* details)
{
    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(browser);
    splitter->addWidget(details);
    splitter->setSizes({5700, 4300});
    m_stack->setCurrentIndex(m_stack->addWidget(splitter));
    setFocusProxy(browser);
    if (isVisible())
        setFocus();
}

void Page::announce(const Checkpoint& checkpoint)
{
    const QString path = QFile::decodeName(checkpoint.path.c_str());
    QStringList damage;
    for (const Error& error : checkpoint.damage)
        damage.append(error.file() == checkpoint.path ? shownSentence(error.cause()) : shown(error.what()));
    if (const auto lost = std::ranges::count(checkpoint.tensors, true, &Tensor::damaged); lost != 0)
        damage.prepend(tr("%1 cannot be read; the others are shown.")
                           .arg(shown(counted(static_cast<std::uint64_t>(lost), "tensor"))));
    if (!damage.isEmpty())
        m_notices->post(Tone::Bad, tr("%1 is damaged").arg(displayName(path)), firstFew(damage));

    QStringList warnings;
    for (const std::string& warning : checkpoint.warnings)
        warnings.append(checkpoint.files.size() > 1 ? shown(warning) : shownSentence(warning));
    if (!warnings.isEmpty())
        m_notices->post(Tone::Warning, tr("%1 opened with warnings").arg(displayName(path)), firstFew(warnings));
    emit opened(path);
}

const Page::Watched* Page::currentJob() const
{
    const auto found = std::ranges::find_if(m_watched, [](const Watched& watched) { return watched.job->isRunning(); });
    return found == m_watched.end() ? nullptr : &*found;
}

QString displayName(const QString& path)
{
    return shown(QDir(QDir(path).absolutePath()).dirName().toStdString());
}

} // namespace tl
