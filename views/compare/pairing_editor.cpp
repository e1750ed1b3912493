#include "views/compare/pairing_editor.h"

#include "model/core/display.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QStringListModel>
#include <QTreeWidget>

namespace tl {
namespace {

QStringList withAutomatic(std::span<const std::string_view> names)
{
    QStringList choices{QObject::tr("automatic")};
    for (const std::string_view name : names)
        choices.append(shown(name));
    return choices;
}

template <class Enum>
std::optional<Enum> chosenIn(const QComboBox& box)
{
    return box.currentIndex() == 0 ? std::nullopt : std::optional(static_cast<Enum>(box.currentIndex() - 1));
}

std::optional<double> numberIn(const QLineEdit& field)
{
    bool isNumber = false;
    const double number = field.text().toDouble(&isNumber);
    if (!field.text().isEmpty() && !(isNumber && number >= 0))
        throw Error::mismatch(field.accessibleName().toStdString(), "a number, 0 or more", field.text().toStdString());
    return isNumber ? std::optional(number) : std::nullopt;
}

QString typedNumber(std::optional<double> number)
{
    return number ? QString::number(*number, 'g', QLocale::FloatingPointShortest) : QString();
}

template <class Item, class Text>
QString joinedTexts(const std::vector<Item>& items, Text text, const QString& separator)
{
    QStringList parts;
    for (const Item& item : items)
        parts.append(QString::fromStdString(std::invoke(text, item)));
    return parts.join(separator);
}

} // namespace

PairingEditor::PairingEditor(QWidget* parent)
    : QDialog(parent),
      m_renames(new QPlainTextEdit),
      m_renameCounts(makeLabel({}, Tone::Muted)),
      m_ignored(makeField(tr("Ignore"), tr("*.rotary_emb*, *.dropout"))),
      m_limits(makeField(tr("Limits"), tr("*.softmax=0.05, lm_head=0.1"))),
      m_mask(makeField(tr("Mask"), tr("A tensor that is 0 at padding, such as attention_mask"))),
      m_atol(makeField("atol", "atol", 9)),
      m_rtol(makeField("rtol", "rtol", 9)),
      m_minPaired(makeField(tr("Least share paired"), tr("0 to 1"), 9)),
      m_rule(makeChoice(tr("Rule"), withAutomatic(ruleNames))),
      m_precision(makeChoice(tr("Precision"), withAutomatic(precisionNames))),
      m_matchValues(new QCheckBox(tr("Pair whatever is left by shape and nearest values"))),
      m_sameShapes(new QCheckBox(tr("Shapes must be the same, with no axis permuted or dropped"))),
      m_handPairs(new QTreeWidget),
      m_warnings(makeLabel({}, Tone::Warning)),
      m_summary(makeLabel()),
      m_fetch(makeButton(tr("Fetch"))),
      m_apply(makeButton(tr("Compare"), {}, "primary"))
{
    setWindowTitle(tr("Pairing and rules"));
    m_summary->setAccessibleName(tr("Pairing summary"));
    m_warnings->setAccessibleName(tr("Pairing warnings"));
    QPushButton* load = makeButton(tr("Load..."), tr("Read a rule file"));
    QPushButton* save = makeButton(tr("Save..."), tr("Write a rule file, which diff --rules reads too"));
    QPushButton* cancel = makeButton(tr("Cancel"));
    auto* buttons = new QHBoxLayout;
    for (QWidget* part : QList<QWidget*>{m_summary, m_fetch, load, save, cancel, m_apply})
        buttons->addWidget(part, part == m_summary ? 1 : 0);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(10);
    layout->addLayout(makeRuleForm());
    layout->addLayout(makeHandPairing(), 1);
    layout->addWidget(m_warnings);
    layout->addLayout(buttons);
    m_apply->setDefault(true);
    resize(860, 720);

    m_fetch->hide();
    connect(this, &PairingEditor::edited, m_fetch, &QWidget::hide);
    connect(m_fetch, &QPushButton::clicked, this, [this] {
        m_fetch->hide();
        m_summary->setText(tr("Fetching…"));
        m_onFetch();
    });
    connect(load, &QPushButton::clicked, this, &PairingEditor::loadWanted);
    connect(save, &QPushButton::clicked, this, &PairingEditor::saveWanted);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_apply, &QPushButton::clicked, this, &QDialog::accept);
    connect(m_renames, &QPlainTextEdit::textChanged, this, &PairingEditor::edited);
    for (QCheckBox* box : {m_matchValues, m_sameShapes})
        connect(box, &QCheckBox::toggled, this, &PairingEditor::edited);
    for (QComboBox* box : {m_rule, m_precision})
        connect(box, &QComboBox::currentIndexChanged, this, &PairingEditor::edited);
    for (QLineEdit* field : {m_ignored, m_limits, m_mask, m_atol, m_rtol, m_minPaired})
        connect(field, &QLineEdit::textChanged, this, &PairingEditor::edited);
}

QLayout* PairingEditor::makeRuleForm()
{
    setUpRuleBox(m_renames, tr("Rename rules"), tr("REGEX=TEXT, one to a line:  ^blk\\.(\\d+)=layers.\\1"));
    auto* renames = new QHBoxLayout;
    renames->addWidget(m_renames, 3);
    renames->addWidget(m_renameCounts, 1);
    m_renameCounts->setAlignment(Qt::AlignTop);
    m_renameCounts->setContentsMargins(0, 7, 0, 0);
    auto* judging = new QHBoxLayout;
    for (QWidget* control : QList<QWidget*>{m_rule, m_atol, m_rtol, new QLabel(tr("  Precision")), m_precision})
        judging->addWidget(control);
    judging->addStretch();
    auto* form = new QFormLayout;
    form->addRow(tr("Rule"), judging);
    form->addRow(tr("Rename"), renames);
    for (QLineEdit* field : {m_ignored, m_limits, m_mask})
        form->addRow(field->accessibleName(), field);
    form->addRow(QString(" "), m_matchValues);
    auto* gates = new QHBoxLayout;
    gates->addWidget(m_minPaired);
    gates->addWidget(m_sameShapes, 1);
    form->addRow(m_minPaired->accessibleName(), gates);
    return form;
}

QLayout* PairingEditor::makeHandPairing()
{
    auto* grid = new QGridLayout;
    for (const int side : {0, 1}) {
        const QString title = side == 0 ? tr("Only in A") : tr("Only in B");
        m_unpaired[side] = new QStringListModel(this);
        QTreeView* list = m_unpairedLists[side] = makeItemView(title, m_unpaired[side]);
        list->setHeaderHidden(true);
        list->setRootIsDecorated(false);
        list->setEditTriggers({});
        list->header()->setStretchLastSection(true);
        grid->addWidget(new QLabel(title), 0, side);
        grid->addWidget(list, 1, side);
    }
    QPushButton* pair = makeButton(tr("Pair the two selected"));
    QPushButton* suggest = makeButton(tr("Suggest by value"), tr("Add pairs of one shape whose values are alike"));
    QPushButton* remove = makeButton(tr("Remove pair"));
    auto* buttons = new QHBoxLayout;
    for (QPushButton* button : {pair, suggest, remove})
        buttons->addWidget(button);
    buttons->addStretch();
    m_handPairs->setAccessibleName(tr("Pairs made by hand"));
    m_handPairs->setHeaderLabels({tr("A, paired by hand"), tr("B"), tr("Distance")});
    m_handPairs->setRootIsDecorated(false);
    m_handPairs->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_handPairs->header()->setDefaultSectionSize(340);
    m_handPairs->header()->resizeSection(2, 80);
    grid->addLayout(buttons, 2, 0, 1, 2);
    grid->addWidget(m_handPairs, 3, 0, 1, 2);

    connect(suggest, &QPushButton::clicked, this, &PairingEditor::suggestionsWanted);
    connect(pair, &QPushButton::clicked, this, [this] {
        const int a = m_unpairedLists[0]->currentIndex().row();
        const int b = m_unpairedLists[1]->currentIndex().row();
        if (a < 0 || b < 0) {
            m_summary->setText(tr("Select a tensor in each list first."));
            return;
        }
        addHandPair(m_unpairedNames[0][a], m_unpairedNames[1][b], {});
        emit edited();
    });
    connect(remove, &QPushButton::clicked, this, [this] {
        qDeleteAll(m_handPairs->selectedItems());
        emit edited();
    });
    return grid;
}

void PairingEditor::addHandPair(const std::string& a, const std::string& b, const QString& remark)
{
    auto* item = new QTreeWidgetItem(m_handPairs, {shown(a), shown(b), remark});
    item->setData(0, Qt::UserRole, QString::fromStdString(a));
    item->setData(1, Qt::UserRole, QString::fromStdString(b));
}

void PairingEditor::setOptions(const CompareOptions& options)
{
    m_base = options;
    m_rule->setCurrentIndex(options.rule ? static_cast<int>(*options.rule) + 1 : 0);
    m_precision->setCurrentIndex(options.precision ? static_cast<int>(*options.precision) + 1 : 0);
    m_atol->setText(typedNumber(options.atol));
    m_rtol->setText(typedNumber(options.rtol));
    m_minPaired->setText(typedNumber(options.minPaired));
    m_sameShapes->setChecked(options.sameShapes);
    m_renames->setPlainText(joinedTexts(options.renames, &RenameRule::text, "\n"));
    m_ignored->setText(joinedTexts(options.selection.exclude, std::identity(), ", "));
    m_limits->setText(joinedTexts(options.limits, &ErrorLimit::text, ", "));
    m_mask->setText(QString::fromStdString(options.mask));
    m_matchValues->setChecked(options.matchValues);
    m_handPairs->clear();
    for (const auto& [a, b] : options.manualPairs)
        addHandPair(a, b, {});
    emit edited();
}

CompareOptions PairingEditor::options() const
{
    CompareOptions options{.rule = chosenIn<Rule>(*m_rule),
                           .precision = chosenIn<Precision>(*m_precision),
                           .atol = numberIn(*m_atol),
                           .rtol = numberIn(*m_rtol),
                           .mask = m_mask->text().trimmed().toStdString(),
                           .rootA = m_base.rootA,
                           .rootB = m_base.rootB,
                           .selection = {m_base.selection.include, partsOf(m_ignored->text(), ',')},
                           .matchValues = m_matchValues->isChecked(),
                           .minPaired = numberIn(*m_minPaired),
                           .sameShapes = m_sameShapes->isChecked(),
                           .ruleFile = m_base.ruleFile};
    for (const std::string& rule : partsOf(m_renames->toPlainText(), '\n'))
        options.renames.push_back(RenameRule::parse(rule));
    for (const std::string& limit : partsOf(m_limits->text(), ','))
        options.limits.push_back(ErrorLimit::parse(limit));
    for (int row = 0; row < m_handPairs->topLevelItemCount(); ++row) {
        const auto nameIn = [item = m_handPairs->topLevelItem(row)](int column) {
            return item->data(column, Qt::UserRole).toString().toStdString();
        };
        options.manualPairs.emplace_back(nameIn(0), nameIn(1));
    }
    options.validate();
    return options;
}

void PairingEditor::showPreview(const Comparison& paired, const std::vector<std::size_t>& renamedCounts)
{
    m_renameCounts->setText(
        joinedTexts(renamedCounts, [](std::size_t count) { return "changes " + counted(count, "name"); }, "\n"));
    for (const int side : {0, 1}) {
        QStringList lines;
        m_unpairedNames[side].clear();
        for (const Tensor* tensor : side == 0 ? paired.onlyA : paired.onlyB) {
            m_unpairedNames[side].push_back(tensor->name);
            lines.append(shown(tensor->name + "   " + displayList(tensor->shape)));
        }
        m_unpaired[side]->setStringList(lines);
    }
    constexpr std::size_t mostWarnings = 4;
    QStringList warnings;
    for (const std::string& warning : std::span(paired.warnings).first(std::min(paired.warnings.size(), mostWarnings)))
        warnings.append(shownSentence(warning));
    if (paired.warnings.size() > mostWarnings)
        warnings.append(shown("And " + counted(paired.warnings.size() - mostWarnings, "more warning") + "."));
    m_warnings->setText(warnings.join('\n'));
    setTone(m_summary, Tone::Plain);
    m_summary->setText(tr("%1; %2 only in A, %3 only in B")
                           .arg(shown(counted(paired.pairs.size(), "pair")))
                           .arg(paired.onlyA.size())
                           .arg(paired.onlyB.size()));
    m_apply->setEnabled(true);
}

void PairingEditor::showSuggestions(const ValueMatching& matching)
{
    if (matching.matches.empty() && !matching.errors.empty()) {
        m_summary->setText(shown(matching.errors.front().what()));
        return;
    }
    if (matching.matches.empty() && !matching.warnings.empty()) {
        m_summary->setText(shownSentence(matching.warnings.front()));
        return;
    }
    if (matching.matches.empty()) {
        m_summary->setText(tr("No two of the unpaired tensors have the same shape."));
        return;
    }
    for (const ValueMatch& match : matching.matches)
        addHandPair(match.a->name, match.b->name, shown(displayNumber(match.distance, 2)));
    emit edited();
}

void PairingEditor::offerFetch(const QString& text, std::function<void()> fetch)
{
    m_summary->setText(text);
    m_onFetch = std::move(fetch);
    m_fetch->show();
}

void PairingEditor::showError(const QString& text)
{
    setTone(m_summary, Tone::Bad);
    m_summary->setText(text);
    m_apply->setEnabled(false);
}

} // namespace tl
