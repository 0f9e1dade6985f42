// Loads and unloads a script's module, and explains the kernel's refusals.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "abi/control.h"
#include "abi/keeper.h"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "elf/elf_file.hpp"
#include "staprun/load/control_channel.hpp"
#include "staprun/load/lockdown.hpp"
#include "staprun/load/script.hpp"
#include "staprun/load/settings.hpp"
#include "staprun/load/unread_output.hpp"

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;

void check_release(const target::ModuleFile& file) {
  const std::vector<std::string> magic = split(join(file.info("vermagic"), " "), " ");
  const std::string running = running_release();
  if (magic.empty() || magic.front() == running) return;
  throw Error("wrong-kernel",
              fmt::format("'{}' was built for Linux {}, and this is Linux {}", file.path(), magic.front(), running),
              fmt::format("build it again with 'stap -p4 -r {}'", running));
}

bool demands_signatures() {
  return trim(try_read_file("/sys/module/module/parameters/sig_enforce").value_or("")) == "Y";
}

Error signature_refusal(const target::ModuleFile& file) {
  const std::string cause = !file.is_signed() ? "is not signed"
                            : demands_signatures() || lockdown_level() != "none"
                                ? "is signed with a key that it does not trust"
                                : "was changed after it was signed";
  return {"signature",
          fmt::format("this kernel loads only modules with a valid signature, and '{}' {}", file.path(), cause),
          "use 'stap --runtime=bpf', which loads no module; or build it with 'stap --sign-module=KEY,CERTIFICATE', and "
          "enrol the certificate with 'mokutil --import'"};
}

std::string hint_for_refusal(int cause) {
  switch (cause) {
    case EPERM:
      return geteuid() != 0 ? "run staprun as root, or try the script in a guest with 'stap --vm'"
                            : "a container, lockdown or kernel.modules_disabled forbids modules here; try "
                              "'stap --runtime=bpf' or 'stap --vm'";
    case EACCES: return "a security policy, such as IMA's or SELinux's, refuses the file; 'dmesg' has the details";
    case ENOSYS: return "this kernel was built without module support; try 'stap --runtime=bpf' or 'stap --vm'";
    case EEXIST: return "a module of this name is loaded; give -R to take another name";
    case ENOMEM: return "there is too little memory for its buffers; give stap a smaller -s, or staprun a smaller -b";
    case ENOEXEC:
    case EINVAL:
    case ENOENT: return "if it was built for another build of this kernel, build it again; 'dmesg' has the details";
    default: return "'dmesg' may say why";
  }
}

/// IMA and LoadPin judge a module by the file that it comes from, so that is the file itself wherever it can be.
FileDescriptor source_of(const target::ModuleFile& file) {
  FileDescriptor original(is_regular_file(file.path()) ? open(file.path().c_str(), O_RDONLY | O_CLOEXEC) : -1);
  // From Linux 6.4, two loads of one file at once are made one, and both callers are told that theirs succeeded.
  if (original && flock(original.get(), LOCK_EX | LOCK_NB) == 0 &&
      read_all(original.get(), file.bytes().size() + 1) == file.bytes()) {
    return original;
  }
  return {};
}

/// For a module that was renamed, came through a pipe, or is in use. The kernel takes no file that is open for writing.
FileDescriptor copy_of(const target::ModuleFile& file) {
  const FileDescriptor copy(memfd_create("module", MFD_CLOEXEC));
  if (!copy || !write_all(copy.get(), file.bytes())) throw system_error("cannot copy the module to a file in memory");
  return FileDescriptor(open(path_of_descriptor(copy.get()).c_str(), O_RDONLY | O_CLOEXEC));
}

bool try_insert(const target::ModuleFile& file, const std::string& parameters) {
  const auto load = [&](const FileDescriptor& source) {
    return syscall(SYS_finit_module, source.get(), parameters.c_str(), 0) == 0 ? 0 : errno;
  };
  int cause = ETXTBSY;
  if (const FileDescriptor original = source_of(file)) cause = load(original);
  if (cause == ETXTBSY) cause = load(copy_of(file));
  errno = cause;
  return cause == 0;
}

/// A new name would spoil a signature, so the module keeps its own for as long as that is free.
void insert(target::ModuleFile& file, const std::string& parameters, bool may_rename) {
  if (try_insert(file, parameters)) return;
  if (errno == EEXIST && may_rename && file.is_signed() && (demands_signatures() || lockdown_level() != "none")) {
    throw Error("signature",
                fmt::format("a module named '{}' is loaded, and a signed one cannot be renamed", file.name()),
                "stop the other script, or build this one under another name with -m");
  }
  if (errno == EEXIST && may_rename) {
    const std::string suffix = fmt::format("_{}", getpid());
    file.rename(file.name().substr(0, target::ModuleFile::max_name_length - suffix.size()) + suffix);
    if (try_insert(file, parameters)) return;
  }
  const int cause = errno;
  if (cause == ENOKEY || cause == EKEYREJECTED || (cause == EPERM && geteuid() == 0 && lockdown_level() != "none")) {
    throw signature_refusal(file);
  }
  const std::string what = fmt::format("the kernel refused to load '{}'", file.path());
  const std::string hint = hint_for_refusal(cause);
  errno = cause;
  throw system_error(what, hint);
}

/// Without it the script uses kretprobes, so a refusal is no error.
void load_keeper_of(const target::ModuleFile& script) {
  const target::ElfFile file(script.bytes(), script.path());
  const std::string_view keeper = file.contents(STP_KEEPER_SECTION);
  if (!keeper.empty()) syscall(SYS_init_module, keeper.data(), keeper.size(), "");
}

/// It stays while any script uses it, or any call is yet to return into it.
void unload_keeper() {
  syscall(SYS_delete_module, STP_KEEPER_NAME, O_NONBLOCK);
}

std::string folder_of(const std::string& name) {
  return fmt::format(STP_PROC_ROOT "/{}/", name);
}

/// The kernel knows 'dir/a-b.ko' as a_b.
std::string loaded_name(const std::string& module) {
  const std::string file = base_name(module);
  std::string name = replace_all(file.ends_with(".ko") ? file.substr(0, file.size() - 3) : file, "-", "_");
  if (is_identifier("_" + name) && !name.empty() && is_directory(folder_of(name))) return name;
  const std::vector<std::string> loaded = list_directory(STP_PROC_ROOT);
  throw Error("not-loaded", fmt::format("no script named '{}' is loaded", name),
              loaded.empty() ? "start one with 'stap -F' or 'staprun -L'" : "these are: " + join(loaded, ", "));
}

class KernelModule : public Script {
 public:
  KernelModule(const std::string& module_name, bool is_new) {
    name = module_name;
    procfs_folder = folder_of(name);
    is_ours_to_unload = is_new;
  }
  ~KernelModule() override { remove(); }

  /// False if another staprun has it.
  bool try_open_control() {
    control = FileDescriptor(open((procfs_folder + ".cmd").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    if (control || errno == EBUSY) return static_cast<bool>(control);
    throw system_error(fmt::format("cannot open '{}.cmd'", procfs_folder),
                       errno == EACCES ? "run staprun as root" : "was this module built by stap?");
  }

  void open_control() {
    if (try_open_control()) return;
    throw Error("attached", fmt::format("another staprun is attached to '{}'", name),
                "stop that one, or detach it with SIGQUIT");
  }

  void open_files() {
    open_control();
    open_traces();
  }

  void open_traces() {
    // There is a trace file for every possible CPU, and there may be thousands.
    allow_many_open_files();
    while (true) {
      const std::string path = fmt::format("{}trace{}", procfs_folder, traces.size());
      FileDescriptor trace(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
      if (!trace && errno == ENOENT && !traces.empty()) return;
      if (!trace) throw system_error(fmt::format("cannot open '{}'", path));
      traces.push_back(std::move(trace));
    }
  }

  bool is_in_kernel() const override { return true; }

  /// Any other module refuses the question.
  bool is_in_bulk_mode() const override {
    constexpr size_t question_bytes = 127;
    return ControlChannel(control.get()).send(STP_BULK, std::string(question_bytes, '\0'));
  }

  bool sends_stacks() const override { return ControlChannel(control.get()).send(STP_ASK_STACKS); }

  bool has_record_form(stp_record_form form) const override {
    return ControlChannel(control.get()).send(STP_ASK_RECORD_FORM, bytes_of(stp_record_form_message{form}));
  }

  void unload() override {
    if (remove()) return;
    throw system_error(fmt::format("cannot unload the module '{}'", name),
                       fmt::format("run 'staprun -d {}' once nothing holds its files open", name));
  }

 private:
  bool remove() {
    if (!std::exchange(is_ours_to_unload, false)) return true;
    traces.clear();
    control.close();
    // A reader of a procfs file, or work queued on a task, holds the module for a moment. No event tells when.
    for (auto pause = 1ms; syscall(SYS_delete_module, name.c_str(), O_NONBLOCK) != 0; pause *= 2) {
      if (errno != EWOULDBLOCK || pause > 4s) return false;
      std::this_thread::sleep_for(pause);
    }
    unload_keeper();
    return true;
  }
};

}  // namespace

std::unique_ptr<Script> load_kernel_module(target::ModuleFile file, const Options& options, Reporter& reporter) {
  check_release(file);
  std::string parameters = module_parameters(options.settings, file.info("parmtype"), reporter);
  if (options.buffer_megabytes != 0) parameters += fmt::format(" _stp_bufsize={}", options.buffer_megabytes);
  insert(file, parameters, options.unique_name);
  reporter.progress("loaded the module " + file.name());
  auto module = std::make_unique<KernelModule>(file.name(), true);
  load_keeper_of(file);
  module->open_files();
  return module;
}

std::unique_ptr<Script> attach_to_module(const std::string& module) {
  auto attached = std::make_unique<KernelModule>(loaded_name(module), false);
  attached->open_files();
  return attached;
}

void remove_modules(const std::string& module, Reporter& reporter) {
  const bool is_all = module == "*";
  for (const std::string& name : is_all ? list_directory(STP_PROC_ROOT) : std::vector{loaded_name(module)}) {
    try {
      KernelModule detached(name, false);
      if (is_all && !detached.try_open_control()) continue;
      if (!is_all) detached.open_control();
      detached.is_ours_to_unload = true;
      detached.open_traces();
      discard_unread_output(detached, reporter);
      detached.unload();
      reporter.progress("unloaded " + name);
    } catch (const Error& error) {
      reporter.error(error);
    }
  }
}

}  // namespace spile::staprun
