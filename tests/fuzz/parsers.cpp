#include "tests/fuzz/parsers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/config/loader.h"
#include "core/config/yaml_edit.h"
#include "core/families/catalog.h"
#include "core/formats/byte_reader.h"
#include "core/formats/idx.h"
#include "core/formats/safetensors.h"
#include "core/formats/weights.h"
#include "core/formats/zip_index.h"
#include "core/run/events.h"
#include "core/text/tokenizer.h"
#include "tests/archives/archive_builder.h"
#include "tests/fuzz/mutations.h"

namespace calotype::test {
namespace {

using Seeds = std::vector<std::string>;

/// A line of a config that starts so is a comment to YAML, and is also given as an override.
constexpr std::string_view kOverrideMark = "#set ";

void require(bool holds, const std::string& property) {
  if (!holds) throw std::logic_error("It is not true that " + property);
}

/// Valid until the next call.
fs::path as_file(std::string_view bytes) {
  static File file = File::adopt(::memfd_create("input", MFD_CLOEXEC), "input");
  const fs::path path = cat("/proc/self/fd/", file.descriptor());
  write_file(path, bytes);
  return path;
}

std::function<Seeds()> fixtures(const std::vector<std::string>& names) {
  return [names] {
    Seeds seeds;
    for (const std::string& name : names) seeds.push_back(read_file(source_path("tests/" + name)));
    return seeds;
  };
}

/// The sanitizers do not see the end of a mapped file, so that is checked here.
void check_tensors(const StoredTensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    require(tensor.bytes.size() == element_count(tensor.shape).value() * element_size(tensor.dtype),
            "a tensor has the bytes of its shape");
    if (tensor.bytes.empty()) continue;
    const std::string_view holder = tensor.buffer ? *tensor.buffer : tensor.file->bytes();
    require(tensor.bytes.begin() >= holder.begin() && tensor.bytes.end() <= holder.end(),
            "a tensor lies within its file");
    hash_bytes(tensor.bytes);
  }
}

void try_safetensors(const std::string& bytes) {
  check_tensors(read_safetensors(as_file(bytes)).tensors);
}

std::string with_header_changed(const std::string& bytes, RandomStream& random) {
  if (bytes.size() < sizeof(uint64_t)) return bytes;
  const uint64_t length = std::min(ByteReader(bytes).number<uint64_t>(), bytes.size() - sizeof(uint64_t));
  const std::string header = with_value_changed(bytes.substr(sizeof(uint64_t), length), random);
  return little_endian<uint64_t>(header.size()) + header + bytes.substr(sizeof(uint64_t) + length);
}

void try_archive(const std::string& bytes) {
  if (bytes.starts_with("PK")) index_zip(bytes);  // on the heap, where the sanitizers see its end
  const TorchArchive archive = read_torch_archive(as_file(bytes));
  to_json_text(archive.values);
  for (const auto& [name, group] : archive.groups) check_tensors(group);
  model_weights(archive, "input");
}

Seeds pickle_seeds() {
  Seeds seeds = {pickled_dict({{"w", pickled_vector(1, 2, 2)}})};
  const std::string nested = "]q\x01(" + pickled_number(7) + pickled_text("text") + "N\x88h\x01" + "e";
  seeds.push_back(pickled_dict({{"state_dict", seeds[0]}, {"settings", nested}}));
  return seeds;
}

Seeds idx_seeds() {
  return {std::string("\0\0\x08\x02\0\0\0\x02\0\0\0\x03", 12) + "abcdef",
          read_file(fashion_mnist() / "t10k-labels-idx1-ubyte.gz")};
}

void try_idx(const std::string& bytes) {
  const IdxArray array = read_idx(as_file(bytes));
  require(std::ssize(array.values) == element_count(array.shape), "an array has the values of its shape");
}

void try_tokenizer(const std::string& bytes) {
  constexpr size_t kMostIds = 40;
  const Tokenizer tokenizer(parse_json(bytes, "input"), "input");
  const int64_t largest = tokenizer.largest_id();
  for (const char* prompt : {"", "a cab  a", " A fox's caf\u00E9,\n\u732B e\u0301 \U0001F98A 12</s> "}) {
    const TokenIds ids = tokenizer.encode(prompt, kMostIds);
    require(ids.size() <= kMostIds, "a prompt is cut to length");
    require(std::ranges::all_of(ids, [&](int64_t id) { return id >= 0 && id <= largest; }),
            "ids are within the vocabulary");
  }
}

void try_events(const std::string& bytes) {
  const fs::path file = as_file(bytes);
  const std::vector<Json> events = read_all_events(file);
  std::vector<Json> followed;
  for (EventReader reader(file); !reader.is_caught_up();)
    std::ranges::move(reader.read_more(700), std::back_inserter(followed));
  require(followed == events, "a log reads the same in pieces");
  const int64_t attempt = close_last_attempt(file);
  require(attempt >= 0 && attempt < INT64_MAX, "another attempt can follow");
  require(read_all_events(file) == events, "closing an attempt loses no event");
  if (std::ssize(events) < std::ranges::count(bytes, '\n')) throw InputError("A line was passed over.");
}

std::string with_event_changed(const std::string& bytes, RandomStream& random) {
  std::vector<std::string> lines = split(bytes, '\n');
  if (lines.empty()) return bytes;
  std::string& line = lines[random.below(lines.size())];
  line = with_value_changed(line, random);
  return join(lines, "\n");
}

Seeds config_seeds() {
  Seeds seeds;
  for (const char* name : {"quickstart", "nit/stamps", "flux2/garments", "wan/garments", "sana/garments",
                           "grn/garments-class", "grn/garments-text", "grn/tokenizer"})
    seeds.push_back(read_file(source_path(cat("configs/", name, ".yaml"))));
  return seeds;
}

void try_config(const std::string& bytes) {
  ConfigText config{.text = bytes, .file = "/nowhere/input.yaml"};
  for (const std::string& line : split(bytes, '\n')) {
    if (line.starts_with(kOverrideMark)) config.overrides.push_back(line.substr(kOverrideMark.size()));
  }
  ConfigReading reading;
  require(refusal_of([&] { reading = read_config(config, family_catalog()); }) == "(no error)",
          "problems are listed and not thrown");
  throw_problems(reading.problems);
  const ConfigReading stored = read_config({reading.settings.to_yaml(), config.file}, family_catalog());
  if (!stored.problems.empty()) require(false, "a stored config reads back: " + stored.problems[0].text());
  for (const SettingChange& change : changes_between(reading.settings, stored.settings))
    require(false, "a stored config says the same: " + change.text());
}

/// Far quicker than a whole config, for the syntax alone.
void try_yaml_edit(const std::string& bytes) {
  const std::string edited = without_yaml_key(with_yaml_key(bytes, "train.seed", "3"), "data.path");
  const std::map<std::string, TypedValue> keys = typed_keys(edited);
  require(keys.at("train.seed").text == "3" && !keys.contains("data.path"), "an edit takes effect");
}

Seeds yaml_seeds() {
  return {"data:\n  path: a # here\n  names: [a, 'b c']\ntrain: {seed: 1}\n",
          "%YAML 1.2\n---\nmodel: &m\n  text: |\n    a\nother: *m\ndata:\n  list:\n  - \"a\\n\"\n  - {b: "
          "!!str c}\n"};
}

std::string with_key_set(const std::string& bytes, RandomStream& random) {
  static const std::vector<std::string> values = split(
      "0 1 -1 2 3 7 0.5 1e-300 1e308 65536 2147483648 9223372036854775807 true false null auto a [] [0] "
      "[1,1] [a,a] {a:1} a=b * ~ 'a",
      ' ');
  static const std::vector<Field> fields = [] {
    std::vector<Field> all;
    for (const FamilySpec& family : family_catalog().families)
      std::ranges::copy(make_schema(family_catalog(), family).fields, std::back_inserter(all));
    return all;
  }();
  const Field& field = one_of(fields, random);
  const std::string& value = one_of(field.choices.empty() ? values : field.choices, random);
  return cat(bytes, "\n", kOverrideMark, field.key, "=", value, "\n");
}

}  // namespace

const std::vector<FuzzedParser>& fuzzed_parsers() {
  static const std::vector<FuzzedParser> parsers = {
      {"safetensors", fixtures({"reference/archives/expected.safetensors"}), try_safetensors,
       with_header_changed},
      {"archive",
       fixtures({"reference/archives/layouts.pt", "reference/archives/legacy.pt",
                 "reference/archives/protocol5.pt", "reference/archives/checkpoint.ckpt"}),
       try_archive, with_bytes_changed},
      {"pickle", pickle_seeds, [](const std::string& bytes) { try_archive(archive_of(bytes)); },
       with_bytes_changed},
      {"idx", idx_seeds, try_idx, with_bytes_changed},
      {"tokenizer",
       fixtures({"fuzz/every_stage.json", "reference/flux2/model/tokenizer/tokenizer.json",
                 "reference/wan/model/tokenizer/tokenizer.json",
                 "reference/sana/model/tokenizer/tokenizer.json"}),
       try_tokenizer, with_value_changed},
      {"events", fixtures({"stored_runs/format-1/events.jsonl"}), try_events, with_event_changed},
      {"yaml", yaml_seeds, try_yaml_edit, with_bytes_changed},
      {"config", config_seeds, try_config, with_key_set}};
  return parsers;
}

}  // namespace calotype::test
