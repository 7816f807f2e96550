#include "core/encoders/byte_encoder.h"

#include "core/base/text.h"
#include "core/nn/attention.h"

namespace calotype {
namespace {

constexpr int64_t kPaddingByte = 256;
constexpr int64_t kByteHeadSize = 32;
constexpr double kByteNormEpsilon = 1e-6;

}  // namespace

class ByteEncoder::Block : public Module {
 public:
  explicit Block(int64_t width)
      : attention_norm_(add<LayerNorm>("norm1", width, kByteNormEpsilon)),
        qkv_(add<Linear>("qkv", width, 3 * width)),
        output_(add<Linear>("proj", width, width)),
        mlp_norm_(add<LayerNorm>("norm2", width, kByteNormEpsilon)),
        expand_(add<Linear>("fc1", width, 2 * width)),
        contract_(add<Linear>("fc2", 2 * width, width)) {}

  /// [B, T, D] -> the same
  Tensor forward(const Tensor& tokens) const {
    const Tensors qkv = qkv_.forward(attention_norm_.forward(tokens))
                            .unflatten(-1, {3, -1, kByteHeadSize})
                            .permute({2, 0, 3, 1, 4})
                            .unbind();  // 3 x [B, H, T, d]
    const Tensor x = tokens + output_.forward(attention(qkv[0], qkv[1], qkv[2]).transpose(1, 2).flatten(2));
    return x + contract_.forward(at::silu(expand_.forward(mlp_norm_.forward(x))));
  }

 private:
  const LayerNorm& attention_norm_;
  const Linear& qkv_;
  const Linear& output_;
  const LayerNorm& mlp_norm_;
  const Linear& expand_;
  const Linear& contract_;
};

ByteEncoder::ByteEncoder(int64_t length, int64_t width, int64_t depth)
    : length_(length),
      bytes_(add<Embedding>("embedding", kPaddingByte + 1, width, Init::normal(1))),
      positions_(add_parameter("position_embedding", {length, width}, Init::normal(0.5))),
      norm_(add<LayerNorm>("norm", width, kByteNormEpsilon)) {
  for (int64_t index = 0; index < depth; ++index)
    blocks_.push_back(&add_block<Block>(cat("blocks.", index), width));
}

Tensor ByteEncoder::forward(const std::vector<std::string>& prompts, Pass& pass) const {
  std::map<std::string, int64_t> distinct;
  std::vector<int64_t> rows;
  std::vector<int64_t> ids;
  for (const std::string& prompt : prompts) {
    const auto [entry, is_new] = distinct.try_emplace(prompt, std::ssize(distinct));
    rows.push_back(entry->second);
    for (int64_t at = 0; is_new && at < length_; ++at)
      ids.push_back(at < std::ssize(prompt) ? static_cast<unsigned char>(prompt[at]) : kPaddingByte);
  }
  Tensor x =
      (bytes_.forward(at::tensor(ids).view({-1, length_}).to(pass.device)) + positions_.value).to(pass.dtype);
  for (const Block* block : blocks_)
    x = pass.blocks.run(*block, {x},
                        [block](const Tensors& inputs) { return Tensors{block->forward(inputs[0])}; })[0];
  return norm_.forward(x).index_select(0, at::tensor(rows).to(pass.device));
}

}  // namespace calotype
