// staprun's command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace spile::staprun {

struct Setting {
  std::string name;
  std::string value;
};

enum class Action { run, show_help, show_version };

struct Options {
  Action action = Action::run;
  std::string module;
  std::vector<Setting> settings;
  std::optional<std::string> command;
  int pid = 0;
  std::optional<std::string> output_file;
  std::vector<std::string> symbol_files;
  bool unique_name = false;
  bool hide_warnings = false;
  int verbosity = 0;
};

/// `arguments` leaves out the program's name. Throws Error for a bad command line.
Options parse_options(const std::vector<std::string>& arguments);
std::string usage();

}  // namespace spile::staprun
