#pragma once

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/families/sana/model.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {

using testing::HasSubstr;

inline constexpr double kSanaOutputTolerance = 1e-4;
inline constexpr double kSanaGradientTolerance = 1e-3;

fs::path sana_reference(const std::string& relative);
const Tensor& sana_case(const std::string& name);
/// Within a share of the case's largest entry.
testing::AssertionResult matches_case(const Tensor& actual, const std::string& name,
                                      double tolerance = kSanaOutputTolerance);

/// In fp32: on the CPU, and on a GPU if there is one.
class Sana : public testing::TestWithParam<at::DeviceType> {
 protected:
  static at::Device device() { return GetParam(); }
  static Pass new_pass(at::ScalarType dtype = at::kFloat) { return {device(), dtype, BlockRunner()}; }
  static Tensor input(const std::string& name) { return sana_case(name).to(device()); }
  /// From a folder of the fixture.
  static std::shared_ptr<sana::Transformer> transformer_in(const std::string& folder);
  static std::shared_ptr<sana::Discriminator> stored_heads();
  /// The `dit.*` inputs, at these times.
  static sana::Condition dit_condition(const std::string& times);
  /// Under the authors' instruction, whose tokens are taken from the stored ids.
  static sana::PromptEncoder::Tokens instructed_tokens(const std::string& prompt,
                                                       int64_t length = sana::kPromptLength);
  static sana::Text instructed(const std::vector<std::string>& prompts, Pass& pass);
};

const sana::PromptEncoder& sana_prompt_encoder();

}  // namespace calotype::test
