// Runs that go on through random faults. CALOTYPE_SOAK_FAULTS says how many (one of each kind by default),
// and CALOTYPE_SOAK_SEED chooses them. Every run is on a host reached by SSH, and on a small disk, so that
// any fault can follow any other.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/run/events.h"
#include "tests/remote/remote_fixture.h"
#include "tests/support/small_disk.h"
#include "tests/support/tiny_recipes.h"

namespace calotype::test {
namespace {

constexpr int64_t kFaultsInARun = 10;

int64_t soak_faults() {
  return std::stoll(environment("CALOTYPE_SOAK_FAULTS").value_or("5"));
}

/// By name, with their checksums.
std::map<std::string, uint64_t> tensor_files(const CheckpointFolder& checkpoint) {
  std::map<std::string, uint64_t> files;
  for (const auto& entry : fs::recursive_directory_iterator(checkpoint.path())) {
    if (entry.path().extension() == ".safetensors") files[entry.path().filename()] = hash_file(entry.path());
  }
  return files;
}

/// The live processes that this test started, however indirectly: they alone see its small disk.
std::map<pid_t, std::string> started_processes() {
  const fs::path own = fs::read_symlink("/proc/thread-self/ns/mnt");
  std::map<pid_t, std::string> names;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    std::error_code gone;
    const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (process > 0 && process != ::getpid() && fs::read_symlink(entry.path() / "ns/mnt", gone) == own)
      names[process] = fs::read_symlink(entry.path() / "exe", gone).filename();
  }
  return names;
}

void require_soon(const std::string& what, const std::function<bool()>& condition) {
  const auto rested = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return condition();
  };
  if (!eventually(rested, 300)) throw std::runtime_error("Waited in vain for " + what);
}

class Soak : public testing::TestWithParam<int64_t>, protected SmallRun {
 protected:
  struct Fault {
    const char* name;
    void (Soak::*cause)();
  };

  void SetUp() override {
    SKIP_WITHOUT(SshServer::obstacle());
    SKIP_WITHOUT(disk.obstacle());
    server.emplace(workspace / "server");
    save_host(server->host("lab"));
    config = recipe.write_config(workspace);
    settings = recipe.settings;
    const std::array sharding = {"none", "zero2", "zero3"};
    const uint64_t mode = random.below(sharding.size() + 1);
    if (mode < sharding.size())
      settings.insert(settings.end(), {"parallel.ranks=2", cat("parallel.sharding=", sharding.at(mode))});
    std::cout << recipe.name << (mode < sharding.size() ? cat(" on 2 ranks, ", sharding.at(mode)) : "")
              << ":";
  }

  void TearDown() override {
    if (HasFailure() && fs::exists(original.log_file()))
      std::cerr << read_file(original.log_file()) << read_status(original).to_json() << "\n";
  }

  static void require_success(const Outcome& outcome) {
    if (outcome.status != 0) throw std::runtime_error(cat("Status ", outcome.status, ": ", outcome.err));
  }

  std::vector<std::string> with(std::vector<std::string> more) const {
    more.insert(more.begin(), settings.begin(), settings.end());
    return more;
  }

  void launch() {
    std::vector<std::string> command =
        train_command(with({"train.steps=1e9", "checkpoint.every=2", "checkpoint.keep=3", "preview.every=11",
                            "validation.every=7", cat("parallel.restarts=", kFaultsInARun)}));
    command.insert(command.end(), {"--host", "lab"});
    require_success(Process(command).wait());
    original = SshServer::original_of(run);
    await_start();
  }

  Json await_start() {
    const size_t before = starts.size();
    require_soon("the ranks to start", [&] {
      starts = read_all_events(original.events_file());
      std::erase_if(starts, [](const Json& event) { return event["type"] != "start"; });
      return starts.size() > before;
    });
    return starts.back();
  }

  std::vector<pid_t> ranks() const {
    std::vector<pid_t> processes;
    for (const Json& process : starts.back()["processes"]) processes.push_back(process["pid"]);
    return processes;
  }

  int64_t newest_checkpoint() const { return read_status(original).checkpoint_step.value_or(0); }

  /// Two checkpoints on, and then either within a save or at any time.
  void await_a_moment() {
    const int64_t step = std::max<int64_t>(newest_checkpoint(), 2) + 2;
    require_soon("progress", [&] { return newest_checkpoint() >= step; });
    saved = newest_checkpoint();
    if (random.below(2) == 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(random.below(30'000)));
      return;
    }
    const auto is_staged = [](const fs::directory_entry& entry) { return is_staging_path(entry.path()); };
    eventually([&] { return std::ranges::any_of(fs::directory_iterator(original.checkpoints()), is_staged); },
               2);
  }

  /// While nothing writes.
  void expect_no_checkpoint_lost() const {
    EXPECT_GE(newest_checkpoint(), saved);
    for (const int64_t step : steps_in(original.checkpoints()))
      EXPECT_EQ(checkpoint_at(original, step).find_damage(), std::nullopt) << step;
  }

  static void await_end_of(const std::vector<pid_t>& processes) {
    require_soon("the ranks to end", [&] {
      const auto alive = started_processes();
      return std::ranges::none_of(processes, [&](pid_t process) { return alive.contains(process); });
    });
  }

  void kill_a_rank() {
    const std::vector<pid_t> old = ranks();
    ASSERT_EQ(::kill(old[random.below(old.size())], SIGKILL), 0);
    await_end_of(old);
    EXPECT_GE(await_start()["step"], saved);
  }

  void kill_the_job() {
    const std::string facts = read_file(cat("/proc/", ranks()[0], "/stat"));
    const pid_t supervisor = std::stoi(split(facts.substr(facts.rfind(')') + 2), ' ').at(1));
    ASSERT_TRUE(started_processes().contains(supervisor));
    ASSERT_EQ(::kill(supervisor, SIGKILL), 0);
    await_end_of(ranks());
    require_soon("the run to be lost", [&] { return read_status(original).state == RunState::Lost; });
    expect_no_checkpoint_lost();
  }

  void resume_from(int64_t step) {
    require_success(control("resume"));
    EXPECT_EQ(await_start()["step"], step);
  }

  void kill_the_supervisor() {
    ASSERT_NO_FATAL_FAILURE(kill_the_job());
    resume_from(newest_checkpoint());
  }

  /// As a power cut may leave them: one of the files that were being written lacks its end.
  void tear_a_file() {
    ASSERT_NO_FATAL_FAILURE(kill_the_job());
    require_success(control("sync"));  // so the mirror has what is about to be lost
    std::vector<int64_t> steps = steps_in(original.checkpoints());
    std::vector<fs::path> files = {original.events_file(), original.heartbeat_file(), original.log_file()};
    uint64_t most_lost = 100;
    if (random.below(2) == 0) {
      files.clear();
      for (const auto& entry :
           fs::recursive_directory_iterator(checkpoint_at(original, steps.back()).path())) {
        if (entry.is_regular_file()) files.push_back(entry.path());
      }
      std::ranges::sort(files);
      steps.pop_back();
      most_lost = UINT64_MAX;
    }
    const fs::path& file = files[random.below(files.size())];
    std::cout << " (" << file.filename().string() << ")";
    const uint64_t whole = read_file(file).find_last_not_of(" \n") + 1;
    fs::resize_file(file, whole - 1 - random.below(std::min(whole, most_lost)));
    resume_from(steps.back());
  }

  void fill_the_disk() {
    {
      const File ballast = File::create(disk.path() / "ballast");
      const std::string piece(size_t{1} << 16, 'x');
      require_soon("the run to be held", [&] {
        while (::write(ballast.descriptor(), piece.data(), piece.size()) > 0)
          continue;  // retention frees some
        return read_status(original).state == RunState::Paused;
      });
    }
    EXPECT_THAT(read_status(original).reason, HasSubstr("The disk is full"));
    expect_no_checkpoint_lost();
    fs::remove(disk.path() / "ballast");
  }

  void cut_the_connection() {
    Process follower(calotype_command({"sync", run.path(), "--follow"}));
    require_soon("the mirror to follow", [&] { return status().step >= saved; });
    server->cut();
    const int64_t cut_at = newest_checkpoint();
    require_soon("progress while cut off", [&] { return newest_checkpoint() > cut_at; });
    server->start();
    require_soon("the mirror to catch up", [&] { return status().step > cut_at; });
  }

  /// Each kind once in every five.
  void cause_faults(int64_t count) {
    std::vector<Fault> kinds = {{"rank", &Soak::kill_a_rank},
                                {"supervisor", &Soak::kill_the_supervisor},
                                {"disk", &Soak::fill_the_disk},
                                {"tear", &Soak::tear_a_file},
                                {"cut", &Soak::cut_the_connection}};
    for (int64_t number = 0; number < count && !HasFailure(); ++number) {
      if (number % std::ssize(kinds) == 0) random.shuffle(kinds);
      const Fault& fault = kinds[number % kinds.size()];
      await_a_moment();
      std::cout << " " << fault.name << std::flush;
      (this->*fault.cause)();
    }
  }

  const TinyRecipe& recipe = tiny_recipes()[GetParam() % tiny_recipes().size()];
  RandomStream random{std::stoll(environment("CALOTYPE_SOAK_SEED").value_or("1")), "soak", GetParam()};
  SmallDisk disk{workspace / "server/their $home/.local/share/calotype/runs", 96};
  std::optional<SshServer> server;
  std::vector<std::string> settings;
  RunFolder original{workspace / "not launched"};
  std::vector<Json> starts;
  int64_t saved = 0;  ///< the newest checkpoint before the fault
};

INSTANTIATE_TEST_SUITE_P(, Soak,
                         testing::Range<int64_t>(0, (soak_faults() + kFaultsInARun - 1) / kFaultsInARun));

TEST_P(Soak, NothingIsLostOrLeftAndTheWeightsAreThoseOfAnUnbrokenRun) {
  launch();
  ASSERT_TRUE(is_inside(original.path(), disk.path()));
  cause_faults(std::min(kFaultsInARun, soak_faults() - GetParam() * kFaultsInARun));
  ASSERT_FALSE(HasFailure());
  await_a_moment();
  require_success(control("stop"));
  expect_no_checkpoint_lost();
  const int64_t last = newest_checkpoint();
  std::cout << "; " << last << " steps\n";

  require_success(control("fetch"));
  EXPECT_TRUE(read_file(run.events_file()) == read_file(original.events_file()));
  EXPECT_EQ(read_file(run.log_file()), read_file(original.log_file()));
  server->cut();
  eventually([] { return started_processes().empty(); }, 60);
  EXPECT_THAT(started_processes(), testing::IsEmpty());

  const auto survived = tensor_files(checkpoint_at(run, last));
  run = RunFolder(workspace / "unbroken");
  require_success(train(with({cat("train.steps=", last), "checkpoint.every=0", "preview.every=0"})));
  EXPECT_FALSE(survived.empty());
  EXPECT_EQ(survived, tensor_files(checkpoint_at(run, last)));
}

}  // namespace
}  // namespace calotype::test
