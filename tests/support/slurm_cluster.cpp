#include "tests/support/slurm_cluster.h"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "core/base/programs.h"
#include "core/base/text.h"
#include "core/launch/socket.h"

namespace calotype::test {
namespace {

constexpr double kDaemonSeconds = 60;

/// The ranks of a job meet at its first node's name, so that must be one that resolves.
std::string slurm_node_name(int node) {
  return node == 0 ? kLoopback : cat("other", node);
}

std::string slurm_config(const std::string& folder, int nodes) {
  std::list<File> ports;  // held together, so that they differ
  const auto free_port = [&] { return local_port(ports.emplace_back(listen_on(true, 0))); };
  const std::string user = ::getpwuid(::getuid())->pw_name;
  std::vector<std::string> lines = {
      "ClusterName=test",
      "SlurmctldHost=localhost(127.0.0.1)",
      cat("SlurmctldPort=", free_port()),
      "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny",
      "SlurmUser=" + user,
      "SlurmdUser=" + user,
      cat("AuthInfo=socket=", folder, "/munge.socket,cred_expire=5"),  // a requeued job waits that long
      cat("StateSaveLocation=", folder, "/state"),
      cat("SlurmdSpoolDir=", folder, "/spool-%n"),
      cat("SlurmctldPidFile=", folder, "/slurmctld.pid"),
      cat("SlurmdPidFile=", folder, "/slurmd-%n.pid"),
      "ProctrackType=proctrack/linuxproc",
      "TaskPlugin=task/none",
      "MpiDefault=none",
      "MailProg=/bin/true",
      "MessageTimeout=30",
      "SelectType=select/cons_tres",
      "SelectTypeParameters=CR_CPU",
      "SlurmdParameters=config_overrides",
      "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0",
      "PreemptType=preempt/partition_prio",
      "PreemptMode=REQUEUE",
      "PartitionName=low Nodes=ALL Default=YES",
      "PartitionName=grace Nodes=ALL PreemptMode=CANCEL GraceTime=600",
      "PartitionName=high Nodes=ALL PriorityTier=2 PreemptMode=OFF",
      "PartitionName=closed Nodes=ALL State=DOWN"};
  for (int node = 0; node < nodes; ++node) {
    lines.push_back(cat("NodeName=", slurm_node_name(node),
                        " NodeHostname=test NodeAddr=127.0.0.1 CPUs=4 Port=", free_port()));
  }
  return join(lines, "\n") + "\n";
}

}  // namespace

std::optional<std::string> SlurmCluster::obstacle() {
  for (const char* program : {"/usr/sbin/munged", "/usr/sbin/slurmctld", "/usr/sbin/slurmd", "sbatch"}) {
    if (!find_program(program)) return "this needs the packages munge, slurmctld, slurmd and slurm-client";
  }
  return std::nullopt;
}

SlurmCluster::SlurmCluster(fs::path folder, int nodes) : folder_(std::move(folder)) {
  create_folders(folder_ / "state");
  const std::string in = folder_.string() + "/";
  write_file(in + "munge.key", File("/dev/urandom", O_RDONLY).read_at(0, 128));
  fs::permissions(in + "munge.key", fs::perms::owner_read);
  write_file(config_file(), slurm_config(folder_, nodes));
  const auto start = [&](std::vector<std::string> command) {
    command.insert(command.begin(), {"env", "SLURM_CONF=" + config_file().string()});
    daemons_.emplace_back(command);
  };
  const auto wait_for = [&](const std::function<bool()>& condition) {
    if (eventually(condition, kDaemonSeconds)) return;
    std::string said;
    for (Process& daemon : daemons_) {
      daemon.signal(SIGKILL);
      said += daemon.wait().err;
    }
    throw std::runtime_error("Slurm did not start:\n" + said);
  };
  start({"/usr/sbin/munged", "--foreground", "--force", "--key-file=" + in + "munge.key",
         "--socket=" + in + "munge.socket", "--pid-file=" + in + "munge.pid",
         "--seed-file=" + in + "munge.seed"});
  wait_for([&] { return fs::exists(in + "munge.pid"); });
  start({"/usr/sbin/slurmctld", "-D"});
  for (int node = 0; node < nodes; ++node) start({"/usr/sbin/slurmd", "-D", "-N", slurm_node_name(node)});
  wait_for([&] { return ask({"sinfo", "-h", "-p", "low", "-o", "%D %T"}) == cat(nodes, " idle"); });
  ::setenv("SLURM_CONF", config_file().c_str(), 1);
}

SlurmCluster::~SlurmCluster() {
  eventually(
      [&] {
        const std::string jobs = ask({"squeue", "-h", "-o", "%i"});
        for (const std::string& job : split(jobs, '\n')) {
          if (!job.empty()) ask({"scancel", "--signal=KILL", job});
        }
        return jobs.empty();
      },
      kDaemonSeconds);
  ::unsetenv("SLURM_CONF");
}

std::string SlurmCluster::occupy(const std::string& partition) const {
  return ask(
      {"sbatch", "--parsable", "-p", partition, "-c", "4", "-o", "/dev/null", "--wrap", "exec sleep 1200"});
}

std::string SlurmCluster::ask(std::vector<std::string> command) const {
  command.insert(command.begin(), {"env", "SLURM_CONF=" + config_file().string()});
  return std::string(trim(Process(command).wait().out));
}

}  // namespace calotype::test
