#pragma once

#include "core/data/examples.h"
#include "core/train/starting_weights.h"

namespace calotype {

/// What a run's previews show, and what draws them.
class PreviewPlan {
 public:
  /// Throws InputError.
  PreviewPlan(const Settings& settings, const Model& model, const TrainingMethod& method,
              const ExampleMaker& examples, std::vector<Notice>& notices);

  /// Opens `preview.model`, if there is one. Its blocks stay in their file.
  void open_other_model(const Settings& settings, const Families& families, const FetchOptions& fetch);
  /// Encodes the reference pictures.
  void prepare();
  /// Shows what `other` would, which must be prepared, with this plan's model and options.
  void show_subjects_of(PreviewPlan&& other);

  const Model& model() const { return other_model_ ? *other_model_ : model_; }
  std::vector<std::string> prompts() const;

  SampleRequest request;
  /// The same pictures from the same noise. Only those that have a reference count.
  std::optional<SampleRequest> teacher_request;
  std::vector<PreviewColumn> columns;

 private:
  void choose_labels(const Settings& settings);
  void choose_prompts(const Settings& settings);
  void choose_originals();
  Image cropped_to_size(const Image& picture) const;
  void prepare_first_frames();

  PreviewConfig config_;
  const Model& model_;
  const ExampleMaker& examples_;
  std::unique_ptr<Model> other_model_;
  std::vector<Image> given_references_;
  std::map<std::string, View> views_;  ///< for each prompt, the last sample that has it as its caption
};

}  // namespace calotype
