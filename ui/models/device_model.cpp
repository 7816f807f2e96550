#include "ui/models/device_model.h"

#include "core/base/text.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {
namespace {

constexpr int kAutomaticRow = 0;
constexpr int kCpuRow = 1;

}  // namespace

DeviceModel::DeviceModel(QObject* parent) : QStandardItemModel(parent) {
  addDevice(tr("Automatic device"),
            tr("As train.device says: by default a GPU if there is one, or else the CPU."), {});
  addDevice(tr("CPU"), {}, {"--set", "train.device=cpu"});
}

void DeviceModel::discover() {
  const auto explain = [this](const QString& message) {
    item(kAutomaticRow)->setToolTip(plainToolTip(tr("The GPUs could not be listed. %1").arg(message)));
  };
  askCalotype(this, {"doctor"}, [this](const Json& report) { applyReport(report); }, explain);
}

void DeviceModel::applyReport(const Json& doctor) {
  const auto name = [](const Json& device) { return toQt(device.at("name").get<std::string>()); };
  const auto memory = [](const Json& device) { return toQt(format_bytes(device.at("memory_bytes"))); };
  const Json& cpu = doctor.at("cpu");
  item(kCpuRow)->setText(tr("CPU · %1").arg(toQt(counted(cpu.at("threads"), "thread"))));
  item(kCpuRow)->setToolTip(plainToolTip(name(cpu) + ", " + memory(cpu)));
  setRowCount(kCpuRow + 1);
  for (const Json& gpu : doctor.at("gpus")) {
    const QString index = QString::number(gpu.at("index").get<int>());
    addDevice(tr("GPU %1 · %2").arg(index, name(gpu)), name(gpu) + ", " + memory(gpu),
              {"--gpus", index, "--set", "train.device=cuda"});
  }
}

void DeviceModel::addDevice(const QString& name, const QString& details, const QStringList& arguments) {
  auto* device = new QStandardItem(name);
  device->setToolTip(plainToolTip(details));
  device->setData(arguments, kArgumentsRole);
  device->setEditable(false);
  appendRow(device);
}

}  // namespace calotype::ui
