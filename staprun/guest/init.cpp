// A guest's first process: loads the drivers, waits for a job, makes the host's files its root, and starts the agent.
// Linked statically and against the C library alone, since the initramfs holds nothing else.
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <linux/random.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "guest/greeting.hpp"
#include "guest/link.hpp"

namespace {

using namespace spile::vm;

/// The host shows the console's last lines when a guest does not boot.
void require(bool succeeded, const char* action, const char* subject) {
  if (succeeded) return;
  std::fprintf(stderr, "init: cannot %s %s: %s\n", action, subject, std::strerror(errno));
  reboot(RB_POWER_OFF);
  _exit(1);
}

void load_drivers() {
  for (int index = 0;; index++) {
    char path[32];
    std::snprintf(path, sizeof path, "/drivers/%d", index);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    require(syscall(SYS_finit_module, file, "", 0) == 0, "load", path);
    close(file);
  }
}

void mount_new(const char* type, const char* source, const char* place, unsigned long flags = 0,
               const char* options = nullptr) {
  mkdir(place, 0755);
  require(mount(source, place, type, flags, options) == 0, "mount", place);
}

/// The driver hears of the port, and then that the host is there, in its own time.
int open_port() {
  constexpr int pause_microseconds = 2000;
  constexpr int attempts = 10000;
  for (int attempt = 0; attempt < attempts; attempt++) {
    glob_t found{};
    const int port = glob("/devices/vport*", 0, nullptr, &found) == 0 ? open(found.gl_pathv[0], O_RDWR) : -1;
    globfree(&found);
    pollfd state{port, POLLOUT, 0};
    if (poll(&state, 1, 0) > 0 && state.revents == POLLOUT) return port;
    close(port);
    usleep(pause_microseconds);
  }
  return -1;
}

void receive(void* place, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = read(port_descriptor, static_cast<char*>(place) + done, size - done);
    require(count > 0, "read", "the port");
    done += count;
  }
}

/// The host takes its snapshot here, so nothing before this may depend on the job or on the host's files.
Greeting wait_for_greeting() {
  const int port = open_port();
  require(port >= 0 && dup2(port, port_descriptor) == port_descriptor, "open", "the port");
  if (port != port_descriptor) close(port);
  const FrameHeader booted{FrameKind::booted, 0};
  require(write(port_descriptor, &booted, sizeof booted) == sizeof booted, "write to", "the port");
  Greeting greeting{};
  receive(&greeting, sizeof greeting);
  return greeting;
}

/// It becomes the agent's standard input.
void receive_job(size_t size) {
  const int job = open("/job", O_RDWR | O_CREAT, 0600);
  char buffer[4096];
  while (size > 0) {
    const size_t count = std::min(size, sizeof buffer);
    receive(buffer, count);
    require(write(job, buffer, count) == static_cast<ssize_t>(count), "write", "/job");
    size -= count;
  }
  require(lseek(job, 0, SEEK_SET) == 0 && dup2(job, STDIN_FILENO) == STDIN_FILENO && close(job) == 0, "open", "/job");
}

/// Guests from one snapshot would otherwise draw the same random numbers.
void seed_random_numbers(const Greeting& greeting) {
  // The layout of rand_pool_info.
  struct {
    int bits;
    int bytes;
    decltype(Greeting::random_seed) seed;
  } entropy{sizeof greeting.random_seed * CHAR_BIT, sizeof greeting.random_seed, greeting.random_seed};
  const int device = open("/devices/urandom", O_WRONLY);
  require(ioctl(device, RNDADDENTROPY, &entropy) == 0, "seed", "/dev/urandom");
  ioctl(device, RNDRESEEDCRNG);
  close(device);
}

void find_new_devices() {
  const int file = open("/sys/bus/pci/rescan", O_WRONLY);
  require(write(file, "1", 1) == 1, "scan", "the PCI bus");
  close(file);
}

void set_owner_override(bool is_on) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
  syscall(SYS_capget, &header, sets);
  sets[0].effective = is_on ? sets[0].permitted : sets[0].permitted & ~CAP_TO_MASK(CAP_FOWNER);
  syscall(SYS_capset, &header, sets);
}

/// An overlay that was mounted with CAP_FOWNER opens every file with O_NOATIME. The host allows an ordinary user that
/// only on the user's own files, which are the ones that the guest sees as root's.
void mount_overlay() {
  struct stat host_root {};
  set_owner_override(stat("/host", &host_root) == 0 && host_root.st_uid == 0);
  mount_new("overlay", "root", "/root", 0, "lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work");
  // A guest of another architecture has programs and libraries of its own, which hide the host's.
  if (access("/own-usr", F_OK) == 0) {
    mkdir("/changes/usr-upper", 0755);
    mkdir("/changes/usr-work", 0755);
    mount_new("overlay", "usr", "/root/usr", 0,
              "lowerdir=/own-usr:/host/usr,upperdir=/changes/usr-upper,workdir=/changes/usr-work");
  }
  set_owner_override(true);
}

void mount_root() {
  mount_new("virtiofs", "host", "/host", MS_RDONLY);
  mount_new("tmpfs", "changes", "/changes");
  mkdir("/changes/upper", 0755);
  mkdir("/changes/work", 0755);
  mount_overlay();
  mount_new("proc", "proc", "/root/proc");
  mount_new(nullptr, "/sys", "/root/sys", MS_MOVE);
  // /dev is the guest's own, but /dev/shm holds ordinary files.
  mkdir("/devices/shm", 01777);
  mount("/root/dev/shm", "/devices/shm", nullptr, MS_BIND, nullptr);
  mount_new(nullptr, "/devices", "/root/dev", MS_MOVE);
}

}  // namespace

int main() {
  load_drivers();
  mount_new("devtmpfs", "dev", "/devices");
  mount_new("sysfs", "sys", "/sys");

  const Greeting greeting = wait_for_greeting();
  clock_settime(CLOCK_REALTIME, &greeting.time);
  seed_random_numbers(greeting);
  receive_job(greeting.job_bytes);
  if (greeting.has_new_device) find_new_devices();
  mount_root();

  char agent[PATH_MAX] = {};
  require(readlink("/agent", agent, sizeof agent - 1) > 0, "read", "/agent");
  require(chdir("/root") == 0 && mount(".", "/", nullptr, MS_MOVE, nullptr) == 0 && chroot(".") == 0, "enter", "/root");
  execl(agent, agent, nullptr);
  require(false, "run", agent);
}
