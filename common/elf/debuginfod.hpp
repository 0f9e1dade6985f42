// Debug files from the servers of $DEBUGINFOD_URLS. The functions give a path, or "" if there is no file.
#pragma once

#include <functional>
#include <string>

namespace spile::target {

bool has_debug_servers();

/// While one lives, `show` gets a line about each download in this thread whenever that changes, and "" at its end.
class DownloadDisplay {
 public:
  explicit DownloadDisplay(std::function<void(const std::string&)> show);
  DownloadDisplay(const DownloadDisplay&) = delete;
  DownloadDisplay& operator=(const DownloadDisplay&) = delete;
  ~DownloadDisplay();
};

/// Blocks for as long as the servers take. `on_progress` runs whenever more of the file has arrived.
std::string download_debug_file(const std::string& build_id, const std::function<void()>& on_progress = {});
/// The end of a hint on getting debug information: to set the variable, or why this thread's last download failed.
std::string debug_server_advice();
/// What an earlier download left in the client library's cache. It asks no server.
std::string cached_debug_file(const std::string& build_id);
/// The same for the program or library itself, as 'debuginfod-find executable' leaves it.
std::string cached_program(const std::string& build_id);

}  // namespace spile::target
