#pragma once

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "tests/data_page/mixed_folder.h"

namespace calotype::test {

using testing::ElementsAre;
using testing::HasSubstr;

/// The JSON of a command that must succeed.
inline Json answer_to(std::vector<std::string> words) {
  words.emplace_back("--json");
  const Outcome outcome = run_calotype(words);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.json();
}

inline std::vector<std::string> names_in(const Json& samples) {
  std::vector<std::string> names;
  for (const Json& sample : samples) names.push_back(sample["name"]);
  return names;
}

/// The summary of `calotype data TARGET --serve`, and its answer to each request.
inline std::vector<Json> served(const fs::path& target, const std::vector<Json>& requests) {
  std::string lines;
  for (const Json& request : requests) lines += to_json_text(request) + "\n";
  std::vector<std::string> command = calotype_command({"data", target, "--serve"});
  command.insert(command.begin(), {"/bin/sh", "-c", R"(printf %s "$0" | "$@")", lines});
  const Outcome outcome = Process(command).wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::vector<Json> answers;
  for (const std::string& line : split(trim(outcome.out), '\n')) {
    if (const Json answer = parse_json(line, "a line"); !answer.contains("progress"))
      answers.push_back(answer);
  }
  return answers;
}

class MixedData : public testing::Test, protected SmallRun {
 protected:
  MixedData() { write_mixed_folder(*this); }
};

}  // namespace calotype::test
