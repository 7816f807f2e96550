#include "core/remote/agent.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/tool.h"
#include "core/base/version.h"
#include "core/checkpoints/listing.h"
#include "core/config/loader.h"
#include "core/launch/socket.h"
#include "core/remote/channel.h"
#include "core/run/status.h"

namespace calotype {
namespace {

constexpr uint64_t kPieceBytes = uint64_t{1} << 20;
constexpr uint64_t kTailBytes = 256;

/// The server's side of this connection, which behind a jump host or NAT is not the one that was dialled.
std::string arrival_address() {
  const std::vector<std::string> parts = split(environment("SSH_CONNECTION").value_or(""), ' ');
  return parts.size() == 4 ? parts[2] : host_name();
}

class Agent {
 public:
  Agent(const Channel& channel, const Catalog& catalog) : channel_(channel), catalog_(catalog) {}

  void answer(const Json& request) const {
    const std::string wish = request.at("do");
    if (wish == "run") return run(request.at("arguments"));
    if (wish == "put") return put(request.at("path"), request.at("text"));
    if (wish == "get") return get(request.at("path"));
    if (wish == "check") return check(request.at("config"));
    if (wish == "identify") return identify(request.at("model"));
    if (wish == "news")
      return news(RunFolder(request.at("run").get<std::string>()), request.at("have"),
                  request.value("stamp", ""));
    if (wish == "folder") return folder(request.at("path").get<std::string>(), request.at("have"));
    if (wish == "port") return channel_.send({{"port", local_port(listen_on(false, 0))}});
    throw InputError(cat("this Calotype does not know the request '", printable(wish), "'"));
  }

 private:
  void run(std::vector<std::string> command) const {
    command.insert(command.begin(), sibling_program("calotype"));
    const Capture out;
    const Capture err;
    const int status = Tool(command, {.output = out.descriptor(), .errors = err.descriptor()}).wait();
    channel_.send({{"status", status}, {"out", out.text()}, {"err", err.text()}});
  }

  void put(const std::string& path, const std::string& text) const {
    create_folders(fs::path(path).parent_path());
    write_file_atomically(path, text);
    channel_.send(Json::object());
  }

  void get(const std::string& path) const {
    channel_.send(fs::exists(path) ? Json{{"text", read_file(path)}} : Json{{"missing", true}});
  }

  void check(const std::string& text) const {
    ConfigReading reading = read_config({.text = text, .file = home_folder() / "config.yaml"}, catalog_);
    Json answer = {{"problems", Json::array()}, {"missing", Json::array()}};
    for (const Problem& problem : reading.problems) answer["problems"].push_back(problem.message);
    for (const Problem& problem : missing_paths(reading.settings))
      answer["missing"].push_back({{"key", problem.key}, {"value", reading.settings.get(problem.key)}});
    channel_.send(answer);
  }

  void identify(const std::string& model) const {
    try {
      const fs::path path = model.starts_with('~') ? resolve_path(model) : fs::path(model);
      channel_.send({{"family", catalog_.identify(path)}});
    } catch (const InputError& error) {
      channel_.send({{"refusal", error.what()}});
    }
  }

  /// The status, and the next whole lines of each file that `have` names with its size and tail. The
  /// checkpoints are listed if they have changed since `stamp`.
  void news(const RunFolder& run, const Json& have, const std::string& stamp) const {
    if (!run.is_run()) return channel_.send({{"missing", true}});
    // The status comes first, so that a run seen to have ended has all its events.
    Json answer = {{"status", read_status(run).to_json()}, {"files", Json::object()}};
    if (fs::exists(run.config_file())) answer["config"] = read_file(run.config_file());
    if (stamp != checkpoints_stamp(run)) answer["listing"] = listing_for_mirror(run);
    std::string bytes;
    for (const auto& [name, copy] : have.items()) {
      const fs::path path = run.path() / name;
      if (!fs::exists(path)) continue;
      const File file(path, O_RDONLY);
      // After a power cut the file may have lost an end that the copy has. It is then sent anew.
      const uint64_t copied = copy.at("size");
      const uint64_t from = copy.at("tail") == tail_checksum(path, copied) ? copied : 0;
      std::string piece = file.read_at(from, std::min(file.size() - from, kPieceBytes));
      const bool has_more = piece.size() == kPieceBytes;
      const size_t whole_lines = piece.rfind('\n') + 1;
      if (whole_lines > 0 || !has_more) piece.resize(whole_lines);
      answer["files"][name] = {{"from", from}, {"bytes", piece.size()}, {"more", has_more}};
      bytes += piece;
    }
    channel_.send(answer);
    channel_.send_bytes(bytes);
  }

  /// Every file under `path`, each from the size that `have` gives for it. All are opened first, so a
  /// checkpoint arrives whole even if its run removes it meanwhile.
  void folder(const fs::path& path, const Json& have) const {
    if (!fs::is_directory(path)) return channel_.send({{"missing", true}});
    std::vector<File> files;
    Json listed = Json::array();
    for (const auto& entry : fs::recursive_directory_iterator(path)) {
      if (!entry.is_regular_file()) continue;
      const uint64_t size = files.emplace_back(entry.path(), O_RDONLY).size();
      const std::string name = entry.path().lexically_relative(path);
      listed.push_back(
          {{"name", name}, {"size", size}, {"from", std::min(have.value(name, uint64_t{0}), size)}});
    }
    channel_.send({{"files", listed}});
    try {
      for (size_t index = 0; index < files.size(); ++index) {
        const uint64_t size = listed[index]["size"];
        for (uint64_t at = listed[index]["from"]; at < size; at += kPieceBytes)
          channel_.send_bytes(files[index].read_at(at, std::min(size - at, kPieceBytes)));
      }
    } catch (const IoError& error) {
      throw ConnectionError(error.what());  // too late for an answer: it would be taken for the file's bytes
    }
  }

  const Channel& channel_;
  const Catalog& catalog_;
};

/// A preview of many samples is thousands of files.
void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 16384));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

std::string tail_checksum(const fs::path& file, uint64_t size) {
  const uint64_t count = std::min(size, kTailBytes);
  return to_hex(hash_bytes(count == 0 ? "" : File(file, O_RDONLY).read_at(size - count, count)));
}

void serve_as_agent(const fs::path& folder, const Catalog& catalog) {
  allow_many_open_files();
  Channel channel(STDIN_FILENO, STDOUT_FILENO);
  channel.send({{"protocol", kAgentProtocol},
                {"version", kVersion},
                {"machine", host_name()},
                {"address", arrival_address()},
                {"folder", resolve_path(folder).string()},
                {"free_bytes", free_disk_bytes(folder)}});
  const Agent agent(channel, catalog);
  while (true) {
    const Json request = channel.receive();
    try {
      agent.answer(request);
    } catch (const ConnectionError&) {
      throw;
    } catch (const std::exception& error) {
      channel.send({{"error", error.what()}});
    }
  }
}

}  // namespace calotype
