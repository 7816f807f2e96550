#include "core/nn/chain_plan.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "core/nn/fusing.h"
#include "core/nn/threads.h"

namespace calotype::fused {
namespace {

constexpr int64_t kRowsInHand = 64;
constexpr int64_t kFewestToSpareOne = 4;  // handfuls for each thread
constexpr int64_t kLineValues = 16;
constexpr int64_t kSummedAtOnce = 4096;
constexpr size_t kFirstShared = 2;  // among the tensors

using Views = std::vector<View>;

View view_of(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  return {tensor.data_ptr<float>(), tensor.dim() > 1 ? tensor.stride(0) : 0, tensor.size(-1)};
}

Views views_of(const Tensors& tensors) {
  Views views(tensors.size());
  std::ranges::transform(tensors, views.begin(), view_of);
  return views;
}

/// A step's own, among all `sources` and `tensors`.
StageViews views_for(const ChainPlan& plan, size_t index, const Views& sources, const Views& tensors) {
  const ChainPlan::Step& step = plan.steps[index];
  StageViews found = {.output = sources[index + 1]};
  const auto columns_of = [](const Views& all) {
    return [&all](const Chain::Link& link) {
      const View columns = all[link.source].from(0, link.first);
      return View{columns.values, columns.stride, link.width};
    };
  };
  std::ranges::transform(step.inputs, found.inputs.begin(), columns_of(sources));
  std::ranges::transform(step.operands, found.operands.begin(), columns_of(tensors));
  return found;
}

/// Hands out stretches of memory that is yet to be had, as offsets.
class Room {
 public:
  int64_t claim(int64_t count) {
    return std::exchange(size_, size_ + kernels::pieces(count, kLineValues) * kLineValues);
  }
  int64_t size() const { return size_; }

 private:
  int64_t size_ = 0;
};

/// Where the values of a handful lie: in the thread's scratch, or in what is kept for the backward pass.
class ChainLayout {
 public:
  ChainLayout(const ChainPlan& plan, const Tensor& tokens, bool keeps)
      : plan_(plan),
        sequences_(tokens.size(0) / plan.length),
        in_hand_(std::clamp<int64_t>(kRowsInHand / plan.length, 1,
                                     kernels::pieces(sequences_, threads_for(tokens.numel())))),
        threads_(std::min(handfuls(), threads_for(tokens.numel()))) {
    const int64_t rows = in_hand_ * plan.length;
    int64_t work = 0;
    for (const ChainPlan::Step& step : plan.steps) {
      Places& places = places_.emplace_back();
      places.is_kept = keeps && step.stage->is_costly();
      places.output = (places.is_kept ? kept_ : scratch_).claim(rows * stride_for(step.width));
      places.prepared = prepared_.claim(step.stage->prepared_values());
      work = std::max(work, step.stage->work_values(rows));
    }
    work_ = scratch_.claim(work);
    if (!keeps) return;
    plan_recalls();
    plan_fetches();
    for (size_t index = 0; index < plan.steps.size(); ++index) {
      places_[index].gradient = scratch_.claim(rows * stride_for(plan.steps[index].width));
      for (size_t input = 0; input < plan.steps[index].inputs.size(); ++input) {
        if (is_read_later(index, input))
          places_[index].addends[input] = scratch_.claim(rows * plan.steps[index].inputs[input].width);
      }
    }
  }

  int64_t handfuls() const { return kernels::pieces(sequences_, in_hand_); }
  int64_t threads() const { return threads_; }
  /// Handfuls whose gradients are summed together: for each thread, all but one of its share, and then that
  /// one, which a faster thread may take. The sums do not depend on who does, so a run repeats to the bit.
  int64_t parcels() const {
    return threads_ > 1 && handfuls() >= kFewestToSpareOne * threads_ ? 2 * threads_ : threads_;
  }
  /// Its first handful, and its end.
  std::pair<int64_t, int64_t> parcel(int64_t index) const {
    const int64_t each = parcels() / threads_;
    const int64_t first = handfuls() * (index / each) / threads_;
    const int64_t end = handfuls() * (index / each + 1) / threads_;
    if (each == 1) return {first, end};
    return index % each == 0 ? std::pair(first + 1, end) : std::pair(first, first + 1);
  }
  int64_t kept_values() const { return handfuls() * kept_.size(); }

  /// What the stages prepare for a pass, which all threads read.
  Tensor prepared(const Views& tensors, bool is_backward) const {
    Tensor all = at::empty({prepared_.size()}, at::kFloat);
    const Views no_sources(places_.size() + 1);
    in_parallel(std::ssize(places_), prepared_.size() / std::ssize(places_), [&](int64_t index) {
      plan_.steps[index].stage->prepare(views_for(plan_, index, no_sources, tensors), is_backward,
                                        all.data_ptr<float>() + places_[index].prepared);
    });
    return all;
  }

 private:
  friend class ChainWalker;

  struct Places {
    bool is_kept = false;
    int64_t output = 0;
    int64_t prepared = 0;
    int64_t gradient = 0;
    /// For the gradient of an input that a later step has already given one.
    std::array<std::optional<int64_t>, 3> addends;
    /// The steps to work out again just before its backward pass, so that they are still in the cache.
    std::vector<size_t> recalled;
    /// What it fetches of the kept values. Below 0 are those of the handful before, which comes next.
    std::pair<int64_t, int64_t> ahead;
  };

  /// Rows that are a power of two apart would share a cache set.
  static int64_t stride_for(int64_t width) { return width + kLineValues; }

  void plan_recalls() {
    std::vector<bool> is_there(places_.size());
    const auto recall = [&](const auto& self, Chain::Link link, std::vector<size_t>& order) -> void {
      const size_t index = link.source - 1;
      if (link.source == 0 || places_[index].is_kept || is_there[index]) return;
      for (const Chain::Link& input : plan_.steps[index].inputs) self(self, input, order);
      is_there[index] = true;
      order.push_back(index);
    };
    for (size_t index = places_.size(); index-- > 0;) {
      const ChainPlan::Step& step = plan_.steps[index];
      for (size_t input = 0; input < step.inputs.size(); ++input) {
        if (step.stage->reads_again(input)) recall(recall, step.inputs[input], places_[index].recalled);
      }
    }
  }

  /// The backward pass reads the kept values from the end. Each step that fetches covers those from its own
  /// input back to the input of the next that does.
  void plan_fetches() {
    Places* first = nullptr;
    int64_t latest_kept = 0;
    int64_t covered = 0;
    for (size_t index = 0; index < places_.size(); ++index) {
      Places& places = places_[index];
      if (plan_.steps[index].stage->fetches()) {
        places.ahead = {std::exchange(covered, latest_kept), latest_kept};
        if (first == nullptr) first = &places;
      }
      if (places.is_kept) latest_kept = places.output;
    }
    if (first != nullptr) first->ahead.first = covered - kept_.size();
  }

  bool is_read_later(size_t index, size_t input) const {
    const Chain::Link link = plan_.steps[index].inputs[input];
    for (++input; index < plan_.steps.size(); ++index, input = 0) {
      for (const Chain::Link& other : std::span(plan_.steps[index].inputs).subspan(input)) {
        if (other.source == link.source && other.first == link.first) return true;
      }
    }
    return false;
  }

  const ChainPlan& plan_;
  int64_t sequences_;
  int64_t in_hand_;
  int64_t threads_;
  std::vector<Places> places_;
  int64_t work_ = 0;
  Room scratch_;
  Room kept_;
  Room prepared_;
};

/// Takes one thread's handfuls through the steps.
class ChainWalker {
 public:
  ChainWalker(const ChainLayout& layout, const Views& tensors, const Tensor& kept, const Tensor& prepared)
      : layout_(layout),
        steps_(layout.plan_.steps),
        tensors_(tensors),
        kept_(kept.data_ptr<float>()),
        prepared_(prepared.data_ptr<float>()),
        scratch_(layout.scratch_.size()) {}

  void forward(int64_t handful, View y) const {
    const Handful some = take(handful);
    Views sources = values(handful);
    sources.back() = y.from(some.first * some.length);
    for (size_t index = 0; index < steps_.size(); ++index)
      steps_[index].stage->forward(some, views(index, sources, tensors_), prepared(index));
  }

  /// `totals` are for the gradients of the tensors.
  void backward(int64_t handful, bool is_first, View dy, const Views& totals) const {
    Handful some = take(handful);
    some.is_first = is_first;
    const Views sources = values(handful);
    Views gradients = {totals[0].from(some.first * some.length)};
    for (size_t index = 0; index + 1 < steps_.size(); ++index)
      gradients.push_back(output_at(index, scratch_.values() + layout_.places_[index].gradient));
    gradients.push_back(dy.from(some.first * some.length));
    for (size_t index = steps_.size(); index-- > 0;) {
      for (const size_t earlier : layout_.places_[index].recalled)
        steps_[earlier].stage->forward(some, views(earlier, sources, tensors_), prepared(earlier));
      some.ahead = ahead(handful, index);
      const StageViews sums = views(index, gradients, totals);
      const auto& addends = layout_.places_[index].addends;
      StageViews own = sums;
      for (size_t input = 0; input < addends.size(); ++input) {
        const int64_t width = own.inputs[input].width;
        if (addends[input]) own.inputs[input] = {scratch_.values() + *addends[input], width, width};
      }
      steps_[index].stage->backward(some, views(index, sources, tensors_), own, prepared(index));
      for (size_t input = 0; input < addends.size(); ++input) {
        const auto [sum, addend] = std::pair(sums.inputs[input], own.inputs[input]);
        if (addends[input])
          kernels::add_rows(sum.values, sum.stride, addend.values, addend.stride, some.rows(), sum.width);
      }
    }
  }

 private:
  Handful take(int64_t handful) const {
    const int64_t first = handful * layout_.in_hand_;
    return {first, kernels::extent(first, layout_.sequences_, layout_.in_hand_), layout_.plan_.length,
            scratch_.values() + layout_.work_};
  }

  float* prepared(size_t index) const { return prepared_ + layout_.places_[index].prepared; }

  StageViews views(size_t index, const Views& sources, const Views& tensors) const {
    return views_for(layout_.plan_, index, sources, tensors);
  }

  kernels::Ahead ahead(int64_t handful, size_t index) const {
    const auto [first, end] = layout_.places_[index].ahead;
    const int64_t start = handful * layout_.kept_.size() + first;
    return start < 0 ? kernels::Ahead{} : kernels::Ahead{kept_ + start, end - first};
  }

  View output_at(size_t index, float* place) const {
    return {place, ChainLayout::stride_for(steps_[index].width), steps_[index].width};
  }

  /// Of each source.
  Views values(int64_t handful) const {
    Views sources = {tensors_[0].from(handful * layout_.in_hand_ * layout_.plan_.length)};
    for (size_t index = 0; index < steps_.size(); ++index) {
      const ChainLayout::Places& places = layout_.places_[index];
      sources.push_back(output_at(
          index,
          (places.is_kept ? kept_ + handful * layout_.kept_.size() : scratch_.values()) + places.output));
    }
    return sources;
  }

  const ChainLayout& layout_;
  const std::vector<ChainPlan::Step>& steps_;
  const Views& tensors_;
  float* kept_;
  float* prepared_;
  ThreadScratch scratch_;
};

/// The gradients of a chain's tensors. Of those that all sequences share, each parcel has a sum of its own.
class ChainGradients {
 public:
  ChainGradients(AutogradContext* context, const Tensors& tensors, int64_t parcels)
      : totals_(tensors.size()) {
    for (size_t index = 0; index < tensors.size(); ++index) {
      if (index > 0 && !context->needs_input_grad(index)) continue;
      totals_[index] = new_like(tensors[index]);
      if (index >= kFirstShared) shared_.emplace_back(index, room_.claim(tensors[index].numel()));
    }
    others_ = at::empty({parcels - 1, room_.size()}, at::kFloat);
  }

  /// With the sums for vectors cleared.
  Views for_parcel(int64_t parcel) const {
    Views views = views_of(totals_);
    for (const auto& [index, offset] : shared_) {
      if (parcel > 0) views[index].values = view_of(others_).from(parcel - 1, offset).values;
      if (totals_[index].dim() == 1) std::memset(views[index].values, 0, totals_[index].nbytes());
    }
    return views;
  }

  Tensors summed() && {
    const View others = view_of(others_);
    in_parallel(others_.size(0) > 0 ? std::ssize(shared_) : 0, kSummedAtOnce, [&](int64_t task) {
      const auto [index, offset] = shared_[task];
      const int64_t count = totals_[index].numel();
      for (int64_t at = 0; at < count; at += kSummedAtOnce) {
        kernels::add_rows(view_of(totals_[index]).values + at, 0, others.values + offset + at, others.stride,
                          others_.size(0), kernels::extent(at, count, kSummedAtOnce));
      }
    });
    return std::move(totals_);
  }

 private:
  Tensors totals_;
  std::vector<std::pair<size_t, int64_t>> shared_;  // a tensor, and its place in a row of the others' sums
  Room room_;
  Tensor others_;
};

struct FusedChain : torch::autograd::Function<FusedChain> {
  using Plan = std::shared_ptr<const ChainPlan>;

  static Tensor forward(AutogradContext* context, at::TensorList inputs, const Plan& plan, bool keeps) {
    Tensors tensors = inputs.vec();
    const ChainLayout layout(*plan, tensors[0], keeps);
    const Tensor kept = at::empty({layout.kept_values()}, at::kFloat);
    Tensor y = at::empty({tensors[0].size(0), plan->steps.back().width}, at::kFloat);
    const Views views = views_of(tensors);
    const Tensor prepared = layout.prepared(views, /*is_backward=*/false);
    SharedTasks tasks(layout.threads(), layout.handfuls());
    on_threads(layout.threads(), [&](int64_t thread) {
      const ChainWalker walker(layout, views, kept, prepared);
      tasks.work_through(thread, [&](int64_t handful, int64_t /*first*/, int64_t /*end*/) {
        walker.forward(handful, view_of(y));
      });
    });
    tensors.push_back(kept);
    context->save_for_backward(tensors);
    keep(context, std::pair(plan, layout));
    return y;
  }

  static Tensors backward(AutogradContext* context, const Tensors& above) {
    const auto plan_and_layout = kept<std::pair<Plan, ChainLayout>>(context);
    const ChainLayout& layout = plan_and_layout.second;
    Tensors tensors = context->get_saved_variables();
    const Tensor kept_values = tensors.back();
    tensors.pop_back();
    const Tensor dy = above[0].contiguous();
    const Views views = views_of(tensors);
    ChainGradients gradients(context, tensors, layout.parcels());
    const Tensor prepared = layout.prepared(views, /*is_backward=*/true);
    SharedTasks tasks(layout.threads(), layout.parcels());
    on_threads(layout.threads(), [&](int64_t thread) {
      const ChainWalker walker(layout, views, kept_values, prepared);
      tasks.work_through(thread, [&](int64_t parcel, int64_t /*first*/, int64_t /*end*/) {
        const Views totals = gradients.for_parcel(parcel);
        const auto [first, end] = layout.parcel(parcel);
        for (int64_t handful = end - 1; handful >= first; --handful)  // the last may still be in the cache
          walker.backward(handful, handful == end - 1, view_of(dy), totals);
      });
    });
    Tensors all = std::move(gradients).summed();
    all.resize(all.size() + 2);  // none for the plan and the flag
    return all;
  }
};

}  // namespace

Tensor run_chain(const std::shared_ptr<const ChainPlan>& plan, const Tensors& tensors) {
  return FusedChain::apply(at::TensorList(tensors), plan, compute_requires_grad(tensors));
}

}  // namespace calotype::fused
