#include "app/cli/completion.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/families/catalog.h"
#include "core/remote/hosts.h"

namespace calotype {
namespace {

/// Follows a command line word by word, and then says what can come next.
class Completer {
 public:
  explicit Completer(std::list<Command>& commands) : commands_(commands) {}

  void pass(const std::string& word) {
    if (awaited_ != nullptr) {
      awaited_ = nullptr;
    } else if (word.starts_with('-')) {
      const Flag* flag = flag_named(word);
      if (flag != nullptr && flag->takes_value) awaited_ = flag;
    } else if (const auto named = std::ranges::find(commands_, path_ + word, &Command::name);
               arguments_ == 0 && named != commands_.end()) {
      command_ = &*named;
      path_ += word + " ";
    } else if (command_ != nullptr || word != "help") {
      ++arguments_;
    }
  }

  std::string complete(const std::string& word) {
    typed_ = word;
    const size_t equals = word.find('=');
    if (awaited_ != nullptr) {
      offer_values(*awaited_);
    } else if (!word.starts_with('-')) {
      offer_commands();
      if (const Flag* argument = next_argument()) offer_values(*argument);
      if (offers_.empty() && paths_.empty()) offer_flags();
    } else if (equals == std::string::npos) {
      offer_flags();
    } else if (const Flag* flag = flag_named(word.substr(0, equals))) {
      lead_ = word.substr(0, equals + 1);
      offer_values(*flag);
    }
    std::string answer = (paths_.empty() ? "nothing" : paths_) + "\n";
    for (const auto& [offered, meaning] : offers_) answer += cat(offered, "\t", meaning, "\n");
    return answer;
  }

 private:
  const Flag* flag_named(const std::string& name) const {
    if (command_ == nullptr) return nullptr;
    const auto found = std::ranges::find(command_->flags(), name, &Flag::name);
    return found != command_->flags().end() ? &*found : nullptr;
  }

  const Flag* next_argument() const {
    if (command_ == nullptr) return nullptr;
    size_t position = 0;
    for (const Flag& flag : command_->flags()) {
      if (!flag.name.starts_with('-') && (position++ == arguments_ || flag.is_repeated)) return &flag;
    }
    return nullptr;
  }

  void offer(const std::string& word, const std::string& meaning = "") {
    if (!(lead_ + word).starts_with(typed_) || printable(word) != word) return;
    offers_.emplace(lead_ + word, meaning.substr(0, std::min(meaning.find(". "), meaning.find('\n'))));
  }

  void offer_commands() {
    if (arguments_ > 0) return;
    for (const Command& command : commands_) {
      const std::string& name = command.name();
      if (name.starts_with(path_) && name.find(' ', path_.size()) == std::string::npos &&
          !command.summary().empty())
        offer(name.substr(path_.size()), command.summary());
    }
  }

  void offer_flags() {
    offer("--help", "Print the help");
    if (command_ == nullptr) {
      offer("--version", "Print the version");
      return;
    }
    for (const Flag& flag : command_->flags()) {
      if (flag.name.starts_with('-') && !flag.help.empty()) offer(flag.name, flag.help);
    }
  }

  void offer_values(const Flag& flag) {
    const std::string& type = flag.type;
    if (type == "DIR") paths_ = "folders";
    if (type == "PATH" || type.starts_with("FILE")) paths_ = "files";
    if (type.starts_with('{')) {
      for (const std::string& choice : split(type.substr(1, type.size() - 2), ',')) offer(choice);
    }
    if (type.starts_with("KEY=")) offer_settings();
    if (flag.name.starts_with("RUN") || flag.name.starts_with("MODEL")) offer_runs();
    if (flag.name == "--host" || (flag.name == "NAME" && path_.starts_with("host "))) offer_hosts();
  }

  /// The keys of every family, and after `=` a key's choices.
  void offer_settings() {
    for (const FamilySpec& family : family_catalog().families) {
      const Schema schema =
          read_config({cat("model: {family: ", family.name, "}"), "./"}, family_catalog()).settings.schema();
      for (const Field& field : schema.fields) {
        const std::string key = field.key + "=";
        if (!typed_.starts_with(lead_ + key)) {
          offer(key, field.help);
        } else if (field.type == FieldType::Boolean) {
          for (const char* truth : {"true", "false"}) offer(key + truth);
        } else {
          for (const std::string& choice : field.choices) offer(key + choice);
        }
      }
    }
  }

  void offer_runs() {
    for (const RunFolder& run : known_runs()) offer(run.path().filename(), "A run");
  }

  void offer_hosts() {
    for (const Host& host : read_hosts()) offer(host.name, printable(host.destination()));
  }

  std::list<Command>& commands_;
  Command* command_ = nullptr;
  std::string path_;               ///< the command's words so far, each with a space after it
  size_t arguments_ = 0;           ///< that followed them
  const Flag* awaited_ = nullptr;  ///< the flag whose value comes next

  std::string typed_;
  std::string lead_;  ///< "--device=", where a flag and its value are one word
  std::string paths_;
  std::map<std::string, std::string> offers_;
};

}  // namespace

std::string completions(std::list<Command>& commands, const std::vector<std::string>& words) {
  Completer completer(commands);
  for (size_t i = 0; i + 1 < words.size(); ++i) completer.pass(words[i]);
  try {
    return completer.complete(words.empty() ? "" : words.back());
  } catch (const std::runtime_error&) {  // such as a damaged list of hosts, which the command itself reports
    return "nothing\n";
  }
}

}  // namespace calotype
