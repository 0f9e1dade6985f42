#include "staprun/output/relayed_output.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/subprocess.hpp"
#include "staprun/output/relayed_stacks.hpp"

namespace spile::staprun {
namespace {

constexpr size_t batch_bytes = size_t{256} * 1024;

/// Nothing at the end of the input.
std::string_view read_more(std::vector<char>& buffer, int lifeline) {
  std::array<pollfd, 2> waits{{{STDIN_FILENO, POLLIN, 0}, {lifeline, 0, 0}}};
  while (poll(waits.data(), waits.size(), -1) < 0) continue;
  if (waits[0].revents == 0) {
    errno = EPIPE;
    throw system_error("cannot write to standard output");
  }
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(read(STDIN_FILENO, buffer.data(), buffer.size()), 0))};
}

}  // namespace

void convert_relayed_output(const OutputPlan& plan, Reporter& reporter) {
  for (const int number : stop_signals({SIGQUIT, SIGUSR2, SIGPIPE, SIGXFSZ})) std::signal(number, SIG_IGN);
  const pid_t stap = getppid();
  std::unique_ptr<Sink> sink = open_sink(plan);
  if (plan.profiles.any()) sink = with_relayed_stacks(std::move(sink), plan.shows_host_numbers);
  write_all(STDIN_FILENO, "y");
  std::vector<char> buffer(batch_bytes);
  try {
    for (std::string_view bytes; !(bytes = read_more(buffer, sink->lifeline())).empty();) {
      sink->start();
      sink->write(bytes);
    }
  } catch (const Error& error) {
    // The script is told to stop, and its last output is thrown away, so that it ends with no error of its own.
    reporter.error(error);
    pollfd input{STDIN_FILENO, POLLRDHUP, 0};
    if (getppid() == stap && poll(&input, 1, 0) == 0) kill(stap, SIGTERM);
    while (!read_more(buffer, -1).empty()) continue;
    return;
  }
  if (plan.profiles.any() && !plan.file) sink->start();
  sink->finish();
}

}  // namespace spile::staprun
