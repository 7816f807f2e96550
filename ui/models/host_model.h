#pragma once

#include <QMap>
#include <QObject>

#include <vector>

#include "core/base/console.h"
#include "core/remote/hosts.h"
#include "ui/models/background.h"

namespace calotype::ui {

struct GpuLoad {
  int index = 0;
  QString description;
  QString load;  ///< "80 GB free", or "busy, 61 GB in use"
  bool isBusy = false;
};

/// What is known of a machine: the answer of `calotype doctor` or `calotype host test`, or why there is none.
struct MachineReport {
  enum class State { Unknown, Asking, Installing, Answered, Failed };

  State state = State::Unknown;
  QString summary;  ///< in one line; or the failure
  Table facts;
  QStringList problems;
  QList<GpuLoad> gpus;
  bool hasSlurm = false;
  QStringList buildOutput;  ///< of an installation that goes on, or failed

  static MachineReport from(const Json& doctor);
  bool isPending() const { return state == State::Asking || state == State::Installing; }
};

/// The profiles of other machines, and a report of each. The empty name is this machine's.
class HostModel : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;

  const std::vector<Host>& hosts() const { return hosts_; }
  QStringList names() const;
  /// Reads the profiles again, and then calls `done`.
  void reload(const std::function<void()>& done = [] {});
  void save(const Host& host, const std::function<void()>& done);
  void remove(const QString& name);

  MachineReport report(const QString& name) const { return reports_.value(name); }
  /// Neither does anything while the machine has yet to answer.
  void examine(const QString& name);
  void install(const QString& name);
  void setReport(const QString& name, const MachineReport& report);

 signals:
  void hostsChanged();
  void reportChanged(const QString& name);
  void buildPrinted(const QString& name, const QString& line);
  /// The profiles could not be read or changed.
  void failed(const QString& message);

 private:
  void ask(const QString& name, const QStringList& command, MachineReport::State meanwhile);
  FailureHandler announceFailure();

  std::vector<Host> hosts_;
  QMap<QString, MachineReport> reports_;
};

}  // namespace calotype::ui
