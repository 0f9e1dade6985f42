#include "driver/options.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <climits>
#include <set>

#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "build/builder.hpp"
#include "driver/kprobe_rules.hpp"
#include "driver/limits.hpp"
#include "driver/manual.hpp"
#include "driver/placement.hpp"

namespace spile::driver {
namespace {

namespace po = boost::program_options;

/// The options, and what is only settled once all of them are seen.
struct Parsed : Options {
  bool suppress_time_limits = false;
  bool runs_example = false;
  std::vector<std::string> kprobes;
};

using Text = const std::string&;

struct Flag {
  const char* names;     ///< As Boost spells them: "long,s", "long" or ",s".
  const char* argument;  ///< Null for none; in brackets if it may be left out.
  const char* help;      ///< Null hides it.
  void (*apply)(Parsed&, Text value);
};

Error misuse(std::string message, std::string hint = "'stap --help' lists the options") {
  return {"usage", std::move(message), std::move(hint)};
}

int64_t number_in(Text flag, Text text, int64_t least, int64_t most) {
  const std::optional<int64_t> value = parse_decimal(text);
  if (value && *value >= least && *value <= most) return *value;
  throw misuse(fmt::format("'{}' does not suit {}", text, flag),
               fmt::format("give it a number from {} to {}", least, most));
}

std::string assignment(Text flag, Text text) {
  const size_t equals = text.find('=');
  if (equals != std::string::npos && is_identifier(replace_all(text.substr(0, equals), "$", "_"))) return text;
  throw misuse(fmt::format("'{}' does not suit {}", text, flag), fmt::format("write {} NAME=VALUE", flag));
}

void set_script(Parsed& options, Text text, Action action) {
  if (options.script_text) throw misuse("only one of -e, -l and -L may be given, once", "add further scripts with -E");
  options.script_text = text;
  if (action != Action::run) options.action = action;
}

void set_module_name(Parsed& options, Text text) {
  const std::string name = text.ends_with(".ko") || text.ends_with(".bo") ? text.substr(0, text.size() - 3) : text;
  if (name.empty() || !is_identifier("_" + name) || name.size() > target::ModuleFile::max_name_length) {
    throw misuse(fmt::format("'{}' cannot name a module", text),
                 fmt::format("give -m up to {} letters, digits and underscores", target::ModuleFile::max_name_length));
  }
  options.module_name = name;
}

void add_pass_verbosity(Parsed& options, Text digits) {
  if (digits.size() > pass_count || digits.find_first_not_of("0123456789") != std::string::npos) {
    throw misuse(fmt::format("'{}' does not suit --vp", digits),
                 "give it a digit for each of the five passes, such as 00010");
  }
  for (size_t i = 0; i < digits.size(); i++) options.verbosity[i] += digits[i] - '0';
}

void set_colour(Parsed& options, Text when) {
  if (when != "auto" && when != "always" && when != "never" && !when.empty()) {
    throw misuse(fmt::format("'{}' does not suit --color", when), "use always, never or auto");
  }
  options.colour = when == "never" ? Colour::never : Colour::always;
  if (when == "auto") options.colour = Colour::automatic;
}

void set_runtime(Parsed& options, Text name) {
  const auto known =
      std::ranges::find_if(ir::backends, [&](const ir::Backend& backend) { return name == backend.name; });
  if (known == ir::backends.end())
    throw misuse(fmt::format("there is no '{}' runtime", name),
                 "use --runtime=kernel, --runtime=bpf or --runtime=user");
  options.sema.backend = *known;
}

void set_language_level(Parsed& options, Text level) {
  if (level.empty() || level.find_first_not_of("0123456789.") != std::string::npos) {
    throw misuse(fmt::format("'{}' does not suit --compatible", level), "give it a SystemTap version, such as 3.0");
  }
  options.language_level = level;
}

void set_privilege(Parsed& options, Text level) {
  if (level != "stapusr" && level != "stapsys" && level != "stapdev" && !level.empty())
    throw misuse(fmt::format("'{}' does not suit --privilege", level), "use stapusr, stapsys or stapdev");
  options.emit.privilege = level == "stapsys" ? STP_PRIVILEGE_STAPSYS : STP_PRIVILEGE_STAPUSR;
  if (level == "stapdev") options.emit.privilege = STP_PRIVILEGE_STAPDEV;
}

void set_architecture(Parsed& options, Text name) {
  options.architecture = target::architecture_named(name);
  if (!options.architecture) throw misuse(fmt::format("cannot build for '{}'", name), "choose x86_64 or arm64");
}

void add_module_info(Parsed& options, Text text) {
  const std::string entry = assignment("--modinfo", text);
  if (entry.starts_with("spile_") || entry.starts_with("parmtype="))
    throw misuse(fmt::format("--modinfo cannot set '{}', which staprun relies on", text), "choose another name");
  options.emit.module_info.push_back(entry);
}

void set_target_variable(Parsed& options, Text text) {
  const size_t equals = assignment("--sysenv", text).find('=');
  options.target_variables[text.substr(0, equals)] = text.substr(equals + 1);
}

void set_temporary_parent(Parsed& options, Text folder) {
  if (!is_directory(folder)) throw misuse(fmt::format("--tmpdir '{}' is not a folder", folder), "make it first");
  options.temporary_parent = folder;
  options.keep_temporaries = true;
}

template <int resource>
void add_resource_limit(Parsed& options, Text amount) {
  options.resource_limits[resource] = number_in("--rlimit", amount, 0, INT64_MAX);
}

/// Downloads need no option, so only a time limit has any effect.
void set_download_limit(Parsed& options, Text choice) {
  if (choice == "ask")
    throw misuse("--download-debuginfo=ask is not implemented", "set DEBUGINFOD_URLS, or leave it unset");
  if (!choice.empty() && choice != "yes" && choice != "no")
    options.download_seconds = number_in("--download-debuginfo", choice, 1, INT32_MAX);
}

void check_prologue_searching(Parsed& /*options*/, Text when) {
  if (when != "auto" && when != "always" && when != "never" && !when.empty())
    throw misuse(fmt::format("'{}' does not suit --prologue-searching", when), "use always, never or auto");
}

void check_server_on_error(Parsed& /*options*/, Text choice) {
  if (choice != "no") throw misuse("the option --use-server-on-error is not implemented");
}

void ignore(Parsed& /*options*/, Text /*value*/) {}

// clang-format off
const std::vector<Flag> flags{
    {",e", "SCRIPT", "run this script in place of a file", [](Parsed& o, Text v) { set_script(o, v, Action::run); }},
    {",E", "SCRIPT", "run this script as well", [](Parsed& o, Text v) { o.more_scripts.push_back(v); }},
    {"kprobe", "PLACE", "record each hit of [NAME=]SYMBOL[+OFFSET] or [NAME=]ADDRESS; may be repeated", [](Parsed& o, Text v) { o.kprobes.push_back(v); }},
    {",l", "POINT", "list the probe points that match; with no family, the functions, tracepoints and aliases", [](Parsed& o, Text v) { set_script(o, v, Action::list); }},
    {",L", "POINT", "list them with their variables", [](Parsed& o, Text v) { set_script(o, v, Action::list_with_variables); }},
    {"example", nullptr, "list the ready-made tools, or run the one that is named in place of FILE", [](Parsed& o, Text) { o.runs_example = true; }},
    {"doc", "NAME", "describe a function, operator, probe point, global or tool; a wildcard or another word searches", [](Parsed& o, Text v) { o.action = Action::describe; o.described_name = v; }},
    {"type", "NAME", "list a type's members or constants: the kernel's, or those of the module or program that follows", [](Parsed& o, Text v) { o.action = Action::describe_type; o.described_name = v; }},
    {"language-server", nullptr, "serve an editor, by the Language Server Protocol on standard input and output", [](Parsed& o, Text) { o.action = Action::serve_editor; }},
    {",c", "COMMAND", "run this command as the target, and stop when it ends", [](Parsed& o, Text v) { o.command = v; }},
    {",x", "PID", "make this process the target", [](Parsed& o, Text v) { o.pid = static_cast<int>(number_in("-x", v, 1, INT32_MAX)); }},
    {"cgroup", "PATH", "make the processes under this cgroup the target set", [](Parsed& o, Text v) { o.cgroup = v; }},
    {",T", "SECONDS", "stop after this long", [](Parsed& o, Text v) { o.timeout_seconds = number_in("-T", v, 1, INT32_MAX); }},
    {",o", "FILE", "write the script's output to this file", [](Parsed& o, Text v) { o.output_file = v; }},
    {"format", "NAME", "write events and output as text, as json, or as a ctf trace in the folder of -o", [](Parsed& o, Text v) { o.format = parse_output_format(v); }},
    {",S", "MB[,N]", "start a new output file after MB megabytes, and keep N files", [](Parsed& o, Text v) { o.rotation = parse_rotation(v); }},
    {",b", nullptr, "bulk mode: write a file for each CPU, for stap-merge", [](Parsed& o, Text) { o.emit.bulk_mode = true; }},
    {",F", nullptr, "flight recorder: leave the script running, detached or, with -o, as a daemon", [](Parsed& o, Text) { o.runs_in_background = true; }},
    {"flamegraph", "FILE", "draw the folded stacks that the script prints as an SVG flame graph", [](Parsed& o, Text v) { o.flame_graph = v; }},
    {"pprof", "FILE", "write those stacks as a gzipped profile, for pprof", [](Parsed& o, Text v) { o.pprof_file = v; }},
    {"metrics", "[ADDRESS:]PORT", "serve the script's Prometheus metrics over HTTP, on loopback by default", [](Parsed& o, Text v) { o.metrics_address = v; }},
    {"vm", "[RELEASE]", "run in a throw-away QEMU guest", [](Parsed& o, Text v) { o.guest_kernel = v; }},
    {"kvm", nullptr, "with --vm, use KVM in place of emulation", [](Parsed& o, Text) { o.use_kvm = true; }},
    {"remote", "URI", "run on [ssh://][USER@]HOST[:PORT]; may be repeated", [](Parsed& o, Text v) { o.remotes.push_back(v); }},
    {"remote-prefix", nullptr, "start each line from a host with the host's number", [](Parsed& o, Text) { o.prefixes_remote_lines = true; }},
    {"target-namespaces", "PID", "give ns_pid() and its kin this process's namespaces", [](Parsed& o, Text v) { o.namespaces_pid = static_cast<int>(number_in("--target-namespaces", v, 1, INT32_MAX)); }},
    {"privilege", "[LEVEL]", "hold the script to what stapusr, stapsys or stapdev may do", set_privilege},
    {"unprivileged", nullptr, "the same as --privilege=stapusr", set_privilege},
    {"user", "NAME", "run the script on this user's behalf, with that user's rights", [](Parsed& o, Text v) { o.user = v; }},
    {"sign-module", "[KEY]", "sign the module; KEY is KEY,CERTIFICATE, a PEM file or a folder", [](Parsed& o, Text v) { o.signing_key = v; }},
    {"runtime", "NAME", "'kernel'; 'bpf', to need no module or compiler; or 'user', to run as a process with no privileges", set_runtime},
    {"bpf", nullptr, "--runtime=bpf", [](Parsed& o, Text) { o.sema.backend = ir::bpf_backend; }},
    {",p", "N", "stop after pass N: 1 parse, 2 analyze, 3 translate, 4 compile, 5 run", [](Parsed& o, Text v) { o.last_pass = static_cast<int>(number_in("-p", v, 1, pass_count)); }},
    {",r", "RELEASE", "build for this kernel release or build tree", [](Parsed& o, Text v) { o.kernel = v; }},
    {",m", "NAME", "name the module, and save it here as NAME.ko, or for BPF NAME.bo", set_module_name},
    {",g", nullptr, "guru mode: allow embedded C and changes to the system", [](Parsed& o, Text) { o.sema.guru_mode = true; }},
    {",I", "DIR", "look for tapsets here first", [](Parsed& o, Text v) { o.include_path.push_back(v); }},
    {",D", "NAME=VALUE", "set a limit, or a macro for embedded C", [](Parsed& o, Text v) { o.emit.macros.push_back(parse_macro(v)); }},
    {",G", "NAME=VALUE", "set a global before the script starts", [](Parsed& o, Text v) { o.settings.push_back(assignment("-G", v)); }},
    {",B", "NAME=VALUE", "pass a variable to kbuild", [](Parsed& o, Text v) { o.make_variables.push_back(assignment("-B", v)); }},
    {",R", "DIR", "take the runtime's source from here", [](Parsed& o, Text v) { o.runtime_directory = v; }},
    {",d", "FILE", "load this program's or library's symbols from the start, or this module's source lines", [](Parsed& o, Text v) { o.symbol_files.push_back(v); }},
    {"ldd", nullptr, "accepted: a program's libraries are always found", ignore},
    {"all-modules", nullptr, "as -d for each module that is loaded here", [](Parsed& o, Text) { o.wants_loaded_modules = true; }},
    {",s", "MB", "buffer this much output for each CPU", [](Parsed& o, Text v) { o.emit.limits.buffer_megabytes = number_in("-s", v, 1, 4095); }},
    {",t", nullptr, "report each probe's hits and cycles at exit", [](Parsed& o, Text) { o.emit.time_handlers = true; }},
    {",u", nullptr, "keep the script's unused code", [](Parsed& o, Text) { o.sema.keep_unused = true; }},
    {",w", nullptr, "hide warnings", [](Parsed& o, Text) { o.warnings = WarningMode::hide; }},
    {",W", nullptr, "treat warnings as errors", [](Parsed& o, Text) { o.warnings = WarningMode::fatal; }},
    {",k", nullptr, "keep the temporary folder", [](Parsed& o, Text) { o.keep_temporaries = true; }},
    {"verbose,v", nullptr, "say more; may be repeated", [](Parsed& o, Text) { add_pass_verbosity(o, "11111"); }},
    {"vp", "NNNNN", "say more in some passes", add_pass_verbosity},
    {"skip-badvars", nullptr, "use 0 for a $variable that cannot be found or read", [](Parsed& o, Text) { o.sema.skip_bad_variables = true; }},
    {"suppress-handler-errors", nullptr, "let an error end only its own handler", [](Parsed& o, Text) { o.emit.suppress_handler_errors = true; }},
    {"suppress-time-limits", nullptr, "lift MAXACTION and overload protection; needs -g", [](Parsed& o, Text) { o.suppress_time_limits = true; }},
    {"compatible", "VERSION", "set systemtap_v in conditionals", set_language_level},
    {"sysroot", "DIR", "find the kernel and probed programs under this folder", [](Parsed& o, Text v) { o.sysroot = v; }},
    {"sysenv", "NAME=VALUE", "find programs and libraries by this PATH or LD_LIBRARY_PATH", set_target_variable},
    {"modinfo", "NAME=VALUE", "add an entry to the module's information", add_module_info},
    {"no-global-var-display", nullptr, "do not print, at the end, the globals that nothing reads", [](Parsed& o, Text) { o.sema.reports_unread_globals = false; }},
    {"rlimit-as", "BYTES", "limit the address space of stap and of what it runs", add_resource_limit<RLIMIT_AS>},
    {"rlimit-cpu", "SECONDS", "limit their processor time", add_resource_limit<RLIMIT_CPU>},
    {"rlimit-nproc", "N", "limit their number of processes", add_resource_limit<RLIMIT_NPROC>},
    {"rlimit-stack", "BYTES", "limit their stacks", add_resource_limit<RLIMIT_STACK>},
    {"rlimit-fsize", "BYTES", "limit the size of their files", add_resource_limit<RLIMIT_FSIZE>},
    {"disable-cache", nullptr, "neither read nor write the cache", [](Parsed& o, Text) { o.use_cache = false; }},
    {"poison-cache", nullptr, "write the cache, but do not read it", [](Parsed& o, Text) { o.poisons_cache = true; }},
    {"clean-cache", nullptr, "trim the cache to its limit, and do nothing else", [](Parsed& o, Text) { o.action = Action::clean_cache; }},
    {"tmpdir", "DIR", "build in a new folder under this one, and keep it", set_temporary_parent},
    {"plain-make", nullptr, "build with make, not with kbuild's recorded commands", [](Parsed& o, Text) { o.use_plain_make = true; }},
    {"color", "[WHEN]", "colour messages: always, never or auto", set_colour},
    {"dump-functions", nullptr, "list the tapsets' functions", [](Parsed& o, Text) { o.action = Action::dump_functions; }},
    {"dump-natives", nullptr, "list the C prototypes of the functions that the runtime provides", [](Parsed& o, Text) { o.action = Action::dump_natives; }},
    {"dump-probe-aliases", nullptr, "list the tapsets' probe aliases", [](Parsed& o, Text) { o.action = Action::dump_aliases; }},
    {"dump-probe-types", nullptr, "list the built-in probe points", [](Parsed& o, Text) { o.action = Action::dump_probe_types; }},
    {"dump-reference", nullptr, "print the tapsets' reference, in Markdown", [](Parsed& o, Text) { o.action = Action::dump_reference; }},
    {"dump-releases", nullptr, "list the kernels that -r and --vm can name", [](Parsed& o, Text) { o.action = Action::dump_releases; }},
    {"dump-kernel", nullptr, "say which kernel is chosen, and where its files are", [](Parsed& o, Text) { o.action = Action::dump_kernel; }},
    {"dump-packages", nullptr, "list this distribution's packages for that kernel and for the tools", [](Parsed& o, Text) { o.action = Action::dump_packages; }},
    {"version,V", nullptr, "show the version", [](Parsed& o, Text) { o.action = Action::version; }},
    {"help,h", nullptr, "show this text", [](Parsed& o, Text) { o.action = Action::help; }},
    {"colour", "[WHEN]", nullptr, set_colour},
    {"download-debuginfo", "[SECONDS]", nullptr, set_download_limit},
    {"prologue-searching", "[WHEN]", nullptr, check_prologue_searching},
    {"use-server-on-error", "[WHETHER]", nullptr, check_server_on_error},
    {"check-version", nullptr, nullptr, ignore},
    {"save-uprobes", nullptr, nullptr, ignore},
    {",P", nullptr, nullptr, ignore},  // Prologues are searched whenever that helps.
    {",a", "ARCH", nullptr, set_architecture},
};
// clang-format on

/// SystemTap's, and not yet ours.
const std::vector<std::string> unsupported{
    "-i", "--bpf", "--dyninst", "--interactive", "--list-servers", "--monitor", "--use-server", "--trust-servers"};

bool is_unsupported(const std::string& word) {
  return std::ranges::find(unsupported, word.substr(0, word.find('='))) != unsupported.end();
}

std::string long_name(const Flag& flag) {
  const std::string names = flag.names;
  return names.substr(0, names.find(','));
}

bool has_optional_argument(const Flag& flag) {
  return flag.argument && flag.argument[0] == '[' && std::string_view(flag.argument).ends_with(']');
}

const Flag& flag_named(const std::string& key) {
  return *std::find_if(flags.begin(), flags.end(), [&](const Flag& flag) {
    return key.starts_with('-') ? std::string(flag.names).ends_with("," + key.substr(1)) : long_name(flag) == key;
  });
}

/// An optional argument is given only after `=`, so that `--vm script.stp` does not take the script for a release.
std::vector<po::option> parse_bare_flag(std::vector<std::string>& words) {
  // Boost would take this for the start of a longer name.
  if (words[0] == "--use-server" || words[0].starts_with("--use-server="))
    throw misuse("the option --use-server is not implemented");
  for (const Flag& flag : flags) {
    if (!has_optional_argument(flag) || words[0] != "--" + long_name(flag)) continue;
    words.erase(words.begin());
    return {po::option(long_name(flag), {""})};
  }
  return {};
}

std::vector<po::option> tokenize(const std::vector<std::string>& words) {
  po::options_description known;
  for (const Flag& flag : flags) known.add_options()(flag.names, new po::untyped_value(flag.argument == nullptr));
  try {
    return po::command_line_parser(words)
        .options(known)
        .extra_style_parser(parse_bare_flag)
        .allow_unregistered()
        .run()
        .options;
  } catch (const po::error& error) {
    // Boost gives a short option two hyphens.
    std::string message = error.what();
    const size_t name = message.find("'--");
    if (name != std::string::npos && message.compare(name + 4, 1, "'") == 0) message.erase(name + 1, 1);
    throw misuse(message);
  }
}

void apply_variables(Parsed& options) {
  const bool names_guest = options.guest_kernel && !options.guest_kernel->empty();
  if (options.kernel.empty() && options.remotes.empty() && !names_guest)
    options.kernel = environment_variable("SYSTEMTAP_RELEASE");
  if (!options.signing_key && options.sema.backend.is_module && std::getenv("SYSTEMTAP_SIGN")) options.signing_key = "";
}

void settle(Parsed& options) {
  apply_variables(options);
  apply_macros(options);
  emit::Limits& limits = options.emit.limits;
  if (options.suppress_time_limits) {
    if (!options.sema.guru_mode) throw misuse("--suppress-time-limits is allowed only in guru mode", "add -g");
    limits.actions = limits.life_actions = INT64_MAX;
    limits.overload_threshold = 0;
  }
  if (options.emit.suppress_handler_errors) limits.skipped = INT64_MAX;

  for (const std::string& kprobe : options.kprobes)
    options.rule_scripts.push_back(
        script_for_kprobe(kprobe, limits.strings_are_limited ? limits.string_bytes - 1 : PATH_MAX));
  const bool has_only_rules = !options.kprobes.empty() && options.arguments.empty();
  if (options.action == Action::run && !options.script_text && !has_only_rules) {
    if (options.arguments.empty())
      throw misuse("no script was given", "name a file, give - for standard input, or use -e 'SCRIPT'");
    options.script_file = options.arguments.front();
    options.arguments.erase(options.arguments.begin());
  }
  if (options.action == Action::describe_type && options.arguments.size() > 1)
    throw misuse("--type takes one type, and at most one module or program", "quote the type: --type 'struct file'");
  if (options.action == Action::describe_type &&
      std::set<std::string>{"struct", "union", "enum", "class"}.contains(options.described_name))
    throw misuse(fmt::format("'{}' is only the start of a type", options.described_name),
                 "quote the type: --type 'struct file'");
  options.sema.is_unprivileged = options.emit.privilege == STP_PRIVILEGE_STAPUSR;
  check_placement(options);
  if (!options.sysroot.empty()) {
    if (!is_directory(options.sysroot))
      throw misuse(fmt::format("--sysroot '{}' is not a folder", options.sysroot), "");
    options.sysroot = real_path(options.sysroot) == "/" ? "" : real_path(options.sysroot);
  }
}

bool names_script(const Options& options) {
  return options.script_text || !options.arguments.empty();
}

void leave_to_script(Parsed& options, Text word) {
  if (!word.starts_with("--") || is_unsupported(word) || !names_script(options)) throw unknown_flag(word);
  options.unknown_flags.push_back(word);
  options.arguments.push_back(word);
}

Parsed apply_flags(const std::vector<std::string>& words) {
  Parsed options;
  options.language_level = language_level;
  for (const po::option& option : tokenize(words)) {
    const std::string value = option.value.empty() ? "" : option.value[0];
    if (option.unregistered) {
      leave_to_script(options, option.original_tokens.empty() ? option.string_key : option.original_tokens[0]);
    } else if (option.string_key.empty()) {
      options.arguments.push_back(value);
    } else {
      flag_named(option.string_key).apply(options, value);
    }
  }
  return options;
}

}  // namespace

Error unknown_flag(const std::string& word) {
  const std::string name = word.starts_with("--") ? word.substr(0, word.find('=')) : word.substr(0, 2);
  if (is_unsupported(name)) return misuse(fmt::format("the option {} is not implemented", name));
  NearNames near(name);
  for (const Flag& flag : flags) {
    if (!long_name(flag).empty()) near.consider("--" + long_name(flag));
  }
  return misuse(fmt::format("there is no option '{}'", word),
                near.hint("'stap --help' lists the options; put -- before script arguments that start with '-'"));
}

bool is_taken_by_stap(const std::string& flag) {
  return is_unsupported(flag) ||
         std::ranges::any_of(flags, [&](const Flag& own) { return ("--" + long_name(own)).starts_with(flag); });
}

Options parse_options(const std::vector<std::string>& words) {
  Parsed options = apply_flags(words);
  const bool asks_about_script =
      options.action == Action::help && names_script(options) && (options.script_text || options.arguments[0] != "-");
  if ((options.action == Action::help && !asks_about_script) || options.action == Action::version) return options;
  if (options.runs_example && options.arguments.empty()) {
    options.action = Action::list_examples;
  } else if (options.runs_example) {
    if (options.script_text) throw misuse("--example and -e both give the script", "add to an example with -E");
    // The tool's own options come first, so that the user's override them.
    Example example = find_example(options.arguments[0]);
    example.options.insert(example.options.end(), words.begin(), words.end());
    options = apply_flags(example.options);
    options.arguments[0] = example.path;
    options.example = example.name;
  }
  if (asks_about_script) {
    options.action = Action::run;
    options.wants_script_usage = true;
    options.guest_kernel.reset();
    options.remotes.clear();
  }
  settle(options);
  return options;
}

std::string usage() {
  std::string text = version_banner("translator/driver") +
                     "\nUsage: stap [options] FILE [ARGUMENT...]\n"
                     "       stap [options] - [ARGUMENT...]\n"
                     "       stap [options] -e SCRIPT [ARGUMENT...]\n"
                     "       stap [options] --kprobe PLACE...\n"
                     "       stap [options] -l POINT\n"
                     "       stap [options] --type NAME [MODULE]\n"
                     "       stap [options] --example [NAME [ARGUMENT...]]\n\n";
  for (const Flag& flag : flags) {
    if (!flag.help) continue;
    std::vector<std::string> spellings;
    for (const std::string& name : split(flag.names, ","))
      spellings.insert(spellings.begin(), (name.size() == 1 ? "-" : "--") + name);
    std::string head = join(spellings, ", ");
    if (has_optional_argument(flag)) {
      head += fmt::format("[={}", flag.argument + 1);
    } else if (flag.argument) {
      head += fmt::format("{}{}", long_name(flag).empty() ? " " : "=", flag.argument);
    }
    text += fmt::format("  {:<27}{}\n", head, flag.help);
  }
  return text;
}

}  // namespace spile::driver
