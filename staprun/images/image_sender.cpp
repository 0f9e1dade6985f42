#include "staprun/images/image_sender.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "abi/control.h"
#include "abi/python_layouts.h"
#include "abi/stack_records.h"
#include "base/text.hpp"
#include "elf/debuginfod.hpp"
#include "elf/dynamic_linking.hpp"
#include "staprun/images/call_frames.hpp"
#include "staprun/images/python.hpp"

namespace spile::staprun {
namespace {

/// Each takes a descriptor.
constexpr size_t most_incomplete_files = 256;

bool is_deleted(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) != 0 || status.st_nlink == 0;
}

std::string name_of(int descriptor) {
  std::array<char, PATH_MAX> name{};
  return readlink(path_of_descriptor(descriptor).c_str(), name.data(), name.size() - 1) > 0 ? name.data() : "?";
}

bool is_unwindable(const Elf32_Ehdr& header) {
  const stp_frame_dialect* dialect = call_frames::dialect_of(header.e_machine);
  return dialect && header.e_ident[EI_CLASS] == (dialect->word_bytes == sizeof(uint32_t) ? ELFCLASS32 : ELFCLASS64);
}

/// Of 64 or 32 bits: the header's machine is at the same place in both.
bool is_native_elf(int descriptor) {
  Elf32_Ehdr header{};
  return pread(descriptor, &header, sizeof header, 0) == sizeof header &&
         std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && is_unwindable(header);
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

bool ImageSender::send(uint32_t type, std::string_view payload) const {
  return plan_.receiver ? plan_.receiver->take(type, payload) : control_.send(type, payload);
}

uint64_t ImageSender::key_of(int descriptor) const {
  if (descriptor == STP_VDSO_DESCRIPTOR) return STP_VDSO_KEY;
  if (plan_.receiver) return plan_.receiver->key_of(descriptor);
  return plan_.tables_socket >= 0 ? key_in_program(descriptor) : key_in_module(control_.descriptor(), descriptor);
}

void ImageSender::send_planned() {
  if (plan_.tables_socket >= 0) return;
  if (!send(STP_IMAGE_TABLES, vdso_tables().encode(STP_VDSO_DESCRIPTOR))) {
    throw system_error("the module refused the tables of the vDSO");
  }
  for (const std::string& path : plan_.files) {
    if (!send_path(path)) messages_.warning(system_error(fmt::format("cannot read the symbols of '{}'", path)).what());
  }
  if (plan_.process != 0) {
    for (const std::string& path : mapped_code_of(plan_.process)) send_path(path);
  }
  for (const int member : plan_.members) {
    for (const std::string& path : mapped_code_of(member)) send_path(path);
  }
  for (const std::string& path : plan_.programs) send_program(path);
  if (!plan_.needs.of_running_processes || plan_.has_target) return;
  for (const std::string& entry : list_directory("/proc")) {
    const std::optional<int64_t> process = parse_decimal(entry);
    if (!process) continue;
    for (const std::string& path : mapped_code_of(static_cast<pid_t>(*process))) send_path(path, false);
  }
}

bool ImageSender::send_wanted() {
  if (plan_.tables_socket >= 0) return answer_program();
  int descriptor = -1;
  const stp_open_image_message request{reinterpret_cast<uintptr_t>(&descriptor)};
  while (send(STP_OPEN_IMAGE, bytes_of(request))) {
    const FileDescriptor file(descriptor);
    // A process may be waiting.
    send_file(file.get(), false);
  }
  const bool takes_more = errno == ENOENT;
  take_generated_code();
  return takes_more;
}

void ImageSender::take_generated_code() {
  stp_generated_code code{};
  const auto address = static_cast<uint64_t>(reinterpret_cast<uintptr_t>(&code));
  while (send(STP_TAKE_GENERATED_CODE, bytes_of(address))) {
    plan_.generated->add(code);
    plan_.generated->forget_sending(code.key);
  }
}

void ImageSender::send_generated(bool is_final) {
  for (const uint64_t key : plan_.generated->unsettled_keys()) {
    // A --runtime=user script asks for itself.
    if (plan_.needs.symbols && plan_.tables_socket >= 0) continue;
    if (!plan_.needs.symbols) {
      plan_.generated->settle(key);
    } else if (const std::optional<ImageTables> tables = plan_.generated->fresh_tables(key, is_final)) {
      send(STP_GENERATED_TABLES, std::string(bytes_of(key)) + tables->encode(STP_GENERATED_DESCRIPTOR));
    }
  }
}

std::string ImageSender::generated_tables_for_program() {
  stp_generated_code code{};
  if (recv(plan_.tables_socket, &code, sizeof code, MSG_WAITALL) != sizeof code) return "";
  plan_.generated->add(code);
  const std::optional<ImageTables> tables =
      plan_.needs.symbols ? plan_.generated->fresh_tables(code.key, code.is_final != 0) : std::nullopt;
  return tables ? tables->encode(STP_GENERATED_DESCRIPTOR) : "";
}

void ImageSender::announce_python(const target::ElfFile& file, int descriptor, const std::string& name) {
  const std::optional<Python> python = plan_.needs.unwinding ? find_python(file) : std::nullopt;
  if (!python) return;
  if (python->message && plan_.tables_socket < 0) {
    stp_interpreter_message message = *python->message;
    message.descriptor = descriptor;
    send(STP_INTERPRETER, bytes_of(message));
  } else if ((!python->message || plan_.is_outside) && pythons_warned_of_.insert(python->name).second) {
    messages_.warning(fmt::format("{} is {}, and its stacks have only native frames; {}", name, python->name,
                                  python->message ? "for Python's, set SPILE_SAMPLER=inside"
                                                  : "Python's own are known for " STP_PYTHON_VERSIONS));
  }
}

void ImageSender::send_downloaded() {
  for (Incomplete& image : std::exchange(incomplete_, {})) {
    if (downloads_.is_pending(image.build_id)) {
      if (!is_deleted(image.file.get())) incomplete_.push_back(std::move(image));
    } else if (!target::cached_debug_file(image.build_id).empty()) {
      send_file(image.file.get(), false);
    }
  }
}

bool ImageSender::answer_program() {
  stp_tables_request request{};
  ssize_t count = 0;
  while ((count = recv(plan_.tables_socket, &request, sizeof request, MSG_DONTWAIT)) == sizeof request) {
    const std::string path = fmt::format("/proc/{}/fd/{}", request.process, request.descriptor);
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::string reply;
    if (request.descriptor == STP_VDSO_DESCRIPTOR) reply = vdso_tables().encode(request.descriptor);
    if (request.descriptor == STP_GENERATED_DESCRIPTOR) reply = generated_tables_for_program();
    if (file) reply = tables_of(file.get(), true).encode(request.descriptor);
    write_all(plan_.tables_socket, std::string(bytes_of(uint64_t{reply.size()})) + reply);
  }
  return count < 0 && errno == EAGAIN;
}

TableNeeds ImageSender::needs_of_both() const {
  TableNeeds needs = plan_.needs;
  needs.symbols = needs.symbols || (needs.places && plan_.names);
  return needs;
}

ImageTables ImageSender::after_keeping_names(ImageTables tables, int descriptor) const {
  if (!plan_.needs.places || !plan_.names) return tables;
  plan_.names->keep(key_of(descriptor), tables);
  if (!plan_.needs.symbols) tables.symbols.clear();
  if (!plan_.needs.symbols && !plan_.needs.lines) tables.text.resize(tables.text.find('\0') + 1);
  return tables;
}

ImageTables ImageSender::vdso_tables() const {
  ImageTables tables("vdso");
  TableNeeds needs = needs_of_both();
  needs.lines = false;
  if (std::string bytes = own_vdso(); !bytes.empty())
    tables.add(target::ElfFile(std::move(bytes), "vdso"), needs, target::cached_debug_file);
  return after_keeping_names(std::move(tables), STP_VDSO_DESCRIPTOR);
}

void ImageSender::send_program(const std::string& path) {
  if (!send_path(path)) return;
  try {
    for (const std::string& library : target::needed_libraries(target::ElfFile(path), "")) send_path(library);
  } catch (const Error&) {
    // A script has no libraries. Those of its interpreter come on request.
  }
}

bool ImageSender::send_path(const std::string& path, bool waits_for_download) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return false;
  if (S_ISREG(status.st_mode) && planned_files_.emplace(status.st_dev, status.st_ino).second)
    send_file(file.get(), waits_for_download);
  return true;
}

std::string ImageSender::fetch_debug_file(const std::string& build_id, int descriptor, bool waits) {
  if (std::string cached = target::cached_debug_file(build_id); !cached.empty()) return cached;
  downloads_.request(build_id);
  if (waits && !downloads_.wait_for(build_id)) {
    messages_.warning("the servers of DEBUGINFOD_URLS are not answering, so some functions may have no names");
  }
  if (!downloads_.is_pending(build_id)) return target::cached_debug_file(build_id);
  // A --runtime=user script takes each file's tables once.
  if (plan_.tables_socket < 0 && incomplete_.size() < most_incomplete_files) {
    incomplete_.push_back({duplicate(descriptor), build_id});
  }
  return {};
}

/// By a name if one leads to it, since its debug file may lie beside it, or elsewhere in its container.
std::unique_ptr<target::ElfFile> ImageSender::open_image(int descriptor, const std::string& name) {
  try {
    if (const std::string path = roots_.path_of(descriptor, name); !path.empty())
      return std::make_unique<target::ElfFile>(path);
  } catch (const Error&) {
    // The process whose root that was may have just ended.
  }
  return std::make_unique<target::ElfFile>(path_of_descriptor(descriptor));
}

ImageTables ImageSender::tables_of(int descriptor, bool waits_for_download) {
  const auto fetch = [&](const std::string& build_id) {
    return fetch_debug_file(build_id, descriptor, waits_for_download);
  };
  const std::string name = name_of(descriptor);
  ImageTables tables(name);
  try {
    if (is_native_elf(descriptor)) {
      const std::unique_ptr<target::ElfFile> file = open_image(descriptor, name);
      announce_python(*file, descriptor, name);
      tables.add(*file, needs_of_both(), fetch);
    }
  } catch (const Error& error) {
    messages_.warning(fmt::format("stacks and names in {} may be wrong: {}", name,
                                  replace_all(error.what(), path_of_descriptor(descriptor), name)));
  }
  return after_keeping_names(std::move(tables), descriptor);
}

void ImageSender::send_file(int descriptor, bool waits_for_download) {
  const std::string name = name_of(descriptor);
  const ImageTables tables = tables_of(descriptor, waits_for_download);
  const char* taker = plan_.receiver ? "script" : "module";
  if (!send(STP_IMAGE_TABLES, tables.encode(descriptor)) && errno != EEXIST) {
    messages_.warning(system_error(fmt::format("the {} refused the tables of {}", taker, name)).what());
    return;
  }
  messages_.progress(fmt::format("sent {}, {} and {} of {}", count_of(tables.unwind.size(), "unwind row"),
                                 count_of(tables.symbols.size(), "symbol"), count_of(tables.lines.size(), "line"),
                                 name));
}

}  // namespace spile::staprun
