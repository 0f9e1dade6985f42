#include "driver/output_converter.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/diagnostics.hpp"
#include "base/installation.hpp"
#include "base/message_record.hpp"
#include "base/subprocess.hpp"

namespace spile::driver {
namespace {

/// How long a converter that may be stuck on its own reader gets, after a signal.
constexpr int patience_milliseconds = 2000;

std::vector<std::string> converter_words(const RunRequest& request) {
  std::vector<std::string> words{installed_program("staprun"), "--convert"};
  add_format_options(request, words);
  if (request.output_file) add_file_options(*request.output_file, request.rotation, words);
  for (const std::string& host : request.hosts) words.push_back("--host=" + host);
  if (request.prefixes_lines) words.emplace_back("--remote-prefix");
  return words;
}

class Converter {
 public:
  explicit Converter(const RunRequest& request) {
    FileDescriptor its_end;
    std::tie(socket_, its_end) = socket_pair(SOCK_STREAM);
    std::signal(SIGCHLD, SIG_DFL);
    std::signal(SIGPIPE, SIG_IGN);
    process_.emplace(Command{.words = converter_words(request), .descriptors = {{STDIN_FILENO, its_end.get()}}});
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { finish(); }

  /// If not, it has said why.
  bool is_ready() const {
    char byte = 0;
    return read(socket_.get(), &byte, 1) == 1;
  }
  std::string path() const { return fmt::format("/dev/fd/{}", socket_.get()); }
  void add_warnings(const std::vector<std::string>& warnings) const {
    write_all(socket_.get(), records_of_warnings(warnings));
  }

  /// Once the script has ended. Returns whether all was written.
  bool finish() {
    if (!socket_) return process_->wait() == 0;
    SignalQueue signals(stop_signals({SIGQUIT, SIGUSR2}));
    shutdown(socket_.get(), SHUT_WR);
    std::array<pollfd, 2> waits{{{socket_.get(), POLLIN, 0}, {signals.descriptor(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (poll(waits.data(), 1, patience_milliseconds) == 0) {
      process_->send_signal(SIGKILL);
      print_error(Error("output-cut-short", "the end of the output was not written"));
    }
    socket_.close();
    const bool has_written_all = process_->wait() == 0;
    while (signals.take()) continue;
    return has_written_all;
  }

 private:
  FileDescriptor socket_;
  std::optional<Subprocess> process_;
};

}  // namespace

void add_format_options(const RunRequest& request, std::vector<std::string>& words) {
  if (request.format != Format::text) words.push_back(fmt::format("--format={}", name_of(request.format)));
  for (const auto& [option, path] : request.profiles.named()) words.insert(words.end(), {option, path});
  if (request.profiles.any()) words.push_back("--title=" + request.title);
}

void add_file_options(const std::string& file, const Rotation& rotation, std::vector<std::string>& words) {
  words.insert(words.end(), {"-o", file});
  if (rotation.file_bytes != 0) words.push_back(fmt::format("-S{},{}", rotation.file_bytes >> 20, rotation.file_count));
}

std::string records_of_warnings(const std::vector<std::string>& warnings) {
  std::string records;
  for (const std::string& text : warnings) records += message_record(text);
  return records;
}

int run_with_converter(RunRequest request, const std::function<int(const RunRequest&)>& run) {
  Converter converter(request);
  if (!converter.is_ready()) return 1;
  // What the -c command or system() prints must not pass for a record.
  if (request.format == Format::json && !request.output_file) dup2(STDERR_FILENO, STDOUT_FILENO);

  request.relays_records = request.format != Format::text;
  if (request.relays_records) converter.add_warnings(request.warnings);
  if (request.relays_records && request.build_for) {
    request.build_for = [&converter, build_for = request.build_for](const HostKernel& kernel) {
      HostBuild build = build_for(kernel);
      converter.add_warnings(build.warnings);
      return build;
    };
  }
  request.output_file = converter.path();
  request.rotation = {};
  request.relays_stacks = request.profiles.any();
  const int status = run(request);
  return converter.finish() ? status : 1;
}

}  // namespace spile::driver
