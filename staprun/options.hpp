// staprun's command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/listener.hpp"
#include "base/output_format.hpp"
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

enum class Action { run, attach, remove, convert, serve, show_help, show_version };

/// What --relay-stacks tells of each frame.
enum class StackDetail { none, names, places };

struct Options {
  Action action = Action::run;
  std::string module;
  std::vector<Setting> settings;
  std::optional<std::string> command;
  int pid = 0;
  int namespaces_pid = 0;
  std::optional<std::string> cgroup;
  std::optional<std::string> user;
  std::optional<RemoteIdentity> remote;
  std::optional<std::string> output_file;
  std::optional<Format> format;
  ProfileFiles profiles;
  std::optional<ListenAddress> metrics;
  std::optional<std::string> title;
  std::optional<std::string> prelude;
  std::vector<std::string> hosts;
  bool shows_host_numbers = false;
  stp_record_form relayed_records = STP_FORM_TEXT;  ///< --records
  StackDetail relayed_stacks = StackDetail::none;
  Rotation rotation;
  int buffer_megabytes = 0;
  std::vector<std::string> symbol_files;
  bool detaches = false;  ///< -L
  bool is_daemon = false;
  bool announces_start = false;
  bool unique_name = false;
  bool hide_warnings = false;
  std::optional<bool> colour;  ///< By default, on a terminal.
  int verbosity = 0;

  /// What the script is to write.
  stp_record_form record_form() const { return format ? record_form_for(*format) : relayed_records; }
  bool wants_places_of_frames() const { return profiles.pprof || relayed_stacks == StackDetail::places; }
};

/// `arguments` leaves out the program's name. Throws Error for a bad command line.
Options parse_options(const std::vector<std::string>& arguments);
std::string usage();

}  // namespace spile::staprun
