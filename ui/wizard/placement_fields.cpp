#include "ui/wizard/placement_fields.h"

#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kRowsBeforeGpus = 2;  // of a DeviceModel: automatic, and the CPU

}  // namespace

PlacementFields::PlacementFields(HostModel* hosts, QFormLayout* form, QObject* parent)
    : QObject(parent),
      form_(form),
      machine_(new HostBox(tr("Machine to train on"), hosts)),
      summary_(makeParagraph({}, "help")),
      device_(new DeviceBox(&devices_)),
      copy_(named(new QCheckBox(tr("Copy the folder there")), tr("Copy the folder there"))) {
  QToolButton* edit = makeIconButton(tr("Add or change hosts"), themeIcon("server"));
  for (QComboBox* box : std::initializer_list<QComboBox*>{machine_, device_}) {
    box->setProperty("role", "");
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  }
  copy_->setChecked(true);
  copy_->setToolTip(tr("Only what has changed is sent again. Without this, the folder must be on the host."));
  QHBoxLayout* row = makeRow({edit}, 4);
  row->insertWidget(0, machine_, 1);
  addFormRow(form, tr("Machine"), makeHolder(makeColumn({makeHolder(row), summary_}, 4)));
  addFormRow(form, tr("Device"), device_);
  form->addRow(QString(), copy_);
  form->setRowVisible(copy_, false);

  connect(edit, &QToolButton::clicked, this, &PlacementFields::hostsAsked);
  connect(machine_, &HostBox::hostChanged, this, &PlacementFields::examine);
  connect(device_, &QComboBox::currentIndexChanged, this, &PlacementFields::changed);
  connect(copy_, &QCheckBox::toggled, this, &PlacementFields::changed);
}

void PlacementFields::examine() {
  question_.cancel();
  doctor_ = nullptr;
  device_->setCurrentIndex(0);
  devices_.setRowCount(kRowsBeforeGpus);
  devices_.item(1)->setText(tr("CPU"));
  form_->setRowVisible(copy_, !host().isEmpty());
  showMachine({}, host().isEmpty() ? tr("Looking at this machine…") : tr("Asking %1…").arg(host()));
  question_ = askCalotype(
                  this, host().isEmpty() ? QStringList{"doctor"} : QStringList{"host", "test", host()},
                  [this](const Json& doctor) {
                    devices_.applyReport(doctor);
                    showMachine(doctor, MachineReport::from(doctor).summary);
                  },
                  [this](const QString& message) {
                    showMachine({}, asSentence(message));
                    setStyleProperty(summary_, "role", "problem");
                  })
                  .disposable();
}

void PlacementFields::showMachine(const Json& doctor, const QString& summary) {
  doctor_ = doctor;
  summary_->setText(summary);
  setStyleProperty(summary_, "role", "help");
  emit changed();
}

void PlacementFields::choose(const QString& host, bool copiesData) {
  copy_->setChecked(copiesData);
  machine_->setCurrentIndex(std::max(0, machine_->findData(host)));
}

Json PlacementFields::chosenGpu() const {
  const int row = device_->currentIndex();
  const int gpu = row == 0 ? 0 : row - kRowsBeforeGpus;
  return !doctor_.is_null() && gpu >= 0 && gpu < std::ssize(doctor_["gpus"]) ? doctor_["gpus"][gpu] : Json();
}

Placement PlacementFields::placement() const {
  if (doctor_.is_null()) return {.host = host()};
  const Json gpu = chosenGpu();
  return {.host = host(),
          .isKnown = true,
          .gpu = gpu.is_null() ? QString() : toQt(gpu["name"].get<std::string>()),
          .freeDiskBytes = doctor_["runs"]["free_bytes"]};
}

QStringList PlacementFields::checkOptions() const {
  const Json gpu = chosenGpu();
  if (host().isEmpty()) {
    if (device_->currentIndex() < kRowsBeforeGpus || gpu.is_null()) return device_->arguments();
    return {"--set", "train.device=cuda", "--set", QString("train.gpus=[%1]").arg(gpu["index"].get<int>())};
  }
  if (doctor_.is_null()) return {};
  // The check runs here, so it is told what the device there is like.
  const Json device = gpu.is_null() ? doctor_["cpu"] : gpu;
  const uint64_t gibibytes = std::max<uint64_t>(1, device["memory_bytes"].get<uint64_t>() >> 30);
  return {"--memory", QString::number(gibibytes), "--set",
          device.value("bf16", false) ? "train.precision=bf16" : "train.precision=fp32"};
}

QStringList PlacementFields::trainOptions() const {
  return LaunchChoices{.host = host(), .copiesData = copiesData()}.arguments() + device_->arguments();
}

LaunchChoices PlacementFields::launchChoices() const {
  const int row = device_->currentIndex();
  LaunchChoices choices = {.host = host(), .copiesData = copiesData(), .isOnCpu = row == kRowsBeforeGpus - 1};
  if (const Json gpu = chosenGpu(); row >= kRowsBeforeGpus && !gpu.is_null())
    choices.gpus << QString::number(gpu["index"].get<int>());
  return choices;
}

}  // namespace calotype::ui
