#include "core/launch/nodes.h"

#include <algorithm>
#include <iostream>
#include <thread>

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/run/stop_signals.h"

namespace calotype {
namespace {

constexpr double kLeastPatienceSeconds = 120;
constexpr double kNodeBeatSeconds = 0.5;
constexpr double kSilenceMarginSeconds = 10;  // so that the ranks, which know more, speak first
constexpr double kFarewellSeconds = 2;

Json farewell(int exit_status, const std::string& cause) {
  return {{"end", {{"exit_status", exit_status}, {"cause", cause}}}};
}

/// Nothing if a stop signal came first.
std::optional<File> call_first_node(const NodeJob& job) {
  for (const Stopwatch wait; !stop_was_signalled();
       std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
    try {
      return connect_to(job.node.address, job.node.port);
    } catch (const IoError& error) {
      if (wait.seconds() < node_patience_seconds(job)) continue;
      throw std::runtime_error(cat("Node 0 did not answer within ", node_patience_seconds(job),
                                   " s: ", error.what(), ". Start it, and check --master and the firewall."));
    }
  }
  return std::nullopt;
}

int end_as_told(const Json& end) {
  const std::string cause = printable(end.at("cause").get<std::string>());
  if (end.at("exit_status") == kExitBadInput) throw InputError(cause);
  if (end.at("exit_status") != kExitDone) throw std::runtime_error(cause);
  std::cerr << "The job has ended; its run folder is on node 0.\n";
  return kExitDone;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankShare, restart, first_rank, size, store_port)

double node_patience_seconds(const NodeJob& job) {
  return std::max(job.timeout(), kLeastPatienceSeconds);
}

NodeLine::NodeLine(File socket, const NodeJob& job)
    : socket_(std::move(socket)), longest_silence_(job.timeout() + kSilenceMarginSeconds) {}

std::optional<Json> NodeLine::receive() {
  const double now = clock_.seconds();
  if (now - spoken_at_ > kNodeBeatSeconds) {
    socket_.send("");
    spoken_at_ = now;
  }
  while (is_open_) {
    const std::optional<std::string> line = socket_.receive();
    if (!line) break;
    heard_at_ = now;
    try {
      if (!line->empty()) return parse_json(*line, "another node");
    } catch (const InputError&) {
      close();
    }
  }
  if (now - heard_at_ > longest_silence_) close();
  return std::nullopt;
}

NodeHub::NodeHub(const NodeJob& job) : job_(job) {
  if (job.node.count == 1) return;
  try {
    listener_ = listen_on(job.node.address == kLoopback, job.node.port);
  } catch (const IoError& error) {
    throw InputError(cat(error.what(), ". Give --master another port, on every node."));
  }
}

std::vector<Fault> NodeHub::hear() {
  std::vector<Fault> faults;
  if (!listener_) return faults;
  if (auto caller = accept_within(*listener_, 0)) nodes_.push_back({NodeLine(std::move(*caller), job_)});
  for (Node& node : nodes_) {
    try {
      while (const auto message = node.line.receive()) serve(node, *message, faults);
    } catch (const Json::exception&) {
      node.line.close();  // some other program
    }
    if (!node.line.is_open() && node.first_rank) {
      faults.push_back({.rank = *node.first_rank,
                        .cause = cat("Node ", node.rank, " on ", node.host, ", with rank ", *node.first_rank,
                                     ", is gone: it was killed, or its machine or the network went down.")});
    }
  }
  nodes_.remove_if([](const Node& node) { return !node.line.is_open(); });
  return faults;
}

void NodeHub::serve(Node& node, const Json& message, std::vector<Fault>& faults) {
  if (node.rank == 0) {
    const Json& hello = message.at("hello");
    if (const std::string objection = objection_to(hello); !objection.empty()) {
      node.line.send(farewell(kExitBadInput, objection));
      return;
    }
    node.host = printable(hello.at("host").get<std::string>());
    node.ranks = hello.at("ranks");
    node.rank = hello.at("node");
  } else if (message.contains("stop")) {
    is_asked_to_stop_ = true;
  } else if (message.at("restart") == restart_) {
    faults.push_back(Fault::from_json(message.at("fault")));
  }
}

std::string NodeHub::objection_to(const Json& hello) const {
  if (hello.at("version") != kVersion)
    return cat("Node 0 runs Calotype ", kVersion, ". Install the same version on every node.");
  if (hello.at("nodes") != job_.node.count)
    return cat("Node 0 was started with --nodes ", job_.node.count, ". Give every node the same number.");
  if (const int64_t rank = hello.at("node"); std::ranges::count(absent(), rank) == 0)
    return cat("Node ", rank, " has already joined. Give each node a --node-rank of its own.");
  return "";
}

std::vector<int64_t> NodeHub::absent() const {
  std::vector<int64_t> ranks;
  for (int64_t rank = 1; rank < job_.node.count; ++rank) {
    if (std::ranges::count(nodes_, rank, &Node::rank) == 0) ranks.push_back(rank);
  }
  return ranks;
}

RankShare NodeHub::start(int64_t restart) {
  restart_ = restart;
  RankShare own{.restart = restart, .size = job_.ranks()};
  if (!listener_) return own;
  own.store_port = local_port(listen_on(job_.node.address == kLoopback, 0));
  nodes_.remove_if([](const Node& node) { return node.rank == 0; });
  nodes_.sort([](const Node& one, const Node& other) { return one.rank < other.rank; });
  for (Node& node : nodes_) node.first_rank = std::exchange(own.size, own.size + node.ranks);
  for (Node& node : nodes_)
    node.line.send({{"start", RankShare{restart, *node.first_rank, own.size, own.store_port}}});
  return own;
}

void NodeHub::finish(int exit_status, const std::string& cause) {
  for (Node& node : nodes_) node.line.send(farewell(exit_status, cause));
  // To close a line before the other end has could lose what it still carries.
  for (const Stopwatch wait; !nodes_.empty() && wait.seconds() < kFarewellSeconds; hear()) wait_a_tick();
}

int follow_first_node(const NodeJob& job) {
  catch_stop_signals();
  std::cerr << "Node " << job.node.rank << " is calling node 0 at " << printable(job.node.address) << ".\n";
  std::optional<File> socket = call_first_node(job);
  if (!socket) return kExitDone;
  std::optional<LocalRanks> ranks;
  NodeLine line(std::move(*socket), job);
  line.send({{"hello",
              {{"version", kVersion},
               {"nodes", job.node.count},
               {"node", job.node.rank},
               {"host", host_name()},
               {"ranks", job.ranks()}}}});
  RankShare share;
  for (bool has_asked_to_stop = false; line.is_open(); wait_a_tick()) {
    while (const auto order = line.receive()) {
      if (order->contains("end")) return end_as_told(order->at("end"));
      share = order->at("start");
      ranks.emplace(job, share, nullptr, false);
      std::cerr << (share.restart > 0 ? "Restarted " : "Started ") << counted(job.ranks(), "rank") << " of "
                << share.size << ", from rank " << share.first_rank << ". Node 0 shows the progress.\n";
    }
    if (stop_was_signalled() && !std::exchange(has_asked_to_stop, true)) line.send({{"stop", true}});
    if (!ranks) continue;
    for (const Fault& fault : ranks->watch())
      line.send({{"fault", fault.to_json()}, {"restart", share.restart}});
  }
  throw std::runtime_error("Node 0 is gone: it was killed, or its machine or the network went down.");
}

}  // namespace calotype
