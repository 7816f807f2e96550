#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/curves/history_reader.h"
#include "core/curves/step_scanner.h"
#include "core/run/events.h"
#include "tests/support/workspace.h"

namespace calotype {
namespace {

/// Steps as the trainer spells them, of every shape, and with numbers of every kind.
class LineMaker {
 public:
  explicit LineMaker(int64_t seed) : random_(seed, "lines") {}

  std::string step(int64_t step) {
    Json event = {{"step", step}, {"epoch", 1}, {"metrics", {{"loss", number()}}}};
    for (const char* name : {"grad_norm", "loss_high", "mse", "a", "with space"}) {
      if (chance(2)) event["metrics"][name] = number();
    }
    if (!chance(9)) event["samples_seen"] = 16 * step;
    if (!chance(9)) {
      event["loss_by_noise"]["mean"] = list(4);
      event["loss_by_noise"]["count"] = {random_.below(3), random_.below(3), random_.below(99), 1};
    }
    for (const char* key : {"loss_by_frame", "accuracy_by_share", "copying_by_share", "samples_by_share"}) {
      if (chance(2)) event[key] = list(random_.below(4));
    }
    if (chance(9)) event["news"] = {{"a", {true, false, "text", Json::object()}}, {"b", list(2)}};
    return line("step", event);
  }

  std::string line(const std::string& type, const Json& fields) {
    time_ += random_.uniform();
    return cat(R"({"type":")", type, R"(","time":)", format_fixed(time_, 3), R"(,"attempt":1,)",
               to_json_text(fields).substr(1), "\n");
  }

  std::string damaged(std::string line) {
    static const std::vector<std::string> kPieces = {"",
                                                     "0",
                                                     "-",
                                                     "-0",
                                                     ".",
                                                     "e",
                                                     "E+",
                                                     "e-400",
                                                     "e999",
                                                     "9999999999999999999",
                                                     ",",
                                                     ":",
                                                     "\"",
                                                     "\\",
                                                     "\\u0061",
                                                     " ",
                                                     "[",
                                                     "]",
                                                     "{",
                                                     "}",
                                                     "null",
                                                     "\xff",
                                                     "é",
                                                     std::string(1, '\0'),
                                                     "\r",
                                                     R"("step":7,)",
                                                     R"("loss":2,)",
                                                     R"("time":1,)",
                                                     R"(,"type":"preview")",
                                                     R"(,"time":"late")"};
    const size_t at = random_.below(line.size());
    return line.replace(at, std::min<size_t>(random_.below(3), line.size() - 1 - at),
                        kPieces[random_.below(kPieces.size())]);
  }

  bool chance(uint64_t in) { return random_.below(in) == 0; }

 private:
  Json number() {
    const double plain = random_.uniform() - 0.2;
    const std::vector<Json> kinds = {nullptr,
                                     plain,
                                     static_cast<float>(plain),
                                     std::round(plain * 1e6) / 1e6,
                                     random_.next() >> random_.below(64),
                                     -static_cast<int64_t>(random_.below(3)),
                                     plain * std::pow(10.0, static_cast<double>(random_.below(60)) - 30),
                                     -0.0};
    return kinds[random_.below(kinds.size())];
  }
  Json list(size_t length) {
    Json values = Json::array();
    while (values.size() < length) values.push_back(number());
    return values;
  }

  RandomStream random_;
  double time_ = 1.79e9;
};

void expect_same_bits(const RunEvent& scanned, const std::string& line) {
  const std::optional<RunEvent> parsed = RunEvent::parse(line);
  ASSERT_TRUE(parsed && scanned == *parsed) << line;
  for (size_t at = 0; at < scanned.metrics.size(); ++at) {
    EXPECT_EQ(std::bit_cast<uint64_t>(scanned.metrics[at].second),
              std::bit_cast<uint64_t>(parsed->metrics[at].second))
        << line;
  }
}

TEST(StepScanner, GivesExactlyWhatTheFullParserGivesOrDeclines) {
  LineMaker maker(1);
  StepScanner scanner;
  int accepted = 0;
  int declined = 0;
  for (int step = 1; step <= 1500; ++step) {
    const std::string line = maker.step(step);
    const RunEvent* whole = scanner.scan(line);
    ASSERT_NE(whole, nullptr) << line;
    expect_same_bits(*whole, line);
    for (int trial = 0; trial < 40; ++trial) {
      const std::string damaged = maker.damaged(line);
      const RunEvent* scanned = scanner.scan(damaged);
      ++(scanned != nullptr ? accepted : declined);
      if (scanned != nullptr) expect_same_bits(*scanned, damaged);
    }
    ASSERT_FALSE(HasFailure());
  }
  EXPECT_GT(accepted, 3000);
  EXPECT_GT(declined, 3000);
}

void expect_same_history(const RunHistory& actual, const RunHistory& expected) {
  ASSERT_EQ(actual.metric_names(), expected.metric_names());
  for (const std::string& name : expected.metric_names()) {
    EXPECT_EQ(actual.metric(name).curve.points(), expected.metric(name).curve.points()) << name;
    EXPECT_EQ(actual.metric(name).abandoned.size(), expected.metric(name).abandoned.size()) << name;
  }
  EXPECT_EQ(actual.noise_map().columns(), expected.noise_map().columns());
  EXPECT_EQ(actual.recent(kLossByFrame, 50), expected.recent(kLossByFrame, 50));
  EXPECT_EQ(actual.checkpoints(), expected.checkpoints());
  EXPECT_EQ(actual.warnings(), expected.warnings());
  EXPECT_EQ(actual.position(CurveAxis::Time, 1e9), expected.position(CurveAxis::Time, 1e9));
}

TEST(HistoryReader, GivesWhatTheFullParserGivesHoweverTheFileIsCut) {
  LineMaker maker(2);
  std::string text;
  RunHistory expected;
  const auto add = [&](const std::string& line) {
    text += line;
    EventBatch alone;
    if (const auto event = RunEvent::parse(line)) alone.add(*event);
    expected.add(alone);
  };
  for (int64_t step = 1, lines = 0; lines < 400; ++step, ++lines) {
    add(maker.chance(20) ? maker.damaged(maker.line("step", {{"step", step}})) : maker.step(step));
    if (step % 10 == 0) add(maker.line("checkpoint", {{"step", step}}));
    if (maker.chance(40)) add(maker.line("start", {{"step", step -= step % 10}}));
    if (maker.chance(90))
      add(maker.line("message", {{"level", "warning"}, {"text", std::string(30'000, 'w')}}));
    if (maker.chance(30)) add("\n");
  }
  ASSERT_GT(expected.metric("loss").abandoned.size(), 2U);
  ASSERT_FALSE(expected.warnings().empty());

  const test::Workspace workspace;
  RandomStream random(3, "cuts");
  for (const uint64_t batch_bytes : {37, 500, 20'000, 1 << 20}) {
    const fs::path file = workspace / cat(batch_bytes, ".jsonl");
    HistoryReader reader(file, batch_bytes);
    EXPECT_TRUE(reader.read_more().empty());
    PatientAppender writer(file);
    RunHistory actual;
    for (size_t written = 0; written < text.size();) {
      const std::string piece = text.substr(written, 1 + random.below(20'000));
      writer.append(piece);
      written += piece.size();
      do {
        for (const EventBatch& batch : reader.read_more()) actual.add(batch);
      } while (!reader.is_caught_up());
    }
    expect_same_history(actual, expected);
  }
}

}  // namespace
}  // namespace calotype
