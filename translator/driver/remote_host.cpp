#include "driver/remote_host.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>

#include "base/installation.hpp"
#include "base/text.hpp"

namespace spile::driver {
namespace {

constexpr std::string_view ssh_scheme = "ssh://";
constexpr int status_if_ssh_failed = 255;
constexpr int status_if_not_found = 127;
/// Output with no line ends, such as binary records, must not pile up for ever.
constexpr size_t longest_line = size_t{1} << 20;

bool is_this_machine(const std::string& uri) {
  return uri == "direct" || uri == "direct:" || uri == "direct://";
}

/// ssh takes neither a port after a plain name, nor an IPv6 address in a URI.
std::vector<std::string> destination_words(std::string uri) {
  if (uri.starts_with(ssh_scheme)) uri.erase(0, ssh_scheme.size());
  if (uri.ends_with('/')) uri.pop_back();
  const std::string user = uri.substr(0, uri.rfind('@') + 1);
  std::string host = uri.substr(user.size());
  std::vector<std::string> words;
  if (std::count(host.begin(), host.end(), ':') == 1 || contains(host, "]:")) {
    words = {"-p", host.substr(host.rfind(':') + 1)};
    host.resize(host.rfind(':'));
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  words.insert(words.end(), {"--", user + host});
  return words;
}

std::vector<std::string> connection_words(const std::string& uri) {
  if (is_this_machine(uri)) return {installed_program("staprun"), "--serve"};
  const std::string staprun = environment_variable("STAP_REMOTE_STAPRUN");
  // It may use a shared connection, but one that it made would outlive it with these signals blocked.
  std::vector<std::string> words{"ssh", "-T", "-oRemoteCommand=none", "-oControlMaster=no"};
  for (std::string& word : destination_words(uri)) words.push_back(std::move(word));
  words.push_back((staprun.empty() ? "staprun" : staprun) + " --serve");
  return words;
}

/// ssh stays in the foreground to ask for passwords, and must outlast a signal to the whole group to carry the end
/// probes' output. It installs handlers even for signals that were ignored.
void block_group_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGUSR2}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

/// A release becomes part of paths here, and it comes from another machine.
bool is_release(std::string_view text) {
  const auto is_usual = [](char letter) { return std::isalnum(letter & 0xff) != 0 || contains(".-_+~", {&letter, 1}); };
  return !text.empty() && std::isdigit(text[0] & 0xff) != 0 && std::all_of(text.begin(), text.end(), is_usual);
}

void send_and_keep_alive(const std::stop_token& stop, FileDescriptor input, const std::string& job) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any only_stop;
  for (bool is_open = write_all(input.get(), job); is_open && !stop.stop_requested();) {
    only_stop.wait_for(lock, stop, remote_heartbeat, [] { return false; });
    is_open = write_all(input.get(), ".");
  }
}

}  // namespace

void check_remote_uri(const std::string& uri) {
  if (is_this_machine(uri)) return;
  const std::string host = uri.starts_with(ssh_scheme) ? uri.substr(ssh_scheme.size()) : uri;
  const bool has_other_scheme = contains(host, ":/") || host.starts_with("unix:") || host.starts_with("libvirt:");
  if (!host.empty() && !host.starts_with('-') && !has_other_scheme && !contains(host, " ")) return;
  throw Error("usage", fmt::format("'{}' does not suit --remote", uri),
              "write [ssh://][USER@]HOST[:PORT], or 'direct:' for this machine");
}

RemoteHost::RemoteHost(std::string uri, Sink sink) : uri_(std::move(uri)), sink_(std::move(sink)) {
  Pipe input;
  std::array<Pipe, 2> outputs;
  connection_.emplace(Command{.words = connection_words(uri_),
                              .descriptors = {{STDIN_FILENO, input.read_end.get()},
                                              {STDOUT_FILENO, outputs[0].write_end.get()},
                                              {STDERR_FILENO, outputs[1].write_end.get()}},
                              .own_process_group = is_this_machine(uri_),
                              .signal_on_parent_death = is_this_machine(uri_) ? SIGTERM : SIGKILL,
                              .before_exec = is_this_machine(uri_) ? nullptr : block_group_signals});
  input_ = std::move(input.write_end);
  for (size_t i = 0; i < streams_.size(); i++) {
    streams_[i].pipe = std::move(outputs[i].read_end);
    fcntl(streams_[i].pipe.get(), F_SETFL, O_NONBLOCK);
  }
}

RemoteHost::~RemoteHost() {
  hang_up(std::nullopt);
}

void RemoteHost::add_waits(std::vector<pollfd>& waits) const {
  for (const Stream& stream : streams_) waits.push_back({stream.pipe.get(), POLLIN, 0});
}

void RemoteHost::advance() {
  if (!connection_) return;
  const std::optional<int> status = connection_->try_wait();
  for (const bool is_errors : {false, true}) {
    while (read(is_errors) && status) continue;
  }
  if (status && state_ != State::done) finish(*status);
}

bool RemoteHost::read(bool is_errors) {
  Stream& stream = streams_[is_errors ? 1 : 0];
  std::array<char, 65536> buffer;
  const ssize_t count = ::read(stream.pipe.get(), buffer.data(), buffer.size());
  if (count == 0) stream.pipe.close();
  if (count <= 0) return false;
  stream.unfinished.append(buffer.data(), count);
  if (!is_errors && state_ == State::connecting) look_for_greeting();

  const bool is_too_long = stream.unfinished.size() > longest_line;
  const size_t length = is_too_long ? stream.unfinished.size() : stream.unfinished.rfind('\n') + 1;
  const std::string lines = stream.unfinished.substr(0, length);
  stream.unfinished.erase(0, length);
  // Before the greeting, it is a login script's chatter.
  if (length != 0) sink_(lines, is_errors || state_ != State::running);
  return true;
}

void RemoteHost::look_for_greeting() {
  std::string& text = streams_[0].unfinished;
  const size_t start = text.find(remote_greeting);
  const size_t end = text.find('\n', start);
  if (end == std::string::npos) return;
  const std::string names = text.substr(start + remote_greeting.size(), end - start - remote_greeting.size());
  const size_t space = names.find(' ');
  kernel_ = {names.substr(0, space), target::architecture_named(space == std::string::npos ? unsaid_remote_architecture
                                                                                           : names.substr(space + 1))};
  text.erase(start, end + 1 - start);
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  state_ = State::ready;
  if (is_release(kernel_.release) && kernel_.architecture) return;
  hang_up(Error("remote-failed", fmt::format("'{}' names its kernel {}, which is no release", uri_, c_quote(names))));
}

void RemoteHost::start(const RemoteJob& job) {
  state_ = State::running;
  sender_ = std::jthread(send_and_keep_alive, std::move(input_), job.encode());
}

void RemoteHost::stop() {
  if (state_ == State::running) {
    sender_.request_stop();
  } else {
    hang_up(std::nullopt);
  }
}

void RemoteHost::hang_up(std::optional<Error> reason) {
  if (state_ == State::done) return;
  state_ = State::done;
  status_ = reason ? 1 : 0;
  failure_ = std::move(reason);
  sender_.request_stop();
  input_.close();
  for (Stream& stream : streams_) stream.pipe.close();
  // With its pipes closed, staprun unloads by itself. Killing it would leave the module behind.
  if (connection_ && is_this_machine(uri_)) connection_->wait();
  connection_.reset();
}

void RemoteHost::finish(int status) {
  for (const bool is_errors : {false, true}) {
    const std::string rest = std::exchange(streams_[is_errors ? 1 : 0].unfinished, {});
    if (!rest.empty()) sink_(rest, is_errors || state_ != State::running);
  }
  hang_up(explain(status));
  status_ = std::max(status_, status);
}

std::optional<Error> RemoteHost::explain(int status) const {
  const auto failure = [&](const char* what, const std::string& hint) {
    return Error("remote-failed", fmt::format("{} '{}'", what, uri_), hint);
  };
  if (state_ == State::running && status <= 1) return std::nullopt;
  if (state_ != State::connecting) {
    return failure("lost the connection to", "if it is still up, it unloads the script by itself");
  }
  if (status == status_if_ssh_failed) return failure("cannot connect to", "check that plain ssh logs in there");
  return failure(status == status_if_not_found ? "there is no staprun on" : "Spile's staprun did not start on",
                 "install it there, or set STAP_REMOTE_STAPRUN to the command, such as 'sudo -n /opt/bin/staprun'");
}

}  // namespace spile::driver
