// Loads and unloads a script's module, and explains the kernel's refusals.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "abi/control.h"
#include "base/text.hpp"
#include "staprun/script.hpp"
#include "staprun/settings.hpp"
#include "target/kernel_files.hpp"

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;

void check_release(const target::ModuleFile& file) {
  const std::vector<std::string> magic = split(join(file.info("vermagic"), " "), " ");
  const std::string running = target::running_release();
  if (magic.empty() || magic.front() == running) return;
  throw Error("wrong-kernel",
              fmt::format("'{}' was built for Linux {}, and this is Linux {}", file.path(), magic.front(), running),
              fmt::format("build it again with 'stap -p4 -r {}'", running));
}

std::string hint_for_refusal(int cause) {
  switch (cause) {
    case EPERM:
      return geteuid() != 0 ? "run staprun as root, or try the script in a guest with 'stap --vm'"
                            : "a container, lockdown or kernel.modules_disabled forbids modules here; try 'stap --vm'";
    case ENOSYS: return "this kernel was built without module support; try 'stap --vm'";
    case EEXIST: return "a module of this name is loaded; give -R to take another name";
    case ENOKEY:
    case EKEYREJECTED: return "this kernel loads only signed modules; sign it, or try 'stap --vm'";
    case ENOEXEC:
    case EINVAL:
    case ENOENT: return "if it was built for another build of this kernel, build it again; 'dmesg' has the details";
    default: return "'dmesg' may say why";
  }
}

bool try_insert(const target::ModuleFile& file, const std::string& parameters) {
  return syscall(SYS_init_module, file.bytes().data(), file.bytes().size(), parameters.c_str()) == 0;
}

/// A new name would spoil a signature, so the module keeps its own for as long as that is free.
void insert(target::ModuleFile& file, const std::string& parameters, bool may_rename) {
  if (try_insert(file, parameters)) return;
  if (errno == EEXIST && may_rename) {
    const std::string suffix = fmt::format("_{}", getpid());
    file.rename(file.name().substr(0, target::ModuleFile::max_name_length - suffix.size()) + suffix);
    if (try_insert(file, parameters)) return;
  }
  const int cause = errno;
  const std::string what = fmt::format("the kernel refused to load '{}'", file.path());
  const std::string hint = hint_for_refusal(cause);
  errno = cause;
  throw system_error(what, hint);
}

/// There is a trace file for every possible CPU, and there may be thousands.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class KernelModule : public Script {
 public:
  explicit KernelModule(std::string name) : name_(std::move(name)) {}
  ~KernelModule() override { remove(); }

  void open_files() {
    const std::string folder = fmt::format(STP_PROC_ROOT "/{}/", name_);
    procfs_folder = folder;
    control = FileDescriptor(open((folder + ".cmd").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    if (!control) throw system_error(fmt::format("cannot open '{}.cmd'", folder), "was this module built by stap?");
    allow_many_files();
    while (true) {
      const std::string path = fmt::format("{}trace{}", folder, traces.size());
      FileDescriptor trace(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
      if (!trace && errno == ENOENT && !traces.empty()) return;
      if (!trace) throw system_error(fmt::format("cannot open '{}'", path));
      traces.push_back(std::move(trace));
    }
  }

  bool is_in_kernel() const override { return true; }

  void unload() override {
    if (remove()) return;
    throw system_error(fmt::format("cannot unload the module '{}'", name_),
                       fmt::format("its probes are off; run 'rmmod {}' once nothing holds its files open", name_));
  }

 private:
  bool remove() {
    if (!std::exchange(is_loaded_, false)) return true;
    traces.clear();
    control.close();
    // A reader of a procfs file, or work queued on a task, holds the module for a moment. No event tells when.
    for (auto pause = 1ms; syscall(SYS_delete_module, name_.c_str(), O_NONBLOCK) != 0; pause *= 2) {
      if (errno != EWOULDBLOCK || pause > 4s) return false;
      std::this_thread::sleep_for(pause);
    }
    return true;
  }

  std::string name_;
  bool is_loaded_ = true;
};

}  // namespace

std::unique_ptr<Script> load_kernel_module(target::ModuleFile file, const Options& options, Reporter& reporter) {
  check_release(file);
  insert(file, module_parameters(options.settings, file.info("parmtype"), reporter), options.unique_name);
  reporter.progress("loaded the module " + file.name());
  auto module = std::make_unique<KernelModule>(file.name());
  module->open_files();
  return module;
}

}  // namespace spile::staprun
