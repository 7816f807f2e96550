#include "core/remote/session.h"

#include <fcntl.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/remote/agent.h"

namespace calotype {
namespace {

constexpr int kAnswerSeconds = 120;
constexpr uint64_t kDownloadPieceBytes = uint64_t{1} << 20;

std::string agent_script(const Host& host) {
  return program_lookup(host) + R"(
[ -f "$program" ] && [ -x "$program" ] || { echo '{"absent": true}'; exit; }
"$program" agent "$folder" || echo '{"protocol": 0}')";
}

/// A host's word is not trusted to stay inside the folder.
fs::path inside(const fs::path& folder, const fs::path& name) {
  if (name.empty() || name.is_absolute() || std::ranges::find(name, fs::path("..")) != name.end())
    throw ConnectionError(cat("it sent a file called '", printable(name.string()), "'"));
  return folder / name;
}

}  // namespace

Session::Session(const Host& host) : script_(host, agent_script(host)) {
  try {
    script_.channel().set_patience(kAnswerSeconds);
    greeting_ = script_.channel().receive();
  } catch (const ConnectionError& symptom) {
    script_.fail(symptom);
  }
  const std::string install = cat("`calotype host install ", host.name, "`");
  if (greeting_.contains("absent")) {
    throw ConnectionError(host.program.empty()
                              ? cat("Connected to ", host.name, ", but Calotype is not installed there. Run ",
                                    install, ", or give its path with `calotype host add ", host.name,
                                    " --program PATH`.")
                              : cat("Connected to ", host.name, ", but it has no program ",
                                    printable(host.program), ". Correct the profile's program."));
  }
  if (greeting_.value("protocol", 0) != kAgentProtocol) {
    throw ConnectionError(cat("The Calotype on ", host.name,
                              " does not start, or is of a version that cannot ",
                              "work with this one. Replace it with ", install, ". ", script_.last_words()));
  }
}

Json Session::exchange(const Json& request, int patience_seconds) {
  Json answer;
  try {
    script_.channel().send(request);
    script_.channel().set_patience(patience_seconds);
    answer = script_.channel().receive();
  } catch (const ConnectionError& symptom) {
    script_.fail(symptom);
  }
  if (answer.contains("error"))
    throw std::runtime_error(cat("on ", host().name, ": ", answer["error"].get<std::string>()));
  return answer;
}

Json Session::ask(const Json& request) {
  return exchange(request, kAnswerSeconds);
}

std::string Session::receive_bytes(size_t count) {
  try {
    return script_.channel().receive_bytes(count);
  } catch (const ConnectionError& symptom) {
    script_.fail(symptom);
  }
}

RemoteOutcome Session::run(const std::vector<std::string>& arguments) {
  const Json answer = exchange({{"do", "run"}, {"arguments", arguments}}, 0);
  return {answer.at("status"), answer.at("out"), answer.at("err")};
}

void Session::put(const fs::path& path, const std::string& text) {
  ask({{"do", "put"}, {"path", path.string()}, {"text", text}});
}

bool Session::download(const fs::path& remote, const fs::path& local, const ReportBytes& report) {
  Json have = Json::object();
  create_folders(local);
  for (const auto& entry : fs::recursive_directory_iterator(local)) {
    if (entry.is_regular_file()) have[entry.path().lexically_relative(local).string()] = entry.file_size();
  }
  const Json answer = ask({{"do", "folder"}, {"path", remote.string()}, {"have", have}});
  if (answer.contains("missing")) return false;
  uint64_t done = 0;
  uint64_t total = 0;
  for (const Json& listed : answer.at("files")) {
    done += listed.at("from").get<uint64_t>();
    total += listed.at("size").get<uint64_t>();
  }
  try {
    for (const Json& listed : answer.at("files")) {
      const fs::path path = inside(local, listed.at("name").get<std::string>());
      create_folders(path.parent_path());
      File file(path, O_WRONLY | O_CREAT | O_APPEND);
      const uint64_t size = listed.at("size");
      fs::resize_file(path, listed.at("from"));
      for (uint64_t at = listed.at("from"); at < size; at += kDownloadPieceBytes) {
        const std::string piece = receive_bytes(std::min(size - at, kDownloadPieceBytes));
        file.write(piece);
        done += piece.size();
        if (report) report(done, total);
      }
    }
  } catch (...) {
    script_.hang_up();  // the rest of the files would be taken for the next answer
    throw;
  }
  return true;
}

}  // namespace calotype
