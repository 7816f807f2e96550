#include "core/encoders/dinov2.h"
#include "tests/encoders/expectations.h"
#include "tests/support/hub.h"

namespace calotype::test {
namespace {

using RealDinov2 = WithRealDinov2;

TEST_F(RealDinov2, MatchesTransformersOnRealPictures) {
  const TensorMap& cases = reference_tensors("dinov2_small");
  const auto teacher = load_vision_teacher("facebook/dinov2-small", {});
  const auto picture = [&](const std::string& name) { return cases.at(name + ".image") / 255; };
  const auto patches = is_relatively_near(teacher->patch_features({picture("bird"), picture("truck")}),
                                          at::cat({cases.at("bird.patches"), cases.at("truck.patches")}));
  EXPECT_TRUE(patches);
  RecordProperty("patches", patches.message());
  for (const std::string name : {"bird", "truck", "boot"}) {
    const Tensor pooled = dynamic_cast<const Dinov2&>(*teacher).pooled_features(picture(name).unsqueeze(0));
    const auto near = is_relatively_near(pooled, cases.at(name + ".pooled"));
    EXPECT_TRUE(near) << name;
    RecordProperty(name, near.message());
  }
}

}  // namespace
}  // namespace calotype::test
