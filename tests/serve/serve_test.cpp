#include <fcntl.h>

#include <set>

#include "tests/serve/served_model.h"

namespace calotype::test {
namespace {

using testing::IsEmpty;

/// The same as flags of `calotype sample`.
Words flags_like(const Json& draw) {
  const auto word = [](const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  Words flags;
  for (const auto& [key, value] : draw.items()) {
    if (key == "set") {
      for (const auto& [name, option] : value.items())
        flags = flags + Words{"--set", name + "=" + word(option)};
    } else {
      flags = flags + Words{key == "lora_strength" ? "--lora-strength" : "--" + key, word(value)};
    }
  }
  return flags;
}

/// The bytes of a picture, or of all of a clip's frames.
std::string bytes_drawn(const Json& done) {
  EXPECT_EQ(done["type"], "done") << done;
  std::string bytes;
  for (const Json& file : done.value("files", Json::array())) bytes += read_file(file.get<std::string>());
  return bytes;
}

std::string bytes_sampled(const fs::path& first) {
  std::string bytes;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(first.parent_path()), {}))
    bytes += read_file(file);
  return bytes;
}

/// In place, so that a process which has the files mapped sees it.
void zero_weights_in(const fs::path& folder) {
  const std::set<fs::path> kinds = {".safetensors", ".pth", ".ckpt"};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (kinds.contains(entry.path().extension()))
      File(entry.path(), O_RDWR).write_at(0, std::string(entry.file_size(), '\0'));
  }
}

class Serve : public ModelRun {
 protected:
  const fs::path klein = source_path("tests/reference/flux2/model");
  const Json fox = {{"prompt", "a fox"}, {"width", 64}, {"height", 64}, {"steps", 2}};
};

TEST_F(Serve, SaysWhatARunIsAndDrawsAsSampleDoesWithEitherWeights) {
  ASSERT_TRUE(succeeds(train({"ema.enabled=true", "optimizer.learning_rate=0.01"})));
  ServedModel served(workspace / "served", run.path(), {"--steps", "4"});
  const Json ready = served.ready();
  EXPECT_EQ(ready["model"], checkpoint_at(run, 12).path().string());
  EXPECT_EQ(ready["classes"].size(), 10);
  EXPECT_EQ(ready["reads_prompts"], false);
  EXPECT_EQ(ready["image"], "none");
  EXPECT_EQ(ready["has_average"], true);
  EXPECT_EQ(ready["defaults"]["steps"], 4);
  EXPECT_EQ(ready["defaults"]["width"], 28);
  EXPECT_THAT(ready["options"].dump(), HasSubstr("heun"));

  const Json plain = {{"label", ready["classes"][7]}, {"seed", 5}, {"steps", 4}};
  const Json other = {
      {"label", 2}, {"steps", 3}, {"weights", "live"}, {"set", {{"solver", "sde"}}}, {"width", 32}};
  const std::string first = bytes_drawn(served.draw(plain));
  EXPECT_EQ(first, bytes_sampled(draw(run.path(), flags_like(plain))));
  EXPECT_EQ(bytes_drawn(served.draw(other)), bytes_sampled(draw(run.path(), flags_like(other))));
  // Nothing of one draw stays for the next, and the server's flags are its defaults.
  EXPECT_EQ(bytes_drawn(served.draw({{"label", 7}, {"seed", 5}})), first);
  EXPECT_NE(bytes_drawn(served.draw({{"label", 7}, {"seed", 5}, {"weights", "live"}})), first);

  // Weights that can no longer be had leave the loaded ones.
  fs::remove_all(run.checkpoints());
  EXPECT_EQ(served.draw(plain)["type"], "error");
  EXPECT_EQ(served.draw({{"label", 7}, {"weights", "live"}})["type"], "done");
  EXPECT_TRUE(succeeds(served.close()));
}

TEST_F(Serve, ReportsEveryStepAndCompletesTheTrajectory) {
  ServedModel served(workspace / "served", klein);
  Json request = fox;
  request.update({{"steps", 4}, {"width", 70}});
  const int id = served.ask(request);
  served.await(id, {"traced", "error"});
  const Json started = served.await(id, {"started", "error"});
  EXPECT_EQ(started["width"], 64);
  EXPECT_THAT(started["warnings"].dump(), HasSubstr("rounded down"));
  std::vector<int> steps;
  for (const Json& step : served.messages(id, {"step"})) steps.push_back(step["step"]);
  EXPECT_THAT(steps, ElementsAre(0, 1, 2, 3, 4));
  EXPECT_TRUE(served.messages(id, {"step"})[0].contains("estimate"));

  std::set<std::string> pictures;
  for (const Json& step : served.messages(id, {"step", "late_step"})) {
    for (const char* view : {"estimate", "state"}) {
      if (step.contains(view)) pictures.insert(read_file(step[view].get<std::string>()));
    }
  }
  EXPECT_EQ(pictures.size(), 8);

  request["watch"] = "none";
  const int unwatched = served.ask(request);
  served.await(unwatched, {"traced", "error"});
  EXPECT_FALSE(fs::exists(workspace / "served" / cat(unwatched) / "steps"));
  EXPECT_EQ(bytes_drawn(served.await(unwatched, {"done"})), bytes_drawn(served.await(id, {"done"})));
}

TEST_F(Serve, IsCancelledBetweenStepsAndSurvivesBadRequests) {
  ServedModel served(workspace / "served", klein);
  const std::string expected = bytes_drawn(served.draw(fox));
  Json endless = fox;
  endless.update({{"steps", 1000}, {"width", 512}, {"height", 512}});
  const int running = served.ask(endless);
  const int waiting = served.ask(endless);
  served.await(running, {"step"});
  served.send_line(to_json_text({{"type", "cancel"}, {"id", waiting}}));
  served.await(waiting, {"cancelled"});
  EXPECT_THAT(served.messages(running, {"cancelled"}), IsEmpty());
  served.send_line(R"({"type": "cancel"})");
  EXPECT_EQ(served.await(running, {"done", "cancelled", "error"})["type"], "cancelled");
  EXPECT_THAT(served.messages(waiting, {"started"}), IsEmpty());

  for (const auto& [change, phrase] : std::vector<std::pair<Json, std::string>>{
           {{{"promt", "x"}}, "Did you mean 'prompt'?"},
           {{{"prompt", Json::array({"a", "b"})}}, "must be a text"},
           {{{"seed", -1}}, "seed must be a whole number"},
           {{{"width", 1e30}}, "width must be a whole number"},
           {{{"steps", 0}}, "--steps must be"},
           {{{"label", 1}}, "has no classes"},
           {{{"frames", 5}}, "not clips"},
           {{{"weights", "best"}}, "must be ema or live"},
           {{{"lora_strength", 2}}, "needs a LoRA"},
           {{{"set", {{"nonsense", 1}}}}, "unknown sampler option"},
           {{{"image", "absent.png"}}, "absent.png"},
           {{{"out", nullptr}}, "needs `out`"},
           {{{"out", (config / "below").string()}}, "Choose another place"}}) {
    Json request = fox;
    request.update(change);
    const Json answer = served.draw(request);
    EXPECT_THAT(answer.value("error", ""), HasSubstr(phrase));
    EXPECT_EQ(answer["bad_input"], true) << answer;
  }
  const Words nonsense = {"{", "[1]", R"({"type": 3})", "\xff\xfe", std::string(3 << 20, 'x')};
  for (const std::string& line : nonsense) served.send_line(line);
  // What was asked before the input closes is still drawn.
  const int last = served.ask(fox);
  EXPECT_TRUE(succeeds(served.close()));
  EXPECT_EQ(served.messages({}, {"error"}).size(), nonsense.size());
  EXPECT_EQ(bytes_drawn(served.await(last, {"done", "error"})), expected);
}

TEST_F(Serve, RefusesAModelThatIsNotThere) {
  const Outcome outcome = run_calotype({"serve", workspace / "absent"});
  EXPECT_TRUE(is_refused(outcome, {"absent"}));
  EXPECT_EQ(outcome.json()["type"], "error");
}

TEST_F(Serve, ChangesTheStrengthOfALoraWithoutLoading) {
  const Words lora = {"--lora", klein.parent_path() / "lora/diffusers/pytorch_lora_weights.safetensors"};
  ServedModel served(workspace / "served", klein, lora);
  EXPECT_EQ(served.ready()["has_lora"], true);
  EXPECT_EQ(served.ready()["image"], "reference");
  Json weak = fox;
  weak.update({{"lora_strength", 0.25}, {"image", (klein.parent_path() / "data/train_0.png").string()}});
  const std::string whole = bytes_drawn(served.draw(fox));
  const Json done = served.draw(weak);
  EXPECT_EQ(bytes_drawn(done), bytes_sampled(draw(klein, lora + flags_like(weak))));
  EXPECT_THAT(served.messages(done["id"], {"loading"}), IsEmpty());
  EXPECT_EQ(bytes_drawn(served.draw(fox)), whole);
}

TEST_F(Serve, ReadsEncodersAgainOnlyIfAskedTo) {
  fs::copy(klein, workspace / "model", fs::copy_options::recursive);
  ServedModel served(workspace / "served", workspace / "model", {"--unload-encoders"});
  const std::string first = bytes_drawn(served.draw(fox));
  zero_weights_in(workspace / "model/text_encoder");
  EXPECT_EQ(bytes_drawn(served.draw(fox)), first);  // the prompt is remembered
  Json another = fox;
  another["prompt"] = "a hen";
  EXPECT_NE(bytes_drawn(served.draw(another)), bytes_sampled(draw(klein, flags_like(another))));
}

struct ServedFixture {
  const char* name;
  const char* model;
  const char* draw;
  const char* image = nullptr;
  const char* file = "";  ///< within `model`, if the folder is not itself the model
};

class ServeFamily : public Serve, public testing::WithParamInterface<ServedFixture> {};

INSTANTIATE_TEST_SUITE_P(
    , ServeFamily,
    testing::Values(
        ServedFixture{"flux2", "flux2/model", R"({"width": 64, "height": 64})", "flux2/data/train_0.png"},
        ServedFixture{"sana", "sana/teacher", R"({"width": 64, "height": 64, "negative": "blur"})"},
        ServedFixture{"wan", "wan/model_i2v", R"({"width": 32, "height": 32, "frames": 5})",
                      "flux2/data/train_0.png"},
        ServedFixture{"grn", "grn/model", R"({"width": 32, "height": 32, "frames": 5})", nullptr,
                      "GRN_T2V_2B_FSA.pth"}),
    [](const auto& fixture) { return std::string(fixture.param.name); });

TEST_P(ServeFamily, TheSecondPictureNeedsNoFileAndEqualsThatOfSample) {
  const fs::path model = source_path("tests/reference") / GetParam().model;
  fs::copy(model, workspace / "model", fs::copy_options::recursive);
  ServedModel served(workspace / "served", workspace / "model" / GetParam().file);
  Json request = parse_json(GetParam().draw, "draw");
  request.update({{"prompt", "a fox"}, {"steps", 3}});
  if (GetParam().image != nullptr)
    request["image"] = (source_path("tests/reference") / GetParam().image).string();
  const std::string first = bytes_drawn(served.draw(request));

  zero_weights_in(workspace / "model");
  request["prompt"] = "two hens in the rain";
  const Json done = served.draw(request);
  EXPECT_EQ(bytes_drawn(done), bytes_sampled(draw(model / GetParam().file, flags_like(request))));
  EXPECT_NE(bytes_drawn(done), first);
  EXPECT_EQ(done["files"].size(), request.value("frames", 1));
  EXPECT_EQ(done.contains("clip"), request.contains("frames"));
}

}  // namespace
}  // namespace calotype::test
