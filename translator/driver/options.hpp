// stap's command line.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/output_format.hpp"
#include "base/rotating_output.hpp"
#include "elf/architecture.hpp"
#include "emit/emit.hpp"
#include "sema/options.hpp"

namespace spile::driver {

constexpr int pass_count = 5;

enum class Action {
  run,
  help,
  version,
  list,
  list_with_variables,
  list_examples,
  describe,
  describe_type,
  serve_editor,
  dump_functions,
  dump_natives,
  dump_aliases,
  dump_probe_types,
  dump_reference,
  dump_releases,
  dump_kernel,
  dump_packages,
  clean_cache,
};
enum class Colour { automatic, always, never };

struct Options {
  Action action = Action::run;
  int last_pass = pass_count;
  std::array<int, pass_count> verbosity{};

  std::optional<std::string> script_file;  ///< "-" is standard input.
  std::optional<std::string> script_text;  ///< -e, or the probe point of -l.
  std::vector<std::string> more_scripts;   ///< -E
  std::vector<std::string> rule_scripts;   ///< One for each --kprobe.
  std::optional<std::string> example;      ///< The tool's name.
  std::vector<std::string> arguments;      ///< With `unknown_flags` in their places.
  std::vector<std::string> unknown_flags;  ///< They are an error, unless the script declares them.
  bool wants_script_usage = false;
  std::vector<std::string> include_path;
  std::string language_level;
  std::string described_name;  ///< --doc or --type

  std::string kernel;                                  ///< -r
  const target::Architecture* architecture = nullptr;  ///< Null leaves it to the kernel.
  std::string sysroot;
  std::map<std::string, std::string> target_variables;  ///< --sysenv
  std::optional<std::string> guest_kernel;              ///< --vm; empty for the default one.
  bool use_kvm = false;
  std::vector<std::string> remotes;
  bool prefixes_remote_lines = false;

  sema::Options sema;
  emit::Options emit;
  bool match_any_caller = false;

  std::optional<std::string> module_name;
  std::optional<std::string> signing_key;  ///< Empty for the one in the settings' folder.
  std::string runtime_directory;
  std::vector<std::string> make_variables;
  bool use_plain_make = false;
  bool use_cache = true;
  bool poisons_cache = false;
  bool keep_temporaries = false;
  std::optional<std::string> temporary_parent;
  std::map<int, int64_t> resource_limits;
  std::optional<int64_t> download_seconds;

  std::optional<std::string> command;
  int pid = 0;
  int namespaces_pid = 0;
  std::optional<std::string> cgroup;
  std::optional<std::string> user;
  std::optional<std::string> output_file;
  Format format = Format::text;
  Rotation rotation;
  bool runs_in_background = false;  ///< -F
  std::optional<std::string> flame_graph;
  std::optional<std::string> pprof_file;
  std::optional<std::string> metrics_address;  ///< [ADDRESS:]PORT
  std::vector<std::string> settings;           ///< -G
  std::vector<std::string> symbol_files;
  bool wants_loaded_modules = false;  ///< --all-modules
  std::optional<int64_t> timeout_seconds;

  WarningMode warnings = WarningMode::show;
  Colour colour = Colour::automatic;
};

/// `words` leaves out the program's name. Throws on a mistake.
Options parse_options(const std::vector<std::string>& words);
std::string usage();
/// For a word that is none of stap's options.
Error unknown_flag(const std::string& word);
/// Whether `flag` is one of stap's long options, or would pass for the start of one.
bool is_taken_by_stap(const std::string& flag);

}  // namespace spile::driver
