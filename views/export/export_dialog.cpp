#include "views/export/export_dialog.h"

#include "model/core/display.h"
#include "model/core/text.h"
#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include "views/kit/roles.h"
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QFile>
#include <QFormLayout>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTreeView>

namespace tl {

class ExportDialog::PreviewModel final : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void reset(PreparedExportPtr plan)
    {
        beginResetModel();
        m_plan = std::move(plan);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override
    {
        return m_plan && !parent.isValid() ? static_cast<int>(m_plan->rows.size()) : 0;
    }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : 5; }

    QVariant data(const QModelIndex& index, int role) const override
    {
        if (role == ToneRole)
            return toneData(index.column() == 4 ? Tone::Muted : Tone::Plain);
        if (role != Qt::DisplayRole)
            return {};
        const auto& [name, dtype, shape, bytes, originalName] = m_plan->rows[index.row()];
        return shown(
            std::array{name, std::string(info(dtype).name), displayList(shape), displayBytes(bytes), originalName}.at(
                index.column()));
    }

    QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override
    {
        const QStringList titles{ExportDialog::tr("Name"), ExportDialog::tr("Dtype"), ExportDialog::tr("Shape"),
                                 ExportDialog::tr("Size"), ExportDialog::tr("From")};
        return role == Qt::DisplayRole ? titles.value(section) : QVariant();
    }

private:
    PreparedExportPtr m_plan;
};

ExportDialog::ExportDialog(const QStringList& scopes, const QString& output, QWidget* parent)
    : QDialog(parent),
      m_scope(makeChoice(tr("Tensors to export"), scopes)),
      m_slice(makeField(tr("Slice to export"), tr("Slice, as in 0, :8"), 24)),
      m_root(makeField(tr("Root group"), tr("Keep only this group, without its name: state_dict.ema"))),
      m_stripWrappers(new QCheckBox(tr("Drop wrapper prefixes"))),
      m_renames(new QPlainTextEdit),
      m_like(makeField(tr("Checkpoint to be like"), tr("A checkpoint whose names, shapes and dtypes to take"))),
      m_matchValues(new QCheckBox(tr("Match by values"))),
      m_rules(makeField(tr("Rule file"), tr("A rule file from a comparison, with that checkpoint or without it"))),
      m_allowsMissing(new QCheckBox(tr("Allow missing"))),
      m_dtype(makeChoice(tr("Cast floats to"), {tr("Keep dtypes")})),
      m_keptDtypes(
          makeField(tr("Tensors that keep their dtype"), tr("Except these, with spaces between: *norm* *.bias"))),
      m_keepStructure(new QCheckBox(tr("Keep structure"))),
      m_stripMetadata(new QCheckBox(tr("Strip what is there"))),
      m_metadata(new QPlainTextEdit),
      m_output(makeField(tr("Output"), tr(".safetensors, .pt, .npy, .npz, .csv, .png, or a folder for shards"))),
      m_shardSize(makeField(tr("Shard size"), tr("Shards: 5GB"), 13)),
      m_force(new QCheckBox(tr("Replace"))),
      m_preview(new PreviewModel(this)),
      m_summary(makeHeading(1.0)),
      m_warningText(makeLabel()),
      m_command(makeField(tr("Command line"), {})),
      m_export(makeButton(tr("Export"), {}, "primary"))
{
    setWindowTitle(tr("Export"));
    for (const DType dtype : castTargets)
        m_dtype->addItem(tr("Cast to %1").arg(shown(info(dtype).name)), shown(asciiLower(info(dtype).name)));
    m_keepStructure->setToolTip(tr("For .pt: keep the nesting and the plain values, so that training resumes"));
    m_output->setText(output);
    m_command->setReadOnly(true);
    m_warningText->setAccessibleName(tr("Export warnings"));
    QTreeView* list = makeList(tr("Tensors to be written"), m_preview);
    new ColumnFitter(list, {.neededOnlyIfFilled = {4}});
    QPushButton* copy = makeButton(tr("Copy"), tr("Copy the command that does the same"));
    QPushButton* cancel = makeButton(tr("Cancel"));

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(8);
    layout->addLayout(makeForm());
    layout->addWidget(m_summary);
    layout->addWidget(list, 1);
    layout->addWidget(m_warningText);
    layout->addLayout(inOneLine({m_command, copy, cancel, m_export}));
    m_export->setDefault(true);
    m_export->setEnabled(false);
    resize(900, 660);

    connect(copy, &QPushButton::clicked, this, [this] { QGuiApplication::clipboard()->setText(m_commandLine); });
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(m_export, &QPushButton::clicked, this, &QDialog::accept);
    connect(m_keepStructure, &QCheckBox::toggled, this, [this](bool keeps) {
        // The name that the dialog suggests is of a format that has no structure.
        if (const QString suffix = ".safetensors"; keeps && m_output->text().endsWith(suffix))
            m_output->setText(m_output->text().chopped(suffix.size()) + ".pt");
    });
    connect(this, &ExportDialog::edited, m_export, [this] { m_export->setEnabled(false); });
    for (QComboBox* box : {m_scope, m_dtype})
        connect(box, &QComboBox::currentIndexChanged, this, &ExportDialog::edited);
    for (QLineEdit* field : {m_slice, m_keptDtypes, m_root, m_like, m_rules, m_output, m_shardSize})
        connect(field, &QLineEdit::textChanged, this, &ExportDialog::edited);
    for (QCheckBox* box : {m_stripWrappers, m_keepStructure, m_stripMetadata, m_matchValues, m_allowsMissing, m_force})
        connect(box, &QCheckBox::toggled, this, &ExportDialog::edited);
    for (QPlainTextEdit* box : {m_renames, m_metadata})
        connect(box, &QPlainTextEdit::textChanged, this, &ExportDialog::edited);
}

QLayout* ExportDialog::makeForm()
{
    setUpRuleBox(m_renames, tr("Rename rules"), tr("REGEX=TEXT, one to a line:  ^transformer\\.="), 2);
    setUpRuleBox(m_metadata, tr("Metadata to set"), tr("KEY=VALUE, one to a line; KEY= removes a key"), 2);
    QPushButton* browse = makeButton(tr("Browse..."));
    connect(browse, &QPushButton::clicked, this, &ExportDialog::browseWanted);
    auto* form = new QFormLayout;
    form->addRow(tr("Tensors"), inOneLine({m_scope, m_slice}));
    auto* cast = new QHBoxLayout;
    cast->addWidget(m_dtype);
    cast->addWidget(m_keptDtypes, 1);
    form->addRow(tr("Dtype"), cast);
    form->addRow(tr("Root"), inOneLine({m_root, m_stripWrappers, m_keepStructure}));
    form->addRow(tr("Rename"), m_renames);
    addConversionRows(form);
    form->addRow(tr("Metadata"), inOneLine({m_metadata, m_stripMetadata}));
    form->addRow(tr("Output"), inOneLine({m_output, browse, m_shardSize, m_force}));
    return form;
}

void ExportDialog::addConversionRows(QFormLayout* form)
{
    QPushButton* chooseLike = makeButton(tr("Choose..."), tr("Choose the checkpoint to be like"));
    QPushButton* chooseRules = makeButton(tr("Choose..."), tr("Choose the rule file"));
    connect(chooseLike, &QPushButton::clicked, this, &ExportDialog::likeWanted);
    connect(chooseRules, &QPushButton::clicked, this, &ExportDialog::rulesWanted);
    m_matchValues->setToolTip(tr("Pair the tensors that their names do not pair, and split or fuse them"));
    m_allowsMissing->setToolTip(tr("Leave out what cannot be supplied, and fill a missing part with zeros"));
    for (QLineEdit* field : {m_like, m_rules}) {
        // A conversion is of a whole model, unless the user then chooses less.
        connect(field, &QLineEdit::textChanged, this, [this, wasEmpty = true](const QString& text) mutable {
            if (std::exchange(wasEmpty, text.isEmpty()))
                m_scope->setCurrentIndex(m_scope->count() - 1);
        });
    }
    m_allowsMissing->setMinimumWidth(m_matchValues->sizeHint().width());
    form->addRow(tr("Like"), inOneLine({m_like, chooseLike, m_matchValues}));
    form->addRow(tr("Rules"), inOneLine({m_rules, chooseRules, m_allowsMissing}));
}

int ExportDialog::scope() const
{
    return m_scope->currentIndex();
}

ExportRequest ExportDialog::request() const
{
    return {.slices = partsOf(m_slice->text(), '\n'),
            .root = m_root->text().trimmed().toStdString(),
            .stripWrappers = m_stripWrappers->isChecked(),
            .renames = partsOf(m_renames->toPlainText(), '\n'),
            .dtype = m_dtype->currentData().toString().toStdString(),
            .keptDtypes = partsOf(m_keptDtypes->text(), ' '),
            .keepStructure = m_keepStructure->isChecked(),
            .stripMetadata = m_stripMetadata->isChecked(),
            .metadata = partsOf(m_metadata->toPlainText(), '\n'),
            .like = QFile::encodeName(m_like->text().trimmed()).toStdString(),
            .rules = QFile::encodeName(m_rules->text().trimmed()).toStdString(),
            .matchValues = m_matchValues->isChecked(),
            .allowsMissing = m_allowsMissing->isChecked(),
            .output = QFile::encodeName(m_output->text()).toStdString(),
            .maxShardSize = m_shardSize->text().trimmed().toStdString(),
            .force = m_force->isChecked()};
}

void ExportDialog::setLike(const QString& path)
{
    m_like->setText(path);
}

void ExportDialog::setRules(const QString& path)
{
    m_rules->setText(path);
}

void ExportDialog::setOutput(const QString& path, bool replaces)
{
    m_output->setText(path);
    m_force->setChecked(replaces);
}

void ExportDialog::showPreview(PreparedExportPtr plan, const std::string& commandLine)
{
    setTone(m_summary, Tone::Plain);
    m_summary->setText(shown(plan->totals.describe() + ", in " + counted(plan->files.size(), "file")));
    m_warnings = plan->warnings;
    m_preview->reset(std::move(plan));
    m_commandLine = QString::fromStdString(commandLine);
    m_command->setText(m_commandLine);
    m_command->setCursorPosition(0);
    m_export->setEnabled(true);
    showWarnings(true);
}

void ExportDialog::addWarnings(const std::vector<std::string>& warnings)
{
    m_warnings.insert(m_warnings.end(), warnings.begin(), warnings.end());
    showWarnings(false);
}

void ExportDialog::showWarnings(bool isStillChecking)
{
    QStringList lines;
    for (const std::string& warning : m_warnings)
        lines.append(shownSentence(warning));
    if (isStillChecking)
        lines.append(tr("Checking the values for NaN, and for what the cast loses…"));
    setTone(m_warningText, m_warnings.empty() ? Tone::Muted : Tone::Warning);
    m_warningText->setText(lines.isEmpty() ? tr("No warnings.") : lines.join('\n'));
}

void ExportDialog::showError(const QString& text)
{
    setTone(m_summary, Tone::Bad);
    m_summary->setText(text);
    m_preview->reset(nullptr);
    m_warningText->clear();
    m_command->clear();
    m_export->setEnabled(false);
}

} // namespace tl
