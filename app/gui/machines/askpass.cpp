#include "app/gui/machines/askpass.h"

#include "views/kit/controls.h"
#include "views/kit/plain_text.h"

#include <QBoxLayout>
#include <QDialog>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <unistd.h>

#include <csignal>
#include <iostream>

namespace tl {
namespace {

/// It holds the host.
constexpr const char* askpassVariable = "TENSORLOUPE_ASKPASS";
constexpr const char* themeVariable = "TENSORLOUPE_ASKPASS_THEME";

enum class Question : std::uint8_t { Secret, YesOrNo, None };

Question questionOf(const QString& prompt)
{
    // ssh says "none" for a note such as "touch your key", and ends this process when that is done.
    const QString hint = qEnvironmentVariable("SSH_ASKPASS_PROMPT");
    if (hint == "none")
        return Question::None;
    return hint == "confirm" || prompt.contains("(yes/no") ? Question::YesOrNo : Question::Secret;
}

std::optional<QString> askInDialog(const QString& prompt)
{
    applyTheme(qEnvironmentVariable(themeVariable) == "dark" ? ThemeChoice::Dark : ThemeChoice::Light);
    const Question question = questionOf(prompt);
    QStringList lines;
    for (const std::string& line : partsOf(prompt, '\n'))
        lines.append(shown(line));
    QLabel* heading = makeHeading(1.0);
    heading->setText(QObject::tr("Log in to %1").arg(qEnvironmentVariable(askpassVariable)));
    QLineEdit* secret = makeField(QObject::tr("Password"), {});
    secret->setEchoMode(QLineEdit::Password);
    QPushButton* cancel = makeButton(QObject::tr("Cancel"));
    QPushButton* accept =
        makeButton(question == Question::Secret ? QObject::tr("Connect") : QObject::tr("Yes"), {}, "primary");

    QDialog dialog;
    dialog.setWindowTitle(QObject::tr("Log in – Tensorloupe"));
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(cancel);
    buttons->addWidget(accept);
    auto* layout = new QVBoxLayout(&dialog);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(10);
    layout->addWidget(heading);
    layout->addWidget(makeLabel(lines.join('\n')));
    layout->addWidget(secret);
    layout->addLayout(buttons);
    secret->setVisible(question == Question::Secret);
    accept->setVisible(question != Question::None);
    // An unknown host key is not to be accepted by a stray Return.
    (question == Question::Secret ? accept : cancel)->setDefault(true);
    dialog.resize(560, layout->totalHeightForWidth(560));
    QObject::connect(cancel, &QPushButton::clicked, &dialog, &QDialog::reject);
    QObject::connect(accept, &QPushButton::clicked, &dialog, &QDialog::accept);
    if (dialog.exec() != QDialog::Accepted)
        return std::nullopt;
    return question == Question::Secret ? secret->text() : "yes";
}

} // namespace

std::vector<std::string> askpassEnvironment(const std::string& programFolder, const QString& host)
{
    std::vector<std::string> environment{"SSH_ASKPASS_REQUIRE=force"};
    if (qEnvironmentVariableIsEmpty("SSH_ASKPASS")) {
        environment.push_back("SSH_ASKPASS=" + programFolder + "/tensorloupe");
        environment.push_back(std::string(askpassVariable) + '=' + host.toStdString());
        environment.push_back(std::string(themeVariable) + (theme().window.lightnessF() < 0.5 ? "=dark" : "=light"));
    }
    return environment;
}

bool isStartedAsAskpass()
{
    return qEnvironmentVariableIsSet(askpassVariable);
}

int runAskpass(const QString& prompt)
{
    const bool canBeSeen = QGuiApplication::platformName() != "offscreen";
    if (!canBeSeen && questionOf(prompt) == Question::None)
        return 0;
    if (const std::optional<QString> answer = canBeSeen ? askInDialog(prompt) : std::nullopt) {
        std::cout << answer->toStdString() << '\n';
        return 0;
    }
    std::cerr << (canBeSeen ? "the login was cancelled\n"
                            : "ssh has a question, and there is no display to ask it on\n");
    // ssh would go on to try an empty password three times, which can lock an account.
    ::kill(::getppid(), SIGTERM);
    return 1;
}

} // namespace tl
