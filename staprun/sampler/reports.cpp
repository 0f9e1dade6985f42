#include "staprun/sampler/reports.hpp"

#include <link.h>
#include <sys/auxv.h>
#include <sys/shm.h>

#include "staprun/sampler/process.hpp"

namespace spile::sampler {

constinit ReportQueue reports;

namespace {

using Path = decltype(Report::text);

bool is_shared;
uint64_t address_space;
/// The loader has no name for the first, and names some libraries from the second.
Path program_path;
Path first_folder;
/// By a hash of where each lies. A clash only repeats a report.
constinit std::array<std::atomic<uint64_t>, 251> reported_code{};
constinit std::array<std::atomic<uint64_t>, 4093> reported_sources{};

void note_paths() {
  if (call_kernel(SYS_getcwd, first_folder.data(), first_folder.size()) < 0) first_folder[0] = '\0';
  const bool was_started_by_loader = getauxval(AT_BASE) == 0;
  if (was_started_by_loader || readlink("/proc/self/exe", program_path.data(), program_path.size() - 1) < 0) {
    set_text(program_path, program_invocation_name);
  }
}

void write_path(Path& path, const dl_find_object& code) {
  if (reinterpret_cast<uint64_t>(code.dlfo_map_start) == getauxval(AT_SYSINFO_EHDR)) return set_text(path, "[vdso]");
  const char* name = *code.dlfo_link_map->l_name != '\0' ? code.dlfo_link_map->l_name : program_path.data();
  set_text(path, *name == '/' ? "" : first_folder.data());
  append_text(path, *name == '/' ? "" : "/");
  append_text(path, name);
}

template <typename Fill>
bool push(Report::Kind kind, pid_t process, const Fill& fill) {
  return reports.push([&](Report& report) {
    report.kind = kind;
    report.process = process;
    report.address_space = address_space;
    fill(report);
  });
}

}  // namespace

bool open_shared_queue(int segment, uint64_t key) {
  shmid_ds facts{};
  if (shmctl(segment, IPC_STAT, &facts) != 0 || facts.shm_segsz <= sizeof(ReportQueue::Header)) return false;
  void* memory = shmat(segment, nullptr, 0);
  if (memory == MAP_FAILED) return false;
  const ReportQueue queue(memory, facts.shm_segsz);
  if (queue.header().key != key || queue.header().frequency == 0) {
    shmdt(memory);
    return false;
  }
  reports = queue;
  is_shared = true;
  note_paths();
  return true;
}

bool open_private_queue() {
  if (reports) return true;
  const size_t bytes = ReportQueue::usual_bytes();
  if (void* memory = map_memory(bytes)) reports = {memory, bytes};
  return static_cast<bool>(reports);
}

void begin_address_space() {
  if (!is_shared) return;
  address_space = reports.header().tickets_given++;
  forget_reported_code();
}

void forget_reported_code() {
  for (std::atomic<uint64_t>& entry : reported_code) entry = 0;
}

void report_sample(const stp_sample_info& sample, const ThreadName& name, const uint64_t* addresses) {
  const bool is_queued = push(Report::Kind::sample, own_process, [&](Report& report) {
    report.name = name;
    report.sample = sample;
    std::copy_n(addresses, sample.address_count, report.addresses.data());
  });
  if (!is_queued) reports.header().lost_samples++;
}

void report_source(uint64_t number, std::string_view texts) {
  std::atomic<uint64_t>& entry = reported_sources[number % reported_sources.size()];
  if (entry == number || reports.backlog() >= reports.sample_capacity()) return;
  const bool is_queued = push(Report::Kind::source, own_process, [&](Report& report) {
    report.code = {number, texts.size()};
    std::ranges::copy(texts, report.text.data());
  });
  if (is_queued) entry = number;
}

void forget_reported_sources() {
  for (std::atomic<uint64_t>& entry : reported_sources) entry = 0;
}

void report_code(const dl_find_object& code) {
  const auto start = reinterpret_cast<uint64_t>(code.dlfo_map_start);
  std::atomic<uint64_t>& entry = reported_code[start % reported_code.size()];
  if (!is_shared || entry == start) return;
  const bool is_queued = push(Report::Kind::code, own_process, [&](Report& report) {
    report.code = {start, reinterpret_cast<uint64_t>(code.dlfo_map_end), code.dlfo_link_map->l_addr};
    write_path(report.text, code);
  });
  if (is_queued) entry = start;
}

void report_news(Report::Kind kind, pid_t process, std::string_view program, std::string_view text) {
  if (!is_shared) return;
  program.remove_prefix(program.rfind('/') + 1);
  const bool is_queued = push(kind, process, [&](Report& report) {
    set_text(report.name, program);
    set_text(report.text, text);
  });
  if (!is_queued) reports.header().lost_news++;
}

void report_left_out(const char* reason) {
  report_news(Report::Kind::left_out, own_process, program_invocation_short_name, reason);
}

}  // namespace spile::sampler
