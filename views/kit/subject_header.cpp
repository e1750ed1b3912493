#include "views/kit/subject_header.h"

#include "model/core/display.h"
#include "views/kit/controls.h"
#include "views/kit/line_label.h"
#include "views/kit/plain_text.h"
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

namespace tl {

SubjectHeader::SubjectHeader(QWidget* parent)
    : QWidget(parent),
      m_name(new LineLabel),
      m_description(makeLabel({}, Tone::Muted)),
      m_nan(makeButton({}, tr("Go to the next NaN"), "fault")),
      m_inf(makeButton({}, tr("Go to the next infinity"), "fault"))
{
    m_name->setAccessibleName(tr("Selection"));
    emphasize(m_name, 1.25);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(paneMargin, 8, paneMargin, 2);
    layout->setVerticalSpacing(1);
    layout->addWidget(m_name, 0, 0);
    layout->addWidget(m_description, 1, 0);
    layout->addWidget(m_nan, 0, 1, 2, 1);
    layout->addWidget(m_inf, 0, 2, 2, 1);
    layout->setColumnStretch(0, 1);
    setCounts({});
    connect(m_nan, &QPushButton::clicked, this, [this] { emit landmarkWanted(Landmark::Nan); });
    connect(m_inf, &QPushButton::clicked, this, [this] { emit landmarkWanted(Landmark::Inf); });
}

void SubjectHeader::setSubject(const QString& name, const QString& description)
{
    m_name->setText(name);

    m_description->setText(description);
    setCounts({});
}

void SubjectHeader::setCounts(const Summary& summary)
{
    m_nan->setText(tr("%1 NaN: go to").arg(shown(shortCount(summary.nan))));
    m_inf->setText(tr("%1 Inf: go to").arg(shown(shortCount(summary.inf()))));
    m_nan->setVisible(summary.nan != 0);
    m_inf->setVisible(summary.inf() != 0);
}

} // namespace tl
