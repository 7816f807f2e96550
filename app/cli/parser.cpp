#include <CLI/CLI.hpp>

#include <iostream>
#include <map>

#include "app/cli/command.h"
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
  if (flag.check) option->check(flag.check);
}

std::string explanation(const CLI::ParseError& error, const std::string& first_word,
                        const std::vector<std::string>& names) {
  if (std::ranges::count(names, first_word) > 0)
    return cat(error.what(), "\nSee `calotype ", first_word, " --help`.");
  const auto near = closest_match(first_word, names);
  return cat("unknown command '", printable(first_word), "'. ",
             near ? cat("Did you mean '", *near, "'?") : "See `calotype --help`.");
}

}  // namespace

int Program::run(int argc, char** argv) {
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

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return program.exit(success);
  } catch (const CLI::ParseError& error) {
    std::cerr << "error: " << explanation(error, argc > 1 ? argv[1] : "", names) << "\n";
    return kExitBadInput;
  }
  Command* chosen = nullptr;
  for (Command& command : commands_) {
    if (parsers.at(command.name())->parsed()) chosen = &command;
  }
  if (chosen == nullptr) {
    std::cerr << program.help();
    return kExitBadInput;
  }
  for (Flag& flag : chosen->flags())
    flag.typed = parsers.at(chosen->name())->get_option(flag.name)->results();
  return run_command(chosen->has("--json"), [&] { return chosen->perform(); });
}

}  // namespace calotype
