// A dataset as the trainer sees it. The worker answers, here or on a mirror's host.
#include <iostream>

#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/text.h"
#include "core/launch/worker_request.h"
#include "core/remote/mirror.h"
#include "core/remote/remote_launch.h"
#include "core/run/config_or_run.h"
#include "core/run/mirror_link.h"

namespace calotype {
namespace {

std::vector<std::string> words_for_host(const Command& command, const RunFolder& mirror) {
  std::vector<std::string> words = command.typed_flags({});
  words.insert(words.begin(), command.name());
  words.insert(words.end(), {"--", MirrorLink::read(mirror).path});
  if (command.has("SAMPLE")) words.push_back(command.get("SAMPLE"));
  return words;
}

/// Passes lines both ways. `has_begun` is set once the host's summary is out.
int relay_from_host(const Command& command, const RunFolder& mirror, bool& has_begun) {
  const Host host = host_of(mirror);
  std::string script = program_lookup(host) + "\nexec \"$program\"";
  for (const std::string& word : words_for_host(command, mirror)) script += " " + shell_quoted(word);
  RemoteScript remote(host, script);
  const auto pass_answer = [&] {
    std::string line = remote.channel().receive_line();
    std::cout << line << '\n' << std::flush;
    return line;
  };
  try {
    while (!has_begun) has_begun = pass_answer().starts_with(R"({"summary")");
    for (std::string line; command.name() == "data" && std::getline(std::cin, line);) {
      remote.channel().send_bytes(line + "\n");
      pass_answer();
    }
  } catch (const ConnectionError& symptom) {
    if (const std::string words = remote.last_words(); words.find("error: ") != std::string::npos)
      throw_if_failed({kExitBadInput, "", words.substr(words.rfind("error: "))}, host);
    remote.fail(symptom);
  }
  return kExitDone;
}

int ask_host(const Command& command, const RunFolder& mirror) {
  Session session(host_of(mirror));
  const RemoteOutcome outcome = session.run(words_for_host(command, mirror));
  throw_if_failed(outcome, session.host());
  std::cerr << outcome.err;
  std::cout << outcome.out;
  return kExitDone;
}

int ask_about_data(const Command& command) {
  if (command.has("--serve") && command.has("--json"))
    throw InputError("--serve always answers in JSON. Leave out --json.");
  const std::optional<RunFolder> run =
      command.has("RUN") ? command.run() : find_run_unless_config(command.get("DATA"));
  WorkerRequest request("data");
  if (run && is_mirror(*run)) {
    if (command.has("--thumbnails"))
      throw InputError(
          "--thumbnails cannot be used for a run on another machine. Run it there, or use --serve.");
    bool has_begun = false;
    try {
      return command.has("--serve") ? relay_from_host(command, *run, has_begun) : ask_host(command, *run);
    } catch (const std::runtime_error& error) {
      // Only looking can be done with what is here, and only a host's own refusal of the flags stands.
      const bool is_unreachable = dynamic_cast<const ConnectionError*>(&error) != nullptr;
      if (has_begun || command.name() != "data" || !(is_unreachable || command.has("--serve"))) throw;
      request.add("absence", cat(trim(error.what()), "\nOn this machine: "));
    }
  }
  request.add("task", command.name())
      .add(run ? "run" : "config", run ? run->path().string() : command.get("DATA"));
  for (const char* name : {"set", "json", "serve", "search", "bucket", "only", "sort", "limit", "thumbnails",
                           "side", "source", "text", "if-version"})
    request.add_all(name, command.all(cat("--", name)));
  request.add_all("sample", command.all("SAMPLE")).become_worker();
}

void add_data_arguments(Command& command) {
  command.value("DATA", "PATH", "A config, or a run: its folder, or a name that `calotype runs` lists.");
  command.values("--set", "KEY=VALUE", "Override a key of the config.");
}

}  // namespace

void add_data_commands(Program& program) {
  Command& data =
      program.add("data", "List the samples as the trainer sees them, or by their loss", ask_about_data);
  add_data_arguments(data);
  data.value("--search", "WORDS", "Only samples with all these in their name, caption or class.");
  data.value("--bucket", "WxH", "Only samples of that bucket; for clips WxHxFRAMES.");
  data.value("--only", "", "Only such samples.").one_of({"training", "validation", "masked", "uncaptioned"});
  data.value("--sort", "", "The highest first: the loss in training, or what `check-captions` found.")
      .one_of({"loss", "mismatch"});
  data.number("--limit", 0, 999'999'999'999, "How many to list. Default: 20, or all with --json.");
  data.value("--thumbnails", "DIR", "Write a picture of each listed sample there.");
  data.number("--side", 1, 2048, "Their longest side, at most. Default: 256.");
  data.flag("--serve", "Read the data once, then answer lines of JSON on standard input.");
  data.json_flag();
  data.examples(
      "  calotype data my.yaml --search \"red fox\" --thumbnails seen\n"
      "  calotype data runs/first --sort loss --limit 50");

  Command& caption =
      program.add("caption", "Print a sample's caption file, or replace its text", ask_about_data);
  add_data_arguments(caption);
  caption.value("SAMPLE", "NAME", "As `calotype data` lists it.");
  caption.number("--source", 0, 1'000'000, "Which source, from 0, if several have that name.");
  caption.value("--text", "TEXT", "Write this, in the file's encoding and with its line endings.");
  caption.value("--if-version", "VERSION", "Refuse if the file has changed since --json gave this version.");
  caption.json_flag();
  caption.examples(
      "  calotype caption my.yaml foxes/001.jpg\n"
      "  calotype caption my.yaml foxes/001.jpg --text \"a red fox in snow\"");

  Command& check = program.add(
      "check-captions", "Find wrong captions and classes with a run's newest checkpoint", ask_about_data);
  check.run_argument();
  check.values("--set", "KEY=VALUE", "Override a key of the run's config.");
  check.flag("--serve", "Report progress and the result as lines of JSON.");
  check.json_flag();
  check.examples(
      "  calotype check-captions runs/first && calotype data runs/first --sort mismatch\n"
      "  calotype check-captions runs/first --set train.device=cpu");
}

}  // namespace calotype
