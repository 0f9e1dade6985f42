#include <fmt/core.h>

#include <csignal>
#include <cstdio>

#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/subprocess.hpp"
#include "driver/command.hpp"
#include "driver/large_stack.hpp"
#include "driver/settings.hpp"
#include "server/server.hpp"

namespace {

using namespace spile;

int run(const std::vector<std::string>& command_line) {
  const driver::Options options = driver::parse_options(driver::gather_words(command_line));
  if (options.action == driver::Action::help || options.action == driver::Action::version) {
    const std::string version =
        version_banner("translator/driver") + "\nFree software under the GNU General Public License, version 2.\n";
    fmt::print("{}", options.action == driver::Action::help ? driver::usage() : version);
    return 0;
  }
  int status = 1;
  run_on_large_stack([&] {
    status = options.action == driver::Action::serve_editor ? server::serve(options) : driver::carry_out(options);
  });
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  fill_closed_standard_descriptors();
  try {
    return run({argv + 1, argv + argc});
  } catch (const Error& error) {
    print_error(error);
  } catch (const Interrupted& interruption) {
    // Temporary files are gone by now. Dying of the signal tells a calling shell to stop too.
    std::signal(interruption.signal_number, SIG_DFL);
    std::raise(interruption.signal_number);
  } catch (const std::bad_alloc&) {
    std::fputs("ERROR: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ERROR: internal error, which is a bug in stap: %s\n", error.what());
  }
  return 1;
}
