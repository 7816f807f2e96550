#include "core/families/shared/text_parts.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/shared/model_parts.h"
#include "core/families/shared/spec_rules.h"

namespace calotype {

Json new_text_encoder(const Settings& settings, const Json& published, int64_t tiny_tokens) {
  return settings.get("model.preset") == kTinyPreset ? Json{{"tokens", tiny_tokens}} : published;
}

void adopt_text_keys(Json& text, const fs::path& path, std::optional<int64_t> tokens, int64_t usual_tokens) {
  if (!path.empty()) text = {{"tokens", usual_tokens}, {"path", path.string()}};
  if (tokens) text["tokens"] = *tokens;
}

std::optional<int64_t> pretrained_text_width(const Json& text, const Settings& settings,
                                             const std::function<int64_t()>& open) {
  if (!text.contains("path")) return std::nullopt;
  try {
    return open();
  } catch (const InputError& error) {
    settings.refuse("model.text_encoder", cat("cannot be used: ", error.what()));
  }
}

std::shared_ptr<ByteEncoder> add_byte_encoder(Model& model, int64_t width) {
  constexpr int64_t kDepth = 1;
  const Json& text = model.description().text_encoder;
  if (text.contains("path")) return nullptr;
  auto encoder = std::make_shared<ByteEncoder>(text.at("tokens").get<int64_t>(), width, kDepth);
  model.add_part(kTextEncoder, encoder, trained_on(model.compute()));
  return encoder;
}

void check_text_width(const Model& model, int64_t width, int64_t wanted, const std::string& remedy,
                      const std::string& network) {
  if (width == wanted) return;
  throw InputError(cat("The text encoder of ", model.description().text_encoder.at("path").get<std::string>(),
                       " gives ", width, " channels, but the ", network, " takes ", wanted, ". ", remedy));
}

}  // namespace calotype
