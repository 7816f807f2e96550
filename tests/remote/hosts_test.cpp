#include "core/base/programs.h"
#include "core/base/version.h"
#include "tests/remote/remote_fixture.h"

namespace calotype::test {
namespace {

TEST(HostProfiles, AreAddedChangedListedAndRemoved) {
  const Workspace workspace;
  ASSERT_EQ(run_calotype({"host", "add", "lab", "--address", "me@lab.invalid", "--port", "2200"}).status, 0);
  ASSERT_EQ(run_calotype({"host", "add", "lab", "--port", "", "--folder", "/scratch/my runs"}).status, 0);
  ASSERT_EQ(run_calotype({"host", "add", "box"}).status, 0);
  const Json hosts = run_calotype({"host", "list", "--json"}).json();
  ASSERT_EQ(hosts.size(), 2U);
  EXPECT_EQ(hosts[1],
            (Host{.name = "lab", .address = "me@lab.invalid", .folder = "/scratch/my runs"}).to_json());
  EXPECT_THAT(run_calotype({"host", "remove", "lap"}).err, HasSubstr("Did you mean 'lab'?"));
  ASSERT_EQ(run_calotype({"host", "remove", "lab"}).status, 0);
  EXPECT_EQ(read_hosts().size(), 1U);
}

TEST(HostProfiles, NothingInThemCanBecomeAnOptionOfSsh) {
  const Workspace workspace;
  for (const char* address : {"-oProxyCommand=x", "me@-oX", "a b", "a;b", "$(a)", "me@", "lab:22", "a\nb"})
    EXPECT_THAT(refusal_of([&] { save_host({.name = "lab", .address = address}); }),
                HasSubstr("address must"));
  EXPECT_THAT(refusal_of([] { save_host({.name = "-v"}); }), HasSubstr("name must"));
  EXPECT_THAT(refusal_of([] { save_host({.name = "lab", .port = "-1"}); }), HasSubstr("port must"));
  EXPECT_FALSE(fs::exists(hosts_file()));

  workspace.write(hosts_file(), R"({"format_version": 1, "hosts": [{"name": "lab", "address": "-v"}]})");
  EXPECT_THAT(refusal_of(read_hosts), HasSubstr("hosts.json: address must"));
}

TEST(HostProfiles, AFileThatIsNotUnderstoodIsNotOverwritten) {
  const Workspace workspace;
  for (const char* text : {R"({"format_version": 2, "hosts": []})", R"({"hosts": 3})", "{"}) {
    workspace.write(hosts_file(), text);
    const Outcome outcome = run_calotype({"host", "add", "lab"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("hosts.json"));
    EXPECT_EQ(read_file(hosts_file()), text);
  }
}

using HostTest = OverSsh;

TEST_F(HostTest, ShowsTheMachineWhateverTheLoginShellIsOrPrints) {
  // This login understands no command but the one word, and chatters without ending its line.
  server.emplace(workspace / "picky",
                 R"(ForceCommand printf 'Welcome {'; test "$SSH_ORIGINAL_COMMAND" = sh && exec sh)");
  Host host = server->host("lab");
  host.folder = "~/it's \"my\" $PWD `id`";
  host.setup = "echo 'loading modules'; touch \"$HOME/set up\"";
  save_host(host);
  const Outcome outcome = run_calotype({"host", "test", "lab", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json report = outcome.json();
  EXPECT_EQ(report["version"], kVersion);
  EXPECT_GT(report["cpu"]["memory_bytes"], 1e8);
  EXPECT_TRUE(report["gpus"].is_array());
  EXPECT_EQ(report["runs"]["path"], (server->home() / "it's \"my\" $PWD `id`/runs").string());
  EXPECT_GT(report["runs"]["free_bytes"], 0);
  EXPECT_TRUE(fs::exists(server->home() / "set up"));
}

TEST_F(HostTest, GoesThroughAJumpHostAndChecksItsKeyToo) {
  SshServer gate(workspace / "gate");
  const Host direct = server->host("lab");
  const std::string config = cat("Host gate\n", read_file(gate.host("gate").ssh_config),
                                 "Host lab\nProxyJump gate\n", read_file(direct.ssh_config));
  write_file(direct.ssh_config, config);
  const Outcome outcome = run_calotype({"host", "test", "lab"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("Memory"), HasSubstr(server->home().string())));
  write_file(gate.known_hosts(), "");
  EXPECT_THAT(run_calotype({"host", "test", "lab"}).err, HasSubstr("is not known yet"));
}

TEST_F(HostTest, SharesAConnectionThatTheUserMade) {
  const fs::path config = server->host("lab").ssh_config;
  write_file(config, cat(read_file(config), "ControlMaster auto\nControlPath ", workspace / "shared", "\n"));
  const Process by_hand({"ssh", "-F", config, "-N", "lab"});
  ASSERT_TRUE(eventually([&] { return fs::exists(workspace / "shared"); }));
  write_file(server->authorized_keys(), "");  // no further login would succeed
  const Outcome outcome = run_calotype({"host", "test", "lab"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(HostTest, SaysWhatIsWrong) {
  const auto complaint = [] {
    const Outcome outcome = run_calotype({"host", "test", "lab", "--json"});
    EXPECT_EQ(outcome.status, 1);
    return outcome.json().value("error", "");
  };
  Host host = server->host("lab");
  host.program = "";
  save_host(host);
  EXPECT_THAT(complaint(), AllOf(HasSubstr("not installed"), HasSubstr("calotype host install lab")));
  host.program = "/bin/false";
  save_host(host);
  EXPECT_THAT(complaint(), HasSubstr("does not start"));
  host.setup = "cd /nowhere";
  save_host(host);
  EXPECT_THAT(complaint(), AllOf(HasSubstr("setup command failed"), HasSubstr("/nowhere")));

  const std::string other_key = read_file(server->authorized_keys());
  write_file(server->authorized_keys(), "");
  EXPECT_THAT(complaint(), HasSubstr("accepted none of your keys"));
  write_file(server->known_hosts(), split(read_file(server->known_hosts()), ' ')[0] + " " + other_key);
  EXPECT_THAT(complaint(), HasSubstr("host key of lab has changed"));
  write_file(server->known_hosts(), "");
  EXPECT_THAT(complaint(), HasSubstr("host key of lab is not known yet"));
  EXPECT_EQ(read_file(server->known_hosts()), "");
}

// A real build takes minutes. This tree's build only puts the programs under test in their place.
TEST_F(HostTest, InstallSendsTheSourcesBuildsThemAndFindsTheResult) {
  const fs::path build = workspace.write(
      "sources/scripts/build",
      cat("#!/bin/sh\necho \"studio $CALOTYPE_STUDIO\"; cat core/*; test ! -e core/bad || exit 3\n",
          "mkdir -p build/bin && ln -sf ", shell_quoted(sibling_program("calotype")), " build/bin/\n"));
  fs::permissions(build, fs::perms::owner_all);
  const fs::path bad = workspace.write("sources/core/bad", "does not compile\n");
  workspace.write("sources/private notes", "");
  Host host = server->host("lab");
  host.program = "";
  save_host(host);
  const auto install = [&] {
    return run_calotype({"host", "install", "lab", "--source", workspace / "sources"});
  };

  const Outcome failed = install();
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("does not compile"), HasSubstr("installation on lab failed")));
  fs::rename(bad, bad.parent_path() / "good");
  const Outcome done = install();
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, HasSubstr("studio OFF"));
  EXPECT_THAT(done.out, HasSubstr(kVersion));
  EXPECT_FALSE(fs::exists(server->home() / ".local/share/calotype/source/private notes"));
}

// The real sources and scripts, up to the compiler: Ninja only plans the build, which needs every source
// file.
TEST_F(HostTest, InstallSendsAllThatAHeadlessBuildReads) {
  if (std::string_view(CALOTYPE_LIBTORCH_ROOT).empty()) GTEST_SKIP() << "it would download LibTorch";
  const auto add_tool = [&](const std::string& name, const std::string& script) {
    fs::permissions(workspace.write("tools/" + name, "#!/bin/sh\n" + script), fs::perms::owner_all);
  };
  add_tool("dpkg-query", "echo installed\n");
  add_tool("cmake", cat("[ \"$1\" = --build ] || exec ", shell_quoted(*find_program("cmake")), " \"$@\"\n",
                        "mkdir -p build/bin && ninja -C build -n && ln -s ",
                        shell_quoted(sibling_program("calotype")), " build/bin/\n"));
  Host host = server->host("lab");
  host.program = "";
  host.folder = workspace / "installed";
  host.setup = cat("export PATH=", shell_quoted(workspace / "tools"),
                   ":$PATH LIBTORCH_ROOT=", shell_quoted(CALOTYPE_LIBTORCH_ROOT));
  save_host(host);
  const Outcome outcome = run_calotype({"host", "install", "lab"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("core/train"), testing::Not(HasSubstr("calotype-studio"))));
}

}  // namespace
}  // namespace calotype::test
