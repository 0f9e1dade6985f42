// Whole sessions, against a fake module that runs in a thread.
#include "staprun/session/session.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace spile::staprun {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FakeModule : public Script {
 public:
  FakeModule() {
    std::tie(control, socket_) = socket_pair(SOCK_SEQPACKET);
    fcntl(control.get(), F_SETFL, O_NONBLOCK);
    for (Pipe& cpu : cpus_) {
      fcntl(cpu.read_end.get(), F_SETFL, O_NONBLOCK);
      traces.push_back(std::move(cpu.read_end));
    }
  }

  bool is_in_kernel() const override { return true; }
  void unload() override { is_unloaded = true; }

  void send(uint32_t type, std::string_view payload = {}) { ControlChannel(socket_.get()).send(type, payload); }

  Message await(uint32_t type) {
    while (const std::optional<Message> message = ControlChannel(socket_.get()).receive()) {
      received.push_back(message->type);
      if (message->type == type) return *message;
    }
    return {};
  }

  void print(int cpu, uint32_t sequence, const std::string& text) {
    const stp_record_header header{sequence, static_cast<stp_u32>(text.size())};
    write_all(cpus_[cpu].write_end.get(), std::string(bytes_of(header)) + text);
  }

  /// Returns the target.
  int await_start() {
    send(STP_TRANSPORT);
    return await(STP_START).as<stp_start_message>()->target;
  }
  void reply_to_start(int result = 0) { send(STP_START, bytes_of(stp_start_message{0, result})); }
  void start() {
    await_start();
    reply_to_start();
  }
  void end_when_told() {
    await(STP_EXIT);
    send(STP_EXIT);
  }
  void end() {
    send(STP_REQUEST_EXIT);
    end_when_told();
  }
  void vanish() { shutdown(socket_.get(), SHUT_WR); }

  std::vector<uint32_t> received;
  bool is_unloaded = false;

 private:
  FileDescriptor socket_;
  std::array<Pipe, 2> cpus_;
};

class SessionTest : public testing::Test {
 protected:
  /// Output and messages go to one file, which shows their order.
  int run(const std::function<void()>& behaviour) {
    std::signal(SIGPIPE, SIG_IGN);
    const FileDescriptor log(open(log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    output.descriptor = output_descriptor.value_or(log.get());
    Reporter reporter(log.get(), 0, hide_warnings);
    SignalQueue signals(session_signals());
    std::optional<TargetCommand> held;
    if (command) held.emplace(*command);
    const std::jthread fake(behaviour);
    return Session({module, options, output, reporter, signals, held ? &*held : nullptr}).run();
  }

  std::string log() const { return read_file(log_path); }

  TemporaryDirectory folder;
  std::string log_path = folder.path() + "/log";
  FakeModule module;
  std::optional<std::string> command;
  std::optional<int> output_descriptor;
  OutputPlan output{.name = "the output"};
  Options options;
  bool hide_warnings = false;
};

TEST_F(SessionTest, FollowsTheHandshake) {
  options.pid = 4321;
  EXPECT_EQ(0, run([&] {
              EXPECT_EQ(4321, module.await_start());
              module.reply_to_start();
              module.end();
            }));
  EXPECT_THAT(module.received,
              ElementsAre(STP_PRIVILEGE_CREDENTIALS, STP_RELOCATION, STP_TZINFO, STP_READY, STP_START, STP_EXIT));
  EXPECT_TRUE(module.is_unloaded);
  EXPECT_EQ("", log());
}

TEST_F(SessionTest, SendsTheKernelsAddressAndTheTimeZone) {
  setenv("TZ", "ABC-2:30", 1);
  run([&] {
    const auto relocation = module.await(STP_RELOCATION).as<stp_relocation_message>();
    EXPECT_STREQ("kernel", relocation->module);
    EXPECT_STREQ("_stext", relocation->section);
    const auto zone = module.await(STP_TZINFO).as<stp_timezone_message>();
    EXPECT_STREQ("ABC", zone->name);
    EXPECT_EQ(-9000, zone->offset);
    module.end();
  });
  unsetenv("TZ");
}

TEST_F(SessionTest, ShowsOutputInOrderAndBeforeALaterMessage) {
  EXPECT_EQ(1, run([&] {
              module.start();
              module.print(1, 2, "two\n");
              module.print(0, 1, "one\n");
              module.send(STP_OOB_DATA, "ERROR: boom");
              module.end();
            }));
  EXPECT_EQ("one\ntwo\nERROR: boom\n", log());
}

TEST_F(SessionTest, DrainsWhatTheEndProbesPrintAndReportsAGap) {
  run([&] {
    module.start();
    module.send(STP_REQUEST_EXIT);
    module.await(STP_EXIT);
    module.print(0, 1, "one\n");
    module.print(1, 4, "four\n");
    module.send(STP_EXIT);
  });
  EXPECT_EQ("one\nWARNING: 2 records of output never arrived\nfour\n", log());
}

TEST_F(SessionTest, ShowsARepeatedWarningOnce) {
  EXPECT_EQ(0, run([&] {
              module.start();
              for (const char* text : {"WARNING: a\n", "WARNING: b", "WARNING: a\n"}) module.send(STP_OOB_DATA, text);
              module.end();
            }));
  EXPECT_EQ("WARNING: a\nWARNING: b\n", log());
}

TEST_F(SessionTest, HidesWarningsButNotErrors) {
  hide_warnings = true;
  run([&] {
    module.send(STP_OOB_DATA, "WARNING: a");
    module.send(STP_OOB_DATA, "ERROR: b");
    module.end();
  });
  EXPECT_EQ("ERROR: b\n", log());
}

TEST_F(SessionTest, HoldsTheCommandUntilTheProbesAreArmed) {
  command = "echo $$ >>" + log_path;
  int target = 0;
  EXPECT_EQ(0, run([&] {
              target = module.await_start();
              EXPECT_THAT(read_file("/proc/" + std::to_string(target) + "/stat"), HasSubstr(") T "));
              module.print(0, 1, "begin\n");
              module.reply_to_start();
              module.end_when_told();
            }));
  EXPECT_EQ("begin\n" + std::to_string(target) + "\n", log());
}

TEST_F(SessionTest, FailsIfTheCommandDoes) {
  command = "exit 3";
  EXPECT_EQ(1, run([&] {
              module.start();
              module.end_when_told();
            }));
  EXPECT_THAT(log(), HasSubstr("exited with status 3"));
}

TEST_F(SessionTest, NeverRunsTheCommandIfTheScriptCannotStart) {
  command = "touch " + folder.path() + "/ran";
  EXPECT_EQ(1, run([&] {
              module.await_start();
              module.reply_to_start(-ENOMEM);
              module.end_when_told();
            }));
  EXPECT_THAT(log(), HasSubstr("could not start: Cannot allocate memory"));
  EXPECT_FALSE(file_exists(folder.path() + "/ran"));
}

TEST_F(SessionTest, RunsSystemCommandsToTheirEnd) {
  run([&] {
    module.start();
    module.send(STP_SYSTEM, "echo ran >>" + log_path + std::string("\0junk", 5));
    module.end();
  });
  EXPECT_EQ("ran\n", log());
}

TEST_F(SessionTest, EndsCleanlyOnASignal) {
  EXPECT_EQ(0, run([&] {
              module.start();
              kill(getpid(), SIGINT);
              module.await(STP_EXIT);
              module.print(0, 1, "end\n");
              module.send(STP_EXIT);
            }));
  EXPECT_EQ("end\n", log());
}

TEST_F(SessionTest, StopsWhenTheOutputCannotBeWritten) {
  Pipe closed;
  closed.read_end.close();
  output_descriptor = closed.write_end.get();
  EXPECT_EQ(1, run([&] {
              module.start();
              module.print(0, 1, "text");
              module.end_when_told();
            }));
  EXPECT_THAT(log(), HasSubstr("cannot write to the output: Broken pipe"));
  EXPECT_TRUE(module.is_unloaded);
}

TEST_F(SessionTest, TwoSignalsEndARunWhoseReaderHasStalled) {
  const Pipe stalled;
  fcntl(stalled.write_end.get(), F_SETPIPE_SZ, PIPE_BUF);
  output_descriptor = stalled.write_end.get();
  EXPECT_EQ(1, run([&] {
              module.start();
              module.print(0, 1, std::string(size_t{4} * PIPE_BUF, 'x'));
              pollfd has_begun{stalled.read_end.get(), POLLIN, 0};
              poll(&has_begun, 1, -1);
              kill(getpid(), SIGINT);
              module.end_when_told();
              StopRequests::relay(getpid(), SIGINT, 2);
            }));
  EXPECT_TRUE(module.is_unloaded);
}

TEST_F(SessionTest, AttachesAcrossOverwrittenRecordsAndAWrappedSequence) {
  options.action = Action::attach;
  module.print(0, UINT32_MAX - 9, "old\n");
  module.print(1, UINT32_MAX, "newer\n");
  module.print(0, 3, "newest\n");
  module.send(STP_OOB_DATA, "WARNING: while detached");
  module.send(STP_ATTACH, bytes_of(stp_attach_message{5, 1}));
  EXPECT_EQ(0, run([&] {
              module.send(STP_REQUEST_EXIT);
              module.await(STP_EXIT);
              module.print(1, 6, "live\n");
              module.print(1, 8, "after a true gap\n");
              module.send(STP_EXIT);
            }));
  EXPECT_THAT(log(), testing::StartsWith("old\nnewer\nnewest\n"));
  EXPECT_THAT(log(), HasSubstr("WARNING: while detached\n"));
  EXPECT_THAT(log(), testing::EndsWith("WARNING: 1 record of output never arrived\nafter a true gap\n"));
}

TEST_F(SessionTest, RotatesBetweenRecordsAndKeepsTheNewestFiles) {
  output.file = folder.path() + "/out";
  output.rotation = {.file_bytes = 10, .file_count = 3};
  EXPECT_EQ(0, run([&] {
              module.start();
              uint32_t sequence = 0;
              for (const char* text : {"gone", "too", "1234", "567890", "a", "", "b"}) {
                sequence++;
                module.print(static_cast<int>(sequence % 2), sequence, text);
              }
              module.end();
            }));
  EXPECT_THAT(list_directory(folder.path()), ElementsAre("log", "out.1", "out.2", "out.3"));
  EXPECT_EQ("1234567890", read_file(*output.file + ".1"));
  EXPECT_EQ("a", read_file(*output.file + ".2"));
  EXPECT_EQ("b", read_file(*output.file + ".3"));
}

TEST_F(SessionTest, ReportsAScriptThatVanishes) {
  EXPECT_EQ(1, run([&] {
              module.start();
              module.print(0, 1, "last words\n");
              module.vanish();
            }));
  EXPECT_THAT(log(), testing::StartsWith("last words\nERROR: the script went away"));
}

}  // namespace
}  // namespace spile::staprun
