// A guest's first process: loads the drivers, makes the host's files its root, and hands over to the agent.
// Linked statically and against the C library alone, since the initramfs holds nothing else.
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

namespace {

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
  }
}

void mount_new(const char* type, const char* source, const char* place, unsigned long flags = 0,
               const char* options = nullptr) {
  mkdir(place, 0755);
  require(mount(source, place, type, flags, options) == 0, "mount", place);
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
  set_owner_override(true);
}

void mount_root() {
  mount_new("virtiofs", "host", "/host", MS_RDONLY);
  mount_new("tmpfs", "changes", "/changes");
  mkdir("/changes/upper", 0755);
  mkdir("/changes/work", 0755);
  mount_overlay();
  mount_new("proc", "proc", "/root/proc");
  mount_new("sysfs", "sys", "/root/sys");
  // /dev is the guest's own, but /dev/shm holds ordinary files.
  mount_new("devtmpfs", "dev", "/devices");
  mkdir("/devices/shm", 01777);
  mount("/root/dev/shm", "/devices/shm", nullptr, MS_BIND, nullptr);
  mount_new(nullptr, "/devices", "/root/dev", MS_MOVE);
}

}  // namespace

int main() {
  load_drivers();
  mount_root();

  char agent[PATH_MAX] = {};
  require(readlink("/agent", agent, sizeof agent - 1) > 0, "read", "/agent");
  const int job = open("/job", O_RDONLY);
  require(job >= 0 && dup2(job, STDIN_FILENO) == STDIN_FILENO && close(job) == 0, "open", "/job");
  require(chdir("/root") == 0 && mount(".", "/", nullptr, MS_MOVE, nullptr) == 0 && chroot(".") == 0, "enter", "/root");
  execl(agent, agent, nullptr);
  require(false, "run", agent);
}
