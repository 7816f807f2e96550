#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/published_config.h"
#include "core/text/subword_model.h"

// What a tokenizer.json does to text before its model sees it, and to the ids afterwards. A new kind of
// stage is a branch in one of these readers.
namespace calotype {

using Normalizer = std::function<std::string(std::string_view)>;
/// Cuts a piece of text into smaller ones, which it may also respell.
using PreTokenizer = std::function<std::vector<std::string>(std::string_view)>;

/// The tokens that are put around every text.
struct TokenTemplate {
  TokenIds before;
  TokenIds after;
};

/// In the order in which they apply. `stage` is a section of the file; `source` says which. All throw
/// InputError.
std::vector<Normalizer> read_normalizers(const Json& stage, const std::string& source);
std::vector<PreTokenizer> read_pre_tokenizers(const Json& stage, const std::string& source);
TokenTemplate read_token_template(const Json& stage, const std::string& source);

}  // namespace calotype
