#include "core/config/yaml_text.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <set>

#include "core/base/text.h"

namespace calotype {
namespace {

// Aliases can multiply a short file without end.
constexpr int kMostYamlValues = 100'000;
constexpr int kDeepestYaml = 16;
constexpr size_t kYamlBytesInAValue = 100;  // longer text counts as several

/// yaml-cpp reads a stray comma as an empty document, over and over, until memory runs out.
struct StuckParserWatch : YAML::EventHandler {
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "a stray character");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {
  }
  void OnMapEnd() override {}

  int last_start = -1;
};

std::vector<YAML::Node> load_documents(const std::string& text) {
  std::istringstream stream(text);
  StuckParserWatch watch;
  for (YAML::Parser parser(stream); parser.HandleNextDocument(watch);) continue;
  return YAML::LoadAll(text);
}

TypedValue convert_node(const YAML::Node& node, int depth, int& values_left) {
  TypedValue value{.line = node.Mark().line + 1};
  if (depth > kDeepestYaml || --values_left < 0) {
    throw YamlError("this is too large or too deeply nested to be a config", value.line);
  }
  if (node.IsScalar()) {
    value.kind = TypedValue::Kind::Scalar;
    value.text = node.Scalar();
    values_left -= static_cast<int>(value.text.size() / kYamlBytesInAValue);
  } else if (node.IsSequence()) {
    value.kind = TypedValue::Kind::List;
    for (const auto& item : node) value.items.push_back(convert_node(item, depth + 1, values_left));
  } else if (node.IsMap()) {
    value.kind = TypedValue::Kind::Mapping;
    for (const auto& pair : node) {
      TypedValue& item = value.items.emplace_back(convert_node(pair.second, depth + 1, values_left));
      item.name = pair.first.IsScalar() ? pair.first.Scalar() : "?";
      values_left -= static_cast<int>(item.name.size() / kYamlBytesInAValue);
      item.line = pair.first.Mark().line + 1;
    }
  }
  return value;
}

bool is_blank_or_comment(const std::string& line) {
  return trim(line).empty() || trim(line).starts_with('#');
}

/// yaml-cpp trips over the bare CR of old Mac files, and over tabs on lines that hold no value.
std::string tidied(std::string text) {
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    if (is_blank_or_comment(line)) std::ranges::replace(line, '\t', ' ');
  }
  return join(lines, "\n");
}

/// What pasting leaves behind would otherwise be reported far from its cause, or be taken for part of a key.
void refuse_pasted_characters(const std::string& text) {
  const std::string hard_space = "\xC2\xA0";
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    if (is_blank_or_comment(line)) continue;
    const std::string rest = line.substr(line.find_first_not_of(' '));
    if (rest.starts_with('\t'))
      throw YamlError("this line is indented with a tab; YAML needs spaces", number);
    if (rest.starts_with(hard_space)) {
      throw YamlError(
          "this line is indented with non-breaking spaces, as web pages paste them; type plain ones", number);
    }
    if (const size_t end = rest.find_first_of(": '\"");
        end != std::string::npos && rest.substr(end).starts_with(":" + hard_space))
      throw YamlError("a non-breaking space follows the colon, as web pages paste them; type a plain one",
                      number);
    if (line.starts_with("```"))
      throw YamlError("this is a Markdown fence, not YAML; remove the lines of ```", number);
  }
}

bool needs_quotes(const std::string& text) {
  static const std::set<std::string> kWords = {"",   "true", "false", "yes", "no",
                                               "on", "off",  "y",     "n",   "null"};
  if (kWords.contains(lower_ascii(text))) return true;
  const bool starts_plainly = std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '/';
  return !starts_plainly || !std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.' || letter == '/';
  });
}

std::string double_quoted(const std::string& text) {
  std::string result = "\"";
  for (const char letter : text) {
    const int byte = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\') result += '\\';
    if (byte < 0x20 || byte == 0x7f) {
      result += cat("\\x", std::hex, std::setfill('0'), std::setw(2), byte);
    } else {
      result += letter;
    }
  }
  return result + '"';
}

}  // namespace

TypedValue parse_yaml(const std::string& text) {
  refuse_pasted_characters(text);
  try {
    std::vector<YAML::Node> documents = load_documents(tidied(text));
    TypedValue result;
    int values_left = kMostYamlValues;
    for (const YAML::Node& document : documents) {
      if (document.IsNull()) continue;
      if (result.kind != TypedValue::Kind::Nothing) {
        throw YamlError("a second YAML document starts here; remove the `---` above it",
                        document.Mark().line + 1);
      }
      result = convert_node(document, 0, values_left);
    }
    return result;
  } catch (const YAML::Exception& error) {
    throw YamlError(
        cat("not valid YAML (", printable(error.msg),
            "). Check the indentation and brackets, and put text that holds `: ` or `\\` in 'single quotes'"),
        error.mark.line + 1);
  }
}

std::string to_yaml_value(const Json& value) {
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    return needs_quotes(text) ? double_quoted(text) : text;
  }
  if (value.is_structured()) {
    std::vector<std::string> items;
    for (const auto& [name, item] : value.items()) {
      items.push_back((value.is_object() ? name + ": " : "") + to_yaml_value(item));
    }
    return value.is_object() ? cat("{", join(items, ", "), "}") : cat("[", join(items, ", "), "]");
  }
  std::string text = value.dump();
  if (value.is_number_float() && text.find('.') == std::string::npos && text.find('e') != std::string::npos) {
    text.insert(text.find('e'), ".0");
  }
  return text;
}

}  // namespace calotype
