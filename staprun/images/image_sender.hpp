// Gives a script the tables of the programs and libraries whose addresses it names or unwinds. Any call may block.
#pragma once

#include <sys/types.h>

#include <functional>
#include <list>
#include <set>
#include <string>

#include "staprun/images/debug_downloads.hpp"
#include "staprun/images/function_names.hpp"
#include "staprun/load/control_channel.hpp"

namespace spile::staprun {

/// What is worth having before the script starts. The module asks for anything else when it meets it.
struct ImagePlan {
  TableNeeds needs;
  std::vector<std::string> programs;  ///< With their libraries.
  std::vector<std::string> files;     ///< Named by the user, who hears if one cannot be read.
  pid_t process = 0;                  ///< All the code that it has mapped.
  bool has_target = false;
  int tables_socket = -1;                ///< Of a --runtime=user script, which gets nothing until it asks.
  std::shared_ptr<FunctionNames> names;  ///< Gets the symbols too, if the script sends stacks.
};

class ImageSender {
 public:
  /// Where its messages go.
  struct Messages {
    std::function<void(std::string)> warning, progress;
  };

  ImageSender(ControlChannel control, ImagePlan plan, DebugDownloads& downloads, Messages messages)
      : control_(control), plan_(std::move(plan)), downloads_(downloads), messages_(std::move(messages)) {}

  /// Throws if the module takes no tables.
  void send_planned();
  /// False if the script can ask for no more.
  bool send_wanted();
  /// Sends fuller tables of the files whose debug files have arrived since, and lets go of deleted ones.
  void send_downloaded();
  bool awaits_downloads() const { return !incomplete_.empty(); }

 private:
  struct Incomplete {
    FileDescriptor file;
    std::string build_id;
  };

  ImageTables vdso_tables() const;
  TableNeeds needs_of_both() const;
  /// Returns what the script needs of them.
  ImageTables after_keeping_names(ImageTables tables, int descriptor) const;
  ImageTables tables_of(int descriptor, bool waits_for_download);
  std::string fetch_debug_file(const std::string& build_id, int descriptor, bool waits);
  bool answer_program();
  void send_program(const std::string& path);
  bool send_path(const std::string& path, bool waits_for_download = true);
  void send_file(int descriptor, bool waits_for_download);

  ControlChannel control_;
  ImagePlan plan_;
  DebugDownloads& downloads_;
  Messages messages_;
  std::set<std::pair<dev_t, ino_t>> planned_files_;
  std::list<Incomplete> incomplete_;
};

}  // namespace spile::staprun
