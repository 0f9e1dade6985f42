// Gives a script the tables of the programs and libraries whose addresses it names or unwinds. Any call may block.
#pragma once

#include <sys/types.h>

#include <functional>
#include <list>
#include <set>
#include <string>

#include "elf/process_root.hpp"
#include "staprun/images/debug_downloads.hpp"
#include "staprun/images/function_names.hpp"
#include "staprun/images/generated_code.hpp"
#include "staprun/images/image_receiver.hpp"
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
  bool is_outside = false;               ///< Its samples come from outside their programs.
  std::shared_ptr<FunctionNames> names;  ///< Gets the symbols too, if the script sends stacks.
  std::shared_ptr<GeneratedCode> generated = std::make_shared<GeneratedCode>();
  std::vector<int> members;                 ///< Of the target cgroup. All the code that they have mapped.
  std::shared_ptr<ImageReceiver> receiver;  ///< Of a --runtime=bpf script.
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
  /// Sends the names that JITs have given their code since.
  void send_generated(bool is_final);
  /// Whether those two are worth calling again after a moment.
  bool awaits_news() const { return !incomplete_.empty() || !plan_.generated->unsettled_keys().empty(); }

 private:
  struct Incomplete {
    FileDescriptor file;
    std::string build_id;
  };

  bool send(uint32_t type, std::string_view payload) const;
  uint64_t key_of(int descriptor) const;
  ImageTables vdso_tables() const;
  TableNeeds needs_of_both() const;
  /// Returns what the script needs of them.
  ImageTables after_keeping_names(ImageTables tables, int descriptor) const;
  std::unique_ptr<target::ElfFile> open_image(int descriptor, const std::string& name);
  ImageTables tables_of(int descriptor, bool waits_for_download);
  std::string fetch_debug_file(const std::string& build_id, int descriptor, bool waits);
  bool answer_program();
  std::string generated_tables_for_program();
  void take_generated_code();
  void announce_python(const target::ElfFile& file, int descriptor, const std::string& name);
  void send_program(const std::string& path);
  bool send_path(const std::string& path, bool waits_for_download = true);
  void send_file(int descriptor, bool waits_for_download);

  ControlChannel control_;
  ImagePlan plan_;
  DebugDownloads& downloads_;
  Messages messages_;
  std::set<std::pair<dev_t, ino_t>> planned_files_;
  target::RootFinder roots_;
  std::list<Incomplete> incomplete_;
  std::set<std::string> pythons_warned_of_;
};

}  // namespace spile::staprun
