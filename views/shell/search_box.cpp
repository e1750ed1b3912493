#include "views/shell/search_box.h"

#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/roles.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLabel>
#include <QStandardItemModel>
#include <QTreeView>
#include <QVBoxLayout>

namespace tl {

SearchBox::SearchBox(QWidget* parent)
    : QFrame(parent),
      m_field(makeField(tr("Command or tensor"), tr("A few letters of a command, a tensor or a model"))),
      m_rows(new QStandardItemModel(0, 2, this)),
      m_list(makeList(tr("Search results"), m_rows)),
      m_note(makeLabel({}, Tone::Muted)),
      m_focusBefore(QApplication::focusWidget())
{
    setProperty("role", "floating");
    setAttribute(Qt::WA_NoMousePropagation);
    m_list->setHeaderHidden(true);
    // The list is only as high as its rows, so a bar would cover the last one.
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setFocusPolicy(Qt::NoFocus);
    setFocusPolicy(Qt::ClickFocus);
    setFocusProxy(m_field);
    new ColumnFitter(m_list, {.givingWay = {1}});
    m_note->setIndent(6);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 8, 8, 6);
    for (QWidget* part : QList<QWidget*>{m_field, m_list, m_note})
        layout->addWidget(part);

    m_field->installEventFilter(this);
    connect(m_field, &QLineEdit::textChanged, this, [this](const QString& query) {
        m_isWaiting = true;
        emit queryChanged(query);
    });
    connect(m_field, &QLineEdit::returnPressed, this, [this] {
        m_takesFirstResult = m_isWaiting;
        if (!m_isWaiting)
            choose(m_list->currentIndex().row());
    });
    connect(m_list, &QTreeView::clicked, this, [this](const QModelIndex& index) { choose(index.row()); });

    resize(std::min(720, parent->width() - 24), 0);
    move((parent->width() - width()) / 2, 8);
    show();
    m_field->setFocus();
}

void SearchBox::showResults(std::vector<SearchResult> results, const QString& note)
{
    m_results = std::move(results);
    m_isWaiting = false;
    m_rows->setRowCount(0);
    for (const SearchResult& result : m_results) {
        auto* detail = new QStandardItem(result.detail);
        detail->setData(toneData(Tone::Muted), ToneRole);
        detail->setData(alignmentData(true), Qt::TextAlignmentRole);
        m_rows->appendRow({new QStandardItem(result.text), detail});
    }
    m_list->setCurrentIndex(m_rows->index(0, 0));
    m_note->setText(note);
    constexpr int mostRows = 14;
    const int rows = std::min(m_rows->rowCount(), mostRows);
    m_list->setFixedHeight(rows == 0 ? 0 : rows * m_list->sizeHintForRow(0) + 2 * m_list->frameWidth());
    resize(width(), layout()->totalHeightForWidth(width()));
    if (std::exchange(m_takesFirstResult, false))
        choose(m_list->currentIndex().row());
}

bool SearchBox::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::FocusOut && static_cast<QFocusEvent*>(event)->reason() != Qt::PopupFocusReason) {
        hide();
        deleteLater();
    }
    if (event->type() != QEvent::KeyPress)
        return false;
    const int key = static_cast<QKeyEvent*>(event)->key();
    if (key == Qt::Key_Escape)
        dismiss();
    else if (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown)
        QApplication::sendEvent(m_list, event);
    else
        return false;
    return true;
}

void SearchBox::choose(int row)
{
    if (row < 0)
        return;
    const std::function<void()> run = m_results[row].run;
    dismiss();
    run();
}

void SearchBox::dismiss()
{
    // A command such as Save plot goes by the focus.
    if (m_focusBefore)
        m_focusBefore->setFocus();
    hide();
    deleteLater();
}

} // namespace tl
