#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "core/launch/local_ranks.h"

// A job of several machines has a supervisor on each. The others call node 0's, which numbers their ranks,
// hears their faults, and alone decides when the job starts again and when it is over.
namespace calotype {

/// A connection between two supervisors, which carries JSON and closes when the other end falls silent.
class NodeLine {
 public:
  NodeLine(File socket, const NodeJob& job);

  void send(const Json& message) { socket_.send(to_json_text(message)); }
  /// To be called many times a second.
  std::optional<Json> receive();
  bool is_open() const { return is_open_ && socket_.is_open(); }
  void close() { is_open_ = false; }

 private:
  LineSocket socket_;
  double longest_silence_;
  AwakeClock clock_;
  double heard_at_ = 0;
  double spoken_at_ = 0;
  bool is_open_ = true;
};

/// Node 0's side. For a job of one machine it opens no port, and nobody is ever absent.
class NodeHub {
 public:
  /// Throws InputError if the port cannot be had.
  explicit NodeHub(const NodeJob& job);

  /// Lets nodes in, and returns the faults of the present start since the last call.
  std::vector<Fault> hear();
  std::vector<int64_t> absent() const;
  bool is_asked_to_stop() const { return is_asked_to_stop_; }
  /// Has the other nodes start their ranks, and returns this one's share.
  RankShare start(int64_t restart);
  void finish(int exit_status, const std::string& cause);

 private:
  struct Node {
    NodeLine line;
    int64_t rank = 0;  ///< 0 until it has been let in
    std::string host;
    int64_t ranks = 0;
    std::optional<int64_t> first_rank;  ///< if it takes part in the present start
  };

  void serve(Node& node, const Json& message, std::vector<Fault>& faults);
  std::string objection_to(const Json& hello) const;

  const NodeJob& job_;
  std::optional<File> listener_;
  std::list<Node> nodes_;
  int64_t restart_ = 0;
  bool is_asked_to_stop_ = false;
};

/// How long nodes wait for each other.
double node_patience_seconds(const NodeJob& job);

/// The whole life of a node other than 0. Returns the job's exit status.
int follow_first_node(const NodeJob& job);

}  // namespace calotype
