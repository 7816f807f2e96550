#include "ui/checkpoints/checkpoint_dialogs.h"

#include <algorithm>

#include "core/base/paths.h"
#include "core/checkpoints/deletion.h"
#include "core/families/catalog.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kUsualSampleCount = 1000;
constexpr int kLastStepOffered = 2'000'000'000;
constexpr QLatin1String kOneFileEnding(".safetensors");

QString fetchRemark(const CheckpointRows& rows) {
  uint64_t bytes = 0;
  for (const CheckpointRow& row : rows) bytes += row.record->is_here ? 0 : row.record->bytes;
  return bytes == 0 ? QString()
                    : QObject::tr(" First, %1 are fetched.").arg(bytesText(static_cast<double>(bytes)));
}

QString formatHelp(const std::string& format, bool isLora) {
  if (format == "peft") return QObject::tr("The LoRA alone, as a folder that PEFT loads.");
  if (std::ranges::count(kLoraFormats, format) > 0)
    return QObject::tr("The LoRA alone, as a file with the names that %1 expects.").arg(toQt(format));
  const QString layout = format == "folder" ? QObject::tr("A folder with the whole model.")
                         : format == kContainerFormat
                             ? QObject::tr("A folder with the trained parts in one file.")
                             : QObject::tr("The whole model, in its authors' own layout.");
  return isLora ? layout + QObject::tr(" The LoRA is merged into it.") : layout;
}

QString resumeExplanation(const CheckpointRow& row) {
  const QString where = row.record->is_on_host ? QObject::tr(" on %1").arg(row.run->host) : QString();
  const QString text =
      ResumeDialog::resumesInPlace(row)
          ? QObject::tr("%1 goes on from step %2%3.")
          : QObject::tr(
                "A new run goes on exactly from step %2%3, with the settings and the history up to there. "
                "%1 stays as it is, and keeps all its checkpoints.");
  const bool losesHosts = !ResumeDialog::resumesInPlace(row) && row.record->is_on_host &&
                          row.run->status.remote->hosts.size() > 1;
  return text.arg(row.run->name, formatCount(row.record->step), where) +
         (losesHosts ? QObject::tr(" The new run uses only that one host.") : QString());
}

}  // namespace

CheckpointDialog::CheckpointDialog(const QString& title, const QString& explanation, const QString& deed,
                                   QWidget* parent)
    : QDialog(parent), form_(makeForm()), cancel_(makeButton(tr("Cancel"))), confirm_(makeButton(deed)) {
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  connect(cancel_, &QPushButton::clicked, this, &QDialog::reject);
  connect(confirm_, &QPushButton::clicked, this, &QDialog::accept);
  QLabel* text = makeParagraph(explanation, "muted");
  text->setFixedWidth(480);
  QVBoxLayout* column = makeColumn({text}, 14);
  column->setContentsMargins(16, 16, 16, 16);
  column->setSizeConstraint(QLayout::SetFixedSize);
  column->addLayout(form_);
  setLayout(column);
}

/// The buttons are added after the fields, so that Tab reaches them last.
void CheckpointDialog::open() {
  static_cast<QVBoxLayout*>(layout())->addLayout(makeRow({nullptr, cancel_, confirm_}));
  confirm_->setDefault(true);
  QDialog::open();
}

QComboBox* CheckpointDialog::addWeightsBox(bool isOffered) {
  QComboBox* box = makeComboBox(tr("Weights"));
  box->addItem(tr("Averaged, where they are kept"), QString());
  box->addItem(tr("Live"), QString("live"));
  addFormRow(form_, tr("Weights"), box);
  form_->setRowVisible(box, isOffered);
  return box;
}

void CheckpointDialog::addPathRow(const QString& label, QLineEdit* path,
                                  const std::function<void()>& browse) {
  QToolButton* button = makeIconButton(tr("Browse for: %1").arg(label), themeIcon("folder"));
  connect(button, &QToolButton::clicked, this, browse);
  addFormRow(form_, label, makeHolder(makeRow({path, button}, 4)));
}

EvaluateDialog::EvaluateDialog(const CheckpointRows& rows, const QStringList& last, QWidget* parent)
    : CheckpointDialog(
          tr("Evaluate"),
          tr("Draws samples from %1, and measures how far they are from real pictures. Only scores "
             "with the same settings compare.%2")
              .arg(rows.size() == 1 ? rows[0].choice().title : tr("%1 checkpoints in turn").arg(rows.size()),
                   fetchRemark(rows)),
          tr("Start evaluating"), parent),
      count_(makeSpinBox(tr("Samples to draw"), 2, 100'000)),
      steps_(makeSpinBox(tr("Sampler steps"), 0, 10'000, tr("The model's own"))),
      data_(makeLineEdit(tr("Real pictures"), tr("Those that it was trained on"))),
      features_(makeLineEdit(tr("Feature model"), tr("DINOv2-small, from the hub"))),
      side_(makeSpinBox(tr("Feature size"), 0, 1024, tr("224 pixels"))),
      device_(makeComboBox(tr("Evaluate on"))) {
  const auto addFolderRow = [this](QLineEdit* line) {
    addPathRow(line->accessibleName(), line, [line] {
      askForPath(line,
                 {.kind = FileQuestion::Kind::Folder, .title = line->accessibleName(), .start = line->text()},
                 [line](const QString& path) { line->setText(path); });
    });
  };
  for (QSpinBox* box : {count_, steps_}) addFormRow(form(), box->accessibleName(), box);
  const bool hasAverages =
      std::ranges::any_of(rows, [](const CheckpointRow& row) { return row.record->has_averages(); });
  weights_ = addWeightsBox(hasAverages);
  addFolderRow(data_);
  addFolderRow(features_);
  addFormRow(form(), side_->accessibleName(), side_);
  addFormRow(form(), device_->accessibleName(), device_);
  side_->setSingleStep(14);
  side_->setToolTip(
      tr("A multiple of 14. A small one, such as 56, is much quicker and suits tiny pictures."));
  device_->addItem(tr("A GPU, if there is one"), QString());
  device_->addItem(tr("The CPU"), QString("cpu"));

  QHash<QString, QString> before = {{"--count", QString::number(kUsualSampleCount)}};
  for (const QString& flag : last) before[flag.section('=', 0, 0)] = flag.section('=', 1);
  count_->setValue(before["--count"].toInt());
  count_->selectAll();
  steps_->setValue(before["--steps"].toInt());
  side_->setValue(before["--feature-size"].toInt());
  data_->setText(before["--data"]);
  features_->setText(before["--features"]);
  weights_->setCurrentIndex(hasAverages && before["--weights"] == "live" ? 1 : 0);
  device_->setCurrentIndex(before["--device"] == "cpu" ? 1 : 0);
}

QStringList EvaluateDialog::flags() const {
  QStringList given;
  const auto add = [&](const char* flag, const QString& value) {
    if (!value.isEmpty() && value != "0") given << flag + ('=' + value);
  };
  add("--count", QString::number(count_->value()));
  add("--steps", QString::number(steps_->value()));
  add("--weights", weights_->currentData().toString());
  add("--data", data_->text().trimmed());
  add("--features", features_->text().trimmed());
  add("--feature-size", QString::number(side_->value()));
  add("--device", device_->currentData().toString());
  return given;
}

ExportDialog::ExportDialog(const CheckpointRow& row, fs::path folder, QWidget* parent)
    : CheckpointDialog(tr("Export"),
                       tr("Writes %1 for other programs. Nothing is overwritten.%2")
                           .arg(row.choice().title, fetchRemark({row})),
                       tr("Export"), parent),
      folder_(std::move(folder)),
      format_(makeComboBox(tr("Format"))),
      help_(makeLabel({}, "help")),
      out_(makeLineEdit(tr("Export to"), tr("A new file or folder"))),
      isLora_(row.record->is_lora) {
  for (const std::string& format : row.record->export_formats(family_catalog()))
    format_->addItem(toQt(format));
  if (!isLora_) format_->setCurrentText("folder");
  addFormRow(form(), tr("Format"), makeHolder(makeColumn({format_, help_}, 3)));
  weights_ = addWeightsBox(row.record->has_averages());
  addPathRow(tr("Export to"), out_, [this] {
    askForPath(this,
               {.kind = FileQuestion::Kind::NewFile,
                .title = tr("Export to"),
                .start = toQt(destination().parent_path()),
                .name = toQt(destination().filename()),
                .confirmsOverwrite = false},
               [this](const QString& path) { out_->setText(path); });
  });
  out_->setText(toQt(folder_ / row.run->status.path.filename()) + QString("-step-%1").arg(row.record->step));
  followFormat();
  connect(format_, &QComboBox::currentIndexChanged, this, &ExportDialog::followFormat);
  connect(out_, &QLineEdit::textChanged, this,
          [this](const QString& text) { confirmButton()->setEnabled(!text.trimmed().isEmpty()); });
}

bool ExportDialog::writesOneFile() const {
  const std::string format = format_->currentText().toStdString();
  return format != "peft" && std::ranges::count(kLoraFormats, format) > 0;
}

void ExportDialog::followFormat() {
  help_->setText(formatHelp(format_->currentText().toStdString(), isLora_));
  QString name = out_->text().trimmed();
  if (name.endsWith(kOneFileEnding)) name.chop(kOneFileEnding.size());
  out_->setText(writesOneFile() && !name.isEmpty() ? name + kOneFileEnding : name);
}

fs::path ExportDialog::destination() const {
  return resolve_path(out_->text().trimmed().toStdString(), folder_);
}

QStringList ExportDialog::flags() const {
  QStringList given = {"--format=" + format_->currentText(), "--out=" + toQt(destination())};
  if (weights_->currentIndex() > 0) given << "--weights=" + weights_->currentData().toString();
  return given;
}

bool ResumeDialog::resumesInPlace(const CheckpointRow& row) {
  const bool isWithRun = row.run->host.isEmpty() || row.record->is_on_host;
  return row.isNewest() && isWithRun && !is_under_way(row.run->status.state);
}

ResumeDialog::ResumeDialog(const CheckpointRow& row, QWidget* parent)
    : CheckpointDialog(tr("Resume"), resumeExplanation(row),
                       resumesInPlace(row) ? tr("Resume the run") : tr("Resume as a new run"), parent),
      until_(makeSpinBox(tr("Train until step"),
                         static_cast<int>(std::min<int64_t>(row.record->step + 1, kLastStepOffered)),
                         kLastStepOffered)),
      rate_(makeLineEdit(tr("Learning rate"), tr("As before, or a number such as 1e-4"))),
      totalSteps_(row.run->status.total_steps) {
  const int64_t step = row.record->step;
  until_->setValue(
      static_cast<int>(std::min<int64_t>(totalSteps_ > step ? totalSteps_ : 2 * step, kLastStepOffered)));
  addFormRow(form(), until_->accessibleName(), until_);
  addFormRow(form(), rate_->accessibleName(), rate_);
  until_->selectAll();
  // Or a branch would be made, and then refused.
  connect(rate_, &QLineEdit::textChanged, this, [this](const QString& text) {
    const bool isUsable = text.trimmed().isEmpty() || text.toDouble() > 0;
    setStyleProperty(rate_, "invalid", !isUsable);
    confirmButton()->setEnabled(isUsable);
  });
}

QStringList ResumeDialog::flags() const {
  QStringList given;
  if (until_->value() != std::min<int64_t>(totalSteps_, kLastStepOffered))
    given << QString("--set=train.steps=%1").arg(until_->value());
  if (const QString rate = rate_->text().trimmed(); !rate.isEmpty())
    given << "--set=optimizer.learning_rate=" + rate;
  return given;
}

}  // namespace calotype::ui
