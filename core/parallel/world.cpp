#include "core/parallel/world.h"

#include <torch/csrc/distributed/c10d/PrefixStore.hpp>

#include <algorithm>

#include "core/base/text.h"
#include "core/parallel/meeting.h"
#include "core/run/run_folder.h"

namespace calotype {
namespace {

constexpr double kLeastMeetingSeconds = 120;  // a machine can take that long to load its libraries
constexpr int64_t kFirstRoundBytes = 2048;

/// The length, and as many of the bytes as fit. If some did not, all ranks go again with enough room.
Tensor envelope(const std::vector<uint8_t>& bytes, int64_t room) {
  Tensor message = at::zeros({1 + (room + 7) / 8}, at::kLong);
  auto* words = message.mutable_data_ptr<int64_t>();
  words[0] = std::ssize(bytes);
  std::copy_n(bytes.begin(), std::min(words[0], room), reinterpret_cast<uint8_t*>(words + 1));
  return message;
}

Json contents(const Tensor& message) {
  const auto* words = message.const_data_ptr<int64_t>();
  const auto* first = reinterpret_cast<const uint8_t*>(words + 1);
  return Json::from_cbor(first, first + words[0]);
}

}  // namespace

struct World::Connections {
  Connections(Meeting met, int64_t rank, double seconds, Lifelines::LastWords last_words)
      : meeting(std::move(met)),
        timeout(static_cast<int64_t>(seconds * 1000)),
        lifelines(rank, std::move(meeting.lines), meeting.hosts, seconds, std::move(last_words)) {}

  Meeting meeting;
  std::chrono::milliseconds timeout;
  Lifelines lifelines;
};

World::World() = default;
World::~World() = default;

World::World(const RankPlace& place, double timeout, Lifelines::LastWords last_words) : place_(place) {
  if (size() == 1) return;
  connections_ = std::make_unique<Connections>(meet(place, std::max(timeout, kLeastMeetingSeconds)),
                                               place.rank, timeout, std::move(last_words));
  watch_->on_start = [this] { connections_->lifelines.count_collective(); };
  host_ = form("host", place.rank, size(), at::kCPU);
}

Group World::form(const std::string& name, int64_t rank, int64_t size, at::Device device, bool is_counted) {
  if (size == 1) return {};
  const Membership members{c10::make_intrusive<c10d::PrefixStore>(name, connections_->meeting.store),
                           static_cast<int>(rank), static_cast<int>(size), connections_->meeting.address,
                           connections_->timeout};
  const auto backend = device.is_cpu() ? make_gloo_backend(members) : make_nccl_backend(members);
  return {{backend.get(), [backend](c10d::Backend*) {}},
          is_counted ? watch_ : std::make_shared<CollectiveWatch>()};
}

const Mesh& World::mesh(int64_t group_size, at::Device device) {
  TORCH_CHECK(size() % group_size == 0, "groups of ", group_size, " do not divide ", size(), " ranks");
  if (const auto known = meshes_.find(group_size); known != meshes_.end()) return known->second;
  const int64_t group = place_.rank / group_size;
  const int64_t piece = place_.rank % group_size;
  Mesh mesh{form(cat("shard ", group_size, " ", group), piece, group_size, device),
            form(cat("replicas ", group_size, " ", piece), group, size() / group_size, device)};
  // Ranks are compared by their counts of collectives, so those that only some of them join go uncounted.
  if (group == 0) mesh.host_shard = form(cat("host shard ", group_size), piece, group_size, at::kCPU, false);
  return meshes_[group_size] = std::move(mesh);
}

std::vector<Json> World::exchange(const Json& own) {
  if (size() == 1) return std::vector<Json>(1, own);
  const std::vector<uint8_t> bytes = Json::to_cbor(own);
  for (int64_t room = kFirstRoundBytes;;) {
    const Tensor message = envelope(bytes, room);
    const Tensor messages = at::empty({size(), message.numel()}, at::kLong);
    host_.gather(messages.flatten(), message)();
    if (const auto longest = messages.select(1, 0).max().item<int64_t>(); longest > room) {
      room = longest;
      continue;
    }
    std::vector<Json> values;
    for (const Tensor& row : messages.unbind()) values.push_back(contents(row));
    return values;
  }
}

std::vector<Json> World::without_repeats(std::vector<Json> values) const {
  std::vector<Json> kept;
  for (size_t rank = 0; rank < values.size(); rank += sequence_ranks_)
    kept.push_back(std::move(values[rank]));
  return kept;
}

Json World::leaders(const Json& own) {
  if (size() == 1) return own;
  const std::vector<uint8_t> bytes = is_leader() ? Json::to_cbor(own) : std::vector<uint8_t>();
  for (int64_t room = kFirstRoundBytes;;) {
    const Tensor message = envelope(bytes, room);
    copy_leaders(message);
    const int64_t length = *message.const_data_ptr<int64_t>();
    if (length <= std::exchange(room, length)) return contents(message);
  }
}

void World::copy_leaders(const Tensor& tensor) {
  if (size() > 1) host_.broadcast_from_first(tensor)();
}

World::Spell World::busier_by(int spells) {
  const auto add = [this](int count) {
    if (connections_) connections_->lifelines.add_busy(count);
  };
  add(spells);
  return Spell([add, spells] { add(-spells); });
}

Verdict World::blame_self(const std::string& cause, int exit_status, bool is_final) const {
  const bool is_named = size() > 1 && !(is_leader() && is_final);
  return {exit_status, place_.rank,
          is_named ? cat("Rank ", place_.rank, " on ", host_name(), " failed: ", cause) : cause, is_final};
}

Verdict World::conclude(const Verdict& own) {
  return connections_ ? connections_->lifelines.conclude(own) : own;
}

}  // namespace calotype
