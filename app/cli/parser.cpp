#include <CLI/CLI.hpp>

#include <iostream>
#include <map>

#include "app/cli/completion.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/version.h"

namespace calotype {
namespace {

void declare(CLI::App& parser, const Flag& flag) {
  CLI::Option* option = flag.takes_value ? parser.add_option(flag.name, CLI::callback_t(), flag.help)
                                         : parser.add_flag(flag.name);
  option->description(flag.help);
  if (!flag.heading.empty()) option->group(flag.heading);
  if (!flag.takes_value) return;
  option->type_name(flag.type)->expected(1)->required(flag.is_required);
  if (flag.is_repeated) option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (flag.is_repeated && !flag.name.starts_with('-')) option->allow_extra_args();
  if (flag.check) option->check(flag.check);
}

std::string suggestion(const std::string& word, const std::vector<std::string>& names,
                       const std::string& help) {
  const auto near = closest_match(word, names);
  return near ? cat("Did you mean '", *near, "'?") : cat("See `", help, " --help`.");
}

/// `extras` are the words that the command had no use for.
std::string explanation(const CLI::ParseError& error, Command& command,
                        const std::vector<std::string>& extras) {
  const std::string help = "calotype " + command.name();
  const auto unknown = std::ranges::find_if(
      extras, [](const std::string& word) { return word.starts_with("--") && word != "--"; });
  if (unknown != extras.end()) {
    std::vector<std::string> names;
    for (const Flag& flag : command.flags()) names.push_back(flag.name);
    const std::string name = unknown->substr(0, unknown->find('='));
    if (std::ranges::count(names, name) > 0)
      return cat(name, " goes after the command. See `", help, " --help`.");
    return cat("`", help, "` has no flag ", printable(name), ". ", suggestion(name, names, help));
  }
  if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr)
    return cat("`", help, "` did not expect '", printable(join(extras, " ")), "'. See `", help, " --help`.");
  return cat(error.what(), "\nSee `", help, " --help`.");
}

}  // namespace

int Program::run(int argc, char** argv) {
  std::vector<std::string> typed(argv + std::min(argc, 1), argv + argc);
  if (!typed.empty() && typed.front() == kCompletionRequest) {
    std::cout << completions(commands_, {typed.begin() + 1, typed.end()});
    return kExitDone;
  }

  CLI::App program("Calotype trains image and video generators.", "calotype");
  program.set_version_flag("--version", cat("calotype ", kVersion));
  program.require_subcommand(0, 1);
  program.get_formatter()->column_width(28);
  program.footer(cat("Try:  calotype train ", shell_quoted((recipes_folder() / "quickstart.yaml").string()),
                     "\nExit status: 0 done or stopped on request, 2 bad input, 1 anything else."));
  std::map<std::string, CLI::App*> parsers;
  std::vector<std::string> names;
  for (Command& command : commands_) {
    const std::vector<std::string> words = split(command.name(), ' ');
    CLI::App* parent = words.size() > 1 ? parsers.at(words[0]) : &program;
    CLI::App* parser = parsers[command.name()] = parent->add_subcommand(words.back(), command.summary());
    if (!command.footer().empty()) parser->footer(command.footer());
    if (command.summary().empty()) parser->group("");
    if (words.size() == 1) names.push_back(command.name());
    for (const Flag& flag : command.flags()) declare(*parser, flag);
  }

  const auto parsed_command = [&] {
    Command* last = nullptr;
    for (Command& command : commands_) {
      if (parsers.at(command.name())->parsed()) last = &command;
    }
    return last;
  };
  if (!typed.empty() && typed.front() == "help") {
    typed.erase(typed.begin());
    typed.emplace_back("--help");
  }
  try {
    program.parse(std::vector(typed.rbegin(), typed.rend()));
  } catch (const CLI::Success& success) {
    return program.exit(success);
  } catch (const CLI::ParseError& error) {
    return run_command(std::ranges::count(typed, "--json") > 0, [&]() -> int {
      if (Command* command = parsed_command())
        throw InputError(explanation(error, *command, program.remaining(true)));
      const std::string word = typed.empty() ? "" : typed.front();
      throw InputError(cat("unknown command '", printable(word), "'. ", suggestion(word, names, "calotype")));
    });
  }
  Command* chosen = parsed_command();
  if (chosen == nullptr) {
    std::cerr << program.help();
    return kExitBadInput;
  }
  for (Flag& flag : chosen->flags())
    flag.typed = parsers.at(chosen->name())->get_option(flag.name)->results();
  return run_command(chosen->has("--json"), [&] { return chosen->perform(); });
}

}  // namespace calotype
