// staprun's command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/records.h"
#include "base/rotating_output.hpp"

namespace spile::staprun {

struct Setting {
  std::string name;
  std::string value;
};

/// One run among those of 'stap --remote'.
struct RemoteIdentity {
  int id = -1;
  std::string uri;
};

enum class Action { run, attach, remove, serve, show_help, show_version };

struct Options {
  Action action = Action::run;
  std::string module;
  std::vector<Setting> settings;
  std::optional<std::string> command;
  int pid = 0;
  int namespaces_pid = 0;
  std::optional<std::string> user;
  std::optional<RemoteIdentity> remote;
  std::optional<std::string> output_file;
  stp_record_form records = STP_FORM_TEXT;
  Rotation rotation;
  int buffer_megabytes = 0;
  std::vector<std::string> symbol_files;
  bool detaches = false;  ///< -L
  bool is_daemon = false;
  bool unique_name = false;
  bool hide_warnings = false;
  std::optional<bool> colour;  ///< By default, on a terminal.
  int verbosity = 0;
};

/// `arguments` leaves out the program's name. Throws Error for a bad command line.
Options parse_options(const std::vector<std::string>& arguments);
std::string usage();

}  // namespace spile::staprun
