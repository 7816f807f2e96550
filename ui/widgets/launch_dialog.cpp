#include "ui/widgets/launch_dialog.h"

#include <QEvent>
#include <QRegularExpression>

#include "core/base/text.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kLaunchDialogWidth = 620;

QComboBox* makeShardingBox() {
  QComboBox* box = makeComboBox(LaunchDialog::tr("Sharding"));
  box->addItem(LaunchDialog::tr("As the config says"));
  box->addItem(LaunchDialog::tr("None: every rank holds the whole model"), "none");
  box->addItem(LaunchDialog::tr("ZeRO-2: split gradients and optimiser state"), "zero2");
  box->addItem(LaunchDialog::tr("ZeRO-3: split the weights too"), "zero3");
  box->addItem(LaunchDialog::tr("Hybrid: ZeRO-3 within groups, copies across them"), "hybrid");
  return box;
}

QString asCommand(const fs::path& config, const QStringList& arguments) {
  QString command = "calotype train " + toQt(shell_quoted(config.filename()));
  static const QRegularExpression kPlainWord(R"(^[\w.,:=-]+$)");
  for (const QString& word : arguments)
    command += ' ' + (word.contains(kPlainWord) ? word : toQt(shell_quoted(word.toStdString())));
  return command;
}

}  // namespace

LaunchDialog::LaunchDialog(HostModel* hosts, QWidget* parent)
    : QDialog(parent),
      hosts_(hosts),
      form_(makeForm()),
      title_(new ElidedLabel("title")),
      machine_(new HostBox(tr("Machine"), hosts)),
      facts_(makeParagraph({}, "help")),
      start_(makeSegments(tr("Start"), {tr("Now"), tr("Queue"), tr("Slurm")})),  // as LaunchChoices::Start
      advice_(makeParagraph({}, "help")),
      partition_(makeLineEdit(tr("Partition"), tr("The cluster's default"))),
      time_(makeLineEdit(tr("Time limit"), tr("The partition's default, or such as 12:00:00"))),
      nodes_(makeSpinBox(tr("Nodes"), 1, 1024)),
      gpusPerNode_(makeSpinBox(tr("GPUs per node"), 0, 128, tr("None"))),
      moreHosts_(new ChoiceGrid(3)),
      gpus_(new ChoiceGrid(2)),
      ranks_(makeSpinBox(tr("Ranks"), 0, 1024, tr("As the config says"))),
      impliedRanks_(makeLabel()),
      sharding_(makeShardingBox()),
      copy_(named(new QCheckBox(tr("Copy it from this machine first")), tr("Copy the dataset"))),
      command_(makeParagraph({}, "code")),
      failure_(new Banner(tr("Launch refusal"))),
      progress_(new ElidedLabel("muted")),
      cancel_(makeButton(tr("Cancel"))),
      launch_(makeButton(tr("Launch"), themeIcon("play", "onAccent"), "primary")) {
  setWindowTitle(tr("Launch options"));
  arrange();
  connect(machine_, &HostBox::hostChanged, this, &LaunchDialog::changeMachine);
  connect(hosts, &HostModel::hostsChanged, this, &LaunchDialog::listOtherHosts);
  connect(hosts, &HostModel::reportChanged, this, [this](const QString& name) {
    if (name == machine_->host()) showReport();
  });
  connect(start_, &QTabBar::currentChanged, this, &LaunchDialog::refresh);
  connect(sharding_, &QComboBox::currentIndexChanged, this, &LaunchDialog::refresh);
  connect(copy_, &QCheckBox::toggled, this, &LaunchDialog::refresh);
  for (QLineEdit* line : {partition_, time_})
    connect(line, &QLineEdit::textChanged, this, &LaunchDialog::refresh);
  for (QSpinBox* box : {nodes_, gpusPerNode_, ranks_})
    connect(box, &QSpinBox::valueChanged, this, &LaunchDialog::refresh);
  for (ChoiceGrid* grid : {moreHosts_, gpus_})
    connect(grid, &ChoiceGrid::changed, this, &LaunchDialog::refresh);

  connect(cancel_, &QPushButton::clicked, this, &QDialog::reject);
  connect(launch_, &QPushButton::clicked, this, [this] {
    failure_->hide();
    train_(plan().arguments());
  });
  connect(&launcher_, &Launcher::busyChanged, this, [this](bool busy) {
    progress_->setText(busy ? tr("Starting…") : QString());
    refresh();
  });
  connect(&launcher_, &Launcher::progressed, progress_, &QLabel::setText);
  connect(&launcher_, &Launcher::launched, this, [this](const fs::path& run) {
    accept();
    emit launched(run);
  });
  connect(&launcher_, &Launcher::failed, this, [this](const QString& message) {
    failure_->present(Banner::Tone::Error, asSentence(message));
    if (!isVisible()) open();
  });
  listOtherHosts();
}

void LaunchDialog::arrange() {
  QPushButton* edit = named(makeButton(tr("Hosts…"), themeIcon("server")), tr("Edit the hosts"));
  connect(edit, &QPushButton::clicked, this, &LaunchDialog::hostsAsked);
  QHBoxLayout* choice = makeRow({edit});
  choice->insertWidget(0, machine_, 1);
  QVBoxLayout* machine = makeColumn({facts_}, 4);
  machine->insertLayout(0, choice);
  addFormRow(form_, tr("Machine"), makeHolder(machine));
  addFormRow(form_, tr("Start"), makeHolder(makeColumn({start_, advice_}, 4)));
  addFormRow(form_, tr("Partition"), partition_);
  addFormRow(form_, tr("Time limit"), time_);
  addFormRow(form_, tr("Nodes"), nodes_);
  addFormRow(form_, tr("GPUs per node"), gpusPerNode_);
  addFormRow(form_, tr("More nodes"), moreHosts_);
  addFormRow(form_, tr("GPUs"), gpus_);
  addFormRow(form_, tr("Ranks per node"), makeHolder(makeColumn({ranks_, impliedRanks_}, 0)));
  addFormRow(form_, tr("Sharding"), sharding_);
  addFormRow(form_, tr("Dataset"), copy_);
  copy_->setToolTip(
      tr("Only what has changed is sent. Otherwise the config's paths must exist on the host."));
  for (QWidget* line : std::initializer_list<QWidget*>{impliedRanks_, copy_})
    line->setFixedHeight(kFieldHeight);
  command_->setFont(codeFont());
  command_->setTextInteractionFlags(Qt::TextSelectableByMouse);

  QHBoxLayout* buttons = makeRow({cancel_, launch_});
  buttons->insertWidget(0, progress_, 1);
  QVBoxLayout* column = makeColumn({title_, makeHolder(form_), command_, failure_}, 14);
  column->addLayout(buttons);
  column->setContentsMargins(20, 18, 20, 18);
  column->setSizeConstraint(QLayout::SetNoConstraint);
  setLayout(column);
  for (QPushButton* button : {edit, cancel_}) button->setAutoDefault(false);
  launch_->setDefault(true);
  setFixedWidth(kLaunchDialogWidth);
}

bool LaunchDialog::event(QEvent* event) {
  // Rows come and go, and the dialog is as tall as those that are there.
  if (event->type() == QEvent::LayoutRequest || event->type() == QEvent::Polish)
    setFixedHeight(layout()->totalHeightForWidth(kLaunchDialogWidth));
  return QDialog::event(event);
}

void LaunchDialog::openPlaced(const fs::path& config, const LaunchChoices& placement) {
  machine_->setCurrentIndex(std::max(0, machine_->findData(placement.host)));
  copy_->setChecked(placement.copiesData);
  openForFile(config);
  isOnCpu_ = placement.isOnCpu;
  gpusToTick_ = placement.gpus;
  showReport();
}

void LaunchDialog::openForFile(const fs::path& config) {
  openFor(config, [this, config](const QStringList& options) { launcher_.trainFile(config, options); });
}

void LaunchDialog::openForText(const ConfigText& config) {
  openFor(config.file, [this, config](const QStringList& options) { launcher_.trainText(config, options); });
}

void LaunchDialog::openFor(const fs::path& config, std::function<void(const QStringList&)> train) {
  config_ = config;
  isOnCpu_ = false;
  gpusToTick_.reset();
  train_ = std::move(train);
  title_->setText(tr("Launch %1").arg(toQt(config.filename())));
  failure_->hide();
  hosts_->reload();
  hosts_->examine(machine_->host());
  refresh();
  open();
}

LaunchChoices LaunchDialog::plan() const {
  return {.host = machine_->host(),
          .start = static_cast<LaunchChoices::Start>(start_->currentIndex()),
          .moreHosts = moreHosts_->chosen(),
          .copiesData = copy_->isChecked(),
          .gpus = gpus_->chosen(),
          .ranks = ranks_->value(),
          .sharding = sharding_->currentData().toString(),
          .partition = partition_->text(),
          .time = time_->text(),
          .nodes = nodes_->value(),
          .gpusPerNode = gpusPerNode_->value(),
          .isOnCpu = isOnCpu_};
}

void LaunchDialog::changeMachine() {
  gpusToTick_.reset();
  gpus_->setChoices({});
  failure_->hide();
  if (isVisible()) hosts_->examine(machine_->host());
  listOtherHosts();
}

void LaunchDialog::listOtherHosts() {
  QList<ChoiceGrid::Choice> others;
  for (const QString& name : hosts_->names()) {
    if (name != machine_->host()) others << ChoiceGrid::Choice{name, name};
  }
  moreHosts_->setChoices(others);
  showReport();
}

void LaunchDialog::showReport() {
  const MachineReport report = hosts_->report(machine_->host());
  const bool hasFailed = report.state == MachineReport::State::Failed;
  facts_->setText(report.summary.isEmpty() ? tr("Looking at the machine…") : report.summary);
  setStyleProperty(facts_, "role", hasFailed ? "problem" : "help");
  QList<ChoiceGrid::Choice> gpus;
  for (const GpuLoad& gpu : report.gpus) {
    gpus << ChoiceGrid::Choice{QString::number(gpu.index), tr("GPU %1").arg(gpu.index), gpu.load,
                               gpu.description, gpu.isBusy};
  }
  gpus_->setChoices(gpus);
  if (gpusToTick_ && !gpus.isEmpty()) {
    gpus_->setChosen(*gpusToTick_);
    gpusToTick_.reset();
  }
  refresh();
}

void LaunchDialog::refresh() {
  const LaunchChoices chosen = plan();
  for (QWidget* field : std::initializer_list<QWidget*>{partition_, time_, nodes_, gpusPerNode_})
    form_->setRowVisible(field, chosen.start == LaunchChoices::Start::Slurm);
  form_->setRowVisible(moreHosts_, chosen.takesMoreHosts() && !moreHosts_->isEmpty());
  form_->setRowVisible(gpus_, chosen.takesGpus() && !gpus_->isEmpty());
  form_->setRowVisible(copy_, !chosen.host.isEmpty());
  ranks_->setVisible(chosen.gpuCount() == 0);
  impliedRanks_->setVisible(chosen.gpuCount() > 0);
  impliedRanks_->setText(tr("%1, one for each GPU").arg(chosen.gpuCount()));
  advise(chosen);
  command_->setText(asCommand(config_, chosen.arguments()));
  form_->parentWidget()->setEnabled(!launcher_.isBusy());
  launch_->setEnabled(!launcher_.isBusy());
  cancel_->setText(launcher_.isBusy() ? tr("Hide") : tr("Cancel"));
}

void LaunchDialog::advise(const LaunchChoices& plan) {
  const MachineReport report = hosts_->report(plan.host);
  QString advice;
  QString caution;
  switch (plan.start) {
    case LaunchChoices::Start::Now:
      advice = tr("Starts at once, and carries on when you close the window.");
      for (const GpuLoad& gpu : report.gpus) {
        if (gpu.isBusy && plan.gpus.contains(QString::number(gpu.index)))
          caution = tr("GPU %1 is busy. The queue would wait until it is free.").arg(gpu.index);
      }
      break;
    case LaunchChoices::Start::Queue:
      advice = report.gpus.isEmpty()
                   ? tr("Waits for its turn in the machine's queue.")
                   : tr("Waits for the GPUs that you tick, or else for any free one for each rank.");
      break;
    case LaunchChoices::Start::Slurm:
      advice = tr("Submits a job, which saves and goes back in line if it is pre-empted.");
      if (report.state == MachineReport::State::Answered && !report.hasSlurm)
        caution = tr("This machine has no sbatch on its PATH. Choose a cluster's login node.");
      break;
  }
  advice_->setText(caution.isEmpty() ? advice : caution);
  setStyleProperty(advice_, "role", caution.isEmpty() ? "help" : "caution");
}

}  // namespace calotype::ui
