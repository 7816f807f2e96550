#include "app/cli/command.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/launch/worker_request.h"

namespace calotype {

Flag& Flag::required() {
  is_required = true;
  return *this;
}

Flag& Flag::not_empty() {
  check = [](const std::string& text) { return text.empty() ? "must not be empty" : ""; };
  return *this;
}

Flag& Flag::one_of(const std::vector<std::string>& choices) {
  type = cat("{", join(choices, ","), "}");
  check = [=](const std::string& text) {
    if (std::ranges::count(choices, text) > 0) return std::string();
    return cat("must be ", join(choices, " or "), ", but is '", printable(text), "'");
  };
  return *this;
}

Command::Command(std::string name, std::string summary, Action action)
    : name_(std::move(name)), summary_(std::move(summary)), action_(std::move(action)) {}

Flag& Command::value(const std::string& name, const std::string& type, const std::string& help) {
  flags_.push_back(
      {.name = name, .type = type, .help = help, .heading = heading_, .is_required = !name.starts_with('-')});
  // An unset variable in a script must not come to mean the working directory.
  if (type == "DIR" || type == "FILE" || type == "PATH") flags_.back().not_empty();
  return flags_.back();
}

Flag& Command::values(const std::string& name, const std::string& type, const std::string& help) {
  Flag& added = value(name, type, help + " May be repeated.");
  added.is_repeated = true;
  return added;
}

Flag& Command::number(const std::string& name, int64_t least, int64_t most, const std::string& help) {
  Flag& added = value(name, "N", help);
  added.check = [=](const std::string& typed) {
    const bool is_whole =
        !typed.empty() && typed.size() < 19 && typed.find_first_not_of("0123456789") == std::string::npos;
    if (is_whole && std::stoll(typed) >= least && std::stoll(typed) <= most) return std::string();
    return cat("must be a whole number from ", format_count(least), " to ", format_count(most), ", but is '",
               printable(typed), "'");
  };
  return added;
}

void Command::flag(const std::string& name, const std::string& help) {
  value(name, "", help).takes_value = false;
}

void Command::json_flag() {
  flag("--json", "Print only JSON on standard output.");
}

void Command::config_arguments() {
  value("CONFIG", "FILE", "A YAML config; `calotype reference` lists its keys.");
  values("--set", "KEY=VALUE", "Override a key of the config.");
}

void Command::run_argument() {
  value("RUN", "DIR", "A run folder, or the name of one that `calotype runs` lists.");
}

void Command::intercept(const std::function<int(const Command&, const Action&)>& step) {
  action_ = [step, next = action_](const Command& command) { return step(command, next); };
}

std::optional<std::string> Command::find(const std::string& name) const {
  return has(name) ? std::optional(get(name)) : std::nullopt;
}

std::optional<int64_t> Command::find_number(const std::string& name) const {
  return has(name) ? std::optional<int64_t>(std::stoll(get(name))) : std::nullopt;
}

std::vector<std::string> Command::all(const std::string& name) const {
  const auto found = std::ranges::find(flags_, name, &Flag::name);
  return found != flags_.end() ? found->typed : std::vector<std::string>();
}

std::vector<std::string> Command::typed_flags(const std::vector<std::string>& left_out) const {
  std::vector<std::string> words;
  for (const Flag& given : flags_) {
    if (!given.name.starts_with('-') || std::ranges::count(left_out, given.name) > 0) continue;
    for (const std::string& text : given.typed) {
      words.push_back(given.name);
      if (given.takes_value) words.push_back(text);
    }
  }
  return words;
}

int Command::hand_to_worker(const Command& command) {
  WorkerRequest request(command.name_);
  for (const Flag& given : command.flags_)
    request.add_all(lower_ascii(given.name.substr(given.name.find_first_not_of('-'))), given.typed);
  request.become_worker();
}

Command& Program::add(const std::string& name, const std::string& summary, Command::Action action) {
  return commands_.emplace_back(name, summary, std::move(action));
}

Command& Program::named(const std::string& name) {
  return *std::ranges::find(commands_, name, &Command::name);
}

}  // namespace calotype
