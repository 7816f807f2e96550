// The flags of every command. Those that need tensors are handed to calotype-worker.
#include <CLI/CLI.hpp>

#include <iostream>
#include <list>

#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/config/reference.h"
#include "core/families/catalog.h"

namespace calotype {
namespace {

/// A subcommand whose flags are read back by name once it has been parsed.
class Command {
 public:
  using Action = std::function<int(const Command&)>;

  Command(CLI::App& program, const std::string& name, const std::string& summary, Action action)
      : app_(program.add_subcommand(name, summary)), action_(std::move(action)) {}

  CLI::Option* value(const std::string& name, const std::string& type, const std::string& help) {
    CLI::Option* option = app_->add_option(name, CLI::callback_t(), help)->type_name(type)->expected(1);
    return name.starts_with('-') ? option : option->required();
  }
  CLI::Option* values(const std::string& name, const std::string& type, const std::string& help) {
    return value(name, type, help + " May be repeated.")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  CLI::Option* number(const std::string& name, int64_t least, int64_t most, const std::string& help) {
    return value(name, "N", help)->check([=](const std::string& typed) {
      const bool is_whole =
          !typed.empty() && typed.size() < 19 && typed.find_first_not_of("0123456789") == std::string::npos;
      if (is_whole && std::stoll(typed) >= least && std::stoll(typed) <= most) return std::string();
      return cat("must be a whole number from ", format_count(least), " to ", format_count(most),
                 ", but is '", printable(typed), "'");
    });
  }
  void flag(const std::string& name, const std::string& help) { app_->add_flag(name)->description(help); }
  void json_flag() { flag("--json", "Print only JSON on standard output."); }
  void examples(const std::string& text) { app_->footer("Examples:\n" + text); }

  bool was_chosen() const { return app_->parsed(); }
  bool has(const std::string& name) const { return !all(name).empty(); }
  std::string get(const std::string& name) const { return all(name).back(); }
  std::vector<std::string> all(const std::string& name) const {
    const CLI::Option* option = app_->get_option_no_throw(name);
    return option != nullptr ? option->results() : std::vector<std::string>();
  }
  RunFolder run() const { return RunFolder::find(get("RUN")); }
  int perform() const { return action_(*this); }

  /// The worker gets every flag under its name, in lower case and without dashes.
  static int hand_to_worker(const Command& command) {
    WorkerRequest request(command.app_->get_name());
    for (const CLI::Option* option : command.app_->get_options()) {
      const std::string name = lower_ascii(option->get_name());
      request.add_all(name.substr(name.find_first_not_of('-')), option->results());
    }
    request.become_worker();
  }

 private:
  CLI::App* app_;
  Action action_;
};

class Program {
 public:
  Program() : app_("Calotype trains image and video generators.", "calotype") {
    app_.set_version_flag("--version", cat("calotype ", kVersion));
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(28);
    app_.footer(cat("Try:  calotype train ", shell_quoted((recipes_folder() / "quickstart.yaml").string()),
                    "\nExit status: 0 done or stopped on request, 2 bad input, 1 anything else."));
    add_training_commands();
    add_controls();
    add_model_commands();
    add_listings();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& success) {
      return app_.exit(success);
    } catch (const CLI::ParseError& error) {
      std::cerr << "error: " << explanation(error, argc > 1 ? argv[1] : "") << "\n";
      return kExitBadInput;
    }
    for (const Command& command : commands_) {
      if (command.was_chosen()) return run_command(command.has("--json"), [&] { return command.perform(); });
    }
    std::cerr << app_.help();
    return kExitBadInput;
  }

 private:
  Command& add(const std::string& name, const std::string& summary, Command::Action action) {
    names_.push_back(name);
    return commands_.emplace_back(app_, name, summary, std::move(action));
  }

  std::string explanation(const CLI::ParseError& error, const std::string& first_word) const {
    if (std::ranges::count(names_, first_word) > 0)
      return cat(error.what(), "\nSee `calotype ", first_word, " --help`.");
    const auto near = closest_match(first_word, names_);
    return cat("unknown command '", printable(first_word), "'. ",
               near ? cat("Did you mean '", *near, "'?") : "See `calotype --help`.");
  }

  static void add_config_arguments(Command& command) {
    command.value("CONFIG", "FILE", "A YAML config; `calotype reference` lists its keys.");
    command.values("--set", "KEY=VALUE", "Override a key of the config.");
  }

  static void add_run_argument(Command& command) {
    command.value("RUN", "DIR", "A run folder, or the name of one that `calotype runs` lists.");
  }

  static std::vector<std::string> overrides_of(const Command& command) {
    std::vector<std::string> overrides = command.all("--set");
    if (command.has("--gpus"))
      overrides.insert(overrides.end(), {"train.device=cuda", "train.gpus=" + command.get("--gpus")});
    return overrides;
  }

  void add_training_commands() {
    Command& train =
        add("train", "Train a model, or go on with a run that has a checkpoint", [](const Command& command) {
          LaunchOptions options{.config = command.get("CONFIG"),
                                .overrides = overrides_of(command),
                                .detach = command.has("--detach")};
          if (command.has("--run")) options.run = resolve_path(command.get("--run"));
          return train_command(options);
        });
    add_config_arguments(train);
    train.value("--run", "DIR", "The run folder. By default, a new one in your data directory.");
    train.value("--gpus", "N", "The GPU to train on, as `calotype doctor` numbers them.");
    train.flag("--detach", "Train in the background, and print the run folder.");
    train.examples(
        "  calotype train configs/quickstart.yaml\n"
        "  calotype train my.yaml --run runs/first --set train.steps=2000 --detach\n"
        "Ctrl+C saves and stops; the same command with the same --run goes on from there.");

    Command& check =
        add("check", "Read a config and all of its data, without training", Command::hand_to_worker);
    add_config_arguments(check);
    check.value("--dump", "DIR", "Write every sample there, as the trainer will see it.");
    check.json_flag();
  }

  void add_controls() {
    Command& status = add("status", "Show a run's state and progress", [](const Command& command) {
      return status_command(command.run(), command.has("--json"));
    });
    add_run_argument(status);
    status.json_flag();

    const auto add_control = [&](const char* name, const char* summary, Control control) -> Command& {
      Command& added = add(name, summary, [control](const Command& command) {
        return control_command(command.run(), command.has("--force") ? Control::Abandon : control);
      });
      add_run_argument(added);
      return added;
    };
    add_control("pause", "Hold a run after its current step, keeping it in memory", Control::Pause);

    Command& resume =
        add("resume", "Wake a paused run, or relaunch one that has ended", [](const Command& command) {
          return resume_command(command.run(), overrides_of(command), command.has("--foreground"));
        });
    add_run_argument(resume);
    resume.values("--set", "KEY=VALUE", "Change a setting of a relaunched run.");
    resume.value("--gpus", "N", "Relaunch on this GPU.");
    resume.flag("--foreground", "Train in this terminal instead of in the background.");
    resume.examples("  calotype resume runs/first --set train.steps=4000 --set optimizer.learning_rate=5e-4");

    add_control("stop", "Save a run and end it", Control::Stop)
        .flag("--force", "Do not save: give up the steps since the last checkpoint.");
    add_control("save", "Write a checkpoint now", Control::Save);
    add_control("preview", "Draw a sample grid now", Control::Preview);
  }

  static void add_model_arguments(Command& command) {
    command.value("MODEL", "PATH",
                  "A run (its newest checkpoint), a checkpoint, a published model or a hub name.");
    command.value("--weights", "", "Averaged or live weights. Default: averaged where they exist.")
        ->check(CLI::IsMember({"ema", "live"}));
  }

  /// What app/worker/model_request.cpp reads.
  static void add_sampler_arguments(Command& command) {
    add_model_arguments(command);
    command.number("--seed", 0, 999'999'999'999'999'999, "Seed of the noise. Default 0.");
    command.number("--width", 1, 16384, "In pixels. This and the next three default to the model's own.");
    command.number("--height", 1, 16384, "In pixels.");
    command.value("--steps", "N", "Denoising steps.");
    command.value("--guidance", "X", "Classifier-free guidance; 1 is none.");
    command.values("--set", "OPTION=VALUE", "A sampler option, such as solver=heun or guidance_high=0.7.");
    command.value("--autoencoder", "PATH", "A folder or hub name, in place of the model's own.");
    command.value("--tile-size", "N", "Decode in tiles of this many pixels, such as 512, to save memory.");
    command.value("--precision", "{auto,fp32,bf16}", "Number format of the computation.");
    command.value("--device", "{auto,cpu,cuda}", "Where to compute.");
    command.value("--gpus", "N", "The GPU to use.");
    command.value("--threads", "N", "CPU threads. Default: one for each core.");
  }

  void add_model_commands() {
    Command& sample = add("sample", "Draw pictures from a model", Command::hand_to_worker);
    sample
        .value(
            "--out", "PATH",
            "A .png, .jpg or .webp file (several pictures make a grid), or a folder for 000.png, 001.png...")
        ->required();
    sample.values("--label", "CLASS", "The class to draw, by number or name.");
    sample.values("--prompt", "TEXT", "What to draw, for a model that reads text.");
    sample.number("--count", 1, 100'000, "Pictures for each label. Default 1.");
    sample.value("--trajectory", "DIR", "Also write every denoising step there, as filmstrips.");
    add_sampler_arguments(sample);
    sample.examples(
        "  calotype sample runs/first --label Sneaker --count 16 --out sneakers.png\n"
        "  calotype sample runs/first --label 0 --label 1 --set solver=sde --steps 50 --out pictures");

    Command& eval = add("eval", "Compare a model's samples with real pictures", Command::hand_to_worker);
    eval.value("--data", "PATH", "The real pictures. Default: those that the checkpoint was trained on.");
    eval.number("--count", 2, 100'000, "Samples to draw. Default 1,000.");
    eval.number("--data-count", 2, 10'000'000,
                "Real pictures to measure against. Default: as many as samples.");
    eval.value("--features", "MODEL", "A DINOv2 folder or hub name. Default facebook/dinov2-small.");
    eval.value("--out", "DIR", "Where the results go. Default: beside the checkpoint.");
    eval.json_flag();
    add_sampler_arguments(eval);
    eval.examples(
        "  calotype eval runs/first --count 500\n"
        "  calotype eval runs/first --data ~/held-out --guidance 1 --json");

    Command& exporting =
        add("export", "Write a model in a form that other programs read", Command::hand_to_worker);
    add_model_arguments(exporting);
    std::vector<std::string> formats;
    for (const FamilySpec& family : family_catalog().families)
      formats.push_back(cat(family.title, ": ", join(family.export_formats, ", ")));
    exporting.value("--format", "NAME", join(formats, "; ") + ".")->required();
    exporting.value("--out", "DIR", "A new folder.")->required();
    exporting.examples("  calotype export runs/first --format folder --out my-model");

    Command& inspect = add(
        "inspect", "Describe and verify a run, a checkpoint or a weights file", [](const Command& command) {
          return inspect_command(command.get("PATH"), command.has("--tensors"), command.has("--json"));
        });
    inspect.value("PATH", "PATH", "What to look at.");
    inspect.flag("--tensors", "List a checkpoint's tensors.");
    inspect.json_flag();
  }

  void add_listings() {
    add("runs", "List this machine's runs, newest first", [](const Command& command) {
      return runs_command(command.has("--json"));
    }).json_flag();
    add("doctor", "Check the installation and list the devices", Command::hand_to_worker).json_flag();
    add("reference", "Print every config key with its default and meaning", [](const Command&) {
      std::cout << config_reference(family_catalog());
      return kExitDone;
    });
  }

  CLI::App app_;
  std::list<Command> commands_;
  std::vector<std::string> names_;
};

}  // namespace
}  // namespace calotype

int main(int argc, char** argv) {
  return calotype::Program().run(argc, argv);
}
