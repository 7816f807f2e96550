#include <QApplication>
#include <QCommandLineParser>

#include <iostream>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/version.h"
#include "ui/models/background.h"
#include "ui/models/commands.h"
#include "ui/pages/main_window.h"

namespace {

constexpr auto kUsage = R"(Usage: calotype-studio [CONFIG | RUN]

Edits configs, launches runs and watches them. Runs carry on when the window is closed.
Without CONFIG or RUN, it opens where it was left.

  CONFIG         a YAML file to edit
  RUN            a run to watch: its folder, or that folder's name in `calotype runs`
  -h, --help     prints this
  --version      prints the version
)";

int refuse(const std::string& message) {
  std::cerr << "calotype-studio: " << message << '\n';
  return calotype::kExitBadInput;
}

bool hasDisplay() {
  using calotype::environment;
  return environment("DISPLAY") || environment("WAYLAND_DISPLAY") || environment("QT_QPA_PLATFORM");
}

}  // namespace

int main(int argc, char** argv) {
  // The arguments are read before QApplication is made, which needs a display.
  QStringList arguments;
  for (int i = 0; i < argc; ++i) arguments << QString::fromLocal8Bit(argv[i]);
  QCommandLineParser parser;
  parser.addOption(QCommandLineOption(QStringList{"h", "help"}));
  parser.addOption(QCommandLineOption("version"));
  if (!parser.parse(arguments)) return refuse(parser.errorText().toStdString() + " See --help.");
  if (parser.isSet("help") || parser.isSet("version")) {
    std::cout << (parser.isSet("help") ? kUsage
                                       : std::string("calotype-studio ") + calotype::kVersion + '\n');
    return calotype::kExitDone;
  }
  const QStringList targets = parser.positionalArguments();
  if (targets.size() > 1) return refuse("give one config or one run. See --help.");
  if (!hasDisplay()) return refuse("there is no display. `calotype train CONFIG` trains in the terminal.");

  const QApplication application(argc, argv);
  QApplication::setDesktopFileName("calotype-studio");
  int status = 0;
  {
    calotype::ui::MainWindow window;
    window.resumeSession(targets.value(0));
    window.show();
    status = QApplication::exec();
    calotype::ui::finishCommands();
  }
  calotype::ui::finishBackgroundWork();
  return status;
}
