// stap-merge: puts the records of bulk mode's files back in the order in which they were written.
#include <fmt/core.h>
#include <unistd.h>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cstring>
#include <queue>

#include "abi/control.h"
#include "base/diagnostics.hpp"
#include "base/installation.hpp"
#include "base/output_stream.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

namespace po = boost::program_options;

constexpr const char* usage = R"(Usage: stap-merge [-v] [-o FILE] FILE...
Merges the files that a script wrote in bulk mode ('stap -b'), in any order.

  -o FILE  write to FILE
  -v       label each record with its file's position, its number and its length
  -V       show the version
  -h       show this text
)";

constexpr size_t write_batch_bytes = size_t{256} * 1024;
/// Far more than any script's record, and far less than four bytes of text read as a length.
constexpr uint32_t implausible_length = uint32_t{1} << 24;

struct Options {
  std::vector<std::string> inputs;
  std::optional<std::string> output;
  bool is_verbose = false;
  std::string text_to_show;
};

Options parse_options(const std::vector<std::string>& arguments) {
  po::options_description known;
  known.add_options()("output,o", po::value<std::string>())("verbose,v", "")("version,V", "")("help,h", "");
  Options options;
  try {
    for (const po::option& option : po::command_line_parser(arguments).options(known).run().options) {
      if (option.string_key.empty()) options.inputs.push_back(option.value.at(0));
      if (option.string_key == "output") options.output = option.value.at(0);
      if (option.string_key == "verbose") options.is_verbose = true;
      if (option.string_key == "version") options.text_to_show = version_banner("bulk file merger") + "\n";
      if (option.string_key == "help") options.text_to_show = usage;
    }
  } catch (const po::error& error) {
    throw Error("usage", error.what(), "see 'stap-merge -h'");
  }
  if (options.inputs.empty() && options.text_to_show.empty()) {
    throw Error("usage", "no files were given", "name every CPU's file, as in 'stap-merge stpd_cpu*'");
  }
  return options;
}

void report(const char* label, const Error& error) {
  write_all(STDERR_FILENO, render(error.diagnostic(), label, false));
}

class BulkFile {
 public:
  explicit BulkFile(const std::string& path) : path_(path) {
    const std::optional<Blob> mapped = Blob::map(path);
    contents_ = mapped && !mapped->bytes().empty() ? *mapped : Blob(read_file(path));
  }

  /// False at the end. Throws where the file is damaged.
  bool advance() {
    const std::string_view rest = contents_.bytes().substr(offset_);
    if (rest.empty()) return false;
    header_ = {};
    std::memcpy(&header_, rest.data(), std::min(sizeof header_, rest.size()));
    if (header_.length >= implausible_length) {
      throw Error("bad-record", fmt::format("'{}' has no record at byte {}", path_, offset_),
                  "stap-merge takes the files of 'stap -b'; other output is in order already");
    }
    if (rest.size() < sizeof header_ + header_.length) {
      throw Error("bad-record", fmt::format("'{}' ends inside the record at byte {}", path_, offset_),
                  "the disk may have been full, or the file copied in part; the records before it were merged");
    }
    payload_ = rest.substr(sizeof header_, header_.length);
    offset_ += sizeof header_ + header_.length;
    return true;
  }

  uint32_t sequence() const { return header_.sequence; }
  std::string_view payload() const { return payload_; }

 private:
  std::string path_;
  Blob contents_;
  size_t offset_ = 0;
  stp_record_header header_{};
  std::string_view payload_;
};

class Merger {
 public:
  explicit Merger(const Options& options)
      : is_verbose_(options.is_verbose), files_(options.inputs.begin(), options.inputs.end()) {}

  /// False if a file was damaged.
  bool write_to(OutputStream& output) {
    for (size_t file = 0; file < files_.size(); file++) queue_next_record(file);
    std::string text;
    while (!waiting_.empty()) {
      const auto [position, file] = waiting_.top();
      waiting_.pop();
      note_gap_before(position);
      const BulkFile& source = files_[file];
      if (is_verbose_)
        text += fmt::format("[CPU:{}, seq={}, length={}]\n", file, source.sequence(), source.payload().size());
      text += source.payload();
      if (text.size() >= write_batch_bytes) output.write(std::exchange(text, {}));
      queue_next_record(file);
    }
    output.write(text);
    report_gaps();
    return !saw_damage_;
  }

 private:
  /// A sequence number that does not wrap, and the file that has it.
  using Entry = std::pair<int64_t, size_t>;

  void queue_next_record(size_t file) {
    try {
      if (!files_[file].advance()) return;
    } catch (const Error& error) {
      report("ERROR", error);
      saw_damage_ = true;
      return;
    }
    const uint32_t sequence = files_[file].sequence();
    const int64_t near = last_.value_or(waiting_.empty() ? sequence : waiting_.top().first);
    waiting_.emplace(near + static_cast<int32_t>(sequence - static_cast<uint32_t>(near)), file);
  }

  void note_gap_before(int64_t position) {
    const int64_t expected = last_ ? *last_ + 1 : std::min<int64_t>(1, position);
    if (position > expected) missing_ += position - expected;
    if (position > expected && !first_missing_) first_missing_ = static_cast<uint32_t>(expected);
    if (position < expected) repeated_++;
    last_ = std::max(position, last_.value_or(position));
  }

  void report_gaps() const {
    if (first_missing_) {
      report("WARNING",
             Error("missing-records",
                   fmt::format("the files lack {}, from number {}", count_of(missing_, "record"), *first_missing_),
                   "name every CPU's file; rotation and the flight recorder also discard old records"));
    }
    if (repeated_ != 0) {
      report("WARNING",
             Error("repeated-records", fmt::format("{} came twice or out of order", count_of(repeated_, "record")),
                   "name each file once, and only the files of one run"));
    }
  }

  bool is_verbose_;
  std::vector<BulkFile> files_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> waiting_;
  std::optional<int64_t> last_;
  std::optional<uint32_t> first_missing_;
  size_t missing_ = 0;
  size_t repeated_ = 0;
  bool saw_damage_ = false;
};

int run(const std::vector<std::string>& arguments) {
  const Options options = parse_options(arguments);
  OutputStream output(STDOUT_FILENO, "standard output");
  if (!options.text_to_show.empty()) {
    output.write(options.text_to_show);
    return 0;
  }
  if (options.output) check_is_no_input(*options.output, "-o", options.inputs);
  Merger merger(options);
  if (options.output) output = OutputStream(*options.output);
  return merger.write_to(output) ? 0 : 1;
}

}  // namespace
}  // namespace spile::staprun

int main(int argc, char** argv) {
  spile::fill_closed_standard_descriptors();
  try {
    return spile::staprun::run({argv + 1, argv + argc});
  } catch (const spile::Error& error) {
    spile::staprun::report("ERROR", error);
  } catch (const std::exception& error) {
    spile::write_all(STDERR_FILENO, std::string("ERROR: ") + error.what() + "\n");
  }
  return 1;
}
