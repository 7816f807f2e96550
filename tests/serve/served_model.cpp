#include "tests/serve/served_model.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace calotype::test {

ServedModel::ServedModel(fs::path folder, const fs::path& model, const Words& flags)
    : folder_(std::move(folder)) {
  create_folders(folder_);
  write_file(folder_ / "out", "");
  EXPECT_EQ(::mkfifo((folder_ / "in").c_str(), 0600), 0);
  process_.emplace(
      Words{"sh", "-c", R"(exec "$@" <"$0/in" >"$0/out")", folder_} +
      calotype_command(Words{"serve", model, "--device", "cpu", "--precision", "fp32", "--threads", "1"} +
                       flags));
  input_.emplace(folder_ / "in", O_WRONLY);
}

void ServedModel::send_line(const std::string& line) {
  input_->write(line + "\n");
}

int ServedModel::ask(const Json& draw) {
  ++last_id_;
  Json request = {{"type", "draw"}, {"id", last_id_}, {"out", (folder_ / cat(last_id_)).string()}};
  request.update(draw);
  send_line(to_json_text(request));
  return last_id_;
}

std::vector<Json> ServedModel::messages(const Json& id, const Words& types) const {
  const std::string printed = read_file(folder_ / "out");
  std::vector<Json> found;
  for (const std::string& line : split(printed.substr(0, printed.rfind('\n') + 1), '\n')) {
    if (line.empty()) continue;
    Json message = parse_json(line, "standard output");
    if (message.value("id", Json()) == id && std::ranges::count(types, message.value("type", "")) > 0)
      found.push_back(std::move(message));
  }
  return found;
}

Json ServedModel::await(const Json& id, const Words& types) const {
  return eventually([&] { return !messages(id, types).empty(); }) ? messages(id, types).front() : Json();
}

Outcome ServedModel::close() {
  input_.reset();
  return process_->wait();
}

}  // namespace calotype::test
