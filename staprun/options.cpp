#include "staprun/options.hpp"

#include <fmt/core.h>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <climits>
#include <set>
#include <sstream>

#include "abi/control.h"
#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

namespace po = boost::program_options;

constexpr int most_buffer_megabytes = 4095;

Error bad_usage(std::string message) {
  return {"usage", std::move(message), "see 'staprun --help'"};
}

auto* text(const char* name) {
  return po::value<std::string>()->value_name(name);
}

po::options_description describe_options() {
  po::options_description description("Options", 100);
  auto add = description.add_options();
  add("command,c", text("CMD"), "start CMD once the probes are armed, and stop when it ends");
  add("pid,x", text("PID"), "make PID the script's target()");
  add("cgroup", text("PATH"), "make the processes under this cgroup the target set");
  add("output,o", text("FILE"), "write the script's output to FILE, a strftime format");
  add("rotate,S", text("MB[,N]"), "start a new file after MB megabytes, and keep N files");
  add("format", text("NAME"), "write the output as text, as json, or as a ctf trace in the folder of -o");
  add("flamegraph", text("FILE"), "draw the folded stacks that the script prints as an SVG flame graph");
  add("pprof", text("FILE"), "write those stacks as a gzipped profile, for pprof");
  add("title", text("TEXT"), "give the flame graph and the profile this heading");
  add("metrics", text("[ADDRESS:]PORT"), "serve the script's Prometheus metrics over HTTP, on loopback by default");
  add("buffer,b", text("MB"), "buffer this much output for each CPU");
  add("detach,L", "start the script, and leave it running");
  add("attach,A", "take over the loaded script that MODULE names");
  add("delete,d", "unload the detached script that MODULE names; '*' for all");
  add("daemon,D", "run in the background, and print the process ID");
  add("rename,R", "take another module name if this one is in use");
  add("namespaces,N", text("PID"), "give ns_pid() and its kin the namespaces of PID");
  add("user", text("NAME"), "run the script on this user's behalf, with that user's rights");
  add("remote,r", text("N:URI"), "set remote_id() and remote_uri()");
  add("symbols", text("FILE"), "load FILE's symbols and unwind table at the start; may be repeated");
  add("color,C", text("WHEN"), "colour messages: always, never or auto");
  add("verbose,v", "report each step, and show repeated warnings");
  add("no-warnings,w", "hide warnings");
  add("version,V", "show the version");
  add("help,h", "show this text");
  return description;
}

po::options_description describe_options_for_stap() {
  po::options_description description("For stap's own use", 100);
  auto add = description.add_options();
  add("serve", "run a script that 'stap --remote' sends to standard input");
  add("announce", "begin the output with a line that tells stap that the script has started");
  add("records", text("WHICH"), "write typed records, of 'events' or of 'all', for --convert to read");
  add("relay-stacks", text("WHAT"), "write stacks, with their frames' 'names' or 'places', for --convert to read");
  add("convert", "take the output from standard input, where stap relays a guest's or other hosts'");
  add("host", text("URI"), "name the next of those hosts");
  add("remote-prefix", "start each line of their text with the host's number");
  add("prelude", text("FILE"), "begin with the typed records in FILE, which are the translator's warnings");
  return description;
}

/// SystemTap's. All but the last ask for what happens anyway.
po::options_description describe_inherited_options() {
  po::options_description description;
  description.add_options()("timeout,T", text("MS"))("input,i", "")("uprobes,u", "")("monitor,M", text("SECONDS"));
  return description;
}

int number_for(const char* flag, const char* meaning, const std::string& word, int least, int most) {
  const std::optional<int64_t> number = parse_decimal(word);
  if (number && *number >= least && *number <= most) return static_cast<int>(*number);
  throw bad_usage(fmt::format("{} needs {}, not '{}'", flag, meaning, word));
}

RemoteIdentity parse_remote(const std::string& word) {
  const size_t colon = word.find(':');
  if (colon == std::string::npos) throw bad_usage(fmt::format("-r needs a number, a colon and a URI, not '{}'", word));
  const std::string uri = word.substr(colon + 1);
  if (uri.size() >= STP_REMOTE_URI_LEN) {
    throw bad_usage(fmt::format("the URI of -r must be shorter than {} bytes", STP_REMOTE_URI_LEN));
  }
  return {number_for("-r", "a number before the colon", word.substr(0, colon), 0, INT_MAX), uri};
}

std::optional<bool> parse_colour(const std::string& when) {
  if (when == "auto") return std::nullopt;
  if (when == "always" || when == "never") return when == "always";
  throw bad_usage(fmt::format("-C needs always, never or auto, not '{}'", when));
}

stp_record_form parse_records(const std::string& which) {
  if (which == "events" || which == "all") return which == "all" ? STP_FORM_ALL : STP_FORM_EVENTS;
  throw bad_usage(fmt::format("--records needs events or all, not '{}'", which));
}

StackDetail parse_stack_detail(const std::string& what) {
  if (what == "names" || what == "places") return what == "names" ? StackDetail::names : StackDetail::places;
  throw bad_usage(fmt::format("--relay-stacks needs names or places, not '{}'", what));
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

void apply_value(Options& options, const std::string& key, const std::string& value) {
  if (key.empty()) add_operand(options, value);
  if (key == "command") options.command = value;
  if (key == "pid") options.pid = number_for("-x", "a process ID", value, 1, INT_MAX);
  if (key == "cgroup") options.cgroup = value;
  if (key == "namespaces") options.namespaces_pid = number_for("-N", "a process ID", value, 1, INT_MAX);
  if (key == "buffer") options.buffer_megabytes = number_for("-b", "1 to 4095", value, 1, most_buffer_megabytes);
  if (key == "timeout") number_for("-T", "a number of milliseconds", value, 1, INT_MAX);
  if (key == "output") options.output_file = value;
  if (key == "rotate") options.rotation = parse_rotation(value);
  if (key == "user") options.user = value;
  if (key == "remote") options.remote = parse_remote(value);
  if (key == "records") options.relayed_records = parse_records(value);
  if (key == "format") options.format = parse_output_format(value);
  if (key == "flamegraph") options.profiles.flame_graph = value;
  if (key == "pprof") options.profiles.pprof = value;
  if (key == "relay-stacks") options.relayed_stacks = parse_stack_detail(value);
  if (key == "metrics") options.metrics = parse_metrics_address(value);
  if (key == "title") options.title = value;
  if (key == "prelude") options.prelude = value;
  if (key == "host") options.hosts.push_back(value);
  if (key == "symbols") options.symbol_files.push_back(value);
  if (key == "color") options.colour = parse_colour(value);
  if (key == "verbose") options.verbosity++;
  if (key == "monitor") throw bad_usage("the option -M is not implemented");
}

Action action_of(const std::set<std::string>& given) {
  if (given.contains("help")) return Action::show_help;
  if (given.contains("version")) return Action::show_version;
  if (given.contains("serve")) return Action::serve;
  if (given.contains("convert")) return Action::convert;
  if (given.contains("delete")) return Action::remove;
  return given.contains("attach") ? Action::attach : Action::run;
}

void check_combination(const Options& options, const std::set<std::string>& given) {
  const auto refuse = [&](const char* one, std::initializer_list<const char*> others, const char* reason) {
    po::options_description known = describe_options();
    known.add(describe_options_for_stap());
    const auto flag = [&](const char* key) {
      const std::string name =
          known.find(key, false).canonical_display_name(po::command_line_style::allow_dash_for_short);
      return name.starts_with('-') ? name : "--" + name;
    };
    for (const char* other : others) {
      if (!given.contains(one) || !given.contains(other)) continue;
      throw bad_usage(fmt::format("{} and {} cannot be used together: {}", flag(one), flag(other), reason));
    }
  };
  refuse("command", {"pid"}, "each names a target; give only one");
  refuse("cgroup", {"pid"}, "each chooses the processes to probe; give only one");
  refuse("attach", {"detach", "delete", "buffer", "command", "pid", "cgroup", "namespaces", "remote"},
         "the script is running already");
  refuse("daemon", {"detach", "delete", "command"}, "a daemon only carries a script's output");
  for (const char* relay : {"records", "relay-stacks"}) {
    refuse(relay, {"attach", "detach", "daemon", "format", "flamegraph", "pprof"},
           "it leaves the format to whoever reads them");
  }
  refuse("flamegraph", {"detach", "delete"}, "give it to -A, which reads the output");
  refuse("pprof", {"detach", "delete"}, "give it to -A, which reads the output");
  refuse("metrics", {"detach", "delete"}, "only a staprun that stays can serve them; use -D, or give it to -A");
  if (options.profiles.flame_graph && options.record_form() != STP_FORM_TEXT)
    throw bad_usage("--flamegraph draws what a script prints as text, so leave out --format");
  if (options.profiles.pprof && options.record_form() != STP_FORM_TEXT)
    throw bad_usage("--pprof takes what a script prints as text, so leave out --format");
  refuse("delete", {"detach", "command", "pid", "cgroup"}, "it runs no script");
  if (options.action != Action::run && !options.settings.empty()) {
    throw bad_usage("a global can be set only when the module is loaded");
  }
  if (options.is_daemon && !options.output_file) throw bad_usage("-D needs -o, since a daemon has no terminal");
  if (given.contains("rotate") && !options.output_file) throw bad_usage("-S needs -o, to name the files");
  if (options.module.empty()) throw bad_usage("no module was given");
  if (options.cgroup && options.cgroup->empty()) throw bad_usage("--cgroup needs a path");
  if (options.command && trim(*options.command).empty()) throw bad_usage("-c needs a command");
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  std::set<std::string> given;
  try {
    po::options_description description = describe_options();
    description.add(describe_options_for_stap()).add(describe_inherited_options());
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    const po::parsed_options parsed = po::command_line_parser(arguments).options(description).style(style).run();
    for (const po::option& option : parsed.options) {
      given.insert(option.string_key);
      apply_value(options, option.string_key, option.value.empty() ? "" : option.value.front());
    }
  } catch (const po::error& error) {
    throw bad_usage(error.what());
  }
  options.action = action_of(given);
  options.detaches = given.contains("detach");
  options.announces_start = given.contains("announce");
  options.shows_host_numbers = given.contains("remote-prefix");
  options.is_daemon = given.contains("daemon");
  options.unique_name = given.contains("rename");
  options.hide_warnings = given.contains("no-warnings");
  if (options.action < Action::convert) check_combination(options, given);
  return options;
}

std::string usage() {
  std::ostringstream text;
  text << "Usage: staprun [OPTIONS] MODULE [NAME=VALUE...]\n"
       << "Runs a script that 'stap -p4' built. NAME=VALUE sets one of its globals.\n\n"
       << describe_options() << "\n"
       << describe_options_for_stap();
  return text.str();
}

}  // namespace spile::staprun
