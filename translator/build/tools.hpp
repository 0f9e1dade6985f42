// What building a module and building a program have in common.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/subprocess.hpp"
#include "build/builder.hpp"

namespace spile::build {

/// The part of the runtime that one platform needs.
class RuntimeSources {
 public:
  /// `platform` is "linux" or "user".
  RuntimeSources(const Job& job, const std::string& platform);

  const std::string& digest() const { return digest_; }
  /// By relative path.
  const std::map<std::string, std::string>& files() const { return files_; }
  /// Relative paths, without the ".c".
  std::vector<std::string> stems() const;
  void copy_to(const std::string& directory) const;

 private:
  std::map<std::string, std::string> files_;
  std::string digest_;
};

/// Writes stap-script.c and stap-embedded.c, whose hyphens keep them apart from any module's name, and links `runtime`
/// to the runtime's folder, whatever its own path is like.
void lay_out_work(const Job& job);

/// An Error that shows what a build tool said, and what is likely to help.
Error build_failure(const std::string& what, const std::string& output, const Job& job);

/// For a cache key: the variables that steer make and the compiler, and that run_tool() lets through.
std::string compiler_environment();
/// Runs a tool with none of an enclosing make's settings, and with messages in English.
Outcome run_tool(Command command, const Job& job, const std::function<void(std::string_view)>& on_output = {});

}  // namespace spile::build
