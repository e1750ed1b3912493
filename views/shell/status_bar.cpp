#include "views/shell/status_bar.h"

#include "views/kit/controls.h"
#include "views/kit/line_label.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace tl {

StatusBar::StatusBar(QWidget* parent)
    : QStatusBar(parent),
      m_summary(new LineLabel),
      m_activity(makeLabel()),
      m_progress(new QProgressBar),
      m_cancel(makeButton(tr("Cancel"), {}, "link")),
      m_device(makeLabel())
{
    setSizeGripEnabled(false);
    setMinimumHeight(fontMetrics().height() + 14);
    for (QLabel* label : {m_activity, m_device})
        label->setWordWrap(false);
    m_summary->setAccessibleName(tr("Summary"));
    m_device->setAccessibleName(tr("Device"));
    m_device->setToolTip(tr("Where statistics are computed"));
    m_progress->setAccessibleName(tr("Progress"));
    m_progress->setTextVisible(false);
    m_progress->setFixedWidth(160);
    addWidget(m_summary, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel, m_device})
        addPermanentWidget(widget);
    connect(m_cancel, &QPushButton::clicked, this, &StatusBar::cancelRequested);
    setStatus({});
}

void StatusBar::setStatus(const Status& status)
{
    const auto percent = static_cast<int>(100 * status.progress);
    m_summary->setText(status.summary);
    m_activity->setText(percent == 0 ? status.activity + "…" : QString("%1 %2%").arg(status.activity).arg(percent));
    // Otherwise it would draw the whole window at once, in the middle of whatever changed the status.
    m_progress->setUpdatesEnabled(false);
    m_progress->setValue(percent);
    m_progress->setUpdatesEnabled(true);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel})
        widget->setVisible(!status.activity.isEmpty());
}

void StatusBar::setDevice(const QString& name)
{
    m_device->setText(name);
}

} // namespace tl
