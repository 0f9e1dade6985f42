#include "staprun/options.hpp"

#include <fmt/core.h>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <climits>
#include <sstream>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

namespace po = boost::program_options;

Error bad_usage(std::string message) {
  return {"usage", std::move(message), "see 'staprun --help'"};
}

po::options_description describe_options() {
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  po::options_description description("Options", 100);
  auto add = description.add_options();
  add("command,c", text("CMD"), "start CMD once the probes are armed, and stop when it ends");
  add("pid,x", text("PID"), "make PID the script's target()");
  add("output,o", text("FILE"), "write the script's output to FILE");
  add("rename,R", "take another module name if this one is in use");
  add("symbols", text("FILE"), "load FILE's symbols and unwind table at the start; may be repeated");
  add("verbose,v", "report each step, and show repeated warnings");
  add("no-warnings,w", "hide warnings");
  add("version,V", "show the version");
  add("help,h", "show this text");
  return description;
}

int parse_pid(const std::string& text) {
  const std::optional<int64_t> pid = parse_integer(text);
  if (!pid || *pid <= 0 || *pid > INT_MAX) throw bad_usage(fmt::format("-x needs a process ID, not '{}'", text));
  return static_cast<int>(*pid);
}

void add_operand(Options& options, const std::string& word) {
  if (options.module.empty()) {
    options.module = word;
    return;
  }
  const size_t equals = word.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw bad_usage(fmt::format("'{}' follows the module, so it must have the form name=value", word));
  }
  options.settings.push_back({word.substr(0, equals), word.substr(equals + 1)});
}

void apply(Options& options, const po::option& option) {
  const std::string& key = option.string_key;
  const std::string value = option.value.empty() ? "" : option.value.front();
  if (key.empty()) add_operand(options, value);
  if (key == "command") options.command = value;
  if (key == "pid") options.pid = parse_pid(value);
  if (key == "output") options.output_file = value;
  if (key == "rename") options.unique_name = true;
  if (key == "symbols") options.symbol_files.push_back(value);
  if (key == "verbose") options.verbosity++;
  if (key == "no-warnings") options.hide_warnings = true;
  if (key == "version") options.action = Action::show_version;
  if (key == "help") options.action = Action::show_help;
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  try {
    const po::options_description description = describe_options();
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    const po::parsed_options parsed = po::command_line_parser(arguments).options(description).style(style).run();
    for (const po::option& option : parsed.options) apply(options, option);
  } catch (const po::error& error) {
    throw bad_usage(error.what());
  }
  if (options.action != Action::run) return options;
  if (options.module.empty()) throw bad_usage("no module was given");
  if (options.command && options.pid != 0) throw bad_usage("-c and -x each name a target; give only one");
  if (options.command && trim(*options.command).empty()) throw bad_usage("-c needs a command");
  return options;
}

std::string usage() {
  std::ostringstream text;
  text << "Usage: staprun [OPTIONS] MODULE [NAME=VALUE...]\n"
       << "Runs a script that 'stap -p4' built. NAME=VALUE sets one of its globals.\n\n"
       << describe_options();
  return text.str();
}

}  // namespace spile::staprun
