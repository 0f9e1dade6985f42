// --format=ctf. Folders are numbered as files are, and each holds a whole trace.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/diagnostics.hpp"
#include "staprun/output/ctf_writer.hpp"
#include "staprun/output/record_sink.hpp"

namespace spile::staprun {
namespace {

std::string folder_pattern_of(const OutputPlan& plan) {
  if (!plan.file) throw Error("usage", "--format=ctf needs -o", "name the trace's folder with -o");
  return plan.file->substr(0, std::max<size_t>(plan.file->find_last_not_of('/') + 1, 1));
}

void remove_trace(const std::string& folder) {
  prepare_trace_folder(folder);
  rmdir(folder.c_str());
}

class CtfSink : public RecordSink {
 public:
  explicit CtfSink(const OutputPlan& plan)
      : RecordSink(plan),
        pattern_(folder_pattern_of(plan)),
        rotation_(plan.rotation),
        // A daemon has no standard output.
        text_(plan.is_daemon ? RotatingOutput(pattern_ + ".txt", {}, plan.earlier)
                             : RotatingOutput(OutputStream(plan.descriptor, plan.name))) {
    const std::map<uint64_t, std::string> numbered = numbered_paths(expand_time(pattern_));
    for (const auto& [number, folder] : numbered) {
      if (is_numbered()) (plan.earlier == Earlier::keep ? folders_ : replaced_).push_back(folder);
    }
    // A trace cannot be added to, so one that goes on does so in the next folder.
    if (plan.earlier == Earlier::keep && !numbered.empty()) number_ = numbered.rbegin()->first + 1;
    if (plan.earlier == Earlier::keep && !list_directory(folder_of(number_)).empty()) number_++;
    if (!earlier_trace_in(folder_of(number_)).empty() && !is_numbered()) replaced_.push_back(folder_of(number_));
    for (const std::string& folder : replaced_) earlier_trace_in(folder);
    if (!is_directory(folder_of(number_)) && is_directory(directory_name(folder_of(number_))))
      check_can_write(folder_of(number_));
  }

  void watch(int descriptor, const std::function<bool()>& on_ready) override { text_.watch(descriptor, on_ready); }

  void switch_file() override {
    if (!converter_) return;
    folders_.push_back(folder_of(++number_));
    converter_->move_trace_to(folders_.back());
    for (; rotation_.file_count != 0 && folders_.size() > rotation_.file_count; folders_.pop_front())
      remove_trace(folders_.front());
  }

 private:
  bool is_numbered() const { return rotation_.file_bytes != 0; }

  std::string folder_of(uint64_t number) const {
    return number == 0 && !is_numbered() ? expand_time(pattern_) : fmt::format("{}.{}", expand_time(pattern_), number);
  }

  bool would_replace() const override { return !replaced_.empty(); }

  void open(Converter::Settings& settings) override {
    if (is_numbered()) std::ranges::for_each(replaced_, remove_trace);
    folders_.push_back(folder_of(number_));
    settings.trace_folder = folders_.back();
  }

  void convert(std::string_view records) override {
    if (is_numbered() && converter_->trace_bytes() >= rotation_.file_bytes) switch_file();
    converter_->feed(records);
    text_.write(converter_->take_output());
  }

  std::string pattern_;
  Rotation rotation_;
  RotatingOutput text_;
  std::deque<std::string> folders_, replaced_;
  uint64_t number_ = 0;
};

}  // namespace

std::unique_ptr<Sink> open_ctf_sink(const OutputPlan& plan) {
  return std::make_unique<CtfSink>(plan);
}

}  // namespace spile::staprun
