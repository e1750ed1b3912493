#include "views/compare/pairing_editor.h"

#include "model/core/display.h"
#include "views/compare/pairing_preview.h"
#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"
#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QStandardItemModel>
#include <QTreeView>

namespace tl {
namespace {

/// What shows may have been cut, or had characters spelled out.
constexpr int exactNameRole = BarRole + 1;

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

QLabel* makeSectionHeading(const QString& text, int gapAbove = 0)
{
    QLabel* label = makeHeading(1.0, text);
    label->setWordWrap(false); // A layout with a wrapping label squeezes its neighbours.
    label->setContentsMargins(0, gapAbove, 0, 0);
    return label;
}

QString typedNumber(std::optional<double> number)
{
    return number ? shown(displayExactNumber(*number)) : QString();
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
      m_layouts(new QPlainTextEdit),
      m_accepted(new QPlainTextEdit),
      m_roots{makeField(tr("Group of A"), tr("All of A")), makeField(tr("Group of B"), tr("All of B"))},
      m_ignored(makeField(tr("Ignore"), tr("*.rotary_emb*, *.dropout"))),
      m_limits(makeField(tr("Limits"), tr("*.softmax=0.05, lm_head=0.1"))),
      m_mask(makeField(tr("Mask"), tr("A tensor that is 0 at padding, such as attention_mask"))),
      m_atol(makeField("atol", "atol", 9)),
      m_rtol(makeField("rtol", "rtol", 9)),
      m_minPaired(makeField(tr("Least share paired"), tr("0 to 1"), 9)),
      m_rule(makeChoice(tr("Rule"), withAutomatic(ruleNames))),
      m_precision(makeChoice(tr("Precision"), withAutomatic(precisionNames))),
      m_matchValues(new QCheckBox(tr("Pair whatever is left by its values"))),
      m_sameShapes(new QCheckBox(tr("Shapes must be the same, with no axis permuted or dropped"))),
      m_allowsMissing(new QCheckBox(tr("A part that only one side has is no difference"))),
      m_preview(new PairingPreview),
      m_handPairs(new QStandardItemModel(0, 2, this)),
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
    auto* rules = new QVBoxLayout;
    rules->addLayout(makeRuleForm());
    rules->addLayout(makeHandPairs(), 1);
    auto* sides = new QHBoxLayout;
    sides->setSpacing(20);
    rules->setSpacing(8);
    sides->addLayout(rules, 2);
    sides->addLayout(makePreviewSide(), 3);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(10);
    layout->addLayout(sides, 1);
    layout->addLayout(buttons);
    m_apply->setDefault(true);
    m_renames->setFocus();
    resize(QSize(1280, 660).boundedTo(parent->window()->size()));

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
    for (QPlainTextEdit* box : {m_renames, m_layouts, m_accepted})
        connect(box, &QPlainTextEdit::textChanged, this, &PairingEditor::edited);
    for (QCheckBox* box : {m_matchValues, m_sameShapes, m_allowsMissing})
        connect(box, &QCheckBox::toggled, this, &PairingEditor::edited);
    for (QComboBox* box : {m_rule, m_precision})
        connect(box, &QComboBox::currentIndexChanged, this, &PairingEditor::edited);
    for (QLineEdit* field : {m_roots[0], m_roots[1], m_ignored, m_limits, m_mask, m_atol, m_rtol, m_minPaired})
        connect(field, &QLineEdit::textChanged, this, &PairingEditor::edited);
}

QLayout* PairingEditor::makeRuleForm()
{
    setUpRuleBox(m_renames, tr("Rename rules"), tr("REGEX=TEXT, one to a line:\n^blk\\.(\\d+)=layers.\\1"), 4);
    m_renameCounts->setAlignment(Qt::AlignTop);
    m_renameCounts->setContentsMargins(0, 7, 0, 0);
    m_renameCounts->setWordWrap(false);
    m_renameCounts->hide();

    const auto row = [](const QList<QWidget*>& controls) {
        auto* line = new QHBoxLayout;
        for (QWidget* control : controls)
            line->addWidget(control);
        return line;
    };

    auto* form = new QFormLayout;
    form->addRow(makeSectionHeading(tr("Pairing")));
    form->addRow(tr("Groups"), row({m_roots[0], m_roots[1]}));
    form->addRow(tr("Rename"), inOneLine({m_renames, m_renameCounts}));
    form->addRow(m_ignored->accessibleName(), m_ignored);
    form->addRow(m_matchValues);
    form->addRow(m_sameShapes);
    form->addRow(m_allowsMissing);
    form->addRow(makeSectionHeading(tr("Judging"), 10));
    form->addRow(tr("Rule"), row({m_rule, m_atol, m_rtol}));
    form->addRow(tr("Precision"), inOneLine({m_precision, new QLabel(m_minPaired->accessibleName()), m_minPaired}));
    for (QLineEdit* field : {m_limits, m_mask})
        form->addRow(field->accessibleName(), field);
    return form;
}

QLayout* PairingEditor::makeHandPairs()
{
    m_handPairs->setHorizontalHeaderLabels({"A", "B"});
    QTreeView* list = makeList(tr("Pairs made by hand"), m_handPairs);
    list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    new ColumnFitter(list, {.stretching = ColumnPlan::everyColumn});
    QPushButton* remove = makeButton(tr("Remove pair"), {}, "link");
    connect(remove, &QPushButton::clicked, this, [this, list] {
        for (int row = m_handPairs->rowCount() - 1; row >= 0; --row) {
            if (list->selectionModel()->isRowSelected(row))
                m_handPairs->removeRow(row);
        }
        emit edited();
    });

    auto* layout = new QVBoxLayout;
    layout->setSpacing(4);
    layout->addLayout(inOneLine({makeSectionHeading(list->accessibleName()), remove}));
    layout->addWidget(list, 1);
    return layout;
}

QLayout* PairingEditor::makeLayoutForm()
{
    setUpRuleBox(
        m_layouts, tr("Layout rules"),
        tr("NAME IN A | STEPS = NAME IN B | STEPS, one to a line:\nlayers.{n}.k_proj = blk.{n}.qkv | slice(-1, 64:96)"),
        5);
    setUpRuleBox(m_accepted, tr("Accepted conventions"),
                 tr("NAME = STEPS, one to a line:  layers.{*}.q_proj = scale(8)"), 2);
    const QString steps =
        tr("Steps: slice(AXIS, START:STOP), reshape(SIZES), permute(AXES), transpose,\ninterleave(AXIS, BLOCK), "
           "deinterleave(AXIS, BLOCK), reverse(AXIS), scale(FACTOR)");
    m_layouts->setToolTip(steps);
    m_accepted->setToolTip(steps);
    auto* form = new QFormLayout;
    form->addRow(makeSectionHeading(tr("Layouts")));
    form->addRow(tr("Rules"), m_layouts);
    form->addRow(tr("Accepted"), m_accepted);
    return form;
}

QLayout* PairingEditor::makePreviewSide()
{
    QPushButton* pair = makeButton(tr("Pair the two selected"));
    QPushButton* suggest =
        makeButton(tr("Suggest by value"), tr("Write what the values pair as layout rules, which you can then edit"));
    connect(suggest, &QPushButton::clicked, this, &PairingEditor::suggestionsWanted);
    connect(pair, &QPushButton::clicked, this, [this] {
        const auto [a, b] = m_preview->selectedTensors();
        if (a == nullptr || b == nullptr) {
            m_summary->setText(tr("Select a tensor in each list first."));
            return;
        }
        addHandPair(a->name, b->name);
        emit edited();
    });

    auto* layout = new QVBoxLayout;
    layout->setSpacing(8);
    layout->addLayout(makeLayoutForm());
    layout->addWidget(makeHeading(1.0, tr("What these rules give")));
    layout->addWidget(m_preview, 1);
    layout->addWidget(m_warnings);
    layout->addLayout(inOneLine({new QWidget, suggest, pair}));
    return layout;
}

void PairingEditor::addHandPair(const std::string& a, const std::string& b)
{
    const QList<QStandardItem*> cells{new QStandardItem(shown(a)), new QStandardItem(shown(b))};
    cells[0]->setData(QString::fromStdString(a), exactNameRole);
    cells[1]->setData(QString::fromStdString(b), exactNameRole);
    m_handPairs->appendRow(cells);
}

void PairingEditor::setOptions(const CompareOptions& options)
{
    m_base = options;
    m_roots[0]->setText(QString::fromStdString(options.rootA));
    m_roots[1]->setText(QString::fromStdString(options.rootB));
    m_rule->setCurrentIndex(options.rule ? static_cast<int>(*options.rule) + 1 : 0);
    m_precision->setCurrentIndex(options.precision ? static_cast<int>(*options.precision) + 1 : 0);
    m_atol->setText(typedNumber(options.atol));
    m_rtol->setText(typedNumber(options.rtol));
    m_minPaired->setText(typedNumber(options.minPaired));
    m_sameShapes->setChecked(options.sameShapes);
    m_renames->setPlainText(joinedTexts(options.renames, &RenameRule::text, "\n"));
    m_allowsMissing->setChecked(options.allowsMissing);
    m_layouts->setPlainText(joinedTexts(options.layouts, &LayoutRule::text, "\n"));
    m_accepted->setPlainText(joinedTexts(options.accepted, &Acceptance::text, "\n"));
    m_ignored->setText(joinedTexts(options.selection.exclude, std::identity(), ", "));
    m_limits->setText(joinedTexts(options.limits, &ErrorLimit::text, ", "));
    m_mask->setText(QString::fromStdString(options.mask));
    m_matchValues->setChecked(options.matchValues);
    m_handPairs->setRowCount(0);
    for (const auto& [a, b] : options.manualPairs)
        addHandPair(a, b);
    emit edited();
}

CompareOptions PairingEditor::options() const
{
    CompareOptions options{.rule = chosenIn<Rule>(*m_rule),
                           .precision = chosenIn<Precision>(*m_precision),
                           .atol = numberIn(*m_atol),
                           .rtol = numberIn(*m_rtol),
                           .mask = m_mask->text().trimmed().toStdString(),
                           .rootA = m_roots[0]->text().trimmed().toStdString(),
                           .rootB = m_roots[1]->text().trimmed().toStdString(),
                           .selection = {m_base.selection.include, partsOf(m_ignored->text(), ',')},
                           .matchValues = m_matchValues->isChecked(),
                           .onlyInA = m_base.onlyInA,
                           .onlyInB = m_base.onlyInB,
                           .minPaired = numberIn(*m_minPaired),
                           .sameShapes = m_sameShapes->isChecked(),
                           .allowsMissing = m_allowsMissing->isChecked(),
                           .ruleFile = m_base.ruleFile};
    for (const std::string& rule : partsOf(m_renames->toPlainText(), '\n'))
        options.renames.push_back(RenameRule::parse(rule));
    std::ranges::transform(partsOf(m_layouts->toPlainText(), '\n'), std::back_inserter(options.layouts),
                           LayoutRule::parse);
    std::ranges::transform(partsOf(m_accepted->toPlainText(), '\n'), std::back_inserter(options.accepted),
                           Acceptance::parse);
    for (const std::string& limit : partsOf(m_limits->text(), ','))
        options.limits.push_back(ErrorLimit::parse(limit));
    for (int row = 0; row < m_handPairs->rowCount(); ++row) {
        const auto nameIn = [&](int column) {
            return m_handPairs->item(row, column)->data(exactNameRole).toString().toStdString();
        };
        options.manualPairs.emplace_back(nameIn(0), nameIn(1));
    }
    options.validate();
    return options;
}

void PairingEditor::showPreview(const ComparisonPtr& previewed, const std::vector<std::size_t>& renamedCounts)
{
    m_renameCounts->setText(
        joinedTexts(renamedCounts, [](std::size_t count) { return "changes " + counted(count, "name"); }, "\n"));
    m_renameCounts->setVisible(!renamedCounts.empty());
    m_preview->setEnabled(true);
    m_preview->showPairing(previewed);
    const Comparison& paired = *previewed;

    constexpr std::size_t mostWarnings = 4;
    QStringList warnings;
    for (const std::string& warning : std::span(paired.warnings).first(std::min(paired.warnings.size(), mostWarnings)))
        warnings.append(shownSentence(warning));
    if (paired.warnings.size() > mostWarnings)
        warnings.append(shown("And " + counted(paired.warnings.size() - mostWarnings, "more warning") + "."));
    m_warnings->setText(warnings.join('\n'));
    m_warnings->setVisible(!warnings.isEmpty());
    setTone(m_summary, Tone::Plain);
    m_summary->setText(tr("%1; %2 only in A, %3 only in B")
                           .arg(shown(counted(paired.pairs.size(), "pair")))
                           .arg(shown(groupDigits(paired.onlyA.size())), shown(groupDigits(paired.onlyB.size()))));
    m_apply->setEnabled(true);
}

void PairingEditor::showSuggestions(const SuggestedRules& suggested)
{
    if (!suggested.rules.empty()) {
        // The rules now do its work, and a rule that the user removes must stay removed.
        m_matchValues->setChecked(false);
        m_layouts->appendPlainText(joinedTexts(suggested.rules, &LayoutRule::text, "\n"));
        return;
    }
    if (!suggested.errors.empty())
        m_summary->setText(shown(suggested.errors.front().what()));
    else
        m_summary->setText(tr("Neither the values nor the shapes pair any more tensors."));
}

void PairingEditor::offerFetch(const QString& text, std::function<void()> fetch)
{
    m_summary->setText(text);
    m_onFetch = std::move(fetch);
    m_fetch->show();
}

void PairingEditor::showError(const QString& text)
{
    m_preview->setEnabled(false);
    setTone(m_summary, Tone::Bad);
    m_summary->setText(text);
    m_apply->setEnabled(false);
}

} // namespace tl
