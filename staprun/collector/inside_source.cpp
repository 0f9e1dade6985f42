#include "staprun/collector/inside_source.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <random>

#include "base/text.hpp"
#include "elf/elf_file.hpp"
#include "staprun/sampler/process.hpp"

namespace spile::staprun {
namespace {

using sampler::Report;

/// Empty if the file cannot be read.
std::vector<CodeMapping> mappings_by_file(const Report& report) {
  const std::string file = path_seen_by(report.process, report.text.data());
  if (!is_regular_file(file)) return {};
  std::vector<CodeMapping> mappings;
  try {
    const target::ElfFile elf(file);
    for (const target::Segment& segment : elf.segments()) {
      if (segment.type != PT_LOAD || (segment.flags & PF_X) == 0) continue;
      const uint64_t start = report.code.bias + segment.address;
      mappings.push_back({start, start + segment.memory_size, segment.file_offset, real_path(report.text.data())});
    }
  } catch (const Error&) {
    return {};
  }
  return mappings;
}

/// A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH".
std::vector<CodeMapping> mappings_by_kernel(const Report& report) {
  std::vector<CodeMapping> mappings;
  const std::string text = try_read_file(fmt::format("/proc/{}/maps", report.process)).value_or("");
  for (const std::string& line : split(text, "\n")) {
    const std::vector<std::string> fields = split(line, "- ");
    const std::vector<std::string> words = split(line, " ");
    if (!contains(line, "/") || !contains(words.at(1), "x")) continue;
    const CodeMapping mapping{std::stoull(fields.at(0), nullptr, 16), std::stoull(fields.at(1), nullptr, 16),
                              std::stoull(words.at(2), nullptr, 16), line.substr(line.find('/'))};
    if (mapping.start < report.code.end && mapping.end > report.code.start) mappings.push_back(mapping);
  }
  return mappings;
}

/// The file comes first, since the process may have ended or unloaded it by now.
std::vector<CodeMapping> mappings_of(const Report& report) {
  const CodeMapping whole{report.code.start, report.code.end, 0, report.text.data()};
  if (!whole.path.starts_with('/')) return {whole};
  std::vector<CodeMapping> mappings = mappings_by_file(report);
  if (mappings.empty()) mappings = mappings_by_kernel(report);
  return mappings.empty() ? std::vector{whole} : mappings;
}

}  // namespace

void append_to_variable(const char* name, const std::string& value) {
  const std::string old = environment_variable(name);
  setenv(name, (old.empty() ? value : old + ":" + value).c_str(), 1);
}

/// A System V segment can be reached with no descriptor, from any root or network namespace, and is never left behind.
InsideSource::InsideSource(std::string library, std::string program, bool wants_python)
    : library_(std::move(library)), program_(std::move(program)), obstacle_(sampler::find_obstacle(program_.c_str())) {
  const size_t bytes = sampler::ReportQueue::usual_bytes();
  segment_ = shmget(IPC_PRIVATE, bytes, S_IRUSR | S_IWUSR);
  void* memory = segment_ < 0 ? MAP_FAILED : shmat(segment_, nullptr, 0);
  if (memory == MAP_FAILED) {
    throw system_error("cannot make shared memory for the sampler", "see the limits with 'ipcs -l'");
  }
  shmctl(segment_, IPC_RMID, nullptr);
  queue_ = {memory, bytes};
  queue_.header().wants_python = wants_python ? 1 : 0;
  std::random_device random;
  queue_.header().key = std::uniform_int_distribution<uint64_t>()(random);
}

InsideSource::~InsideSource() {
  queue_.header().frequency = 0;
  shmdt(queue_.memory().data());
}

void InsideSource::prepare_command() const {
  if (obstacle_.forbids_preloading) return;
  append_to_variable("LD_PRELOAD", library_);
  // For a program whose own defaults hide the library's.
  append_to_variable("ASAN_OPTIONS", sampler::sanitizer_option);
  const std::string place =
      fmt::format("{} {} {}", segment_, queue_.header().key, sampler::read_process_status().seccomp_filters);
  setenv(sampler::queue_variable, place.c_str(), 1);
}

void InsideSource::start(pid_t command, uint64_t frequency) {
  queue_.header().frequency = frequency;
  roll_call_.emplace(command, RollCall::Duration(sampler::second / frequency))
      .expect(command, base_name(program_), obstacle_.reason ? obstacle_.reason : "");
}

void InsideSource::collect(SampleStream& stream) {
  if (!roll_call_) return;
  RollCall& roll_call = *roll_call_;
  queue_.drain([&](const Report& report) { handle(report, roll_call, stream); });
  stream.count_lost(queue_.header().lost_samples.exchange(0));
  roll_call.report(stream);
}

void InsideSource::finish(SampleStream& stream) {
  if (queue_.header().lost_news != 0) {
    stream.warn("staprun fell behind, so programs may have been left out that it cannot name");
  } else if (roll_call_) {
    roll_call_->finish(stream);
  }
  queue_.header().frequency = 0;
}

void InsideSource::handle(const Report& report, RollCall& roll_call, SampleStream& stream) {
  const std::string name = report.name.data();
  switch (report.kind) {
    case Report::Kind::sample:
      roll_call.note_sample(report.process, RollCall::Duration(uint32_t{report.sample.period}));
      stream.add_sample(space_of(report), report.sample, name, {report.addresses.data(), report.sample.address_count});
      break;
    case Report::Kind::code:
      for (const CodeMapping& mapping : mappings_of(report)) space_of(report).add(mapping);
      break;
    case Report::Kind::source: stream.add_source(report.code.start, report.texts()); break;
    case Report::Kind::start: roll_call.note_arrival(report.process); break;
    case Report::Kind::exec: roll_call.expect(report.process, name, report.text.data()); break;
    case Report::Kind::failed_exec: roll_call.cancel(report.process); break;
    case Report::Kind::spawn: roll_call.expect_unless_here(report.process, name, report.text.data()); break;
    case Report::Kind::left_out: roll_call.note_left_out(report.process, name, report.text.data()); break;
  }
}

AddressSpace& InsideSource::space_of(const Report& report) {
  return spaces_.try_emplace(report.address_space, report.process).first->second;
}

}  // namespace spile::staprun
