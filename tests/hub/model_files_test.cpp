#include "core/hub/model_files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/file.h>

#include <future>

#include "core/base/text.h"
#include "core/hub/cache.h"
#include "tests/hub/mock_hub.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Hub : public testing::Test {
 protected:
  Hub() {
    forget_hub_variables();
    ::setenv("HF_ENDPOINT", (mock_.hub().url() + "/").c_str(), 1);
    for (int line = 0; line < 30000; ++line) weights_ += cat(line, "\n");
    mock_.publish({{"config.json", "{}"},
                   {"model.safetensors", weights_},
                   {"pytorch_model.bin", "unneeded"},
                   {"README.md", "unneeded"}});
  }

  std::vector<std::string> cached_files() const {
    return HubCache(cache_, "acme/tiny").files_of(mock_.commit());
  }
  fs::path blob() const { return folder_ / "blobs" / mock_.hash_of("model.safetensors"); }
  void leave_partial(const std::string& bytes) const {
    create_folders(blob().parent_path());
    write_file(blob().string() + ".incomplete", bytes);
  }
  void expect_weights() const {
    EXPECT_TRUE(read_file(model_files("acme/tiny") / "model.safetensors") == weights_);
  }
  static std::string refusal(const std::string& name) {
    return refusal_of([&] { model_files(name); });
  }
  static std::string failure(const std::string& name) {
    try {
      model_files(name);
    } catch (const HubUnreachable& error) {
      return error.what();
    }
    return "(no error)";
  }
  /// Changes the replies to requests whose target starts so.
  void spoil(const std::string& target, const std::function<void(MockReply&)>& change) {
    mock_.tamper([=](const MockRequest& request, MockReply& reply) {
      if (request.target.starts_with(target)) change(reply);
    });
  }

  Workspace space_;
  std::string weights_;
  MockHub mock_;
  fs::path cache_ = space_ / ".cache/huggingface/hub";
  fs::path folder_ = cache_ / "models--acme--tiny";
};

TEST_F(Hub, OnlyWhatIsNeededArrivesInTheStandardLayout) {
  FetchProgress last;
  const fs::path snapshot = model_files("acme/tiny", {.on_progress = [&](const auto& now) { last = now; }});
  EXPECT_EQ(snapshot, folder_ / "snapshots" / mock_.commit());
  EXPECT_THAT(cached_files(), UnorderedElementsAre("config.json", "model.safetensors"));
  EXPECT_EQ(fs::read_symlink(snapshot / "config.json"),
            "../../blobs/9e26dfeeb6e641a33dae4961196235bdb965b21b");
  EXPECT_EQ(read_file(folder_ / "refs/main"), mock_.commit());
  EXPECT_EQ(last.file, "acme/tiny/model.safetensors");
  EXPECT_EQ(last.done, weights_.size());
  EXPECT_EQ(last.total, weights_.size());

  mock_.hub().take_requests();
  expect_weights();
  EXPECT_EQ(mock_.hub().take_requests().size(), 1U);  // is main still this commit?
}

TEST_F(Hub, ALocalPathNeedsNoHub) {
  EXPECT_EQ(model_files(space_.path()), space_.path());
  EXPECT_THAT(refusal(space_ / "absent"), HasSubstr("is not a file or folder"));
  EXPECT_TRUE(mock_.hub().take_requests().empty());
}

TEST_F(Hub, FilesFoldersShardsVariantsAndParts) {
  mock_.publish({{"a.pt", "a"},
                 {"b.pt", "b"},
                 {"vae/config.json", "{}"},
                 {"vae/model.safetensors", "full"},
                 {"vae/model.fp16.safetensors", "half"},
                 {"text/model.safetensors.index.json", R"({"weight_map": {"x": "one.safetensors"}})"},
                 {"text/one.safetensors", "one"}});
  EXPECT_THAT(refusal("acme/tiny"), HasSubstr("a.pt, b.pt"));
  EXPECT_THAT(refusal("acme/tiny/c.pt"), AllOf(HasSubstr("no file or folder 'c.pt'"), HasSubstr("a.pt")));
  EXPECT_EQ(read_file(model_files("acme/tiny/b.pt", {.variant = "fp16", .parts = {"vae", "absent"}})), "b");
  EXPECT_THAT(cached_files(), UnorderedElementsAre("b.pt", "vae/config.json", "vae/model.fp16.safetensors"));
  const fs::path text = model_files("acme/tiny/text@refs/pr/1");
  EXPECT_EQ(read_file(text / "one.safetensors"), "one");
  EXPECT_EQ(read_file(folder_ / "refs/refs/pr/1"), mock_.commit());

  ::setenv("HF_HUB_OFFLINE", "1", 1);
  EXPECT_EQ(model_files("acme/tiny/text@" + mock_.commit()), text);
  fs::remove(text / "one.safetensors");
  EXPECT_THAT(refusal("acme/tiny/text"), HasSubstr("offline"));
}

TEST_F(Hub, AHalfCachedRepositoryDoesNotHideThatItsNameIsAmbiguous) {
  mock_.publish({{"a.pt", "a"}, {"b.pt", "b"}});
  model_files("acme/tiny/a.pt");
  EXPECT_THAT(refusal("acme/tiny"), HasSubstr("a.pt, b.pt"));
}

TEST_F(Hub, OfflineModeSendsNothing) {
  ::setenv("TRANSFORMERS_OFFLINE", "Yes", 1);
  EXPECT_THAT(refusal("acme/tiny"), HasSubstr("HF_HUB_OFFLINE"));
  EXPECT_TRUE(mock_.hub().take_requests().empty());
}

TEST_F(Hub, ACachedModelOutlivesTheServerAndItsAccess) {
  const fs::path snapshot = model_files("acme/tiny");
  for (const int status : {503, 401}) {
    spoil("/", [=](MockReply& reply) { reply = {.status = status}; });
    EXPECT_EQ(model_files("acme/tiny"), snapshot);
  }
  spoil("/", [](MockReply& reply) { reply.hang_up_after = 0; });
  EXPECT_EQ(model_files("acme/tiny"), snapshot);
}

TEST_F(Hub, ANewCommitReusesUnchangedBlobs) {
  const fs::path first = model_files("acme/tiny");
  mock_.storage().take_requests();
  mock_.publish({{"config.json", "{ }"}, {"model.safetensors", weights_}});
  EXPECT_EQ(read_file(model_files("acme/tiny") / "config.json"), "{ }");
  EXPECT_EQ(read_file(first / "config.json"), "{}");
  EXPECT_TRUE(mock_.storage().take_requests().empty());
}

TEST_F(Hub, BrokenConnectionsAreContinued) {
  spoil("/content/model", [](MockReply& reply) { reply.hang_up_after = 20000; });
  expect_weights();
  const std::vector<MockRequest> requests = mock_.storage().take_requests();
  ASSERT_EQ(requests.size(), weights_.size() / 20000 + 1);
  EXPECT_EQ(requests[2].headers.at("range"), "bytes=40000-");
}

TEST_F(Hub, CancellingKeepsWhatHasArrived) {
  bool has_begun = false;
  spoil("/content/model", [](MockReply& reply) { reply.hang_up_after = 20000; });
  const FetchOptions options = {.on_progress = [&](const FetchProgress& now) { has_begun = now.total > 2; },
                                .cancelled = [&] { return has_begun; }};
  EXPECT_THROW(model_files("acme/tiny", options), FetchCancelled);
  EXPECT_THAT(cached_files(), UnorderedElementsAre("config.json"));
  const uint64_t kept = fs::file_size(blob().string() + ".incomplete");
  mock_.storage().take_requests();
  expect_weights();
  EXPECT_EQ(mock_.storage().take_requests().at(0).headers.at("range"), cat("bytes=", kept, "-"));
}

TEST_F(Hub, AServerThatIgnoresRangesStartsOver) {
  leave_partial(weights_.substr(0, 100));
  spoil("/content/model", [&](MockReply& reply) { reply = {.body = weights_}; });
  expect_weights();
  EXPECT_EQ(mock_.storage().take_requests().size(), 1U);
}

TEST_F(Hub, ASpoiltPartialDownloadIsReplaced) {
  leave_partial("rubbish");
  expect_weights();
}

TEST_F(Hub, WrongContentNeverEntersTheCache) {
  spoil("/content/model", [](MockReply& reply) { reply.body[5] = 'x'; });
  EXPECT_THAT(failure("acme/tiny"), HasSubstr("wrong checksum"));
  EXPECT_FALSE(fs::exists(blob()));
  EXPECT_THAT(cached_files(), UnorderedElementsAre("config.json"));
}

TEST_F(Hub, AnotherDownloadersLockIsAwaited) {
  const fs::path locks = cache_ / ".locks/models--acme--tiny";
  create_folders(locks);
  const File theirs(locks / (blob().filename().string() + ".lock"), O_RDWR | O_CREAT);
  ASSERT_EQ(::flock(theirs.descriptor(), LOCK_EX), 0);
  model_files("acme/tiny/config.json");
  int asked = 0;  // requests ask too, but far less often than this
  EXPECT_THROW(
      model_files("acme/tiny", {.cancelled = [&] { return cached_files().size() == 1 && ++asked > 60; }}),
      FetchCancelled);
  EXPECT_TRUE(mock_.storage().take_requests().empty());
}

TEST_F(Hub, SeveralRanksDownloadOnce) {
  std::vector<std::future<fs::path>> ranks(4);
  for (auto& rank : ranks) rank = std::async(std::launch::async, [] { return model_files("acme/tiny"); });
  for (auto& rank : ranks) EXPECT_TRUE(read_file(rank.get() / "model.safetensors") == weights_);
  EXPECT_EQ(mock_.storage().take_requests().size(), 1U);
}

TEST_F(Hub, TheTokenGoesToTheHubAlone) {
  ::setenv("HF_TOKEN", "hf_secret", 1);
  expect_weights();
  for (MockRequest& request : mock_.hub().take_requests()) {
    EXPECT_EQ(request.headers["authorization"], "Bearer hf_secret") << request.target;
  }
  const std::vector<MockRequest> stored = mock_.storage().take_requests();
  ASSERT_EQ(stored.size(), 1U);
  EXPECT_FALSE(stored[0].headers.contains("authorization"));
}

TEST_F(Hub, RefusalsSayWhatToDoAndHideTheToken) {
  EXPECT_THAT(refusal("acme/tinny"),
              AllOf(HasSubstr("acme/tinny"), HasSubstr("spelling"), HasSubstr("HF_TOKEN")));
  EXPECT_THAT(refusal("acme/tiny@v9"), HasSubstr("no such branch"));
  ::setenv("HF_TOKEN", "hf_secret", 1);
  spoil("/acme/tiny/resolve", [](MockReply& reply) {
    reply = {403, {{"X-Error-Code", "GatedRepo"}, {"X-Error-Message", "hf_secret may not"}}, "hf_secret"};
  });
  EXPECT_THAT(refusal("acme/tiny"),
              AllOf(HasSubstr("Accept its terms at " + mock_.hub().url() + "/acme/tiny"),
                    Not(HasSubstr("hf_secret"))));
}

TEST_F(Hub, APassingFailureIsTriedAgain) {
  spoil("/api", [failures = 0](MockReply& reply) mutable {
    if (failures++ == 0) reply = {.status = 503};
  });
  expect_weights();
  EXPECT_EQ(mock_.hub().take_requests().at(1).target, "/api/models/acme/tiny/revision/main");
}

TEST_F(Hub, AWaitThatTheServerAsksForIsKept) {
  for (const auto& header : {std::pair("RateLimit", R"("api";r=0;t=200)"), std::pair("Retry-After", "200")}) {
    spoil("/api", [=](MockReply& reply) { reply = {.status = 429, .headers = {header}}; });
    size_t requests = 0;
    int polls = 0;  // since the first request; without a wait, the second would come after a few
    const auto cancelled = [&] {
      requests += mock_.hub().take_requests().size();
      return requests > 0 && ++polls > 25;
    };
    EXPECT_THROW(model_files("acme/tiny", {.cancelled = cancelled}), FetchCancelled);
    EXPECT_EQ(requests, 1U) << header.first;
  }
}

TEST_F(Hub, AProxyIsUsed) {
  MockServer proxy([](const MockRequest& /*request*/) { return MockReply{.status = 404}; });
  ::setenv("http_proxy", proxy.url().c_str(), 1);
  EXPECT_THAT(refusal("acme/tiny"), HasSubstr("status 404"));
  EXPECT_THAT(proxy.take_requests().at(0).target, testing::StartsWith(mock_.hub().url()));
}

TEST_F(Hub, TheServersNamesCannotLeaveTheCache) {
  spoil("/api", [](MockReply& reply) { reply.body = R"({"sha": "../../../x", "siblings": []})"; });
  EXPECT_THAT(failure("acme/tiny"), HasSubstr("not the model's list of files"));
  spoil("/acme/tiny/resolve", [](MockReply& reply) { reply.headers["X-Linked-Etag"] = "../../../x"; });
  EXPECT_THAT(failure("acme/tiny"), HasSubstr("no size and checksum"));
  mock_.tamper({});
  mock_.publish(
      {{"model.safetensors.index.json", R"({"weight_map": {"a": "../../../../x"}})"}, {"../../../../x", ""}});
  EXPECT_THAT(refusal("acme/tiny"), HasSubstr("own folder"));
  for (const auto& entry : fs::recursive_directory_iterator(space_.path()))
    EXPECT_NE(entry.path().filename(), "x");
}

TEST_F(Hub, ARedirectCannotReadALocalFile) {
  const fs::path local = space_.write("local", weights_);
  spoil("/content/model",
        [&](MockReply& reply) { reply = {302, {{"Location", "file://" + local.string()}}}; });
  EXPECT_THAT(failure("acme/tiny"), HasSubstr("unsafe kind of address"));
}

}  // namespace
}  // namespace calotype::test
