#include "core/encoders/vision_teacher.h"

#include <ATen/core/grad_mode.h>

#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/dinov2.h"
#include "core/encoders/radio.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"

namespace calotype {

Tensor VisionTeacher::patch_features(const Tensors& pictures) const {
  std::map<Shape, std::vector<size_t>> by_size;
  for (size_t i = 0; i < pictures.size(); ++i) by_size[pictures[i].sizes().vec()].push_back(i);

  const at::NoGradGuard frozen;
  Tensors batches;
  for (const auto& [size, members] : by_size) {
    if (size.size() != 3 || size[1] % kCell != 0 || size[2] % kCell != 0) {
      throw std::invalid_argument(cat("a teacher needs [C, 16h, 16w] pictures, not ", format_shape(size)));
    }
    Tensors batch;
    for (const size_t member : members) batch.push_back(pictures[member]);
    batches.push_back(as_input(at::stack(batch)));
  }
  batches = batch_features(std::move(batches));
  Tensors features(pictures.size());
  auto next = batches.begin();
  for (const auto& [size, members] : by_size) {
    const Tensors described = next++->unbind();

    for (size_t i = 0; i < members.size(); ++i) features[members[i]] = described[i];
  }
  return at::cat(features).to(at::kFloat);
}

void VisionTeacher::load_frozen(const StoredTensors& stored, const Placement& placement,
                                const std::string& source, const std::vector<std::string>& exact) {
  placement_ = placement;
  load_weights(*this, stored, placement, source);
  StoredTensors wide;
  for (const std::string& name : exact) wide[name] = stored.at(name);
  load_fitting_weights(*this, wide, {placement.device, at::kFloat, placement.piece});
}

Tensor VisionTeacher::as_input(const Tensor& pictures) const {
  return pictures.to(placement_.device, at::kFloat).expand({-1, 3, -1, -1});
}

std::shared_ptr<VisionTeacher> load_vision_teacher(const std::string& path_or_name,
                                                   const Placement& placement, const FetchOptions& fetch) {
  const fs::path path = model_files(path_or_name, fetch);
  if (!fs::is_directory(path) && is_torch_archive(map_weights_file(path)->bytes())) {
    const TorchArchive archive = read_torch_archive(path);
    if (archive.values.contains("args")) {
      return Radio::load({archive.values["args"], path.string() + ": args"}, model_weights(archive, path),
                         placement, path.string());
    }
  }
  const PublishedConfig config = PublishedConfig::beside(path);
  if (config.has("args"))
    return Radio::load(config.section("args"), read_weights(path), placement, path.string());
  if (config.text("model_type", "") == "dinov2") return Dinov2::load(path, placement);
  throw InputError(cat(path_or_name,
                       " is neither DINOv2 (without registers) nor RADIO. Name one of those, such as ",
                       "facebook/dinov2-base."));
}

}  // namespace calotype
