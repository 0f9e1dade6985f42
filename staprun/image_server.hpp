// Gives a module the tables of the programs and libraries whose addresses it names or unwinds.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>

#include "staprun/control_channel.hpp"
#include "staprun/image_tables.hpp"
#include "staprun/reporter.hpp"

namespace spile::staprun {

/// What is worth having before the script starts. The module asks for anything else when it meets it.
struct ImagePlan {
  TableNeeds needs;
  std::vector<std::string> programs;  ///< With their libraries.
  std::vector<std::string> files;     ///< Named by the user, who hears if one cannot be read.
  pid_t process = 0;                  ///< All the code that it has mapped.
  int tables_socket = -1;             ///< Of a --runtime=user script, which gets nothing until it asks.
};

class ImageServer {
 public:
  ImageServer(const ControlChannel& control, Reporter& reporter, ImagePlan plan)
      : control_(control), reporter_(reporter), plan_(std::move(plan)) {}

  void send_planned();
  void send_wanted();

 private:
  ImageTables vdso_tables() const;
  ImageTables tables_of(int descriptor);
  void answer_program();
  void send_program(const std::string& path);
  bool send_path(const std::string& path);
  void send_file(int descriptor);

  const ControlChannel& control_;
  Reporter& reporter_;
  ImagePlan plan_;
  std::set<std::pair<dev_t, ino_t>> planned_files_;
};

}  // namespace spile::staprun
