#include "app/worker/serve_protocol.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <iostream>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/checkpoint_index.h"

namespace calotype {
namespace {

constexpr size_t kLongestLine = 1 << 20;

std::string word_of(const std::string& key, const Json& value) {
  if (value.is_structured())
    throw InputError(cat(key, " must be a text or a number, not a list or an object."));
  return value.is_string() ? value.get<std::string>() : to_json_text(value);
}

std::string whole_number(const std::string& key, const std::string& word, int64_t least, int64_t most) {
  const bool is_whole =
      !word.empty() && word.size() < 19 && word.find_first_not_of("0123456789") == std::string::npos;
  if (is_whole && std::stoll(word) >= least && std::stoll(word) <= most) return word;
  throw InputError(cat(key, " must be a whole number from ", format_count(least), " to ", format_count(most),
                       ", but is '", printable(word), "'."));
}

std::string checked_word(const std::string& key, const Json& value) {
  std::string word = word_of(key, value);
  if (key == "seed") return whole_number(key, word, 0, 999'999'999'999'999'999);
  if (key == "width" || key == "height") return whole_number(key, word, 1, 16384);
  if (key == "frames") return whole_number(key, word, 1, 4096);
  const auto expect_one_of = [&](const std::vector<std::string>& choices) {
    if (std::ranges::count(choices, word) == 0)
      throw InputError(cat(key, " must be ", join(choices, " or "), ", but is '", printable(word), "'."));
  };
  if (key == "weights") expect_one_of({"ema", "live"});
  if (key == "watch") expect_one_of({"estimate", "state", "none"});
  if (word.empty() && (key == "out" || key == "image")) throw InputError(key + " must not be empty.");
  return word;
}

Json describe_option(const Field& field, const Json& value) {
  const std::array<const char*, 6> types = {"boolean", "integer", "number", "text", "path", "record"};
  return {{"name", field.name()},     {"label", field.label},
          {"help", field.help},       {"type", types.at(static_cast<size_t>(field.type))},
          {"choices", field.choices}, {"allowed", field.allowed()},
          {"default", value}};
}

const char* use_of_image(const Model& model) {
  if (model.reconstructs()) return "original";
  if (model.first_frame() != FirstFrame::Never) return "first_frame";
  return model.takes_references() ? "reference" : "none";
}

}  // namespace

void send_message(const std::string& type, Json fields) {
  fields["type"] = type;
  if (!(std::cout << to_json_text(fields) << '\n' << std::flush)) std::_Exit(kExitFailure);  // nobody listens
}

std::optional<Json> DrawQueue::next() {
  while (waiting_.empty() && !is_closed_) read_some(true);
  if (waiting_.empty()) return std::nullopt;
  std::optional<Json> draw(std::in_place, std::move(waiting_.front()));
  waiting_.pop_front();
  current_id_ = draw->value("id", Json());
  is_cancelled_ = false;
  return draw;
}

bool DrawQueue::is_cancelled() {
  while (!is_closed_ && read_some(false)) continue;
  return is_cancelled_;
}

bool DrawQueue::has_waiting() {
  while (!is_closed_ && read_some(false)) continue;
  return !waiting_.empty();
}

bool DrawQueue::read_some(bool waits) {
  pollfd input = {STDIN_FILENO, POLLIN, 0};
  if (::poll(&input, 1, waits ? -1 : 0) <= 0) return false;
  std::array<char, 1 << 16> bytes;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, bytes.data(), bytes.size()));
  is_closed_ = count <= 0;
  unfinished_line_ += is_closed_ ? std::string_view("\n") : std::string_view(bytes.data(), count);
  for (size_t end = 0; (end = unfinished_line_.find('\n')) != std::string::npos;) {
    if (!std::exchange(is_in_long_line_, false)) take_line(unfinished_line_.substr(0, end));
    unfinished_line_.erase(0, end + 1);
  }
  if (unfinished_line_.size() > kLongestLine) {
    unfinished_line_.clear();
    if (!std::exchange(is_in_long_line_, true))
      send_message("error",
                   {{"id", nullptr}, {"error", "A request may have up to 1 MB."}, {"bad_input", true}});
  }
  return true;
}

void DrawQueue::take_line(const std::string& line) {
  if (trim(line).empty()) return;
  Json id;
  try {
    Json request = parse_json(line, "The request");
    if (!request.is_object()) throw InputError("A request must be a JSON object.");
    id = request.value("id", Json());
    const Json type = request.value("type", Json());
    if (type != "draw" && type != "cancel") throw InputError("A request's type must be draw or cancel.");
    type == "draw" ? waiting_.push_back(std::move(request)) : cancel(id);
  } catch (const InputError& error) {
    send_message("error", {{"id", id}, {"error", error.what()}, {"bad_input", true}});
  }
}

void DrawQueue::cancel(const Json& id) {
  is_cancelled_ |= id.is_null() || id == current_id_;
  for (Json& draw : std::exchange(waiting_, {})) {
    if (const Json own = draw.value("id", Json()); id.is_null() || id == own) {
      send_message("cancelled", {{"id", own}});
    } else {
      waiting_.push_back(std::move(draw));
    }
  }
}

WorkerRequest flags_of_draw(WorkerRequest flags, const Json& draw) {
  const std::vector<std::string> keys = {"out",   "watch",    "prompt", "negative", "label",
                                         "image", "seed",     "width",  "height",   "frames",
                                         "steps", "guidance", "set",    "weights",  "lora_strength"};
  for (const auto& [key, value] : draw.items()) {
    if (key == "type" || key == "id" || value.is_null()) continue;
    if (std::ranges::count(keys, key) == 0) {
      const auto near = closest_match(key, keys);
      throw InputError(
          cat("A draw has no key '", printable(key), "'. ",
              near ? cat("Did you mean '", *near, "'?") : cat("It takes ", join(keys, ", "), ".")));
    }
    if (key == "set") {
      if (!value.is_object()) throw InputError(R"(set must be an object, such as {"solver": "heun"}.)");
      for (const auto& [name, option] : value.items())
        flags.add("set", cat(name, "=", word_of(name, option)));
    } else if (key == "image" && value.is_array()) {
      for (const Json& file : value) flags.add(key, checked_word(key, file));
    } else {
      flags.add(key == "lora_strength" ? "lora-strength" : key, checked_word(key, value));
    }
  }
  if (!flags.has("out")) throw InputError("A draw needs `out`, a folder for its pictures.");
  return flags;
}

Json describe_served_model(const RequestedModel& requested, const WorkerRequest& flags) {
  const Model& model = *requested.model;
  const ModelDescription& description = model.description();
  std::vector<std::string> classes;
  classes.reserve(description.class_count);
  for (int64_t label = 0; label < description.class_count; ++label)
    classes.push_back(description.class_name(label));
  const CheckpointFolder checkpoint(requested.source.path);
  const bool has_average =
      checkpoint.is_checkpoint() && std::ranges::any_of(checkpoint.roles(), [](const std::string& role) {
        return role.ends_with(averaged_role(""));
      });
  const Settings& settings = requested.settings;
  Json options = Json::array();
  for (const Field* field : settings.schema().fields_of("sample")) {
    if (field->name() != "steps" && field->name() != "guidance")
      options.push_back(describe_option(*field, settings.get(field->key)));
  }
  const auto given_or = [&](const char* flag, int64_t usual) {
    return flags.has(flag) ? int64_t{std::stoll(flags.get(flag))} : usual;
  };
  return {{"model", requested.source.path.string()},
          {"family", description.family},
          {"device", model.compute().device.str()},
          {"precision", settings.get("train.precision")},
          {"classes", classes},
          {"reads_prompts", classes.empty() && !model.reconstructs()},
          {"image", use_of_image(model)},
          {"needs_image", model.reconstructs() || model.first_frame() == FirstFrame::Required},
          {"size_multiple", model.size_multiple()},
          {"frame_rate", description.frame_rate},
          {"has_average", has_average},
          {"has_lora", !description.lora.is_null() || !requested.added_loras.empty()},
          {"defaults",
           {{"seed", given_or("seed", 0)},
            {"width", given_or("width", description.size.width)},
            {"height", given_or("height", description.size.height)},
            {"frames", model.reconstructs() ? 0 : description.frames},
            {"steps", settings.get("sample.steps")},
            {"guidance", settings.get("sample.guidance")}}},
          {"options", options}};
}

}  // namespace calotype
