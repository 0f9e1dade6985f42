// Work in a process of its own, so that no script can crash the server, hang it, or make it grow.
#pragma once

#include <functional>

#include "base/files.hpp"
#include "server/json.hpp"

namespace spile::server {

class Errand {
 public:
  explicit Errand(const std::function<Json()>& work);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  /// It becomes readable when the work is done.
  int descriptor() const { return answer_.get(); }
  /// Waits. Nothing if the work crashed, or took too long.
  std::optional<Json> result() const;

 private:
  pid_t process_;
  FileDescriptor answer_;
};

}  // namespace spile::server
