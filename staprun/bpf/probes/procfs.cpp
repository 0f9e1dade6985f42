#include "staprun/bpf/probes/procfs.hpp"

#include <algorithm>
#include <cerrno>
#include <thread>

namespace spile::staprun::bpf {
namespace {

/// 0 for a probe that is read.
char input_kind_of(const portable::Record& site) {
  if (site.number("is_write") == 0) return 0;
  return site.text("path") == "__stdin" ? STP_INPUT_CHARACTER : STP_INPUT_LINE;
}

int error_for(stp_bpf_file_result result) {
  switch (result) {
    case STP_BPF_FILE_FAILED: return EIO;
    case STP_BPF_FILE_FULL: return ENOBUFS;
    case STP_BPF_FILE_SKIPPED: return EBUSY;
    default: return EAGAIN;
  }
}

}  // namespace

void Procfs::attach(const Services& services) {
  const std::lock_guard lock(mutex_);
  for (const portable::Record& site : services.script.sites) {
    if (site.text("family") == "procfs") sites_.push_back(&site);
  }
  if (sites_.empty()) return;
  ProgramPlan plan = services.plan("stp_bpf_on_procfs", sites_);
  plan.words = {{0, 0}};
  plan.has_result = true;
  plan.is_long = true;
  program_ = services.kernel.load(plan);
  file_ = &services.heap.at<stp_bpf_file>(services.script.symbol("stp_bpf_on_procfs_file"));
  text_ = services.heap.bytes(file_->text);
  longest_string_ = std::clamp<size_t>(services.script.symbol("stp_script.limits.string_length"), 1, file_->capacity);
}

void Procfs::close() {
  const std::lock_guard lock(mutex_);
  sites_.clear();
  program_.close();
}

/// The kernel runs it, so that it is not preempted while it has locks.
stp_bpf_file_result Procfs::run(const portable::Record& site) const {
  const std::array words{static_cast<uint64_t>(site.number("self"))};
  while (true) {
    const uint32_t result = Kernel::run(program_.get(), words).value_or(STP_BPF_FILE_SKIPPED);
    if (result != STP_BPF_TRY_AGAIN) return static_cast<stp_bpf_file_result>(result);
    std::this_thread::yield();
  }
}

std::optional<std::string> Procfs::read_metrics() {
  const std::lock_guard lock(mutex_);
  errno = ENOENT;
  if (sites_.empty()) return std::nullopt;
  file_->length = 0;
  for (const portable::Record* site : sites_) {
    if (input_kind_of(*site) != 0) continue;
    if (const stp_bpf_file_result result = run(*site); result != STP_BPF_FILE_DONE) {
      errno = error_for(result);
      return std::nullopt;
    }
  }
  return std::string(text_, file_->length);
}

char Procfs::kinds_of_input() const {
  char kinds = 0;
  for (const portable::Record* site : sites_) kinds = static_cast<char>(kinds | input_kind_of(*site));
  return kinds;
}

/// As with a module's file, a text that no string could hold comes in pieces.
void Procfs::take_input(char kind, std::string_view text) {
  const std::lock_guard lock(mutex_);
  for (; !sites_.empty() && !text.empty(); text.remove_prefix(file_->length)) {
    file_->length = text.copy(text_, longest_string_);
    for (const portable::Record* site : sites_) {
      if (input_kind_of(*site) == kind) run(*site);
    }
  }
}

}  // namespace spile::staprun::bpf
