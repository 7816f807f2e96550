#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/curves/step_scanner.h"
#include "tests/support/small_run.h"

namespace calotype {
namespace {

using test::Outcome;
using test::run_calotype;
using testing::HasSubstr;

class CurveCommands : public testing::Test, protected test::SmallRun {
 protected:
  /// Has one step.
  fs::path written_run(const std::string& folder, const std::string& settings) {
    workspace.write(folder + "/config.yaml", settings);
    workspace.write(
        folder + "/events.jsonl",
        R"({"type":"start","time":10,"attempt":1,"step":0})"
        "\n"
        R"({"type":"step","time":12.5,"attempt":1,"metrics":{"@odd":1,"loss":-2},"samples_seen":100000,"step":1})"
        "\n");
    RunFolder(workspace / folder).write_identity();
    return workspace / folder;
  }
  std::vector<std::string> csv_lines() const { return split(trim(read_file(csv)), '\n'); }

  const fs::path csv = workspace / "out.csv";
};

TEST_F(CurveCommands, ARealRunIsScannedAndWrittenAtFullPrecision) {
  ASSERT_EQ(train({"train.steps=4", "train.name=real", "data.validation_fraction=0.1"}).status, 0);
  StepScanner scanner;
  int scanned = 0;
  for (const std::string& line : split(read_file(run.events_file()), '\n')) {
    if (const RunEvent* event = scanner.scan(line + '\n')) scanned += *event == RunEvent::parse(line) ? 1 : 0;
  }
  EXPECT_EQ(scanned, 4) << "the trainer's steps no longer take the fast path";

  const Json written =
      control("curves", {"--out", csv, "--metric", "loss", "--metric", "validation/loss", "--json"}).json();
  const std::vector<std::string> lines = csv_lines();
  EXPECT_EQ(lines[0], "run,step,seconds,samples_seen,loss,validation/loss");
  EXPECT_EQ(written["rows"], lines.size() - 1);
  const std::vector<std::string> last = split(lines.back(), ',');
  ASSERT_EQ(last.size(), 6U);
  EXPECT_EQ(last[0] + ' ' + last[1] + ' ' + last[3], "real 4 32");
  EXPECT_NEAR(std::stod(last[2]),
              events("step").back()["time"].get<double>() - events("start")[0]["time"].get<double>(), 1e-3);
  EXPECT_EQ(std::stod(last[4]), events("step").back()["metrics"]["loss"]);
  EXPECT_EQ(std::stod(last[5]), events("validation").back()["metrics"]["loss"]);

  ASSERT_EQ(control("curves", {"--out", csv, "--heat-map"}).status, 0);
  int samples = 0;
  for (const std::string& line : csv_lines())
    samples += line.starts_with("real") ? std::stoi(split(line, ',').back()) : 0;
  EXPECT_EQ(samples, 32);
}

TEST_F(CurveCommands, NamesStayTextAndTellRunsApart) {
  const fs::path twin = written_run("a/twin", "");
  ASSERT_EQ(run_calotype({"curves", written_run("=1+1,\"x\"", ""), written_run("-minus", ""), twin,
                          written_run("b/twin", ""), "--out", csv})
                .status,
            0);
  const std::vector<std::string> lines = csv_lines();
  ASSERT_EQ(lines.size(), 5U);
  EXPECT_EQ(lines[0], "run,step,seconds,samples_seen,loss,'@odd");
  EXPECT_EQ(lines[1], R"("'=1+1,""x""",1,2.5,100000,-2,1)");
  EXPECT_EQ(lines[2], "'-minus,1,2.5,100000,-2,1");
  EXPECT_TRUE(lines[3].starts_with(twin.string() + ','));
}

TEST_F(CurveCommands, DiffShowsWhatDiffersInTheConfigsOrder) {
  const fs::path a =
      written_run("a", "model: {family: nit}\noptimizer: {learning_rate: 1.0e-3, betas: [0.9, 0.99]}\n");
  const fs::path b = written_run(
      "b", "model: {family: nit, depth: 2}\noptimizer: {learning_rate: 0.001, betas: [0.9, 0.95]}\n");
  const Json report = run_calotype({"diff", a, b, "--json"}).json();
  EXPECT_EQ(report["runs"][1]["name"], "b");
  EXPECT_EQ(report["settings"], Json::parse(R"([{"key": "model.depth", "values": [null, 2], "differs": true},
      {"key": "optimizer.betas", "values": [[0.9, 0.99], [0.9, 0.95]], "differs": true}])"));
  EXPECT_EQ(run_calotype({"diff", "--all", a, b, "--json"}).json()["settings"].size(), 4U);
  EXPECT_THAT(run_calotype({"diff", a, b}).out, HasSubstr("optimizer.betas  [0.9, 0.99]  [0.9, 0.95]"));
  EXPECT_THAT(run_calotype({"diff", a, a}).out, HasSubstr("same settings"));
}

TEST_F(CurveCommands, BadInputIsRefusedAndLosesNothing) {
  const fs::path good = written_run("good", "a: 1\n");
  const fs::path broken = written_run("broken", "a: [1\n");
  write_file(csv, "kept");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"curves", good, "--out", csv, "--metric", "los"}, "Choose from loss"},
      {{"curves", good, workspace.path(), "--out", csv}, "not a run folder"},
      {{"curves", good, "--out", good / "events.jsonl"}, "must end in .csv"},
      {{"curves", good, "--out", workspace / "none/out.csv"}, "no folder"},
      {{"diff", good}, "two runs"},
      {{"diff", good, broken}, "broken/config.yaml:"}};
  for (const auto& [words, reason] : cases) {
    const Outcome outcome = run_calotype(words);
    EXPECT_EQ(outcome.status, 2) << reason;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
  EXPECT_EQ(read_file(csv), "kept");
}

}  // namespace
}  // namespace calotype
