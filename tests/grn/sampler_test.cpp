#include "core/families/grn/schedule.h"
#include "tests/grn/fixture.h"

namespace calotype::test {
namespace {

/// A sampler's result and all that it reported.
struct Refined {
  Refined(const Model& model, const SampleRequest& request)
      : result(model.sample(request, [this](const SamplerStep& step) { steps.push_back(step); })) {}

  /// [steps, n]
  Tensor curve(const std::string& name) const {
    Tensors values;
    for (size_t step = 0; step + 1 < steps.size(); ++step) values.push_back(steps[step].curves.at(name));
    return at::stack(values).cpu();
  }

  std::vector<SamplerStep> steps;
  Tensor result;
};

/// Latents [n, C, ...] -> [n T, D]
Tensor digits_in(const grn::Codec& codec, const Tensor& latents) {
  return codec.digits_of(by_token(latents));
}

/// [n, f, H, W, 3]
Tensor decoded_levels(const Model& model, const Tensor& latents) {
  Tensors clips;
  for (const Clip& clip : model.decode_clips(latents)) {
    Tensors frames(clip.size());
    std::ranges::transform(clip, frames.begin(), [](const Image& frame) { return to_tensor(frame); });
    clips.push_back(at::stack(frames));
  }
  return at::stack(clips).permute({0, 1, 3, 4, 2});
}

SampleRequest class_request(const Json& stored) {
  const std::map<std::string, std::string> schedules = {
      {"euler", "linear"}, {"cosine", "cosine"}, {"complexity_aware", "entropy"}};
  return {.labels = stored["labels"],
          .size = {64, 64},
          .seed = stored["seed"],
          .options = {{"steps", stored["num_sampling_steps"]},
                      {"schedule", schedules.at(stored["sampling_method"])},
                      {"guidance", stored["cfg"]},
                      {"guidance_low", stored["interval_min"]},
                      {"guidance_high", stored["interval_max"]},
                      {"temperature", stored["tau"]},
                      {"entropy_warmup", stored.value("complexity_aware_wp", Json())},
                      {"entropy_slope", stored.value("complexity_aware_k", Json())},
                      {"entropy_offset", stored.value("complexity_aware_b", Json())},
                      {"min_steps", stored.value("complexity_aware_tmin", Json())}}};
}

SampleRequest text_request(const Json& stored) {
  const std::string prompt = stored["prompt"];
  return {.size = {stored["width"], stored["height"]},
          .seed = stored["seed"],
          .options = {{"steps", stored["steps"]},
                      {"schedule", "cosine"},
                      {"guidance", stored["guidance"]},
                      {"guidance_low", stored["guidance_start"]},
                      {"temperature", stored["temperature"]},
                      {"shift", stored["shift"]}},
          .prompts = {prompt.substr(prompt.find('>') + 1)},  // the tag is left to the model
          .negative = stored["negative_prompt"],
          .frames = stored["frames"]};
}

TEST_P(Grn, TheClassSamplerDrawsTheAuthorsDigitsAtEveryStep) {
  for (const std::string name : {"sample_linear", "sample_cosine", "sample_entropy"}) {
    const Json& stored = grn_settings(name);
    const auto model = load_grn<grn::ClassModel>(open_grn(stored["checkpoint"]), {device()});
    const SampleRequest request = class_request(stored);
    const Refined refined(*model, request);
    const auto lengths = stored.value(
        "total_steps", std::vector<int64_t>(request.count(), stored["num_sampling_steps"].get<int64_t>()));
    ASSERT_EQ(refined.steps.size(), std::ranges::max(lengths) + 1) << name;
    const Tensor shares = refined.curve("share");
    for (int64_t sample = 0; sample < request.count(); ++sample) {
      const int64_t length = lengths[sample];
      EXPECT_EQ(shares.select(1, sample).isfinite().sum().item<int64_t>(), length);
      const auto theirs = [&](const char* what) {
        return grn_case(cat(name, ".", what)).select(1, sample).narrow(0, 0, length);
      };
      const auto ours = [&](Tensor SamplerStep::* member) {
        Tensors latents(length);
        for (int64_t step = 0; step < length; ++step) latents[step] = (refined.steps[step].*member)[sample];
        return digits_in(model->codec(), at::stack(latents));
      };
      expect_case(shares.select(1, sample).narrow(0, 0, length), theirs("p"), 1e-6, name + ".p");
      expect_case(ours(&SamplerStep::state), by_token(theirs("z_in")), 0, name + ".z_in");
      expect_case(ours(&SamplerStep::estimate), by_token(theirs("pick")), 0, name + ".pick");
      for (const bool has_label : {true, false}) {
        Pass pass = model->compute().pass();
        const Tensor labels =
            at::full({length}, has_label ? request.labels[sample] : 5, at::kLong).to(device());
        const Tensor logits =
            model->network().forward(ours(&SamplerStep::state), theirs("p").to(device()), labels, pass);
        expect_case(logits.unflatten(0, {-1, 4, 4}).permute({0, 3, 4, 1, 2}),
                    theirs(has_label ? "logits_cond" : "logits_uncond"), 1e-4, name + ".logits");
      }
    }
    if (stored.contains("entropy")) {
      expect_case(refined.curve("entropy")[3], at::tensor(stored["entropy"].get<std::vector<double>>()), 1e-4,
                  name + ".entropy");
    }
    expect_case(digits_in(model->codec(), refined.result), by_token(grn_case(name + ".digits")), 0,
                name + ".digits");
    expect_case(refined.result, name + ".latent", 0);
    expect_case(decoded_levels(*model, refined.result).squeeze(1), name + ".image", 1);
  }
}

TEST_P(Grn, TheTextSamplerDrawsTheAuthorsDigitsAtEveryStep) {
  for (const std::string name : {"sample_t2i", "sample_t2v", "sample_i2v", "sample_prefix"}) {
    const Json& stored = grn_settings(name);
    ModelSource source = open_grn(kGrnTextFile);
    source.description.network["attention"] = stored.value("attention", "joint");
    const auto model = load_grn<grn::TextModel>(source, {device()});
    SampleRequest request = text_request(stored);
    const bool has_first_frame = stored.contains("first_frame");
    if (has_first_frame) {  // tests/grn_runs starts from the picture
      const Tensor digits = by_token(grn_case(name + ".first_digits").unsqueeze(0));
      request.references = {{model->codec().latents_of(digits.unsqueeze(0)).reshape({3, 1, 3, 2})}};
    }
    const Refined refined(*model, request);
    ASSERT_EQ(refined.steps.size(), stored["steps_run"].get<size_t>() + 1) << name;
    expect_case(refined.curve("share").squeeze(1), name + ".p", 1e-6);
    const grn::Grid grid = grn::grid_of(refined.result[0]);
    const int64_t given = has_first_frame ? grid.frame_tokens() : 0;
    for (int64_t step = 0; step < stored["steps_run"]; ++step) {
      const Tensor state = digits_in(model->codec(), refined.steps[step].state);
      const Tensor guess = digits_in(model->codec(), refined.steps[step].estimate);
      expect_case(state.slice(0, given), by_token(grn_case(name + ".z_in").narrow(0, step, 1)), 0,
                  name + ".z_in");
      expect_case(guess.slice(0, given), grn_case(name + ".pick")[step], 0, name + ".pick");
      for (const bool has_prompt : {true, false}) {
        Pass pass = model->compute().pass();
        const Tensor text = grn_case(name + (has_prompt ? ".text" : ".negative_text")).to(device());
        const Tensor logits = model->network().forward(
            state, text, grn_case(name + ".p").narrow(0, step, 1).to(device()), {{grid, text.size(0)}}, pass);
        expect_case(logits.slice(0, given).mT(),
                    grn_case(name + (has_prompt ? ".logits_cond" : ".logits_uncond"))[step], 1e-4,
                    name + ".logits");
      }
      if (step == 0) continue;
      const Tensor changed = grn_case(name + ".pick")[step] != grn_case(name + ".pick")[step - 1];
      expect_case(refined.steps[step].changes.flatten().slice(0, given), changed.mean(1, false, at::kFloat),
                  1e-6, name + ".changes");
    }
    expect_case(refined.curve("entropy").squeeze(1), name + ".entropy", 1e-4);
    expect_case(refined.result[0], name + ".latent", 0);
    expect_case(decoded_levels(*model, refined.result)[0], name + ".frames", 1);
  }
}

TEST_P(Grn, FittedConstantsSpreadTheStepsAndGiveTheSameSamplesAgain) {
  const auto model = load_grn<grn::TextModel>(open_grn(kGrnTextFile), {device()});
  SampleRequest request = text_request(grn_settings("sample_t2i"));
  request.options.update({{"schedule", "entropy"}, {"steps", 9}, {"entropy_warmup", 2}, {"min_steps", 4}});
  EXPECT_THAT(refusal_of([&] { model->check_request(request); }), HasSubstr("at least 8 samples"));
  request.prompts = {"a", "a fox", "a bird", "a boat", "the snow", "the lake", "red", "blue"};
  const Refined fitted(*model, request);
  const Tensor lengths = fitted.curve("entropy").isfinite().sum(0);
  EXPECT_EQ(lengths[fitted.curve("entropy")[2].argmin()].item<int64_t>(), 4);
  EXPECT_EQ(lengths[fitted.curve("entropy")[2].argmax()].item<int64_t>(), 9);

  request.options.update(Json(fitted.steps[2].fitted));
  const Refined again(*model, request);
  EXPECT_TRUE(again.steps[2].fitted.empty());
  EXPECT_TRUE(is_near(again.result, fitted.result, 0));
}

TEST(GrnSchedule, WithAllItsStepsTheTextNetworksEntropyScheduleIsItsCosine) {
  const grn::Manner manner = grn::Manner::of({});
  const grn::Schedule cosine({.steps = 50}, {.schedule = "cosine", .shift = 2}, manner);
  grn::Schedule guided({.steps = 50}, {.schedule = "entropy", .shift = 2}, manner);
  guided.follow({100, 0}, 0.9);
  for (int64_t step = 5; step < 50; ++step)
    EXPECT_DOUBLE_EQ(guided.share_after(step), cosine.share_after(step));
  guided.follow({100, 0}, 0.2);
  EXPECT_EQ(guided.steps(), 25);
  EXPECT_DOUBLE_EQ(guided.share_after(24), 0.95);
}

}  // namespace
}  // namespace calotype::test
