#include "vm/machine.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "target/packages.hpp"
#include "vm/programs.hpp"
#include "vm/read_only.hpp"

namespace spile::vm {
namespace {

constexpr const char* memory = "2G";
// After an oops nothing can be trusted, so the guest ends there and then.
constexpr const char* kernel_arguments =
    "console=ttyS0 loglevel=5 oops=panic panic=-1 cryptomgr.notests no_timer_check";

/// Everything reaches QEMU as a descriptor, so a killed stap leaves no file behind and no path needs quoting.
enum EmulatorDescriptor { files_socket = 3, port_socket, console_socket, initramfs_file, image_file, disk_file };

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

Error missing_program(const std::string& name, target::Need need) {
  return {"no-qemu", fmt::format("--vm needs '{}', which is not installed", name), target::how_to_install(need)};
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

std::vector<std::string> emulator_arguments(const GuestRequest& request) {
  // With a thread for each CPU, QEMU breaks a kernel that patches its own code, as arming a probe does.
  // It emulates the "fast" string instructions of ERMS a byte at a time, which costs a third of a boot. FSRM goes
  // with it, since Linux 6.1's memmove() takes the one to imply the other.
  std::string options =
      request.use_kvm ? "-accel kvm -cpu host" : "-accel tcg,thread=single -cpu max,la57=off,erms=off,fsrm=off";
  // A kernel without ACPI goes by the firmware's older table, which lists one CPU for each socket.
  options += target::config_value(request.kernel.config(), "CONFIG_ACPI") == "y" ? " -smp 2" : " -smp 2,sockets=2";
  options += fmt::format(
      " -m {0} -nodefaults -no-user-config -display none -no-reboot"
      " -object memory-backend-memfd,id=ram,size={0},share=on -machine memory-backend=ram"
      " -chardev socket,id=files,fd={1} -device vhost-user-fs-pci,chardev=files,tag=host"
      " -chardev socket,id=port,fd={2} -device virtio-serial-pci,max_ports=2 -device virtserialport,chardev=port"
      " -chardev socket,id=console,fd={3} -serial chardev:console -initrd {4} -kernel {5}",
      memory, +files_socket, +port_socket, +console_socket, path_of_descriptor(initramfs_file),
      path_of_descriptor(image_file));
  if (request.scratch_disk_bytes != 0) options += " -drive if=virtio,format=raw,file=" + path_of_descriptor(disk_file);
  std::string forwards;
  if (request.ssh_port != 0) forwards += fmt::format(",hostfwd=tcp:127.0.0.1:{}-:22", request.ssh_port);
  if (const auto& address = request.forwarded_port)
    forwards += fmt::format(",hostfwd=tcp:{}-:{}", address->text(), address->port);
  if (!forwards.empty())
    options += fmt::format(" -netdev user,id=net,restrict=on{} -device virtio-net-pci,netdev=net,romfile=", forwards);
  std::vector<std::string> words = split(options, " ");
  words.insert(words.end(),
               {"-append", std::string(kernel_arguments) + (request.has_fixed_addresses ? " nokaslr" : "")});
  return words;
}

}  // namespace

Machine::Machine(const GuestRequest& request, const std::string& initramfs) : log_(memory_file({})) {
  const std::optional<std::string> emulator_program = find_emulator(*request.kernel.architecture);
  if (!emulator_program) throw missing_program(request.kernel.architecture->emulator, target::Need::emulator);
  if (request.use_kvm && access("/dev/kvm", R_OK | W_OK) != 0) {
    throw system_error("cannot use /dev/kvm", "join the group 'kvm', or do without KVM");
  }
  fcntl(log_.get(), F_SETFL, O_APPEND);
  const FileDescriptor files = start_file_server();
  auto [our_port, its_port] = socket_pair(SOCK_STREAM);
  auto [our_console, its_console] = socket_pair(SOCK_STREAM);
  port_ = std::move(our_port);
  console_ = std::move(our_console);
  const FileDescriptor nothing = open_to_read("/dev/null");
  const FileDescriptor archive = memory_file(initramfs);
  const FileDescriptor image = open_to_read(request.kernel.image());
  const FileDescriptor disk = memory_file({});
  if (ftruncate(disk.get(), request.scratch_disk_bytes) != 0) throw system_error("cannot make the guest's disk");

  Command command{.words = emulator_arguments(request),
                  .descriptors = {{0, nothing.get()},
                                  {1, log_.get()},
                                  {2, log_.get()},
                                  {files_socket, files.get()},
                                  {port_socket, its_port.get()},
                                  {console_socket, its_console.get()},
                                  {initramfs_file, archive.get()},
                                  {image_file, image.get()},
                                  {disk_file, disk.get()}},
                  .own_process_group = true,
                  .signal_on_parent_death = SIGKILL};
  command.words.insert(command.words.begin(), *emulator_program);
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

void Machine::power_off() {
  emulator_.reset();
  file_server_.reset();
}

std::string Machine::log() const {
  return std::string(trim(try_read_file(path_of_descriptor(log_.get())).value_or("")));
}

}  // namespace spile::vm
