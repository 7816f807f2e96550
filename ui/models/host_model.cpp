#include "ui/models/host_model.h"

#include <map>

#include "core/base/text.h"
#include "core/remote/machine_report.h"
#include "ui/models/commands.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {

MachineReport MachineReport::from(const Json& doctor) {
  MachineReport report{
      .state = State::Answered, .facts = describe_machine(doctor), .hasSlurm = doctor.value("slurm", false)};
  for (const Json& problem : doctor.at("problems")) report.problems << toQt(problem);
  std::map<QString, int> models;
  for (const Json& gpu : doctor.at("gpus")) {
    const double used = gpu.value("used_bytes", 0.0);
    const bool isBusy = gpu.value("busy", false);
    report.gpus << GpuLoad{gpu.at("index"), toQt(describe_gpu(gpu)),
                           isBusy ? HostModel::tr("busy, %1 in use").arg(toQt(format_bytes(used)))
                                  : HostModel::tr("%1 free").arg(
                                        toQt(format_bytes(gpu.at("memory_bytes").get<double>() - used))),
                           isBusy};
    ++models[toQt(gpu.at("name")).remove("NVIDIA ")];
  }
  QStringList parts;
  for (const auto& [model, count] : models) parts << QString("%1 × %2").arg(count).arg(model);
  if (parts.isEmpty()) parts << HostModel::tr("No GPU");
  parts << toQt(counted(doctor.at("cpu").at("threads"), "core"))
        << HostModel::tr("%1 of memory").arg(toQt(format_bytes(doctor.at("cpu").at("memory_bytes"))))
        << HostModel::tr("%1 of disk free").arg(toQt(format_bytes(doctor.at("runs").at("free_bytes"))));
  report.summary = parts.join(" · ");
  return report;
}

QStringList HostModel::names() const {
  QStringList names;
  for (const Host& host : hosts_) names << toQt(host.name);
  return names;
}

FailureHandler HostModel::announceFailure() {
  return [this](const QString& message) { emit failed(message); };
}

void HostModel::reload(const std::function<void()>& done) {
  inBackground(
      this, [] { return read_hosts(); },
      [this, done](std::vector<Host> hosts) {
        if (std::exchange(hosts_, std::move(hosts)) != hosts_) emit hostsChanged();
        done();
      },
      announceFailure());
}

void HostModel::save(const Host& host, const std::function<void()>& done) {
  QStringList command = {"host", "add"};
  for (const HostSetting& setting : kHostSettings)
    command << toQt(setting.flag()) << toQt(host.*setting.member);
  runCalotype(
      this, command << "--" << toQt(host.name), [this, done](const QString&) { reload(done); },
      announceFailure());
}

void HostModel::remove(const QString& name) {
  reports_.remove(name);
  runCalotype(this, {"host", "remove", name}, [this](const QString&) { reload(); }, announceFailure());
}

void HostModel::examine(const QString& name) {
  ask(name, name.isEmpty() ? QStringList{"doctor"} : QStringList{"host", "test", name},
      MachineReport::State::Asking);
}

void HostModel::install(const QString& name) {
  ask(name, {"host", "install", name}, MachineReport::State::Installing);
}

void HostModel::setReport(const QString& name, const MachineReport& report) {
  reports_[name] = report;
  emit reportChanged(name);
}

void HostModel::ask(const QString& name, const QStringList& command, MachineReport::State meanwhile) {
  const MachineReport before = report(name);
  if (before.isPending()) return;
  // The GPUs stay, so that a choice among them outlasts a second look.
  setReport(name, {.state = meanwhile, .gpus = before.gpus});
  askCalotype(
      this, command, [this, name](const Json& doctor) { setReport(name, MachineReport::from(doctor)); },
      [this, name](const QString& message) {
        QStringList output = report(name).buildOutput;
        output.removeAll("error: " + message);
        setReport(
            name,
            {.state = MachineReport::State::Failed, .summary = asSentence(message), .buildOutput = output});
      },
      [this, name, meanwhile](const QString& line) {
        if (meanwhile != MachineReport::State::Installing) return;
        reports_[name].buildOutput << line;
        emit buildPrinted(name, line);
      });
}

}  // namespace calotype::ui
