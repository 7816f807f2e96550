#include "core/config/yaml_edit.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>

#include "core/base/random.h"
#include "core/base/text.h"
#include "tests/support/workspace.h"

namespace calotype {
namespace {

using testing::HasSubstr;

struct EditCase {
  std::string before;
  std::optional<std::string> value;  ///< of train.steps; nothing removes it
  std::string after;
};

TEST(YamlEdit, ChangesOnlyWhatItMust) {
  const std::vector<EditCase> cases = {
      {"train:\n  steps:   5   # few\n  seed: 1\n", "9", "train:\n  steps:   9   # few\n  seed: 1\n"},
      {"train: {steps: 5, seed: 1}  # x\n", "9", "train: {steps: 9, seed: 1}  # x\n"},
      {"train: {seed: 1}\n", "9", "train: {seed: 1, steps: 9}\n"},
      {"train: {}\n", "9", "train: {steps: 9}\n"},
      {"train.steps: 5 # dotted\n", "9", "train.steps: 9 # dotted\n"},
      {"\"train\":\n  'steps': 5", "9", "\"train\":\n  'steps': 9"},
      {"train:\n    seed: 1 # a\n\n# b\ndata: {}\n", "9",
       "train:\n    seed: 1 # a\n    steps: 9\n\n# b\ndata: {}\n"},
      {"train:\n  steps:  # unset\n", "9", "train:\n  steps: 9  # unset\n"},
      {"train: # none\ndata: {}\n", "9", "train: # none\n  steps: 9\ndata: {}\n"},
      {"", "9", "train:\n  steps: 9\n"},
      {"# only a note", "9", "# only a note\ntrain:\n  steps: 9\n"},
      {"---\ndata:\n   a: 1\n...\n", "9", "---\ndata:\n   a: 1\ntrain:\n   steps: 9\n...\n"},
      {"{data: {a: 1}}", "9", "{data: {a: 1}, train: {steps: 9}}"},
      {"\xEF\xBB\xBFtrain:\r\n  seed: 1\r\n", "9", "\xEF\xBB\xBFtrain:\r\n  seed: 1\r\n  steps: 9\r\n"},
      {"train:\r  seed: 1\r", "9", "train:\r  seed: 1\r  steps: 9\r"},
      {"train:\n  steps:\n  - 1 # one\n  - 2 # two\n  seed: 1\n", "[3]",
       "train:\n  # one\n  steps: [3] # two\n  seed: 1\n"},
      {"train:\n  steps: |\n    # text\n  seed: it's\n", "9", "train:\n  steps: 9\n  seed: it's\n"},
      {"train:\n  steps: 5 # why\n  seed: 1\n", {}, "train:\n  # why\n  seed: 1\n"},
      {"train: {steps: 5, seed: 1}\n", {}, "train: {seed: 1}\n"},
      {"train: {seed: 1, steps: 5}\n", {}, "train: {seed: 1}\n"},
      {"data:\n  a: 1\n\ntrain:\n  steps: 5\n", {}, "data:\n  a: 1\n"},
      {"data:\n  steps: 5\n", {}, "data:\n  steps: 5\n"},
  };
  for (const auto& [before, value, after] : cases) {
    SCOPED_TRACE(before);
    EXPECT_EQ(value ? with_yaml_key(before, "train.steps", *value) : without_yaml_key(before, "train.steps"),
              after);
  }
}

TEST(YamlEdit, RefusesWhatWouldBreakOrChangeOtherKeys) {
  const auto refusal = [](const std::string& text, const std::string& value) {
    return test::refusal_of([&] { with_yaml_key(text, "train.steps", value); });
  };
  EXPECT_THAT(refusal("data:\n\tpath: x\n", "1"), HasSubstr("until line 2 is corrected"));
  EXPECT_THAT(refusal("- a list\n", "1"), HasSubstr("made of sections"));
  EXPECT_THAT(refusal("", "[1, \"a"), HasSubstr("Close its brackets"));
  EXPECT_THAT(refusal("train: {steps: &n 5}\npreview: {every: *n}\n", "1"), HasSubstr("other keys"));
}

TEST(YamlEdit, FlowTextReadsBackAsItWasTyped) {
  for (const std::string text : {"Ankle boot", "1e-4", "-3", "a, b", "a: b", "# c", "it's", "\"q\"", "*.bias",
                                 "~", "~/x", "null", " lead", "-", "---", "two\nlines", "é", ""}) {
    const std::string spelt = to_flow_yaml({.kind = TypedValue::Kind::Scalar, .text = text});
    const TypedValue read = typed_keys(with_yaml_key("a: {x: 1}", "a.b", spelt)).at("a.b");
    EXPECT_EQ(read.kind, TypedValue::Kind::Scalar) << spelt;
    EXPECT_EQ(read.text, text) << spelt;
  }
}

/// A config in a random mixture of styles, and what it says.
class RandomConfig {
 public:
  explicit RandomConfig(RandomStream& random) : random_(random) {
    for (const std::string section : {"data", "train", "preview"}) {
      if (random_.below(3) == 0) text += comment() + "\n\n";
      const uint64_t style = random_.below(5);
      if (style == 0) add_flow(section);
      if (style == 1) add_lines(section, section + ".", "");
      if (style > 2) {
        text += section + ":" + line_end();
        add_lines(section, "", std::string(1 + random_.below(4), ' '));
      }
    }
    if (text.ends_with('\n') && random_.below(3) == 0) text.pop_back();
  }

  static std::string any_value(RandomStream& random) {
    static const std::vector<std::string> kValues = {"5",         "1e-4",     "two words",        "\"a # b\"",
                                                     "'it''s: '", "[1, 2]",   "[{a: 1}, {b: x}]", "null",
                                                     "[]",        "\"\\\"}\""};
    return kValues[random.below(kValues.size())];
  }

  std::string text;
  std::map<std::string, std::string> values;
  std::vector<std::string> comments;

 private:
  std::string comment() { return comments.emplace_back(cat("# note ", comments.size(), ": it's {x, \"y]")); }
  std::string line_end() { return random_.below(3) == 0 ? cat("  ", comment(), "\n") : "\n"; }

  void add_flow(const std::string& section) {
    text += section + ": {";
    for (const std::string name : {"a", "b", "c"}) {
      if (random_.below(3) == 0) continue;
      if (!text.ends_with('{')) text += random_.below(2) == 0 ? ", " : cat(",", line_end(), "   ");
      text += cat(name, ": ", values[cat(section, ".", name)] = any_value(random_));
    }
    text += "}" + line_end();
  }

  void add_lines(const std::string& section, const std::string& prefix, const std::string& indent) {
    for (const std::string name : {"a", "b", "c"}) {
      const uint64_t style = random_.below(7);
      if (style < 2) continue;
      std::string& value = values[cat(section, ".", name)] = "[1, 2]";
      text += cat(indent, prefix, name, ":");
      if (style == 2) {
        const std::string dash = indent + (random_.below(2) == 0 ? "- " : "  - ");
        text += cat(line_end(), dash, "1", line_end(), dash, "2");
      } else if (style == 3) {
        text += cat(" [1,", line_end(), indent, "    2]");
      } else {
        text += " " + (value = any_value(random_));
      }
      text += line_end();
    }
  }

  RandomStream& random_;
};

TEST(YamlEdit, RandomEditsKeepEveryOtherKeyAndEveryComment) {
  for (int trial = 0; trial < 150; ++trial) {
    RandomStream random(0, "yaml edits", trial);
    RandomConfig config(random);
    const bool is_windows = trial % 2 == 1 && config.text.find('\n') != std::string::npos;
    std::string text = is_windows ? "\xEF\xBB\xBF" + join(split(config.text, '\n'), "\r\n") : config.text;
    for (int edit = 0; edit < 6; ++edit) {
      const std::string key =
          cat(std::vector{"data", "train", "preview"}[random.below(3)], ".", "abc"[random.below(3)]);
      SCOPED_TRACE(cat("editing ", key, " in\n", text));
      const bool had_breaks = text.find('\n') != std::string::npos;
      if (random.below(3) == 0) {
        config.values.erase(key);
        text = without_yaml_key(text, key);
      } else {
        text = with_yaml_key(text, key, config.values[key] = RandomConfig::any_value(random));
      }

      const std::map<std::string, TypedValue> read = typed_keys(text);
      ASSERT_EQ(read.size(), config.values.size());
      for (const auto& [name, value] : config.values)
        ASSERT_EQ(to_flow_yaml(read.at(name)), to_flow_yaml(parse_yaml(value)));
      for (const std::string& comment : config.comments) ASSERT_THAT(text, HasSubstr(comment));
      ASSERT_EQ(text.starts_with("\xEF\xBB\xBF"), is_windows);
      if (!had_breaks) break;  // nothing was left to show the line ending
      ASSERT_EQ(std::ranges::count(text, '\r'), is_windows ? std::ranges::count(text, '\n') : 0);
    }
  }
}

}  // namespace
}  // namespace calotype
