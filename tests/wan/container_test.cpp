#include "tests/wan/fixture.h"

namespace calotype::test {
namespace {

using Names = std::vector<std::string>;

/// The fixture's four parts.
struct ToyContainer : Container {
  ToyContainer() {
    for (const std::string& role : {kAutoencoder, kTextEncoder, kPredictor})
      add_part(role, std::make_shared<Linear>(2, 2), {.trained = true});
    add_part("stateless", std::make_shared<Module>(), {.trained = true});
    for (const Part& part : parts()) {
      StoredTensors& own = weights[part.role];
      for (const auto& [name, parameter] : part.module->parameters())
        own[name] = store_tensor(at::zeros(parameter->shape));
    }
  }

  PartWeights weights;
};

TEST(WanContainer, SavesAndTrainsWhatIsNotFullyFrozen) {
  for (const Json& expected : reference_cases("wan")["container"]["save"]) {
    SCOPED_TRACE(expected.dump());
    ToyContainer toy;
    for (const Json& pattern : expected["frozen"]) EXPECT_GT(toy.freeze(pattern), 0);
    Names saved;
    for (const Part& part : toy.trained_parts()) saved.push_back(part.role);
    if (!expected["checkpoint_list"].is_null()) saved = known_roles(toy.weights, expected["checkpoint_list"]);
    EXPECT_EQ(saved, expected["checkpointed"].get<Names>());
    Names keys;
    for (const auto& [key, tensor] : with_prefixes(toy.weights, saved)) keys.push_back(key);
    EXPECT_THAT(keys, testing::UnorderedElementsAreArray(expected["keys"].get<Names>()));

    for (const bool is_training : {true, false}) {
      toy.set_training(is_training);
      Names training;
      for (const Part& part : toy.parts()) {
        if (toy.is_training(part.role)) training.push_back(part.role);
      }
      EXPECT_EQ(training, is_training ? expected["in_training_mode"].get<Names>() : Names());
    }
  }
}

TEST(WanContainer, LoadsPrefixedAndFlatKeys) {
  for (const Json& expected : reference_cases("wan")["container"]["load"]) {
    SCOPED_TRACE(expected.dump());
    ToyContainer toy;
    StoredTensors file;
    for (const std::string& key : expected["keys"].get<Names>())
      file[key] = store_tensor(at::ones(key.ends_with("weight") ? Shape{2, 2} : Shape{2}));
    const Replacement outcome =
        replace_weights(toy.weights, file,
                        expected["flat_target"].is_null() ? "" : expected["flat_target"].get<std::string>());
    Names loaded;
    for (const auto& [key, tensor] : with_prefixes(toy.weights, {kAutoencoder, kTextEncoder, kPredictor})) {
      if (load_tensor(tensor).all().item<bool>()) loaded.push_back(key);
    }
    EXPECT_THAT(loaded, testing::UnorderedElementsAreArray(expected["loaded"].get<Names>()));
    EXPECT_THAT(outcome.missing, testing::UnorderedElementsAreArray(expected["missing"].get<Names>()));
    EXPECT_THAT(outcome.unexpected, testing::UnorderedElementsAreArray(expected["unexpected"].get<Names>()));
    EXPECT_EQ(!outcome.is_exact(), expected["strict_fails"]);
  }
  ToyContainer toy;
  EXPECT_THAT(refusal_of([&] {
                replace_weights(toy.weights, {{"ae.bias", store_tensor(at::ones({3}))}}, kPredictor);
              }),
              HasSubstr("ae.bias is [3], but the model's is [2]"));
}

}  // namespace
}  // namespace calotype::test
