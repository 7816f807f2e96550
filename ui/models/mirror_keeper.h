#pragma once

#include <QProcess>

#include "ui/models/run_list_model.h"

namespace calotype::ui {

/// Keeps `calotype sync --follow` running from the moment that a listed run needs it, until the studio ends.
class MirrorKeeper : public QObject {
  Q_OBJECT

 public:
  explicit MirrorKeeper(RunListModel* runs);
  ~MirrorKeeper() override;

 private:
  void startIfNeeded();

  const RunListModel* runs_;
  QProcess follower_;
};

}  // namespace calotype::ui
