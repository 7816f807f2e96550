#include "core/config/data_config.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr double kLongestSide = 8192;

void describe_sizes(Binder& binder, DataConfig& data) {
  binder.field("layout", data.layout)
      .choices({"buckets", "square", "native", "area", "ratios"})
      .basic()
      .help(
          "How pictures get their size: the aspect bucket of the nearest shape, a square crop, their own "
          "size, of which `resolution` is then the upper limit, or at the resolution's area their own shape "
          "or "
          "the nearest of 15 fixed ratios.");
  binder.field("other_resolutions", data.other_resolutions)
      .between(1, kLongestSide)
      .help(
          "Each use of a sample draws one of these or `resolution`, among those of whose area its file has "
          "over 70%.");
  binder.field("resolution_weights", data.resolution_weights)
      .above(0)
      .at_most(1e6)
      .help("The odds of `resolution` and of each of `other_resolutions`. An empty list makes them equal.");
  binder.field("pack_tokens", data.pack_tokens)
      .label("Tokens in a pack")
      .between(1, 1e7)
      .help(
          "Packs pictures of any sizes into sequences of this many tokens. `batch_size` then counts packs.");
  binder.field("pack_pictures", data.pack_pictures)
      .label("Pictures in a pack")
      .at_least(1)
      .help("The most pictures in one pack. Unset, there is no limit.");
  binder.field("pack_overhead", data.pack_overhead)
      .between(0, 1e6)
      .help("Tokens of a pack that are set aside for each sample, such as for its caption.");
  binder.field("pack_share", data.pack_share)
      .above(0)
      .at_most(1)
      .help(
          "Leaves out samples that take more than this share of a pack. Unset, every sample must fit in "
          "one.");
  binder.field("pack_rule", data.pack_rule)
      .choices({"histogram", "ends"})
      .help(
          "How packs are filled: longest pack first, or with the longest samples left and then the "
          "shortest.");
  binder.field("extra_squares", data.extra_squares)
      .between(1, kLongestSide)
      .help("Also trains every picture as a square crop of each of these sides, such as 256 and 512.");
  binder.field("bucket_step", data.bucket_step)
      .between(1, kLongestSide)
      .help("Bucket sides are multiples of this. Unset, 64, or finer where the resolution calls for it.");
  binder.field("bucket_min_side", data.bucket_min_side)
      .between(1, kLongestSide)
      .help("The shortest side of a bucket. Unset, a quarter of the resolution.");
  binder.field("bucket_max_side", data.bucket_max_side)
      .between(1, 8 * kLongestSide)
      .help("The longest side of a bucket. Unset, twice the resolution.");
  binder.field("bucket_upscale", data.bucket_upscale)
      .label("Enlarge to fill buckets")
      .help("Turned off, a small picture keeps its size and is cropped to multiples of the bucket step.");
}

void describe_pixels(Binder& binder, DataConfig& data) {
  binder.field("flip", data.flip)
      .label("Random mirroring")
      .help("Mirrors half of the pictures left to right, chosen anew each time.");
  binder.field("grey", data.grey)
      .fixed()
      .help("Gives a new model on `pixels` one channel in place of three. Colours become their brightness.");
  binder.field("crop", data.crop)
      .choices({"center", "random"})
      .help("Which part is kept of a picture that does not have the shape it is trained at.");
  binder.field("background", data.background)
      .length(3)
      .between(0, 255)
      .help("Red, green and blue of the colour that transparent pictures are laid on.");
  binder.field("alpha_mask", data.alpha_mask)
      .label("Transparency as mask")
      .help("Leaves the transparent parts of pictures out of the loss.");
  binder.field("masks", data.masks)
      .help("A folder of loss masks for `path`, named like its pictures. White trains and black does not.");
  binder.field("references", data.references)
      .help("Folders of the pictures that edits start from, named like their results in `path`.");
  binder.field("clip_frames", data.clip_frames)
      .label("Frames from a clip")
      .between(1, 10'000)
      .help(
          "How many frames, evenly spread in time, a model of still pictures takes from each video or GIF.");
}

void describe_clips(Binder& binder, DataConfig& data) {
  binder.field("frames", data.frames)
      .between(1, 10'000)
      .basic()
      .help("Frames in a window, the part of a clip that is one sample. A still picture has one frame.");
  binder.field("min_frames", data.min_frames)
      .between(1, 10'000)
      .help("Skips clips whose window has fewer frames, as a `full` one may. Still pictures stay.");
  binder.field("frame_rate", data.frame_rate)
      .between(0.1, 240)
      .basic()
      .help("Frames a second at which clips are read, whatever their own rate.");
  binder.field("windows", data.windows)
      .choices({"head", "chunk", "slide", "uniform", "full"})
      .help(
          "Which windows a clip gives: one at its start, as many as fit end to end, one every "
          "`window_stride` frames, `window_count` evenly spread, or one as long as the clip and `frames` "
          "allow.");
  binder.field("window_stride", data.window_stride)
      .between(1, 1e6)
      .help("Frames from the start of one sliding window to the next. Unset, half of `frames`.");
  binder.field("window_count", data.window_count)
      .between(1, 10'000)
      .help("How many uniform windows a clip gives.");
}

void describe_conditions(Binder& binder, DataConfig& data) {
  binder.field("class_names", data.class_names)
      .help(
          "Names for labels 0, 1, 2..., shown with previews and accepted by `sample --label`. An empty list "
          "takes the names of the class folders.");
  binder.field("only_classes", data.only_classes)
      .help("Keeps only the samples of these classes, given by name or number.");
  binder.field("without_classes", data.without_classes)
      .help("Leaves out the samples of these classes, given by name or number.");
  binder.field("class_captions", data.class_captions)
      .label("Classes as captions")
      .help("Gives a sample without a caption the name of its class.");
  binder.field("caption_lines", data.caption_lines)
      .choices({"first", "join", "random"})
      .help(
          "What a caption of several lines means: its first line, all of them, or one chosen anew each "
          "time.");
  binder.field("caption_column", data.caption_column)
      .help("The column of a metadata table that holds the captions. Unset, `text`, `caption` or `prompt`.");
  binder.field("text_encoding", data.text_encoding)
      .help("The encoding of captions and tables that are not Unicode, by its name in `iconv -l`.");
  binder.field("trigger_word", data.trigger_word)
      .help("Takes the place of `[trigger]` in captions, and is put before those that lack it.");
  binder.field("caption_dropout", data.caption_dropout)
      .between(0, 1)
      .help("The share of samples trained with an empty caption, which guidance by text needs.");
  binder.field("short_caption_share", data.short_caption_share)
      .between(0, 1)
      .help("The share of samples trained with their short caption, or else with the first few sentences.");
}

}  // namespace

void describe(Binder& binder, SourceConfig& source) {
  binder.field("path", source.path).required().help("Anything that `data.path` takes.");
  binder.field("repeats", source.repeats)
      .between(0.001, 1e6)
      .help("How often an epoch uses each sample. With 0.5, it uses half of them, and the next the others.");
  binder.field("masks", source.masks).help("A folder of loss masks, named like the pictures.");
  binder.field("references", source.references)
      .help("Folders of reference pictures, named like the pictures.");
  binder.field("validation", source.validation).help("Holds all of it out for validation.");
  binder.field("caption_suffix", source.caption_suffix)
      .help("Is put after each of its captions, such as to name their quality.");
}

void describe(Binder& binder, DataConfig& data) {
  binder.field("path", data.path)
      .label("Dataset")
      .required()
      .help(
          "The dataset: a folder of pictures or clips, a JSONL or CSV list, WebDataset shards or an IDX "
          "file. "
          "It is only ever read.");
  binder.field("sources", data.sources)
      .help(
          "Datasets to mix, beside `path` or in its place. Each has a `path` and may have `repeats`, "
          "`masks`, "
          "`references`, `validation` and `caption_suffix`.");
  binder.field("resolution", data.resolution)
      .between(1, kLongestSide)
      .basic()
      .help("Training size in pixels, as the square root of the picture's area.");
  binder.field("batch_size", data.batch_size)
      .between(1, 1e6)
      .basic()
      .help("Samples, or packs, in one forward pass. A step sees this times `train.accumulate`.");
  describe_clips(binder, data);
  describe_sizes(binder, data);
  describe_pixels(binder, data);
  describe_conditions(binder, data);
  binder.field("validation_fraction", data.validation_fraction)
      .at_least(0)
      .below(1)
      .help("The share of the samples that is held out for validation, chosen by their content.");
  binder.field("folder_repeats", data.folder_repeats)
      .help("Reads a folder's name such as `10_fox` as ten repeats of the class fox.");
  binder.field("max_samples", data.max_samples)
      .at_least(1)
      .help("Uses only the first so many samples, for a quick trial.");
  binder.field("cache", data.cache)
      .label("Cache folder")
      .help("Where latents and unpacked shards are kept. Unset, `~/.cache/calotype`.");
  binder.field("workers", data.workers)
      .label("Loader threads")
      .between(1, 256)
      .help(
          "Threads that prepare batches in the background. Unset, half of the cores, up to 8. The result "
          "does "
          "not depend on it.");
}

std::vector<SourceConfig> DataConfig::all_sources() const {
  std::vector<SourceConfig> all = sources;
  if (!path.empty()) all.insert(all.begin(), {.path = path, .masks = masks, .references = references});
  return all;
}

std::optional<fs::path> DataConfig::folder_holding(const fs::path& place) const {
  for (const SourceConfig& source : all_sources()) {
    std::vector<fs::path> folders = {source.path, source.masks};
    folders.insert(folders.end(), source.references.begin(), source.references.end());
    for (const fs::path& folder : folders) {
      if (!folder.empty() && is_inside(place, folder)) return folder;
    }
  }
  return std::nullopt;
}

void validate_data(const Settings& settings, std::vector<Problem>& problems) {
  const auto data = settings.section<DataConfig>("data");
  if (data.path.empty() && !data.masks.empty()) {
    problems.push_back(
        settings.problem("data.masks", "goes with data.path. Give each of data.sources its own masks"));
  }
  if (data.path.empty() && !data.references.empty()) {
    problems.push_back(settings.problem("data.references",
                                        "goes with data.path. Give each of data.sources its own references"));
  }
  for (const char* key : {"data.pack_pictures", "data.pack_share"}) {
    if (!settings.get(key).is_null() && !data.pack_tokens && settings.was_given(key))
      problems.push_back(settings.problem(key, "needs data.pack_tokens, which turns packing on"));
  }
  if (data.pack_tokens && data.pack_overhead >= *data.pack_tokens)
    problems.push_back(settings.problem("data.pack_overhead", "must be below data.pack_tokens"));
  if (!data.resolution_weights.empty() &&
      data.resolution_weights.size() != data.other_resolutions.size() + 1) {
    problems.push_back(settings.problem(
        "data.resolution_weights",
        cat("must have ", data.other_resolutions.size() + 1,
            " entries: one for data.resolution, and one for each of data.other_resolutions")));
  }
  if (data.frames && data.min_frames > *data.frames)
    problems.push_back(settings.problem("data.min_frames", "must be at most data.frames"));
}

void check_outside_dataset(const Settings& settings, const fs::path& path, const std::string& flag) {
  if (const auto dataset = settings.section<DataConfig>("data").folder_holding(path)) {
    throw InputError(cat(flag, " ", path.string(), " lies inside the dataset ", dataset->string(),
                         ", which is never written to. Choose a folder outside it."));
  }
}

}  // namespace calotype
