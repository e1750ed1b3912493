#include "app/gui/shell/menus.h"

#include "app/gui/kit/settings.h"
#include "views/kit/plain_text.h"

#include <QActionGroup>
#include <QMenuBar>

namespace tl {
namespace {

QAction* add(QMenu* menu, const QString& text, const QKeySequence& shortcut, const QString& toolTip = {})
{
    QAction* action = menu->addAction(text);
    action->setShortcut(shortcut);
    action->setShortcutVisibleInContextMenu(true);
    action->setToolTip(toolTip);
    return action;
}

void addThemes(QMenu* menu)
{
    auto* group = new QActionGroup(menu);
    for (const auto& [text, choice] : {std::pair(Menus::tr("&System theme"), ThemeChoice::System),
                                       {Menus::tr("&Light theme"), ThemeChoice::Light},
                                       {Menus::tr("&Dark theme"), ThemeChoice::Dark}}) {
        QAction* action = group->addAction(menu->addAction(text));
        action->setCheckable(true);
        action->setChecked(choice == settings::theme());
        QObject::connect(action, &QAction::triggered, menu, [chosen = choice] {
            settings::setTheme(chosen);
            applyTheme(chosen);
        });
    }
}

} // namespace

Menus::Menus(QMenuBar* bar) : QObject(bar), m_bar(bar)
{
    QMenu* file = bar->addMenu(tr("&File"));
    open = add(file, tr("&Open file..."), QKeySequence::Open, tr("Open checkpoints or dumps, each in a tab"));
    openFolder =
        add(file, tr("Open &folder..."), tr("Ctrl+Shift+O"), tr("Open a sharded model or a folder of tensor files"));
    openRemote = add(file, tr("Open remo&te..."), tr("Ctrl+Shift+R"),
                     tr("Open a file or a folder on another machine, through ssh"));
    m_recent = file->addMenu(tr("Open &recent"));
    openSample = add(file, tr("Open the sam&ple pair"), {}, tr("Compare a small model with a port that has a bug"));
    file->addSeparator();
    compare = add(file, tr("Co&mpare..."), tr("Ctrl+D"), tr("Hold a second file against a reference"));
    mergeAdapter = add(file, tr("Merge an &adapter..."), {}, tr("Show this model with a LoRA merged in"));
    takeResults = add(file, tr("Take a cl&uster's results..."), {},
                      tr("Use what the parts of divided work have measured, and read only the rest"));
    pin = add(file, tr("P&in side by side"), tr("Ctrl+P"),
              tr("Pin two tensors, from any tabs, to see them side by side"));
    exportSelection = add(file, tr("&Export..."), tr("Ctrl+E"), tr("Write tensors to a new file"));
    savePlot = add(file, tr("&Save plot..."), QKeySequence::Save);
    file->addSeparator();
    reload = add(file, tr("Re&load"), Qt::Key_F5);
    watch = add(file, tr("Reload when files c&hange"), {});
    watch->setCheckable(true);
    watch->setChecked(settings::watchesFiles());
    connect(watch, &QAction::toggled, this, settings::setWatchesFiles);
    file->addSeparator();
    closeTab = add(file, tr("&Close tab"), tr("Ctrl+W"));
    closeOtherTabs = add(file, tr("Close other ta&bs"), {});
    quit = add(file, tr("&Quit"), tr("Ctrl+Q"));

    QMenu* edit = bar->addMenu(tr("&Edit"));
    copyName = add(edit, tr("Copy the &name"), tr("Ctrl+Shift+C"));
    copyPython = add(edit, tr("Copy the &Python that loads it"), tr("Ctrl+Shift+P"));

    copyPath = add(edit, tr("Copy the pa&th"), {});

    QMenu* view = bar->addMenu(tr("&View"));
    search = add(view, tr("Find &a command or tensor..."), tr("Ctrl+K"));
    filter = add(view, tr("&Filter"), QKeySequence::Find);
    back = add(view, tr("&Back"), tr("Alt+Left"));
    forward = add(view, tr("For&ward"), tr("Alt+Right"));
    nextTab = add(view, tr("&Next tab"), tr("Ctrl+PgDown"));
    previousTab = add(view, tr("&Previous tab"), tr("Ctrl+PgUp"));
    view->addSeparator();
    addThemes(view);

    shortcuts = add(bar->addMenu(tr("&Help")), tr("&Keyboard shortcuts"), {});
    shortcuts->setShortcuts({Qt::Key_F1, Qt::Key_Question});
}

bool Menus::claims(QKeyCombination key) const
{
    return key.keyboardModifiers().testFlag(Qt::ControlModifier) &&
           std::ranges::any_of(m_bar->findChildren<QAction*>(),
                               [&](const QAction* action) { return action->shortcuts().contains(QKeySequence(key)); });
}

void Menus::setRecent(const QList<StartEntry>& entries)
{
    // One of them may be what led here.
    for (QAction* action : m_recent->actions()) {
        m_recent->removeAction(action);
        action->deleteLater();
    }
    for (const StartEntry& entry : entries) {
        const QString text = entry.where.startsWith('@') ? entry.name + entry.where : shown(entry.path.toStdString());
        m_recent->addAction(withoutMnemonics(text), this, [this, path = entry.path] { emit recentChosen(path); });
    }
    m_recent->addSeparator();
    m_recent->addAction(tr("Clear the recent files"), this, &Menus::recentCleared);
    m_recent->setEnabled(!entries.isEmpty());
}

} // namespace tl
