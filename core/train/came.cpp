#include "core/train/came.h"

#include <algorithm>

namespace calotype {
namespace {

constexpr double kCameGradientFloor = 1e-30;
constexpr double kCameResidualFloor = 1e-16;

}  // namespace

Came::Span::Span(const Shape& whole, Piece piece) : total(element_count(whole).value()) {
  const int64_t first = std::min(total, piece.index * piece.length(total));
  count = std::min(total - first, piece.length(total));
  // With a single row or column, the factors come to the squares themselves.
  if (whole.size() < 2 || whole.back() == 1 || whole[whole.size() - 2] == 1) return;
  const int64_t rows = whole[whole.size() - 2];
  const int64_t columns = whole.back();
  matrices = {total / (rows * columns), rows, columns};
  const bool is_one = matrices[0] == 1;
  const int64_t unit = is_one ? columns : rows * columns;
  offset = first % unit;
  const int64_t units = (offset + count + unit - 1) / unit;
  (is_one ? first_row : first_matrix) = first / unit;
  block = {is_one ? 1 : units, is_one ? units : rows, columns};
}

Tensor Came::Span::rows_of(const Tensor& statistic) const {
  return columns_of(statistic).narrow(1, first_row, block[1]);
}

Tensor Came::Span::columns_of(const Tensor& statistic) const {
  return statistic.narrow(0, first_matrix, block[0]);
}

Came::Came(const Shards& shards, OptimizerConfig config)
    : Optimizer(shards.pieces(), std::move(config)), group_(shards.mesh().shard) {
  for (const Trained& parameter : parameters()) {
    const Tensor weight = parameter.weight.detach();
    const Shape whole =
        shards.whole_shape(parameter.name, weight.sizes().vec()).value_or(weight.sizes().vec());
    const Span span(whole, group_.piece());
    const auto zeros = [&] {
      if (span.matrices.empty()) return Squares{.values = at::zeros_like(weight)};
      return Squares{.rows = weight.new_zeros({span.matrices[0], span.matrices[1]}),
                     .columns = weight.new_zeros({span.matrices[0], span.matrices[2]})};
    };
    slots_.push_back({&parameter, span, at::zeros_like(weight), zeros(),
                      whole.size() < 2 ? std::nullopt : std::optional(zeros())});
  }
}

void Came::sum_over_pieces(Tensors& tensors) const {
  if (group_.size() == 1 || tensors.empty()) return;
  const Tensor joined = at::flatten_dense_tensors(tensors).clone();
  group_.sum(joined)();
  tensors = at::unflatten_dense_tensors(joined, tensors);
}

void Came::track(const std::vector<Tracked>& all, double decay, double floor) const {
  Tensors statistics;
  Tensors means;
  for (const auto& [span, squares, values] : all) {
    const Tensor fresh = values().square();
    if (squares->values.defined()) {
      span->own(squares->values).lerp_(fresh + floor, 1 - decay);
      continue;
    }
    const int64_t after = element_count(span->block).value() - span->offset - span->count;
    const Tensor block = at::constant_pad_nd(fresh, {span->offset, after}).view(span->block);
    span->rows_of(means.emplace_back(at::zeros_like(squares->rows))).copy_(block.sum(2) / span->matrices[2]);
    span->columns_of(means.emplace_back(at::zeros_like(squares->columns)))
        .copy_(block.sum(1) / span->matrices[1]);
    statistics.insert(statistics.end(), {squares->rows, squares->columns});
  }
  sum_over_pieces(means);
  for (size_t index = 0; index < means.size(); ++index)
    statistics[index].lerp_(means[index] + floor, 1 - decay);
}

Tensor Came::inverse_root(const Span& span, const Squares& squares) {
  if (squares.values.defined()) return span.own(squares.values).rsqrt();
  const Tensor rows = span.rows_of(squares.rows / squares.rows.mean(1, true)).rsqrt();
  const Tensor block = rows.unsqueeze(2) * span.columns_of(squares.columns).rsqrt().unsqueeze(1);
  return block.flatten().narrow(0, span.offset, span.count);
}

void Came::step(double rate, double gradient_norm, int64_t /*number*/) {
  const at::NoGradGuard no_gradients;
  const std::optional<double> divisor = clipping_divisor(gradient_norm);
  std::vector<const Slot*> due;
  Tensors updates;  // in the gradients' memory
  std::vector<Tracked> gradients;
  for (const Slot& slot : slots_) {
    const Tensor& gradient = slot.parameter->weight.grad();
    if (!gradient.defined()) continue;
    due.push_back(&slot);
    const Tensor& update = updates.emplace_back(slot.span.own(gradient.contiguous()));
    if (divisor) update.div_(*divisor);
    gradients.push_back({&slot.span, &slot.gradient, [update] { return update; }});
  }
  track(gradients, config().betas[1], kCameGradientFloor);

  Tensors square_sums(due.size());
  for (size_t index = 0; index < due.size(); ++index)
    square_sums[index] =
        updates[index].mul_(inverse_root(due[index]->span, due[index]->gradient)).square().sum();
  sum_over_pieces(square_sums);

  std::vector<Tracked> residuals;
  for (size_t index = 0; index < due.size(); ++index) {
    const Slot& slot = *due[index];
    // No update has a root mean square above 1.
    const Tensor& update = updates[index].div_((square_sums[index] / slot.span.total).sqrt().clamp_min(1));
    const Tensor mean = slot.span.own(slot.mean).lerp_(update, 1 - config().betas[0]);
    if (slot.residual)
      residuals.push_back({&slot.span, &*slot.residual, [update, mean] { return update - mean; }});
  }
  track(residuals, config().confidence_beta, kCameResidualFloor);

  for (const Slot* slot : due) {
    const Tensor weight = slot->span.own(slot->parameter->weight.detach());
    const Tensor mean = slot->span.own(slot->mean);
    if (slot->parameter->decays && config().weight_decay > 0) weight.mul_(1 - rate * config().weight_decay);
    weight.sub_(slot->residual ? mean * inverse_root(slot->span, *slot->residual) : mean, rate);
  }
}

TensorMap Came::named_state() const {
  TensorMap live;
  const auto add = [&](const std::string& name, const Squares& squares) {
    if (squares.values.defined()) {
      live[name] = squares.values;
    } else {
      live.insert({{name + "_row", squares.rows}, {name + "_col", squares.columns}});
    }
  };
  for (const Slot& slot : slots_) {
    const std::string& name = slot.parameter->name;
    live[name + ".exp_avg"] = slot.mean;
    add(name + ".exp_avg_sq", slot.gradient);
    if (slot.residual) add(name + ".exp_avg_res", *slot.residual);
  }
  return live;
}

StateTensors Came::state() const {
  return state_of(named_state());
}

Tensors Came::resident() const {
  Tensors tensors;
  for (const auto& [name, tensor] : named_state()) tensors.push_back(tensor);
  return tensors;
}

}  // namespace calotype
