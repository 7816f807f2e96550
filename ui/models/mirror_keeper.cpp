#include "ui/models/mirror_keeper.h"

#include <sys/prctl.h>

#include <csignal>

#include "core/base/paths.h"
#include "core/remote/follow.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {

MirrorKeeper::MirrorKeeper(RunListModel* runs) : runs_(runs) {
  follower_.setStandardInputFile(QProcess::nullDevice());
  follower_.setProcessChannelMode(QProcess::ForwardedChannels);
  follower_.setChildProcessModifier([] { ::prctl(PR_SET_PDEATHSIG, SIGKILL); });
  connect(runs, &RunListModel::refreshed, this, &MirrorKeeper::startIfNeeded);
}

MirrorKeeper::~MirrorKeeper() {
  follower_.kill();  // a mirror is sound whenever its writer ends
  follower_.waitForFinished();
}

void MirrorKeeper::startIfNeeded() {
  for (int row = 0; row < runs_->rowCount() && follower_.state() == QProcess::NotRunning; ++row) {
    const RunStatus& run = runs_->statusAt(row);
    if (run.remote && !is_settled(run))
      follower_.start(toQt(sibling_program("calotype")), {"sync", "--follow"});
  }
}

}  // namespace calotype::ui
