#pragma once

#include "core/encoders/byte_encoder.h"
#include "core/train/model.h"

// For models that read prompts. `text` is ModelDescription::text_encoder: {"tokens": a length, "path": a
// pretrained encoder}, or without a path for the built-in one, which reads bytes.
namespace calotype {

/// The `text` of a new model: the built-in encoder for the `tiny` preset, and else the published one.
Json new_text_encoder(const Settings& settings, const Json& published, int64_t tiny_tokens = 32);

/// Changes `text` as model.text_encoder (`path`) and model.text_tokens ask, where they do. `usual_tokens` is
/// the length that goes with another encoder.
void adopt_text_keys(Json& text, const fs::path& path, std::optional<int64_t> tokens, int64_t usual_tokens);

/// What `open` says is the width of a pretrained encoder's states; nothing for the built-in one. An
/// InputError of its own is blamed on model.text_encoder.
std::optional<int64_t> pretrained_text_width(const Json& text, const Settings& settings,
                                             const std::function<int64_t()>& open);

/// Adds the built-in encoder as a trained part. Null for a model with a pretrained one.
std::shared_ptr<ByteEncoder> add_byte_encoder(Model& model, int64_t width);

/// Throws InputError if a pretrained encoder's `width` is not the `wanted` one of the model's `network`.
void check_text_width(
    const Model& model, int64_t width, int64_t wanted,
    const std::string& remedy = "Name the pipeline of its own size with model.text_encoder.",
    const std::string& network = "transformer");

}  // namespace calotype
