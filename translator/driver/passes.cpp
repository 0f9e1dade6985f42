#include "driver/passes.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "bpf/generate.hpp"
#include "build/builder.hpp"
#include "cgroup/cgroup.hpp"
#include "driver/coverage.hpp"
#include "driver/inventory.hpp"
#include "driver/limits.hpp"
#include "driver/manual.hpp"
#include "driver/overwriting.hpp"
#include "driver/point_search.hpp"
#include "driver/run.hpp"
#include "driver/script_options.hpp"
#include "driver/settings.hpp"
#include "driver/signing.hpp"
#include "driver/type_listing.hpp"
#include "elf/debuginfod.hpp"
#include "emit/string_limit.hpp"
#include "ir/printer.hpp"
#include "plan/hooks.hpp"
#include "probes/kernel_facts.hpp"
#include "probes/source_lines.hpp"
#include "probes/syscall_table.hpp"
#include "probes/targets.hpp"
#include "sema/elaborate.hpp"
#include "sema/privilege.hpp"
#include "syntax/limits.hpp"
#include "syntax/printer.hpp"
#include "target/kernel_support.hpp"
#include "target/packages.hpp"
#include "vm/guest_kernel.hpp"

namespace spile::driver {
namespace {

void print_result(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw system_error("cannot write to standard output");
}

int print_lines(const std::vector<std::string>& lines) {
  if (!lines.empty()) print_result(join(lines, "\n") + "\n");
  return lines.empty() ? 1 : 0;
}

std::string unused_argument_hint(const std::string& argument) {
  const std::string name = argument.substr(0, argument.find('='));
  const bool is_upper_case = is_identifier(name) && std::none_of(name.begin(), name.end(),
                                                                 [](char letter) { return std::islower(letter) != 0; });
  if (is_upper_case && name.size() > 3 && name.starts_with('D'))
    return fmt::format("did you mean the option -{}?", argument);
  if (contains(argument, "=") && is_identifier(name))
    return fmt::format("did you mean -{} {}?", is_upper_case ? 'D' : 'G', argument);
  return "a script reads its arguments as $1 or @1, or from argv";
}

/// Ends the passes with nothing wrong.
struct UsageWasGiven {};

class Pipeline {
 public:
  Pipeline(const Options& options, Sources& sources, Console& console, Diagnostics& diagnostics)
      : options_(options),
        sources_(sources),
        console_(console),
        diagnostics_(diagnostics),
        cache_(options.use_cache ? Cache(cache_directory(), diagnostics) : Cache()) {}

  int run(const ScriptUser& use) {
    if (options_.poisons_cache) cache_.poison();
    if (options_.action == Action::clean_cache) {
      cache_.trim_to_size();
      return 0;
    }
    if (options_.signing_key) signing_key_ = SigningKey::find(*options_.signing_key);
    choose_kernel();
    if (options_.action == Action::dump_releases) return print_lines(list_releases(options_.sysroot));
    if (options_.action == Action::dump_kernel) return print_lines(describe_kernel(kernel_));
    if (options_.action == Action::dump_packages) return print_lines(target::list_packages(kernel_));
    const target::DownloadDisplay downloads([this](const std::string& text) { console_.progress(text); });
    library::Library library(library_settings(), environment(), sources_, cache_, diagnostics_);
    parse(library);
    if (options_.last_pass == 1 && options_.action == Action::run) return 0;

    console_.start_pass(2);
    probes::Targets targets(target_settings(), cache_, diagnostics_);
    if (options_.action != Action::run) return list(library, targets);
    ir::Program program = analyze(library, targets);
    if (options_.last_pass == 2) return 0;

    check_outputs(options_, sources_, program);
    const bool is_compiled = options_.sema.backend.is_compiled;
    const emit::Output code = is_compiled ? translate(program, targets) : translate_for_bpf(program, targets);
    if (options_.last_pass == 3) return 0;

    TemporaryDirectory work(options_.temporary_parent.value_or(environment_variable("TMPDIR")));
    const std::string module = compile(code, plan::uses_trampoline(program), work);
    return options_.last_pass == 4 ? 0 : use(module, kernel_);
  }

  void inspect(const std::string& name, std::string_view text, const Inspector& look) {
    choose_kernel();
    library::Library library(library_settings(), environment(), sources_, cache_, diagnostics_);
    library.add_script(name, text, [&](const library::Interface&) { return library::Binding{options_.arguments}; });
    add_tapsets(library);
    probes::Targets targets(target_settings(), cache_, diagnostics_);
    look(library, targets);
  }

 private:
  void choose_kernel() {
    kernel_ = options_.guest_kernel
                  ? vm::choose_guest_kernel(options_.guest_kernel->empty() ? options_.kernel : *options_.guest_kernel,
                                            options_.sysroot, options_.architecture, options_.sema.backend.is_module)
                  : target::find_kernel(options_.kernel, options_.sysroot, options_.architecture);
  }

  /// A fetched kernel of another architecture goes with the programs that were fetched for its guests.
  std::string programs_root() const {
    const bool has_own = options_.sysroot.empty() && kernel_.is_foreign() && kernel_.is_unpacked();
    return has_own ? real_path(target::guest_root(*kernel_.architecture)) : options_.sysroot;
  }

  void add_tapsets(library::Library& library) const {
    library.add_tapsets();
    library.add_generated_aliases(probes::syscall_aliases_of(probes::syscall_names(*kernel_.architecture)),
                                  probes::syscall_aliases_of(probes::absent_syscall_names(*kernel_.architecture)),
                                  probes::define_syscall_alias);
    library.add_packages_tapsets();
  }

  bool runs_in_this_kernel() const {
    return options_.action == Action::run && options_.last_pass == pass_count && options_.sema.backend.is_module &&
           !options_.guest_kernel && options_.remotes.empty();
  }

  library::Settings library_settings() {
    library::Settings settings{options_.include_path};
    for (const std::string& folder : options_.include_path) {
      if (!is_directory(folder))
        diagnostics_.warning({"no-such-folder", fmt::format("-I '{}' is not a folder", folder)});
    }
    const std::string standard = environment_variable("SYSTEMTAP_TAPSET");
    settings.search_path.push_back(standard.empty() ? installed_data("tapset") : standard);
    for (const std::string& folder :
         split(environment_variable("XDG_DATA_DIRS") + (standard.empty() ? ":/usr/share" : ""), ":"))
      settings.package_path.push_back(folder + "/systemtap/tapset");
    if (options_.action == Action::dump_reference) settings.package_path.clear();
    settings.environment_key = fmt::format(
        "{} {} {} {} {} {} {}", kernel_.release, kernel_.architecture->name, file_stamp(kernel_.config_path()),
        options_.emit.privilege, options_.language_level, options_.sema.guru_mode, options_.sema.backend.name);
    return settings;
  }

  syntax::Environment environment() {
    return {.arguments = options_.arguments,
            .architecture = std::string(kernel_.architecture->name),
            .runtime = options_.sema.backend.name,
            .privilege = emit::privilege_name(options_.emit.privilege),
            .language_level = options_.language_level,
            .guru_mode = options_.sema.guru_mode,
            .kernel_release = [this] { return kernel_.release; },
            .kernel_config = [this](const std::string& option,
                                    const Location& where) { return kernel_option(option, where); }};
  }

  std::string kernel_option(const std::string& option, const Location& where) {
    if (!kernel_config_) kernel_config_ = kernel_.config();
    if (kernel_config_->empty() && where.in_user_code()) {
      diagnostics_.warning(
          {"no-kernel-config",
           fmt::format("{} counts as not set: the configuration of Linux {} cannot be read", option, kernel_.release),
           where, target::how_to_install(target::Need::kernel_headers, kernel_)});
    }
    return target::config_value(*kernel_config_, option);
  }

  probes::TargetSettings target_settings() {
    return {.kernel_files = [this]() -> const target::KernelFiles& {
              // Say that the script cannot run here, rather than that this kernel's symbols are missing.
              if (runs_in_this_kernel()) check_this_kernel_can_run(kernel_);
              return kernel_;
            },
            .require_part =
                [this](std::string_view part, const std::string& point) {
                  if (!kernel_support_) kernel_support_.emplace(kernel_);
                  kernel_support_->require(part, point);
                },
            .architecture = kernel_.architecture,
            .sysroot = programs_root(),
            .variables = options_.target_variables,
            .command = options_.command,
            .pid = options_.pid,
            .members = options_.cgroup ? std::optional(Cgroup(*options_.cgroup).processes()) : std::nullopt,
            .guru_mode = options_.sema.guru_mode,
            .match_any_caller = options_.match_any_caller,
            .progress = [this](const std::string& text) { console_.progress(text); }};
  }

  void end_pass(const std::string& summary) {
    if (diagnostics_.failed()) throw PassFailed();
    console_.finish_pass(summary);
  }

  library::Binding bind(const library::Interface& script) {
    const bool has_usage = !script.options.empty() || options_.example;
    if (options_.wants_script_usage) {
      print_result(has_usage ? script_usage(options_, script) : usage());
      throw UsageWasGiven();
    }
    try {
      if (has_usage) return bind_options(options_, script, diagnostics_);
      if (!options_.unknown_flags.empty()) throw unknown_flag(options_.unknown_flags[0]);
      return {};
    } catch (const Error& error) {
      diagnostics_.error(error.diagnostic());
      if (has_usage) console_.say("\n" + script_usage(options_, script));
      throw PassFailed();
    }
  }

  void add_main_script(library::Library& library) {
    const library::Binder binder = [this](const library::Interface& script) { return bind(script); };
    if (options_.script_text) {
      const bool is_listing = options_.action != Action::run;
      library.add_script("<input>", is_listing ? "probe " + *options_.script_text + " {}" : *options_.script_text,
                         binder);
    } else if (options_.script_file == "-") {
      library.add_script("<input>", read_standard_input(), binder);
    } else if (options_.script_file) {
      const std::string& path = *options_.script_file;
      const std::optional<std::string> text = try_read_file(path, syntax::max_script_bytes);
      if (!text)
        throw system_error(fmt::format("cannot read the script '{}'", path),
                           contains(path, "{") ? "put -e before a script's text" : "");
      library.add_script(path, *text, binder);
    }
  }

  /// Such a pattern becomes a script only once the aliases are known.
  bool searches_points() const {
    const bool is_listing = options_.action == Action::list || options_.action == Action::list_with_variables;
    return is_listing && lacks_family(*options_.script_text);
  }

  void parse(library::Library& library) {
    if (!searches_points()) add_main_script(library);
    for (size_t i = 0; i < options_.more_scripts.size(); i++)
      library.add_script(fmt::format("<script {}>", i + 1), options_.more_scripts[i]);
    for (size_t i = 0; i < options_.rule_scripts.size() && options_.action == Action::run; i++)
      library.add_script(fmt::format("<--kprobe {}>", i + 1), options_.rule_scripts[i]);
    if (options_.timeout_seconds && options_.action == Action::run) {
      library.add_script("<-T>", fmt::format("probe timer.s({}) {{ exit() }}", *options_.timeout_seconds));
    }
    if (!diagnostics_.failed()) add_tapsets(library);
    end_pass("parsed user script and indexed the tapsets");
    if (options_.last_pass > 1 || options_.action != Action::run) return;
    for (const ast::File* script : library.scripts()) print_result(syntax::print(*script));
  }

  int list(library::Library& library, probes::Targets& targets) {
    const probes::PatternTree& builtins = probes::builtin_probe_points();
    if (options_.action == Action::list_examples) return print_lines(list_examples());
    if (options_.action == Action::describe || options_.action == Action::dump_reference) {
      print_result(options_.action == Action::describe ? describe(library, options_.described_name)
                                                       : reference(library));
      return 0;
    }
    if (options_.action == Action::dump_functions)
      return print_lines(list_functions(library, console_.verbosity() > 0));
    if (options_.action == Action::dump_natives) return print_lines(list_natives(library));
    if (options_.action == Action::dump_aliases) return print_lines(list_aliases(library, console_.verbosity() > 0));
    if (options_.action == Action::dump_probe_types) return print_lines(builtins.patterns());
    if (options_.action == Action::describe_type)
      return print_lines(list_type(targets, options_.described_name, join(options_.arguments, "")));
    return print_lines(list_points(library, targets));
  }

  std::vector<std::string> list_points(library::Library& library, probes::Targets& targets) {
    const auto list_scripts = [&] {
      return sema::list_probes(library, probes::builtin_probe_points(), targets, options_.sema,
                               options_.action == Action::list_with_variables, diagnostics_);
    };
    if (!searches_points()) return list_scripts();
    const std::string& pattern = *options_.script_text;
    if (const std::string points = points_to_search(pattern, library, targets); !points.empty()) {
      library.add_script("<input>", "probe " + points + " {}");
      if (std::vector<std::string> lines = list_scripts(); !lines.empty()) return lines;
    }
    // By itself it lists the point of that name, or has the reason for no match reported.
    const std::string point = contains(pattern, ":") ? "kernel.trace(" + c_quote(pattern) + ")" : pattern;
    library.add_script("<input>", "probe " + point + " {}");
    return list_scripts();
  }

  ir::Program analyze(library::Library& library, probes::Targets& targets) {
    ir::Program program =
        sema::elaborate(library, probes::builtin_probe_points(), targets, options_.sema, diagnostics_);
    if (!diagnostics_.failed()) sema::check_privilege(program, options_.emit.privilege, diagnostics_);
    if (!diagnostics_.failed() && !options_.sema.backend.is_compiled)
      bpf::check_support(program, options_.emit, bpf_runtime(), diagnostics_);
    warn_of_unused_macros(options_, program, diagnostics_);
    for (const size_t number : library.unused_arguments()) {
      const std::string& argument = library.environment().arguments[number - 1];
      diagnostics_.warning({.tag = "unused-argument",
                            .message = fmt::format("unused command line option ${0}/@{0}: '{1}'", number, argument),
                            .hint = unused_argument_hint(argument)});
    }
    const auto functions =
        std::count_if(program.routines.begin(), program.routines.end(),
                      [](const ir::Routine& routine) { return routine.is_used && !routine.is_handler(); });
    const auto globals = std::count_if(program.globals.begin(), program.globals.end(),
                                       [](const ir::Global& global) { return global.is_used; });
    end_pass(fmt::format("analyzed script: {}, {}, {}", count_of(program.probes.size(), "probe"),
                         count_of(functions, "function"), count_of(globals, "global")));
    if (options_.last_pass == 2) print_result(ir::print(program));
    return program;
  }

  const bpf::RuntimeObjects& bpf_runtime() {
    if (!bpf_runtime_) bpf_runtime_.emplace(installed_data(fmt::format("bpf/{}.objects", kernel_.architecture->name)));
    return *bpf_runtime_;
  }

  /// The script is then the built file itself.
  emit::Output translate_for_bpf(ir::Program& program, probes::Targets& targets) {
    const emit::Options settings = start_translating(program);
    probes::KernelFacts facts(targets, cache_);
    const portable::Script script = bpf::generate(plan_for(program, settings), settings, bpf_runtime(),
                                                  [&](const std::string& name) { return facts.answer(name); });
    facts.save();
    end_pass("translated to portable code");
    if (options_.last_pass == 3) print_result(bpf::list(script));
    return {script.to_file(*kernel_.architecture)};
  }

  plan::Plan plan_for(const ir::Program& program, const emit::Options& settings) const {
    return {program, options_.sema.backend, settings.limits.nesting, settings.limits.arrays_grow};
  }

  emit::Options start_translating(ir::Program& program) {
    console_.start_pass(3);
    emit::Options settings = options_.emit;
    emit::fit_strings(settings.limits, program, options_.settings);
    if (!settings.uses_only_kprobes)
      plan::choose_hooks(program, target::hook_registers(*kernel_.architecture), settings.limits.active_returns != 0);
    return settings;
  }

  emit::Output translate(ir::Program& program, probes::Targets& targets) {
    const emit::Options settings = start_translating(program);
    const bool has_coverage = options_.sema.backend.is_module && !environment_variable("SPILE_COVERAGE").empty();
    const std::string coverage = has_coverage ? add_coverage(program) : "";
    emit::Output code =
        emit::emit(plan_for(program, settings), settings,
                   probes::kernel_line_tables(program, targets, options_.symbol_files, options_.wants_loaded_modules));
    code.script += coverage;
    end_pass("translated to C");
    if (options_.last_pass == 3)
      print_result(code.script + (code.embedded.empty() ? "" : "\n/* In a file of its own: */\n" + code.embedded));
    return code;
  }

  Blob build(const build::Job& job) {
    if (!options_.sema.backend.is_compiled) return Blob(job.script);
    return options_.sema.backend.is_module ? build::build_module(job, kernel_, cache_)
                                           : build::build_program(job, cache_);
  }

  /// Returns the path of the module.
  std::string compile(const emit::Output& code, bool needs_keeper, TemporaryDirectory& work) {
    console_.start_pass(4);
    if (runs_in_this_kernel()) check_this_kernel_can_run(kernel_);
    if (options_.keep_temporaries) {
      work.keep();
      console_.say(fmt::format("Keeping temporary directory \"{}\"", work.path()));
    }
    const std::string runtime =
        options_.runtime_directory.empty() ? environment_variable("SYSTEMTAP_RUNTIME") : options_.runtime_directory;
    const auto sign = [this](const std::string& path) { signing_key_->sign(path, kernel_); };
    const build::Job job{
        .name = options_.module_name.value_or("stap_" + digest({code.script, code.embedded, kernel_.release})),
        .script = code.script,
        .embedded = code.embedded,
        .architecture = kernel_.architecture,
        .runtime_directory = runtime.empty() ? installed_data("runtime") : runtime,
        .work_directory = work.path(),
        .make_variables = options_.make_variables,
        .use_plain_make = options_.use_plain_make,
        .needs_keeper = needs_keeper,
        .sign_keeper = signing_key_ && needs_keeper ? std::function(sign) : nullptr,
        .is_strict = !environment_variable("SPILE_STRICT_BUILD").empty(),
        .reuse_result = !options_.keep_temporaries,
        .progress = [this](const std::string& text) { console_.progress(text); },
        .log = [this](const std::string& text) { console_.say(text, 2); }};
    Blob built = build(job);

    const std::string ending = options_.sema.backend.file_ending;
    const std::string file = job.name + ending;
    const int mode = ending.empty() ? 0777 : 0666;
    std::string path = work.path() + "/out/" + file;
    make_directories(directory_name(path));
    write_file(path, built.bytes(), mode);
    if (signing_key_) {
      sign(path);
      built = Blob(read_file(path));
    }
    const bool stops_here = options_.last_pass == 4;
    std::optional<std::string> saved;
    if (stops_here && !options_.module_name) saved = cache_.publish(file, built.bytes(), mode & ~(S_IWGRP | S_IWOTH));
    if (options_.module_name || (stops_here && !saved)) replace_file(file, built.bytes(), mode);
    end_pass(fmt::format("{} \"{}\"", options_.sema.backend.is_compiled ? "compiled C into" : "wrote", file));
    if (stops_here) print_result(saved.value_or(file) + "\n");
    return path;
  }

  const Options& options_;
  Sources& sources_;
  Console& console_;
  Diagnostics& diagnostics_;
  Cache cache_;
  target::KernelFiles kernel_;
  std::optional<std::string> kernel_config_;
  std::optional<target::KernelSupport> kernel_support_;
  std::optional<bpf::RuntimeObjects> bpf_runtime_;
  std::optional<SigningKey> signing_key_;
};

}  // namespace

std::string read_standard_input() {
  const std::optional<std::string> text = read_all(STDIN_FILENO, syntax::max_script_bytes);
  if (!text) throw system_error("cannot read the script from standard input");
  return *text;
}

void inspect_script(const Options& options, const std::string& name, std::string_view text, Diagnostics& diagnostics,
                    const Inspector& look) {
  Sources sources;
  Console console(options);
  try {
    Pipeline(options, sources, console, diagnostics).inspect(name, text, look);
  } catch (const Error& error) {
    diagnostics.error(error.diagnostic());
  }
}

int run_passes(const Options& options, Console& console, Diagnostics& diagnostics, const ScriptUser& use) {
  // An error points into the sources, so it is shown while they are still there.
  Sources sources;
  try {
    return Pipeline(options, sources, console, diagnostics).run(use);
  } catch (const UsageWasGiven&) {
    return 0;
  } catch (const Error& error) {
    diagnostics.error(error.diagnostic());
    throw PassFailed();
  }
}

}  // namespace spile::driver
