#include "core/train/crew.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/launch/hardware.h"
#include "core/train/preview_edit.h"
#include "core/train/schedule.h"
#include "core/train/text_states.h"

namespace calotype {
namespace {

enum class Task { PrepareData, Train, Validate, CheckSound, Draw, Replan, Collect, Processes, Figures };

}  // namespace

Crew::Crew(Job& job)
    : job_(job),
      world_(job.world()),
      optimizer_(job.settings.section<OptimizerConfig>("optimizer")),
      held_out_(*job.plan, *job.examples),
      files_(job.learner->state_files()) {}

std::optional<World::Spell> Crew::together(const Json& order) {
  if (!world_.is_leader()) return std::nullopt;
  World::Spell spell = world_.punctual();
  world_.leaders(order);
  return spell;
}

void Crew::follow() {
  while (true) obey(world_.leaders({}));
}

void Crew::obey(const Json& order) {
  switch (order["task"].get<Task>()) {
    case Task::PrepareData:
      prepare_data({});
      break;
    case Task::Train:
      train_step();
      break;
    case Task::Validate:
      validate();
      break;
    case Task::CheckSound:
      is_sound();
      break;
    case Task::Draw:
      draw(order["is_averaged"], {}, nullptr);
      break;
    case Task::Replan:
      try {
        replan_previews(order["subjects"]);
      } catch (const InputError&) {
        return;  // rank 0 has it too, and tells
      }
      break;
    case Task::Collect:
      collect(order["file"], order["tensor"]);
      break;
    case Task::Processes:
      processes();
      break;
    case Task::Figures:
      figures();
      break;
  }
}

void Crew::prepare_data(const ReportProgress& progress) {
  const auto spell = together({{"task", Task::PrepareData}});
  {
    const World::Spell encoding = world_.busy();
    const Piece share = {world_.place().local_rank, world_.place().local_size};
    if (LatentCache* cache = job_.examples->cache()) cache->fill(progress, share);
    if (const TextStates* states = job_.model->text_states()) states->fill(job_.prompts, progress, share);
    world_.wait_for_all();
    job_.previews->prepare();
    job_.model->autoencoder().unload_encoder();
  }
  world_.wait_for_all();
  start_loading();
}

void Crew::start_loading() {
  loader_.emplace(*job_.plan, *job_.examples, job_.progress.cursor, job_.progress.step + 1,
                  job_.compute.world);
}

Crew::Step Crew::train_step() {
  const auto spell = together({{"task", Task::Train}});
  const Stopwatch stopwatch;
  const double waited_before = world_.seconds_waited();
  Step step{loader_->next()};
  const StepData& data = step.data;
  step.rate = learning_rate_at(optimizer_, data.step, job_.total_steps);
  Progress& progress = job_.progress;
  step.result = job_.learner->train(data.batches, data.step - progress.repeated, step.rate,
                                    SeededDraws(job_.settings.get("train.seed"), progress.repeated));
  loader_->order_ahead();
  const bool is_skipped = !step.result.fault.empty();
  progress = {data.step, progress.samples_seen + data.examples,
              is_skipped ? progress.skipped_in_a_row + 1 : 0, data.cursor,
              progress.repeated + (is_skipped && job_.learner->method().repeats_skipped_steps() ? 1 : 0)};
  step.seconds = stopwatch.seconds();
  step.memory_bytes = job_.compute.memory_bytes();

  ++tally_.steps;
  for (const Batch& batch : data.batches)
    tally_.examples += batch.is_stand_in ? 0 : std::ssize(batch.examples);
  tally_.seconds += step.seconds;
  tally_.seconds_waited += world_.seconds_waited() - waited_before;
  tally_.memory_bytes = std::max(tally_.memory_bytes, step.memory_bytes);
  return step;
}

Validation Crew::validate() {
  const auto spell = together({{"task", Task::Validate}});
  return validation_losses(*job_.learner, held_out_, job_.settings.get("train.seed"), world_);
}

bool Crew::is_sound() {
  const auto spell = together({{"task", Task::CheckSound}});
  return job_.learner->is_sound();
}

SampleSheet Crew::draw(bool is_averaged, const SheetOptions& options, ImageEncoder encode) {
  const auto spell =
      job_.model->is_split() ? together({{"task", Task::Draw}, {"is_averaged", is_averaged}}) : std::nullopt;
  SampleSheet sheet;
  const PreviewPlan& plan = *job_.previews;
  const auto sample = [&] {
    if (world_.is_leader()) {
      sheet = plan.columns.empty() ? draw_sheet(plan.model(), plan.request, options, encode)
                                   : draw_rows(plan.model(), plan.request, plan.columns, options, encode);
      if (plan.teacher_request)
        add_teacher_pictures(sheet, plan.model(), *plan.teacher_request, options, encode);
    } else if (plan.model().is_split()) {  // only to lend its pieces
      if (plan.columns.empty()) plan.model().sample(plan.request, {});
      for (const PreviewColumn& column : plan.columns)
        plan.model().sample(column_request(plan.request, column), {});
      if (plan.teacher_request) plan.model().sample(*plan.teacher_request, {});
    }
  };
  is_averaged ? job_.learner->with_averages(sample) : sample();
  return sheet;
}

std::vector<Notice> Crew::replan_previews(const Json& subjects) {
  const auto spell = together({{"task", Task::Replan}, {"subjects", subjects}});
  Settings settings = with_subjects(job_.settings, subjects);
  std::vector<Notice> notices;
  std::optional<PreviewPlan> plan;
  all_or_none([&] { plan.emplace(settings, *job_.model, job_.learner->method(), *job_.examples, notices); });
  // The loader's threads share the autoencoder. It starts again as after a resume, with the same batches.
  loader_.reset();
  const World::Spell afterwards([&] {
    job_.model->autoencoder().unload_encoder();
    start_loading();
  });
  all_or_none([&] {
    plan->prepare();
    // A split model that fails while drawing ends the run, so the prompts are read now.
    const TextStates* states = job_.previews->model().text_states();
    if (states != nullptr && job_.model->is_split()) states->rows(plan->prompts());
  });
  job_.previews->show_subjects_of(std::move(*plan));
  job_.settings = std::move(settings);
  return notices;
}

void Crew::all_or_none(const std::function<void()>& work) {
  Json failure;
  try {
    const World::Spell busy = world_.busy();
    work();
  } catch (const std::exception& error) {
    failure = cause_of(error);
  }
  for (const Json& heard : world_.exchange(failure)) {
    if (!heard.is_null()) throw InputError(heard.get<std::string>());
  }
}

Tensor Crew::collect(size_t file, const std::string& tensor) {
  const auto spell = together({{"task", Task::Collect}, {"file", file}, {"tensor", tensor}});
  return files_[file].collect(tensor);
}

void Crew::save(const CheckpointFolder& checkpoint) {
  Resumption{job_.model->description(), job_.progress, job_.plan->store(job_.progress.cursor)}.write(
      checkpoint);
  const std::vector<StateFile> files = job_.learner->state_files();
  for (size_t file = 0; file < files.size(); ++file)
    files[file].write(checkpoint.path(), [&](const std::string& tensor) { return collect(file, tensor); });
  write_file(checkpoint.config_file(), job_.settings.to_yaml());
  checkpoint.write_manifest(job_.progress.step);
}

Json Crew::about_rank(Json facts) const {
  facts.update({{"rank", world_.place().rank}, {"host", host_name()}, {"device", job_.compute.device.str()}});
  return facts;
}

Json Crew::processes() {
  const auto spell = together({{"task", Task::Processes}});
  return world_.exchange(about_rank({{"pid", ::getpid()}}));
}

Json Crew::figures() {
  const auto spell = together({{"task", Task::Figures}});
  const Tally tally = std::exchange(tally_, {});
  const auto steps = static_cast<double>(tally.steps);
  const at::Device& device = job_.compute.device;
  const std::optional<double> use = device.is_cpu() ? std::nullopt : gpu_use(device.index());
  return world_.exchange(
      about_rank({{"samples_per_second", static_cast<double>(tally.examples) / tally.seconds},
                  {"step_seconds", tally.seconds / steps},
                  {"wait_seconds", tally.seconds_waited / steps},
                  {"memory_bytes", tally.memory_bytes},
                  {"gpu_use", use ? Json(*use) : Json()}}));
}

}  // namespace calotype
