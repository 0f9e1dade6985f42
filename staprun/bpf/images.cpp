#include "staprun/bpf/images.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "staprun/load/control_channel.hpp"

namespace spile::staprun::bpf {
namespace {

constexpr uint64_t room_before_start = uint64_t{160} << 20, least_room_after_start = uint64_t{24} << 20;
/// Each later hit in the file asks again, perhaps from a process that lives longer.
constexpr int most_failures = 8;

/// As runtime/stacks/tables.c has it. The payload of STP_IMAGE_TABLES follows.
struct TablesHeader {
  uint64_t unwind, symbols, lines, text;
};

uint64_t key_of_file(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  return stp_bpf_key_of_file(status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

FileDescriptor open_regular(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::string link_to_mapping(pid_t process, uint64_t start, uint64_t end) {
  return fmt::format("/proc/{}/map_files/{:x}-{:x}", process, start, end);
}

/// The first way works for a deleted file, the second across mount namespaces, and the third once the process has gone.
FileDescriptor open_image(const stp_bpf_image& image) {
  const std::string_view room(image.path, sizeof image.path - 1);
  const std::string path(room.substr(std::min<size_t>(image.path_start, room.size())));
  for (const std::string& way : {link_to_mapping(image.process, image.start, image.end),
                                 fmt::format("/proc/{}/root{}", image.process, path), path}) {
    FileDescriptor file = open_regular(way);
    struct stat status {};
    // Some file systems show stat() another inode number than the one that they keep.
    if (file && fstat(file.get(), &status) == 0 &&
        stp_bpf_key_of_file(image.inode, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec) == image.key)
      return file;
  }
  return {};
}

bool is_wanted(stp_bpf_image& image, bool is_generated) {
  return std::atomic_ref(image.state).load() == STP_BPF_IMAGE_WANTED && (image.is_generated != 0) == is_generated;
}

template <typename Plain>
Plain front_of(std::string_view payload) {
  Plain plain{};
  payload.copy(reinterpret_cast<char*>(&plain), sizeof plain);
  return plain;
}

}  // namespace

Images::Images(const portable::Script& script, Heap& heap)
    : heap_(&heap),
      pointer_(script.symbol("stp_bpf_host_images")),
      room_(room_before_start),
      requests_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!requests_) throw system_error("cannot make an event descriptor");
}

void Images::share_heap(uint64_t room) {
  const std::lock_guard lock(mutex_);
  heap_->share(room + (shared_ ? least_room_after_start : 0));
  const uint64_t left = heap_->shared().heap_bytes - heap_->shared().heap_used;
  room_ = left - std::min(left, room);
}

void Images::remember_mappings_of(pid_t target) {
  const std::lock_guard lock(mutex_);
  if (!shared_) return;
  for (const std::string& line : split(try_read_file(fmt::format("/proc/{}/maps", target)).value_or(""), "\n")) {
    const std::vector<std::string> fields = split(line, " ");
    if (fields.size() < 6 || !contains(fields[1], "x") || !fields[5].starts_with('/')) continue;
    char* rest = nullptr;
    const uint64_t start = std::strtoull(fields[0].c_str(), &rest, 16);
    const uint64_t end = std::strtoull(rest + 1, nullptr, 16);
    const uint64_t key = key_of_file(open_regular(link_to_mapping(target, start, end)).get());
    if (const stp_bpf_image* image = key != 0 ? stp_bpf_claim_image(shared_, key) : nullptr; image && image->tables) {
      shared_->of_target.mappings[shared_->of_target.count++ % STP_BPF_REMEMBERED] = {
          start, end, std::strtoull(fields[2].c_str(), nullptr, 16), heap_->address_of(image), target};
    }
  }
}

void Images::tick() {
  // It is set before the start, or never.
  if (shared_ && std::atomic_ref(shared_->are_wanted).exchange(0) != 0) eventfd_write(requests_.get(), 1);
}

std::string Images::close() {
  const std::lock_guard lock(mutex_);
  const bool are_too_many = heap_ && shared_ && shared_->are_too_many != 0;
  heap_ = nullptr;
  return are_too_many ? "the script met more programs and libraries than it can keep, so some frames have no names"
                      : "";
}

bool Images::take(uint32_t type, std::string_view payload) {
  const std::lock_guard lock(mutex_);
  const int cause = heap_ ? answer(type, payload) : EPIPE;
  errno = cause;
  return cause == 0;
}

uint64_t Images::key_of(int descriptor) {
  const std::lock_guard lock(mutex_);
  return key_while_locked(descriptor);
}

uint64_t Images::key_while_locked(int descriptor) const {
  if (descriptor == STP_VDSO_DESCRIPTOR) return STP_VDSO_KEY;
  const uint64_t key = key_of_file(descriptor);
  const auto other = keys_in_kernel_.find(key);
  return other != keys_in_kernel_.end() ? other->second : key;
}

/// Gives an errno, or 0.
int Images::answer(uint32_t type, std::string_view payload) {
  if (!shared_) {
    shared_ = &heap_->at<stp_bpf_images>(heap_->at<uint64_t>(pointer_) = heap_->allocate(sizeof *shared_));
    shared_->page_bytes = getpagesize();
  }
  switch (type) {
    case STP_IMAGE_TABLES: return store_tables(key_while_locked(front_of<int>(payload)), payload);
    case STP_GENERATED_TABLES: return store_tables(front_of<uint64_t>(payload), payload.substr(sizeof(uint64_t)));
    case STP_OPEN_IMAGE: return open_next(*front_of<int*>(payload));
    case STP_TAKE_GENERATED_CODE: return take_generated(*static_cast<stp_generated_code*>(front_of<void*>(payload)));
    case STP_INTERPRETER: {
      const auto message = front_of<stp_interpreter_message>(payload);
      stp_bpf_image* image = stp_bpf_claim_image(shared_, key_while_locked(message.descriptor));
      if (!image) return ENOSPC;
      image->python_runtime = message.runtime;
      std::atomic_ref(image->python_version).store(message.version);
      std::atomic_ref(shared_->has_python).store(1);
      return 0;
    }
    default: return 0;
  }
}

/// Earlier tables stay, since a handler may be reading them.
int Images::store_tables(uint64_t key, std::string_view payload) {
  stp_bpf_image* image = key != 0 ? stp_bpf_claim_image(shared_, key) : nullptr;
  const uint64_t size = sizeof(TablesHeader) + payload.size();
  if (!image) return ENOSPC;
  std::atomic_ref(image->state).store(STP_BPF_IMAGE_SETTLED);
  if (size > room_ || size + sizeof(uint64_t) > heap_->shared().heap_bytes - heap_->shared().heap_used) return ENOMEM;
  room_ -= size;
  const uint64_t address = heap_->allocate(size);
  const auto counts = front_of<stp_tables_message>(payload);
  auto& header = heap_->at<TablesHeader>(address);
  header.unwind = address + sizeof header + sizeof counts;
  header.symbols = header.unwind + counts.unwind_rows * sizeof(stp_unwind_row);
  header.lines = header.symbols + counts.symbol_rows * sizeof(stp_symbol_row);
  header.text = header.lines + counts.line_rows * sizeof(stp_line_row);
  payload.copy(heap_->bytes(address + sizeof header), payload.size());
  std::atomic_ref(image->tables).store(address);
  return 0;
}

int Images::open_next(int& descriptor) {
  eventfd_t rings = 0;
  eventfd_read(requests_.get(), &rings);
  for (stp_bpf_image& image : shared_->slots) {
    if (!is_wanted(image, false)) continue;
    const FileDescriptor file = image.tables == 0 ? open_image(image) : FileDescriptor();
    const bool asks_again = !file && image.tables == 0 && ++image.failures < most_failures;
    std::atomic_ref(image.state).store(asks_again ? STP_BPF_IMAGE_UNASKED : STP_BPF_IMAGE_SETTLED);
    if (!file) continue;
    if (const uint64_t key = key_of_file(file.get()); key != image.key) keys_in_kernel_[key] = image.key;
    descriptor = fcntl(file.get(), F_DUPFD_CLOEXEC, 0);
    if (descriptor >= 0) return 0;
  }
  return ENOENT;
}

int Images::take_generated(stp_generated_code& code) {
  for (stp_bpf_image& image : shared_->slots) {
    if (!is_wanted(image, true)) continue;
    std::atomic_ref(image.state).store(STP_BPF_IMAGE_SETTLED);
    code = {image.key, image.start, image.process, 0};
    return 0;
  }
  return ENOENT;
}

}  // namespace spile::staprun::bpf
