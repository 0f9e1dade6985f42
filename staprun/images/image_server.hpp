// Runs an ImageSender in a thread of its own. So a large or slow file never holds up signals and output, and stalled
// output never holds up the processes that wait for tables.
#pragma once

#include <memory>

#include "staprun/images/image_sender.hpp"
#include "staprun/output/reporter.hpp"

namespace spile::staprun {

/// No call blocks, but for report() on its messages. The thread is never waited for.
class ImageServer {
 public:
  /// Needs the session's signals blocked. With `sends_planned`, that is its first job.
  ImageServer(int control, const ImagePlan& plan, bool sends_planned);
  ImageServer(const ImageServer&) = delete;
  ImageServer& operator=(const ImageServer&) = delete;
  ~ImageServer() { close(); }

  /// It does this unasked, but for a module that only sends STP_IMAGES_WANTED.
  void send_wanted();
  /// Whether the jobs that it was given are done.
  bool is_idle() const;
  /// Readable once it has become idle or has something to report, until take_news().
  int descriptor() const;
  void take_news();
  /// Passes on its messages. Throws if it has failed.
  void report(Reporter& reporter);
  void stop_waiting_for_downloads();
  /// Takes the control channel from it, so that the module can be unloaded. It has nothing new to report after this.
  void close();

 private:
  class Worker;
  std::shared_ptr<Worker> worker_;
};

}  // namespace spile::staprun
