#include "app/cli/commands.h"

namespace calotype {

void add_serve_commands(Program& program) {
  Command& serve =
      program.add("serve", "Keep a model loaded, and draw what JSON lines on standard input ask for",
                  Command::hand_to_worker);
  add_sampler_arguments(serve);
  serve.flag("--unload-encoders",
             "Save memory: read the encoders from their files whenever they are needed.");
  serve.flag("--json", "Changes nothing: standard output is always JSON, an object a line.");
  serve.examples(
      "  calotype serve runs/first --steps 20\n"
      "  echo '{\"type\": \"draw\", \"prompt\": \"a red fox\", \"seed\": 1, \"out\": \"fox\"}' | calotype "
      "serve runs/fox\n"
      "The flags are defaults. A draw takes prompt, negative, label, image, seed, width, height, frames, "
      "steps,\n"
      "guidance, set, weights and lora_strength as `calotype sample` does. {\"type\": \"cancel\"} ends it "
      "early.");
}

}  // namespace calotype
