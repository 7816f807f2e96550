#include "core/parallel/shards.h"

namespace calotype {

class Shards::Pieces : public Module {
 public:
  Parameter& adopt(const std::string& name, const Parameter& original) {
    return add_parameter(name, {}) = {
               original.value.sizes().vec(), {}, original.is_buffer, original.value, original.is_frozen};
  }
};

class Shards::Keeper : public BlockKeeper {
 public:
  Keeper(Shards& part, size_t index) : part_(part), index_(index) {}

  void before_forward() override { gather_with(index_ + 1); }
  void after_forward() override {
    // The backward pass starts where the forward pass ends.
    if (!at::GradMode::is_enabled() || index_ + 1 < part_.blocks_.size()) release();
  }
  void before_backward() override { gather_with(index_ - 1); }
  void after_backward() override {
    release();
    part_.sum_.add(block());
  }

 private:
  BlockShard& block() const { return *part_.blocks_[index_]; }

  void gather_with(size_t next) const {
    block().gather();
    if (next < part_.blocks_.size()) part_.blocks_[next]->request();
  }

  void release() const {
    if (!part_.plan_.keeps_blocks) block().release();
  }

  Shards& part_;
  size_t index_;
};

Shards::Shards(std::shared_ptr<Module> module, ShardingPlan plan)
    : module_(std::move(module)), plan_(std::move(plan)), sum_(plan_.mesh, plan_.bucket_bytes) {
  if (!is_split() && (!plan_.trained || mesh().replicas.size() == 1)) return;
  if (is_split()) pieces_ = std::make_unique<Pieces>();
  std::map<Parameter*, const Parameter*> unassigned;
  for (const auto& [name, parameter] : module_->parameters()) {
    const Parameter* piece = is_split() ? &pieces_->adopt(name, *parameter) : parameter;
    if (parameter->is_buffer) continue;
    unassigned[parameter] = piece;
    if (is_split()) split_shapes_[name] = parameter->shape;
  }
  const auto take = [&](Parameter* whole) {
    return BlockShard::Member{whole, unassigned.extract(whole).mapped()};
  };

  for (Module* block : module_->blocks()) {
    std::vector<BlockShard::Member> members;
    for (const auto& [name, parameter] : block->parameters()) {
      if (!parameter->is_buffer) members.push_back(take(parameter));
    }
    block->set_keeper(keepers_.emplace_back(std::make_unique<Keeper>(*this, blocks_.size())).get());
    blocks_.push_back(&add_shard(std::move(members), plan_.block_dtype));
  }
  std::map<at::ScalarType, std::vector<BlockShard::Member>> rest;
  for (const auto& [name, parameter] : module_->parameters()) {
    if (unassigned.contains(parameter)) rest[parameter->value.scalar_type()].push_back(take(parameter));
  }
  for (auto& [dtype, members] : rest) rest_.push_back(&add_shard(std::move(members), dtype));
  refresh();
}

Shards::~Shards() {
  for (Module* block : module_->blocks()) block->set_keeper(nullptr);
}

BlockShard& Shards::add_shard(std::vector<BlockShard::Member> members, at::ScalarType dtype) {
  return shards_.emplace_back(std::move(members), mesh().shard, dtype, plan_.trained);
}

Module& Shards::pieces() const {
  return pieces_ ? *pieces_ : *module_;
}

std::optional<Shape> Shards::whole_shape(const std::string& name, const Shape& piece) const {
  auto found = split_shapes_.find(name);
  if (found == split_shapes_.end()) found = split_shapes_.find(name.substr(0, name.rfind('.')));
  if (found == split_shapes_.end() || piece.size() != 1) return std::nullopt;
  return found->second;
}

void Shards::refresh() {
  for (BlockShard& shard : shards_) shard.release();
  for (BlockShard* shard : rest_) shard->gather();
}

void Shards::release_blocks() {
  for (BlockShard* block : blocks_) block->release();
}

void Shards::sum_gradients() {
  std::vector<BlockShard*> all = blocks_;
  all.insert(all.end(), rest_.begin(), rest_.end());
  sum_.finish(all);
}

void Shards::clear_gradients() {
  for (BlockShard& shard : shards_) shard.clear_gradients();
}

}  // namespace calotype
