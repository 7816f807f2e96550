#pragma once

#include <QTest>

#include <functional>
#include <optional>

#include "core/run/events.h"
#include "core/run/liveness.h"
#include "core/run/preview_index.h"

/// Runs the event loop until the condition holds. The limit only ends a hang: no test depends on speed.
#define EVENTUALLY(condition) QVERIFY2(QTest::qWaitFor([&] { return bool(condition); }, 180'000), #condition)

namespace calotype::test {

/// A run folder written by the test, for what a real trainer cannot be made to do on cue.
class WrittenRun {
 public:
  explicit WrittenRun(const std::string& name);

  const RunFolder& folder() const { return folder_; }
  /// Holds the lock while the state is a live one.
  void setState(RunState state, const std::string& reason = "");
  /// Drops the lock without a word.
  void kill() { lock_.reset(); }
  void start(int64_t step);
  /// Steps whose loss is `level / step`.
  void addSteps(int64_t first, int64_t last, double level);
  /// Two samples of three frames. Every pixel's grey is step + 10 * sample + frame, plus 100 in the
  /// estimates. `edit` changes the index.
  void addPreview(int step, const std::function<void(PreviewIndex&)>& edit = {});
  /// As above, but the first sample has that prompt, a teacher whose greys are 30 higher, and a reference of
  /// 250.
  void addTaughtPreview(int step, const std::string& prompt);
  /// Four clips of five frames, whose greys are step + 10 * sample + frame. Their trajectories keep denoising
  /// steps 0, 10 and 20 of frames 0 and 4: the second row's greys are 50 higher. `edit` changes the index.
  void addClipPreview(int step, const std::function<void(PreviewIndex&)>& edit = {});
  void addEvent(const std::string& type, Json fields);

 private:
  void writePreview(int step, const std::optional<std::string>& prompt,
                    const std::function<void(PreviewIndex&)>& edit = {});

  RunFolder folder_;
  std::optional<RunLock> lock_;
  PatientAppender events_;
  Heartbeat beat_;
};

}  // namespace calotype::test
