#include "vm/machine.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "base/diagnostics.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "target/packages.hpp"
#include "vm/boards.hpp"
#include "vm/memory_image.hpp"
#include "vm/programs.hpp"
#include "vm/read_only.hpp"

namespace spile::vm {
namespace {

constexpr off_t memory_bytes = off_t{2} << 30;
// After an oops nothing can be trusted, so the guest ends there and then.
constexpr const char* kernel_arguments = "loglevel=5 oops=panic panic=-1 cryptomgr.notests no_timer_check";

/// Everything reaches QEMU as a descriptor, so a killed stap leaves no file behind and no path needs quoting.
enum EmulatorDescriptor {
  files_socket = 3,
  port_socket,
  console_socket,
  initramfs_file,
  image_file,
  disk_file,
  ram_file,
  monitor_socket
};

FileDescriptor memory_file(std::string_view contents) {
  FileDescriptor file(memfd_create("spile", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), contents)) throw system_error("cannot make a file in memory for the guest");
  return file;
}

FileDescriptor open_to_read(const std::string& path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error(fmt::format("cannot read '{}'", path));
  return file;
}

Error missing_program(const std::string& name, target::Need need, const target::KernelFiles& kernel = {}) {
  return {"no-qemu", fmt::format("--vm needs '{}', which is not installed", name),
          target::how_to_install(need, kernel)};
}

/// A listening socket, and the one connection that it will ever get: its name is gone on return.
std::pair<FileDescriptor, FileDescriptor> listener_and_connection() {
  const TemporaryDirectory folder;
  const FileDescriptor handle = open_to_read(folder.path());
  sockaddr_un address{.sun_family = AF_UNIX};
  (path_of_descriptor(handle.get()) + "/socket").copy(address.sun_path, sizeof address.sun_path - 1);
  const auto* name = reinterpret_cast<const sockaddr*>(&address);
  FileDescriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  FileDescriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(listener.get(), name, sizeof address) != 0 || listen(listener.get(), 1) != 0 ||
      connect(connection.get(), name, sizeof address) != 0) {
    throw system_error("cannot make a socket for the guest's files");
  }
  return {std::move(listener), std::move(connection)};
}

void confine_file_server() {
  // It holds a descriptor for every file that the guest has looked at.
  allow_many_open_files();
  try {
    enter_read_only_view();
    forbid_file_changes();
  } catch (const Error& error) {
    write_all(STDERR_FILENO, fmt::format("{}\n{}\n", error.what(), error.diagnostic().hint));
    _exit(1);
  }
}

/// A snapshot holds neither a disk's contents nor a network's state. KVM's depends on the host, and it boots quickly.
bool uses_snapshots(const GuestRequest& request) {
  return request.cache && !request.use_kvm && request.scratch_disk_bytes == 0 && request.ssh_port == 0 &&
         !request.forwarded_port;
}

std::vector<std::string> emulator_arguments(const GuestRequest& request) {
  // With a thread for each CPU, QEMU breaks a kernel that patches its own code, as arming a probe does.
  const Board board = board_of(*request.kernel.architecture);
  std::string options = request.use_kvm ? "-accel kvm -cpu host"
                                        : fmt::format("-accel tcg,thread=single -cpu {}", board.emulated_processor);
  options += fmt::format(" {}", board.options);
  // A kernel without ACPI goes by the firmware's older table, which lists one CPU for each socket.
  options += target::config_value(request.kernel.config(), "CONFIG_ACPI") == "y" ? " -smp 2" : " -smp 2,sockets=2";
  options += fmt::format(
      " -m {0}B -nodefaults -no-user-config -display none -no-reboot -machine memory-backend=ram"
      " -chardev socket,id=files,fd={1}"
      " -chardev socket,id=port,fd={2} -device virtio-serial-pci,max_ports=2 -device virtserialport,chardev=port"
      " -chardev socket,id=console,fd={3} -serial chardev:console -initrd {4} -kernel {5}",
      memory_bytes, +files_socket, +port_socket, +console_socket, path_of_descriptor(initramfs_file),
      path_of_descriptor(image_file));
  std::string arguments =
      fmt::format("console={} {}{}", board.console, kernel_arguments, request.has_fixed_addresses ? " nokaslr" : "");
  if (uses_snapshots(request)) {
    options += fmt::format(
        " -object memory-backend-file,id=ram,size={},share=on,mem-path={}"
        " -chardev socket,id=monitor,fd={} -mon chardev=monitor,mode=control",
        memory_bytes, path_of_descriptor(ram_file), +monitor_socket);
    // The guest looks for the late device itself, which works without ACPI too.
    arguments += " acpiphp.disable=1";
  } else {
    options += fmt::format(
        " -object memory-backend-memfd,id=ram,size={},share=on -device vhost-user-fs-pci,chardev=files,tag=host",
        memory_bytes);
  }
  if (request.scratch_disk_bytes != 0) options += " -drive if=virtio,format=raw,file=" + path_of_descriptor(disk_file);
  std::string forwards;
  if (request.ssh_port != 0) forwards += fmt::format(",hostfwd=tcp:127.0.0.1:{}-:22", request.ssh_port);
  if (const auto& address = request.forwarded_port)
    forwards += fmt::format(",hostfwd=tcp:{}-:{}", address->text(), address->port);
  if (!forwards.empty())
    options += fmt::format(" -netdev user,id=net,restrict=on{} -device virtio-net-pci,netdev=net,romfile=", forwards);
  std::vector<std::string> words = split(options, " ");
  words.insert(words.end(), {"-append", arguments});
  return words;
}

}  // namespace

Machine::Machine(const GuestRequest& request, const std::string& initramfs)
    : log_(memory_file({})), late_bus_(board_of(*request.kernel.architecture).late_bus) {
  const std::optional<std::string> emulator_program = find_emulator(*request.kernel.architecture);
  if (!emulator_program)
    throw missing_program(request.kernel.architecture->emulator, target::Need::emulator,
                          {.architecture = request.kernel.architecture});
  if (request.use_kvm && access("/dev/kvm", R_OK | W_OK) != 0) {
    throw system_error("cannot use /dev/kvm", "join the group 'kvm', or do without KVM");
  }
  fcntl(log_.get(), F_SETFL, O_APPEND);
  std::vector<std::string> words = emulator_arguments(request);
  words.insert(words.begin(), *emulator_program);
  if (uses_snapshots(request)) {
    snapshots_ = request.cache;
    snapshot_key_ =
        "guest-snapshot-1-" + digest({join(words, " "), file_stamp(*emulator_program), request.kernel.image(),
                                      file_stamp(request.kernel.image()), initramfs});
  }
  if (const std::optional<Blob> snapshot = snapshots_ ? snapshots_->load(snapshot_key_) : std::nullopt) {
    std::vector<std::string> waiting = words;
    waiting.insert(waiting.end(), {"-incoming", "defer"});
    start(request, waiting, initramfs);
    try {
      resume(snapshot->bytes());
      return;
    } catch (const Error&) {
      // A boot replaces the snapshot, or else reports what is wrong.
      power_off();
      if (ftruncate(log_.get(), 0) != 0) throw system_error("cannot empty the guest's log");
    }
  }
  start(request, words, initramfs);
}

void Machine::start(const GuestRequest& request, std::vector<std::string> words, const std::string& initramfs) {
  const FileDescriptor files = start_file_server();
  auto [our_port, its_port] = socket_pair(SOCK_STREAM);
  auto [our_console, its_console] = socket_pair(SOCK_STREAM);
  auto [our_monitor, its_monitor] = socket_pair(SOCK_STREAM);
  monitor_.emplace(std::move(our_monitor));
  port_ = std::move(our_port);
  console_ = std::move(our_console);
  const FileDescriptor nothing = open_to_read("/dev/null");
  const FileDescriptor archive = memory_file(initramfs);
  const FileDescriptor image = open_to_read(request.kernel.image());
  const FileDescriptor disk = memory_file({});
  if (ftruncate(disk.get(), request.scratch_disk_bytes) != 0) throw system_error("cannot make the guest's disk");
  memory_ = memory_file({});
  if (ftruncate(memory_.get(), memory_bytes) != 0) throw system_error("cannot make the guest's memory");

  const Command command{.words = std::move(words),
                        .descriptors = {{0, nothing.get()},
                                        {1, log_.get()},
                                        {2, log_.get()},
                                        {files_socket, files.get()},
                                        {port_socket, its_port.get()},
                                        {console_socket, its_console.get()},
                                        {initramfs_file, archive.get()},
                                        {image_file, image.get()},
                                        {disk_file, disk.get()},
                                        {ram_file, memory_.get()},
                                        {monitor_socket, its_monitor.get()}},
                        .own_process_group = true,
                        .signal_on_parent_death = SIGKILL};
  emulator_.emplace(command);
}

FileDescriptor Machine::start_file_server() {
  const std::vector<std::string> words = file_server_words();
  if (words.empty()) throw missing_program("virtiofsd", target::Need::file_server);
  auto [listener, connection] = listener_and_connection();
  const FileDescriptor nothing = open_to_read("/dev/null");
  file_server_.emplace(
      Command{.words = words,
              .descriptors = {{0, nothing.get()}, {1, log_.get()}, {2, log_.get()}, {3, listener.get()}},
              .own_process_group = true,
              .signal_on_parent_death = SIGKILL,
              .before_exec = confine_file_server});
  if (file_server_->try_wait()) throw Error("guest-failed", "cannot serve files to a guest: " + log());
  return std::move(connection);
}

void Machine::resume(std::string_view snapshot) {
  const std::vector<std::string_view> parts = unpack(snapshot);
  load_memory(memory_.get(), parts.at(1));
  monitor_->load_devices(parts.at(0));
  monitor_->execute("cont");
  is_resumed_ = true;
}

void Machine::save_snapshot() {
  if (!snapshots_) return;
  monitor_->execute("stop");
  try {
    const std::string devices = monitor_->save_devices();
    snapshots_->store(snapshot_key_, pack({devices, save_memory(memory_.get())}));
    snapshots_->trim_to_size();
  } catch (const Error&) {
    // The next guest boots too, which only takes longer.
  }
  monitor_->execute("cont");
}

bool Machine::plug_in_files() {
  if (!snapshots_) return false;
  try {
    monitor_->execute(
        "device_add",
        fmt::format(R"("driver": "vhost-user-fs-pci", "chardev": "files", "tag": "host", "bus": "{}")", late_bus_));
  } catch (const Error& error) {
    throw Error("guest-failed", fmt::format("cannot serve files to a guest: {}\n{}", error.what(), log()));
  }
  return true;
}

void Machine::power_off() {
  emulator_.reset();
  file_server_.reset();
  memory_.close();
}

std::string Machine::log() const {
  return std::string(trim(try_read_file(path_of_descriptor(log_.get())).value_or("")));
}

}  // namespace spile::vm
