#include "core/remote/install.h"

#include <array>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/remote/ssh.h"

namespace calotype {
namespace {

/// All that a headless build reads. Whatever else lies in the tree stays here.
constexpr std::array kShipped = {"CMakeLists.txt", "CMakePresets.json", "LICENSE",  "app", "cmake", "configs",
                                 "core",           "scripts",           "resources"};
constexpr std::string_view kBuildEnded = "calotype: the build ended with ";

/// Files get the present time, since the two clocks may differ; ccache spares what has not changed.
std::string install_script(size_t archive_bytes) {
  return cat(
      R"((mkdir -p "$folder/source" && cd "$folder/source" && echo "==> Unpacking into $PWD" && rm -rf )",
      join({kShipped.begin(), kShipped.end()}, " "), " && head -c ", archive_bytes,
      " | tar -xzmf - --no-same-owner && CALOTYPE_STUDIO=OFF scripts/build </dev/null) 2>&1\n",
      "status=$?; echo; echo \"", kBuildEnded, "$status\"");
}

std::string pack(const fs::path& sources) {
  if (!fs::is_regular_file(sources / "scripts/build")) {
    throw InputError(cat(sources.string(), " does not hold Calotype's sources: it has no scripts/build. ",
                         "Name their folder with --source."));
  }
  std::vector<std::string> command = {"tar", "-czf", "-", "-C", sources.string()};
  for (const char* part : kShipped) {
    if (fs::exists(sources / part)) command.emplace_back(part);
  }
  const Capture archive;
  const Capture errors;
  if (Tool(command, {.output = archive.descriptor(), .errors = errors.descriptor()}).wait() != 0)
    throw std::runtime_error(cat("cannot pack ", sources.string(), ": ", trim(errors.text())));
  return archive.text();
}

}  // namespace

fs::path own_source_folder() {
  return fs::weakly_canonical(recipes_folder()).parent_path();
}

void install_on(const Host& host, const fs::path& sources,
                const std::function<void(const std::string& line)>& print) {
  const std::string archive = pack(sources);
  RemoteScript script(host, install_script(archive.size()));
  bool needs_root = false;
  std::string line;
  try {
    try {
      script.channel().send_bytes(archive);
    } catch (const ConnectionError&) {  // NOLINT(bugprone-empty-catch): its output says why
    }
    while (!(line = script.channel().receive_line()).starts_with(kBuildEnded)) {
      needs_root |= line.starts_with("sudo:");
      if (!line.empty()) print(printable(line));
    }
  } catch (const ConnectionError& symptom) {
    script.fail(symptom);
  }
  if (line.substr(kBuildEnded.size()) == "0") return;
  throw std::runtime_error(
      cat("The installation on ", host.name, " failed; its output says why.",
          needs_root ? " Packages are missing, and sudo cannot ask for a password here. Log in, install the "
                       "packages that it lists, and try again."
                     : ""));
}

}  // namespace calotype
