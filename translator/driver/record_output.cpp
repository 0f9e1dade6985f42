// The script's records reach a child process through a FIFO. The child is deaf to signals and ends with its input, so
// however the run stops, even by a SIGKILL to stap, all that was recorded is written.
#include "driver/record_output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/message_record.hpp"
#include "base/rotating_output.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "report/converter.hpp"
#include "report/ctf_writer.hpp"

namespace spile::driver {
namespace {

constexpr int fifo_bytes = 1 << 20;
/// How long a child that may be stuck on its own reader gets, after a signal.
constexpr int patience_milliseconds = 2000;

/// Where the converted records go.
class Destination {
 public:
  /// Throws if it cannot be written. An earlier run's output is left as it is, until open().
  Destination(const RunRequest& request, Format format)
      : settings_{.hosts = request.hosts, .shows_host_numbers = request.prefixes_lines} {
    const std::string path = expand_time(request.output_file.value_or(""));
    if (format == Format::ctf) {
      settings_.trace_folder = path;
      if (!report::earlier_trace_in(path).empty()) return;
    } else if (request.output_file) {
      json_file_ = path;
      if (is_regular_file(path) && access(path.c_str(), W_OK) == 0) return;
    }
    open();
  }

  bool is_open() const { return converter_ != nullptr; }
  void open() {
    if (json_file_) output_ = OutputStream(*json_file_);
    converter_ = std::make_unique<report::Converter>(settings_);
  }
  bool is_standard_output() const { return !settings_.trace_folder && !json_file_; }
  report::Converter& converter() { return *converter_; }
  void flush() { output_.write(converter_->take_output()); }

 private:
  report::Converter::Settings settings_;
  std::optional<std::string> json_file_;
  OutputStream output_{STDOUT_FILENO, "standard output"};
  std::unique_ptr<report::Converter> converter_;
};

/// Waits for more input. Nothing at its end. `watched` is the output, if the loss of its reader should end the run.
std::optional<std::string_view> read_more(int input, std::vector<char>& buffer, int watched) {
  std::array<pollfd, 2> waits{{{input, POLLIN, 0}, {watched, 0, 0}}};
  poll(waits.data(), waits.size(), -1);
  if (waits[0].revents == 0 && waits[1].revents != 0) {
    errno = EPIPE;
    throw system_error("cannot write to standard output");
  }
  const ssize_t count = read(input, buffer.data(), buffer.size());
  if (count == 0) return std::nullopt;
  return std::string_view(buffer.data(), std::max<ssize_t>(count, 0));
}

/// Messages come from stap and staprun too, so only another record shows that a script has started.
bool has_record_of_script(std::string_view records) {
  while (!records.empty()) {
    const std::string_view line = take_line(records);
    if (line.ends_with('\n') && !is_message_record(line)) return true;
  }
  return false;
}

/// Copies to the end of the input.
void convert(int input, Destination& destination) {
  std::vector<char> buffer(fifo_bytes);
  const int watched = destination.is_standard_output() ? STDOUT_FILENO : -1;
  std::string early;
  while (!destination.is_open()) {
    const std::optional<std::string_view> more = read_more(input, buffer, watched);
    if (!more) return;
    early += *more;
    if (has_record_of_script(early)) destination.open();
  }
  report::Converter& converter = destination.converter();
  for (std::optional<std::string_view> more = early; more; more = read_more(input, buffer, watched)) {
    converter.feed(*more);
    destination.flush();
  }
  if (converter.unreadable_lines() == 0) return;
  throw Error("bad-record",
              fmt::format("the script's output had {} that stap could not read",
                          count_of(converter.unreadable_lines(), "line")),
              "run it with the staprun and the runtime that came with this stap");
}

/// The script is told to stop, and its last output is thrown away, so that it ends with no error of its own.
void stop_the_run(pid_t stap, int input) {
  pollfd state{input, 0, 0};
  if (getppid() == stap && poll(&state, 1, 0) == 0) kill(stap, SIGTERM);
  fcntl(input, F_SETFL, 0);
  std::array<char, BUFSIZ> unwanted;
  while (read(input, unwanted.data(), unwanted.size()) > 0) continue;
}

class ConverterProcess {
 public:
  explicit ConverterProcess(Destination& destination) {
    if (mkfifo(path().c_str(), S_IRUSR | S_IWUSR) != 0) throw system_error(fmt::format("cannot create '{}'", path()));
    const FileDescriptor input(open(path().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    keeps_input_open_ = FileDescriptor(open(path().c_str(), O_WRONLY | O_CLOEXEC));
    if (!input || !keeps_input_open_) throw system_error(fmt::format("cannot open '{}'", path()));
    fcntl(input.get(), F_SETPIPE_SZ, fifo_bytes);

    std::signal(SIGCHLD, SIG_DFL);
    const pid_t stap = getpid();
    pid_ = fork();
    if (pid_ < 0) throw system_error("cannot start the writer of the output");
    if (pid_ > 0) {
      life_.write_end.close();
      return;
    }
    keeps_input_open_.close();
    // The handler of --kprobe knows this name.
    prctl(PR_SET_NAME, "stap-format");
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    try {
      convert(input.get(), destination);
      _exit(0);
    } catch (const Error& error) {
      print_error(error);
    } catch (const std::exception& error) {
      print_error(Error("internal", error.what()));
    }
    stop_the_run(stap, input.get());
    _exit(1);
  }
  ConverterProcess(const ConverterProcess&) = delete;
  ConverterProcess& operator=(const ConverterProcess&) = delete;
  ~ConverterProcess() { finish(); }

  std::string path() const { return scratch_.path() + "/records"; }

  void add_warnings(const std::vector<std::string>& warnings) const {
    for (const std::string& text : warnings) write_all(keeps_input_open_.get(), message_record(text));
  }

  /// Once the script has ended. Returns whether all was written.
  bool finish() {
    if (status_) return *status_ == 0;
    keeps_input_open_.close();
    std::array<pollfd, 2> waits{{{life_.read_end.get(), POLLIN, 0}, {signals_.descriptor(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (poll(waits.data(), 1, patience_milliseconds) == 0) kill(pid_, SIGKILL);
    status_ = 1;
    waitpid(pid_, &*status_, 0);
    if (WIFSIGNALED(*status_)) print_error(Error("output-cut-short", "the end of the output was not written"));
    while (signals_.take()) continue;
    return *status_ == 0;
  }

 private:
  /// The child inherits them blocked.
  SignalQueue signals_{stop_signals({SIGQUIT, SIGUSR2})};
  TemporaryDirectory scratch_;
  FileDescriptor keeps_input_open_;
  Pipe life_;  ///< Hangs up when the child ends.
  pid_t pid_ = -1;
  std::optional<int> status_;
};

}  // namespace

int run_with_format(RunRequest request, Format format, const std::vector<std::string>& warnings) {
  Destination destination(request, format);
  ConverterProcess child(destination);
  // What the -c command or system() prints must not pass for a record.
  if (destination.is_standard_output()) dup2(STDERR_FILENO, STDOUT_FILENO);

  child.add_warnings(warnings);
  if (request.build_for) {
    request.build_for = [&child, build_for = request.build_for](const std::string& release) {
      HostBuild build = build_for(release);
      child.add_warnings(build.warnings);
      return build;
    };
  }
  request.output_file = replace_all(child.path(), "%", "%%");
  request.records = format == Format::json ? "all" : "events";
  const int status = run_module(request);
  return child.finish() ? status : 1;
}

}  // namespace spile::driver
