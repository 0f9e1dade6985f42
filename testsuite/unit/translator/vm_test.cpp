// The parts of --vm that need no guest. testsuite/host has the rest.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "guest/link.hpp"
#include "vm/console.hpp"
#include "vm/guest_kernel.hpp"
#include "vm/memory_image.hpp"
#include "vm/read_only.hpp"

namespace spile::vm {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(GuestConsole, IsShownFromTheFirstFaultOn) {
  ConsoleWatcher console;
  EXPECT_EQ("", console.feed("[    0.1] RETBleed: WARNING: some advice\r\n[    2.0] WARN"));
  EXPECT_FALSE(console.saw_trouble());
  EXPECT_EQ("[    2.0] WARNING: CPU: 0\nCall Trace:\n", console.feed("ING: CPU: 0\r\nCall Trace:\r\n"));
  EXPECT_TRUE(console.saw_trouble());
  EXPECT_TRUE(reports_trouble("[   30.0] watchdog: BUG: soft lockup - CPU#1 stuck for 22s!"));
  EXPECT_TRUE(reports_trouble("[   30.0] rcu: INFO: rcu_preempt self-detected stall on CPU"));
}

TEST(GuestLink, CarriesFramesInAnyPieces) {
  const Pipe port;
  FrameReader reader;
  std::vector<std::string> received;
  for (const char byte : Frame{FrameKind::input, "ab"}.encode() + Frame{FrameKind::input, ""}.encode()) {
    write_all(port.write_end.get(), {&byte, 1});
    reader.read_from(port.read_end.get());
    if (const std::optional<Frame> frame = reader.take()) received.push_back(frame->data);
  }
  EXPECT_THAT(received, testing::ElementsAre("ab", ""));
}

TEST(GuestLink, CarriesOddWordsInAJob) {
  const Job job{.words = {"a b", "", "c\n'"}, .directory = "/x y", .has_output_file = true};
  const Job copy = Job::decode(job.encode());
  EXPECT_EQ(job.words, copy.words);
  EXPECT_EQ(job.directory, copy.directory);
  EXPECT_TRUE(copy.has_output_file && !copy.merges_errors && copy.environment.empty());
}

TEST(GuestMemory, ComesBackFromItsImage) {
  constexpr off_t size = 4 << 20;
  const FileDescriptor original(memfd_create("original", 0));
  const FileDescriptor copy(memfd_create("copy", 0));
  for (const int file : {original.get(), copy.get()}) ASSERT_EQ(0, ftruncate(file, size));
  const std::string long_run = std::string(1 << 20, 'x') + std::string(1 << 16, '\0') + "y";
  ASSERT_EQ(std::ssize(long_run), pwrite(original.get(), long_run.data(), long_run.size(), 5000));
  ASSERT_EQ(1, pwrite(original.get(), "z", 1, size - 1));
  const std::string image = save_memory(original.get());
  load_memory(copy.get(), image);
  EXPECT_TRUE(read_file(path_of_descriptor(original.get())) == read_file(path_of_descriptor(copy.get())));
  EXPECT_THROW(load_memory(copy.get(), image.substr(0, image.size() - 1)), Error);
}

class GuestKernel : public testing::Test {
 protected:
  GuestKernel() { setenv("XDG_DATA_HOME", root.path().c_str(), 1); }
  ~GuestKernel() override { setenv("XDG_DATA_HOME", data_home.c_str(), 1); }

  void install(const std::string& release, const std::string& virtiofs = "CONFIG_VIRTIO_FS=m\n") const {
    const std::string build = root.path() + "/lib/modules/" + release + "/build";
    make_directories(build);
    make_directories(root.path() + "/boot");
    write_file(root.path() + "/boot/vmlinuz-" + release, "");
    write_file(build + "/.config", virtiofs + "CONFIG_MODULES=y\nCONFIG_DEVTMPFS=y\nCONFIG_VIRTIO_PCI=m\n" +
                                       "CONFIG_VIRTIO_CONSOLE=m\nCONFIG_OVERLAY_FS=m\n");
  }
  std::string choose(const std::string& wanted) const { return choose_guest_kernel(wanted, root.path()).release; }

  std::string data_home = environment_variable("XDG_DATA_HOME");
  TemporaryDirectory root;
};

TEST_F(GuestKernel, IsTheNewestFitReleaseOfTheOldestSeries) {
  EXPECT_THAT([&] { choose(""); }, ThrowsMessage<Error>(HasSubstr("no kernel")));
  install("8.0.1", "");
  for (const char* release : {"9.2.0-9-x", "9.2.0-10-x", "9.20.1-x"}) install(release);
  install("9.2.0-11-x", "");
  EXPECT_EQ("9.2.0-10-x", choose(""));
  EXPECT_EQ("9.2.0-10-x", choose("9.2"));
  EXPECT_EQ("9.2.0-9-x", choose("9.2.0-9-x"));
  EXPECT_EQ("9.20.1-x", choose("9.20"));
  EXPECT_THAT([&] { choose("8.0"); }, ThrowsMessage<Error>(HasSubstr("without CONFIG_VIRTIO_FS")));
  EXPECT_THAT([&] { choose("7.7"); }, ThrowsMessage<Error>(HasSubstr("no readable")));
}

TEST_F(GuestKernel, IsCloudThenGenericThenRealTimeUnlessAFlavourIsNamed) {
  install("9.2.0-12-rt-amd64");
  EXPECT_EQ("9.2.0-12-rt-amd64", choose("9.2"));
  install("9.3.0-1-cloud-amd64");
  EXPECT_EQ("9.3.0-1-cloud-amd64", choose(""));
  install("9.2.0-11-amd64");
  EXPECT_EQ("9.2.0-11-amd64", choose("9.2"));
  install("9.2.0-10-cloud-amd64");
  for (const auto& [wanted, release] : {std::pair{"9.2", "9.2.0-10-cloud-amd64"},
                                        {"9.2-cloud", "9.2.0-10-cloud-amd64"},
                                        {"9.2-generic", "9.2.0-11-amd64"},
                                        {"9.2-rt", "9.2.0-12-rt-amd64"}}) {
    EXPECT_EQ(release, choose(wanted));
    EXPECT_EQ(release, target::find_kernel(wanted, root.path()).release);
  }
  EXPECT_THAT([&] { choose("9.3-rt"); }, ThrowsMessage<Error>(HasSubstr("no readable")));
  install("9.2.100-checked");
  EXPECT_EQ("9.2.100-checked", choose("9.2"));
}

TEST_F(GuestKernel, StaysTheDistributionsOwnWhenAnOlderOneIsAdded) {
  make_directories(root.path() + "/etc");
  write_file(root.path() + "/etc/os-release", "ID=debian\nVERSION_ID=\"13\"\n");
  for (const char* release : {"5.10.0-1-cloud-amd64", "6.12.9+deb13-cloud-amd64", "7.3.1+deb13-cloud-amd64"})
    install(release);
  EXPECT_EQ("6.12.9+deb13-cloud-amd64", choose(""));
}

TEST(FileServer, CanReadButNotChangeEvenWithNoNamespace) {
  const TemporaryDirectory folder;
  const std::string path = folder.path() + "/file";
  write_file(path, "kept");
  const auto try_changes = [&] {
    forbid_file_changes();
    const char* name = path.c_str();
    const bool all_refused = open(name, O_WRONLY) < 0 && open(name, O_RDONLY | O_TRUNC) < 0 && chmod(name, 0) < 0 &&
                             truncate(name, 0) < 0 && unlink(name) < 0 && mkdir((path + "2").c_str(), 0700) < 0;
    _exit(all_refused && errno == ENOSYS && read_file(path) == "kept" ? 0 : 1);
  };
  EXPECT_EXIT(try_changes(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace spile::vm
