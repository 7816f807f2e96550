#include "core/parallel/meeting.h"

#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>
#include <unistd.h>

#include <list>
#include <random>
#include <thread>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/run/run_folder.h"

namespace calotype {
namespace {

void publish(c10d::Store& store, const std::string& key, const Json& value) {
  store.set(key, Json::to_cbor(value));
}

Json look_up(c10d::Store& store, const std::string& key) {
  return Json::from_cbor(store.get(key));
}

/// Rank 0's machine may well start later than this one.
void wait_for_server(const RankPlace& place, double seconds) {
  for (const Stopwatch wait;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    try {
      connect_to(place.master_address, place.master_port);
      return;
    } catch (const IoError& error) {
      if (wait.seconds() > seconds)
        throw std::runtime_error(cat("Rank 0 did not answer within ", seconds, " s: ", error.what(), "."));
    }
  }
}

c10::intrusive_ptr<c10d::Store> open_store(const RankPlace& place, double seconds) {
  const std::chrono::milliseconds timeout(static_cast<int64_t>(seconds * 1000));
  c10::intrusive_ptr<c10d::Store> store;
  if (!place.meeting_file.empty()) {
    store = c10::make_intrusive<c10d::FileStore>(place.meeting_file, static_cast<int>(place.size));
    store->setTimeout(timeout);
  } else {
    c10d::TCPStoreOptions options{.port = static_cast<uint16_t>(place.master_port),
                                  .isServer = place.is_leader() && !place.launcher_serves,
                                  .waitWorkers = false,
                                  .timeout = timeout};
    const bool is_private = place.is_on_one_machine() && !place.launcher_serves;
    RankPlace server = place;
    if (is_private || options.isServer) server.master_address = kLoopback;
    if (options.isServer) {
      options.masterListenFd = ::dup(listen_on(is_private, place.master_port).descriptor());
    } else {
      wait_for_server(server, seconds);
    }
    store = c10::make_intrusive<c10d::TCPStore>(server.master_address, options);
  }
  return c10::make_intrusive<c10d::PrefixStore>(cat("calotype/", place.restart), store);
}

std::string absent_ranks(const Meeting& meeting, int64_t size) {
  std::vector<std::string> absent;
  for (int64_t rank = 1; rank < size; ++rank) {
    if (!meeting.lines.contains(rank)) absent.push_back(cat(rank));
  }
  return cat(absent.size() == 1 ? "Rank " : "Ranks ", join_some(absent, 16));
}

void receive_ranks(Meeting& meeting, const RankPlace& place, double seconds) {
  const File listener = listen_on(place.is_on_one_machine(), 0);
  std::random_device entropy;
  const std::string password = cat(entropy(), entropy(), entropy());
  publish(*meeting.store, "door", {{"port", local_port(listener)}, {"password", password}});
  meeting.hosts.assign(place.size, host_name());
  meeting.address = kLoopback;
  std::list<LineSocket> callers;
  for (const Stopwatch wait; std::ssize(meeting.lines) < place.size - 1;) {
    if (wait.seconds() > seconds) {
      throw std::runtime_error(cat(absent_ranks(meeting, place.size), " did not join within ", seconds,
                                   " s. Check that every machine has started, and can reach this one."));
    }
    if (auto caller = accept_within(listener, 0.01)) callers.emplace_back(std::move(*caller));
    callers.remove_if([&](LineSocket& caller) {
      const auto line = caller.receive();
      const std::vector<std::string> words = split(line.value_or(""), ' ');  // password, rank, host
      if (words.size() < 3 || words[0] != password) return line || !caller.is_open();
      const int64_t rank = std::stoll(words[1]);
      meeting.hosts.at(rank) = words[2];
      // A machine's own name often resolves to loopback. The address that a far rank called is the true one.
      if (const std::string called = local_address(caller.file()); !is_loopback(called))
        meeting.address = called;
      meeting.lines.emplace(rank, std::move(caller));
      return true;
    });
  }
  publish(*meeting.store, "roll", {{"hosts", meeting.hosts}, {"address", meeting.address}});
}

void call_leader(Meeting& meeting, const RankPlace& place) {
  const Json door = look_up(*meeting.store, "door");
  LineSocket line(connect_to(place.is_on_one_machine() ? kLoopback : place.master_address, door["port"]));
  line.send(cat(door["password"].get<std::string>(), " ", place.rank, " ", host_name()));
  const Json roll = look_up(*meeting.store, "roll");
  meeting.hosts = roll["hosts"];
  meeting.address = local_address(line.file());
  if (is_loopback(meeting.address)) meeting.address = roll["address"];
  meeting.lines.emplace(0, std::move(line));
}

}  // namespace

Meeting meet(const RankPlace& place, double seconds) {
  Meeting meeting{open_store(place, seconds)};
  place.is_leader() ? receive_ranks(meeting, place, seconds) : call_leader(meeting, place);
  return meeting;
}

}  // namespace calotype
