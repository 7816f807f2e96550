#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "core/run/run_folder.h"

// Commands as plain descriptions. Only parser.cpp knows CLI11, which is slow to compile.
namespace calotype {

/// A flag, or an argument if its name has no dashes.
struct Flag {
  std::string name;
  std::string type;
  std::string help;
  std::string heading;  ///< under which the help lists it, if not with the rest
  bool takes_value = true;
  bool is_repeated = false;
  bool is_required = false;
  /// Says what is wrong with a value, or nothing.
  std::function<std::string(const std::string&)> check;
  std::vector<std::string> typed;

  Flag& required();
  Flag& not_empty();
  Flag& one_of(const std::vector<std::string>& choices);
};

/// A subcommand whose flags are read back by name once it has been parsed.
class Command {
 public:
  /// Returns the exit status, or throws.
  using Action = std::function<int(const Command&)>;

  Command(std::string name, std::string summary, Action action);

  Flag& value(const std::string& name, const std::string& type, const std::string& help);
  Flag& values(const std::string& name, const std::string& type, const std::string& help);
  Flag& number(const std::string& name, int64_t least, int64_t most, const std::string& help);
  void flag(const std::string& name, const std::string& help);
  /// Lists the flags that follow under a heading of their own. An empty one ends that.
  void heading(const std::string& text) { heading_ = text; }
  void json_flag();
  void config_arguments();  ///< CONFIG and --set
  void run_argument();      ///< RUN
  void examples(const std::string& text) { footer_ += (footer_.empty() ? "Examples:\n" : "\n") + text; }
  /// Puts a step in front of the action, which it may call or not.
  void intercept(const std::function<int(const Command&, const Action& next)>& step);

  const std::string& name() const { return name_; }
  /// Empty for a command that only Calotype itself runs, which the help leaves out.
  const std::string& summary() const { return summary_; }
  const std::string& footer() const { return footer_; }
  std::list<Flag>& flags() { return flags_; }

  bool has(const std::string& name) const { return !all(name).empty(); }
  std::string get(const std::string& name) const { return all(name).back(); }
  std::optional<std::string> find(const std::string& name) const;
  std::optional<int64_t> find_number(const std::string& name) const;
  std::vector<std::string> all(const std::string& name) const;
  RunFolder run() const { return RunFolder::find(get("RUN")); }
  /// The flags that were typed, without the arguments, as words for another `calotype`.
  std::vector<std::string> typed_flags(const std::vector<std::string>& left_out) const;
  int perform() const { return action_(*this); }

  /// The worker gets every flag under its name, in lower case and without dashes.
  static int hand_to_worker(const Command& command);

 private:
  std::string name_;
  std::string summary_;
  std::string footer_;
  std::string heading_;
  Action action_;
  std::list<Flag> flags_;
};

class Program {
 public:
  /// A name of two words, such as "queue remove", belongs to the command of its first, added earlier.
  Command& add(const std::string& name, const std::string& summary, Command::Action action);
  Command& named(const std::string& name);

  /// Parses, performs the chosen command and returns the exit status.
  int run(int argc, char** argv);

 private:
  std::list<Command> commands_;
};

}  // namespace calotype
