#include "core/data/browse/data_browser.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/data/browse/thumbnails.h"
#include "core/data/sources/parallel.h"
#include "core/data/summary.h"
#include "core/formats/base64.h"
#include "core/media/image_writer.h"
#include "core/run/mirror_link.h"

namespace calotype {
namespace {

constexpr int kLargestSide = 2048;
constexpr int kMostRenderingThreads = 8;

/// Small pictures are shown enlarged, where JPEG's errors would be seen.
Json pictures_in_base64(const std::vector<Image>& images) {
  constexpr int64_t kLargestExactArea = 128 * 128;
  Json encoded = Json::array();
  for (const Image& image : images)
    encoded.push_back(
        in_base64(encode_image(image, size_of(image).area() > kLargestExactArea ? "a.jpg" : "a.png")));
  return encoded;
}

Json caption_record(const CaptionFile& file) {
  return {{"file", file.path.string()}, {"text", file.text}, {"version", file.version}};
}

template <class Value>
std::optional<Value> given_in(const Json& request, const char* key) {
  return request.contains(key) ? std::optional(request[key].get<Value>()) : std::nullopt;
}

}  // namespace

Json last_ranking_event(const RunFolder& run) {
  if (!fs::exists(run.events_file())) return {};
  const MappedFile file(run.events_file());
  const std::string_view text = file.bytes().substr(0, file.bytes().rfind('\n') + 1);
  const size_t start = text.rfind(R"({"type":"ranking")");
  if (start == std::string_view::npos) return {};
  return parse_json(text.substr(start, text.find('\n', start) - start), run.events_file().string());
}

DataBrowser::DataBrowser(std::unique_ptr<Dataset> dataset, const Settings& settings, const ModelInput& input,
                         std::optional<RunFolder> run)
    : dataset_(std::move(dataset)),
      input_(input),
      run_(std::move(run)),
      views_(*dataset_, input.unit, settings, input.frame_stride),
      catalog_(views_),
      captions_(*dataset_) {
  read_ranking();
}

void DataBrowser::read_ranking() {
  ranking_ = {{"loss_step", nullptr}, {"mismatch_step", nullptr}};
  if (!run_) return;
  const auto tolerate = [&](const auto& read) -> decltype(read()) {
    try {
      return read();
    } catch (const InputError& error) {
      ranking_["problem"] = error.what();
      return std::nullopt;
    }
  };
  auto ledger = tolerate([&] { return LossLedger::read(run_->path() / kLossLedgerFile); });
  auto check = tolerate([&] { return CaptionCheck::read(*run_); });
  if (ledger) ranking_["loss_step"] = ledger->step();
  if (check) ranking_["mismatch_step"] = check->step;
  if (const Json event = is_mirror(*run_) ? last_ranking_event(*run_) : Json(); !event.is_null()) {
    std::map<std::string, double> losses;
    for (const Json& sample : event.at("samples"))
      losses.emplace(sample.at("name"), sample.at("relative_loss"));
    catalog_.rank_by_names(std::move(losses));
    ranking_["loss_step"] = event.at("step");
  }
  catalog_.rank_by(std::move(ledger), std::move(check));
}

Json DataBrowser::summary() const {
  Json skipped = Json::array();
  for (const SkippedFile& file : dataset_->findings().skipped)
    skipped.push_back({{"file", file.file}, {"reason", file.reason}, {"source", file.source}});
  Json sources = Json::array();
  for (const SourceOptions& source : dataset_->sources()) sources.push_back(source.path.string());
  std::vector<std::string> warnings = data_warnings(views_);
  if (!skipped.empty()) warnings.erase(warnings.begin());  // which only counts them
  const DataConfig& config = dataset_->config();
  return {{"total", dataset_->size()},
          {"validation", dataset_->held_out_count()},
          {"sources", sources},
          {"buckets", catalog_.buckets()},
          {"skipped", skipped},
          {"warnings", warnings},
          {"reads_captions", input_.reads_captions},
          {"random_crop", config.crop == "random"},
          {"frame_rate", config.frames ? Json(config.frame_rate) : Json()},
          {"ranking", ranking_}};
}

View DataBrowser::view_named(const Json& id) const {
  if (id.is_number_unsigned() && id < views_.count()) return id;
  throw InputError(cat("no sample has the id ", to_json_text(id), ". Ask for a `list` of them."));
}

int64_t DataBrowser::sample_named(const std::string& name, std::optional<int> source) const {
  std::map<int, int64_t> by_source;
  for (int64_t sample = 0; sample < dataset_->size(); ++sample) {
    const int own = dataset_->index().stores[dataset_->sample(sample).store].source;
    if (source.value_or(own) == own && dataset_->name(sample) == name) by_source.emplace(own, sample);
  }
  if (by_source.size() == 1) return by_source.begin()->second;
  throw InputError(by_source.empty()
                       ? cat("no sample is called ", printable(name), ". `calotype data` lists their names.")
                       : cat("several sources have a ", printable(name), ". Choose one with --source."));
}

Json DataBrowser::with_thumbnails(const std::vector<View>& views, int side, const KeepPicture& keep) const {
  std::vector<Json> records(views.size());
  const auto render = [&](size_t at, const std::stop_token&) {
    Json& record = records[at] = catalog_.describe(views[at]);
    try {
      const ShotImages images = render_thumbnail(views_, views[at], input_.channels, side);
      const std::string name = zero_padded(views[at], 6);
      record["thumbnail"] = keep(name + ".png", encode_image(images.colour, "a.png"));
      if (images.mask) record["mask"] = keep(name + ".mask.png", encode_image(*images.mask, "a.png"));
    } catch (const UnusableFile& error) {
      record["problem"] = error.what();
    }
  };
  parallel_for(views.size(), std::min(usable_cores(), kMostRenderingThreads), render, [](size_t) {});
  return records;
}

Json DataBrowser::write_thumbnails(const std::vector<View>& views, int side, const fs::path& folder) const {
  // A list's pictures can lie anywhere.
  std::set<fs::path> picture_folders;
  for (const Sample& sample : dataset_->index().samples)
    picture_folders.insert(dataset_->index().file(sample).path.parent_path());
  for (const fs::path& held : picture_folders) {
    if (std::error_code absent; fs::equivalent(held, folder, absent))
      throw InputError(cat("--thumbnails would write into ", folder.string(),
                           ", which is a part of the dataset. Choose another folder."));
  }
  return with_thumbnails(views, side, [&](const std::string& name, const std::string& bytes) {
    write_file(folder / name, bytes);
    return (folder / name).string();
  });
}

Json DataBrowser::detail(View view, int side) {
  Json record = catalog_.describe(view);
  try {
    const Uncropped whole = render_uncropped(views_, view, input_.channels, side);
    record["pictures"] = pictures_in_base64(whole.frames);
    record["references"] = pictures_in_base64(whole.references);
    if (whole.mask) record["mask"] = in_base64(encode_image(*whole.mask, "a.png"));
  } catch (const UnusableFile& error) {
    record["problem"] = error.what();
  }
  try {
    record["caption_file"] = caption_record(captions_.read(views_.sample_of(view)));
  } catch (const InputError& error) {
    record["caption_refusal"] = error.what();
  }
  return record;
}

Json DataBrowser::caption(const std::string& name, std::optional<int> source,
                          const std::optional<std::string>& text, const std::optional<std::string>& version) {
  const int64_t sample = sample_named(name, source);
  if (!text) return caption_record(captions_.read(sample));
  const CaptionFile file = captions_.write(sample, *text, version);
  // The windows of a clip share the file, as may a.jpg and a.png.
  const std::string_view stem = stem_of(name);
  for (int64_t other = 0; other < dataset_->size(); ++other) {
    if (dataset_->sample(other).store != dataset_->sample(sample).store) continue;
    try {
      if (other == sample || (stem_of(dataset_->name(other)) == stem && captions_.locate(other) == file.path))
        catalog_.set_caption(other, file.text);
    } catch (const InputError&) {
      continue;  // a table captions that one
    }
  }
  return caption_record(file);
}

Json DataBrowser::answer(const Json& request) {
  const std::string ask = request.at("ask");
  const int side = std::clamp(request.value("side", 256), 1, kLargestSide);
  if (ask == "list") {
    if (request.value("newest_ranking", false)) read_ranking();
    const SampleQuery query = {request.value("search", ""), request.value("bucket", ""),
                               request.value("only", ""), request.value("sort", "")};
    return {{"ids", catalog_.select(query)}, {"ranking", ranking_}};
  }
  if (ask == "thumbnails") {
    std::vector<View> views;
    for (const Json& id : request.at("ids")) views.push_back(view_named(id));
    return {{"samples", with_thumbnails(views, side, [](const std::string&, const std::string& bytes) {
               return in_base64(bytes);
             })}};
  }
  if (ask == "detail") return detail(view_named(request.at("id")), side);
  if (ask == "caption") {
    return caption(request.at("name"), given_in<int>(request, "source"),
                   given_in<std::string>(request, "text"), given_in<std::string>(request, "version"));
  }
  if (ask == "news") {
    const auto step = run_ ? LossLedger::step_in(run_->path() / kLossLedgerFile) : std::nullopt;
    return {{"loss_step", step ? Json(*step) : Json()}};
  }
  throw InputError(
      cat("`ask` must be list, thumbnails, detail, caption or news, but is '", printable(ask), "'."));
}

}  // namespace calotype
