#include "staprun/image_server.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "abi/control.h"
#include "base/text.hpp"
#include "target/dynamic_linking.hpp"

namespace spile::staprun {
namespace {

std::string name_of(int descriptor) {
  std::array<char, PATH_MAX> name{};
  return readlink(path_of_descriptor(descriptor).c_str(), name.data(), name.size() - 1) > 0 ? name.data() : "?";
}

bool is_x86_64_elf(int descriptor) {
  Elf64_Ehdr header{};
  return pread(descriptor, &header, sizeof header, 0) == sizeof header &&
         std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
         header.e_machine == EM_X86_64;
}

/// These links work for deleted files, and across mount namespaces.
std::vector<std::string> mapped_code_of(pid_t process) {
  std::vector<std::string> paths;
  for (const std::string& line : split(try_read_file(fmt::format("/proc/{}/maps", process)).value_or(""), "\n")) {
    const std::vector<std::string> fields = split(line, " ");
    if (fields.size() < 6 || !contains(fields[1], "x") || !fields[5].starts_with('/')) continue;
    char* rest = nullptr;
    const uint64_t start = std::strtoull(fields[0].c_str(), &rest, 16);
    paths.push_back(fmt::format("/proc/{}/map_files/{:x}-{:x}", process, start, std::strtoull(rest + 1, nullptr, 16)));
  }
  return paths;
}

}  // namespace

void ImageServer::send_planned() {
  if (!plan_.needs.names || plan_.tables_socket >= 0) return;
  if (!control_.send(STP_IMAGE_TABLES, vdso_tables().encode(STP_VDSO_DESCRIPTOR))) {
    throw system_error("the module refused the tables of the vDSO");
  }
  for (const std::string& path : plan_.files) {
    if (!send_path(path)) reporter_.warning(system_error(fmt::format("cannot read the symbols of '{}'", path)).what());
  }
  if (plan_.process != 0) {
    for (const std::string& path : mapped_code_of(plan_.process)) send_path(path);
  }
  for (const std::string& path : plan_.programs) send_program(path);
}

void ImageServer::send_wanted() {
  if (plan_.tables_socket >= 0) return answer_program();
  int descriptor = -1;
  const stp_open_image_message request{reinterpret_cast<uintptr_t>(&descriptor)};
  while (plan_.needs.names && control_.send(STP_OPEN_IMAGE, bytes_of(request))) {
    const FileDescriptor file(descriptor);
    send_file(file.get());
  }
}

void ImageServer::answer_program() {
  stp_tables_request request{};
  while (recv(plan_.tables_socket, &request, sizeof request, MSG_DONTWAIT) == sizeof request) {
    const std::string path = fmt::format("/proc/{}/fd/{}", request.process, request.descriptor);
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::string reply;
    if (request.descriptor == STP_VDSO_DESCRIPTOR) reply = vdso_tables().encode(request.descriptor);
    if (file) reply = tables_of(file.get()).encode(request.descriptor);
    write_all(plan_.tables_socket, std::string(bytes_of(uint64_t{reply.size()})) + reply);
  }
}

/// Every 64-bit process has the same one as this. Its section headers are the last thing in it.
ImageTables ImageServer::vdso_tables() const {
  ImageTables tables("vdso");
  if (const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR))) {
    std::string bytes(reinterpret_cast<const char*>(header), header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
    TableNeeds needs = plan_.needs;
    needs.lines = false;
    tables.add(target::ElfFile(std::move(bytes), "vdso"), needs);
  }
  return tables;
}

void ImageServer::send_program(const std::string& path) {
  if (!send_path(path)) return;
  try {
    for (const std::string& library : target::needed_libraries(target::ElfFile(path), "")) send_path(library);
  } catch (const Error&) {
    // A script has no libraries. Those of its interpreter come on request.
  }
}

bool ImageServer::send_path(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return false;
  if (S_ISREG(status.st_mode) && planned_files_.emplace(status.st_dev, status.st_ino).second) send_file(file.get());
  return true;
}

ImageTables ImageServer::tables_of(int descriptor) {
  const std::string name = name_of(descriptor);
  ImageTables tables(name);
  try {
    // By its name if that leads to it here, since a debug file may lie beside it.
    const std::string path =
        file_stamp(name) == file_stamp(path_of_descriptor(descriptor)) ? name : path_of_descriptor(descriptor);
    if (is_x86_64_elf(descriptor)) tables.add(target::ElfFile(path), plan_.needs);
  } catch (const Error& error) {
    reporter_.warning(fmt::format("stacks and names in {} may be wrong: {}", name,
                                  replace_all(error.what(), path_of_descriptor(descriptor), name)));
  }
  return tables;
}

void ImageServer::send_file(int descriptor) {
  const std::string name = name_of(descriptor);
  const ImageTables tables = tables_of(descriptor);
  if (!control_.send(STP_IMAGE_TABLES, tables.encode(descriptor)) && errno != EEXIST) {
    reporter_.warning(system_error(fmt::format("the module refused the tables of {}", name)).what());
    return;
  }
  reporter_.progress(fmt::format("sent {}, {} and {} of {}", count_of(tables.unwind.size(), "unwind row"),
                                 count_of(tables.symbols.size(), "symbol"), count_of(tables.lines.size(), "line"),
                                 name));
}

}  // namespace spile::staprun
