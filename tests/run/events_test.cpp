#include "core/run/events.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

std::string event_line(int attempt, int step) {
  return cat(R"({"type":"step","time":1.5,"attempt":)", attempt, R"(,"step":)", step, "}\n");
}

TEST(EventReader, SeesEachEventOnceWhereverAWriteIsCut) {
  const Workspace workspace;
  const std::string whole =
      event_line(1, 1) + "garbage\n[1]\n{\"type\":3}\n\n" + event_line(1, 2) + event_line(2, 3);
  for (size_t cut = 0; cut <= whole.size(); ++cut) {
    const fs::path file = workspace.write("events.jsonl", whole.substr(0, cut));
    EventReader reader(file);
    std::vector<int> steps;
    for (const std::string& rest : {std::string(), whole.substr(cut)}) {
      PatientAppender(file).append(rest);
      do {
        for (const Json& event : reader.read_more(16)) steps.push_back(event["step"]);
      } while (!reader.is_caught_up());
    }
    ASSERT_EQ(steps, (std::vector{1, 2, 3})) << "cut at " << cut;
  }
}

TEST(Events, ANewAttemptDropsOnlyTheTornLine) {
  const Workspace workspace;
  EXPECT_EQ(close_last_attempt(workspace / "absent"), 0);
  EXPECT_EQ(close_last_attempt(workspace.write("torn", "{\"ty")), 0);
  const std::string whole = event_line(1, 1) + event_line(4, 2) + "garbage\n";
  const fs::path file = workspace.write("events.jsonl", whole + event_line(5, 3).substr(0, 30));
  EXPECT_EQ(close_last_attempt(file), 4);
  EXPECT_EQ(read_file(file), whole);
}

}  // namespace
}  // namespace calotype::test
