#include "tests/flux2/fixture.h"

#include <png.h>

namespace calotype::test {

INSTANTIATE_TEST_SUITE_P(, Flux2, testing::ValuesIn(devices_to_test()), device_test_name);

fs::path flux2_reference(const std::string& relative) {
  return source_path("tests/reference/flux2") / relative;
}

const Tensor& flux2_case(const std::string& name) {
  return reference_tensors("flux2").at(name);
}

StoredTensors listed_tensors(const std::string& folder) {
  const Json shapes = read_json_file(flux2_reference(folder) / "tensors.json");
  StoredTensors listed;
  for (const auto& [name, shape] : shapes.items()) listed[name].shape = shape.get<Shape>();
  return listed;
}

PublishedConfig changed_config(const std::string& folder, const char* changes) {
  Json values = read_json_file(flux2_reference(folder) / "config.json");
  values.merge_patch(Json::parse(changes));
  return {values, "config.json"};
}

Image flux2_picture(const std::string& relative) {
  png_image png = {.version = PNG_IMAGE_VERSION};
  TORCH_CHECK(png_image_begin_read_from_file(&png, flux2_reference(relative).c_str()) != 0, "cannot open ",
              relative);
  png.format = PNG_FORMAT_RGB;
  Image image = Image::filled(static_cast<int>(png.width), static_cast<int>(png.height), 3, 0);
  TORCH_CHECK(png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr) != 0, "cannot read ",
              relative);
  return image;
}

Tensor encode_reference(const Image& picture, const Autoencoder& autoencoder) {
  Tensor pixels = to_tensor(picture).unsqueeze(0);
  for (const int64_t axis : {2, 3}) {
    const int64_t excess = pixels.size(axis) % autoencoder.compression();
    pixels = pixels.narrow(axis, excess / 2, pixels.size(axis) - excess);
  }
  return autoencoder.encode(to_signed_unit(pixels));
}

Flux2::Flux2() {
  load_weights(transformer, stored.weights, {device()}, "The fixture");
}

std::shared_ptr<Flux2Autoencoder> Flux2::autoencoder(std::optional<Tiling> tiling) {
  return Flux2Autoencoder::load(flux2_reference("model/vae"), {device()}, tiling);
}

Tensor Flux2::dit_output(Pass& pass) const {
  return transformer.forward(input("dit.x"), flux2_case("dit.img_ids")[0], input("dit.context"),
                             input("dit.sigma"), pass);
}

Tensor Flux2::dit_output(const std::shared_ptr<LoraAdapter>& adapter, double strength) {
  Pass pass = new_pass();
  if (adapter) pass.adapters = pass.adapters.with(adapter, transformer, strength);
  return dit_output(pass);
}

std::shared_ptr<LoraAdapter> Flux2::lora_at(const fs::path& path) {
  return read_lora(path, transformer, native, device());
}

}  // namespace calotype::test
