#include "staprun/images/image_server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>

#include "abi/control.h"

namespace spile::staprun {
namespace {

/// While the output is stalled, nothing takes them.
constexpr size_t most_unreported_messages = 1000;
constexpr int milliseconds_between_looks = 100;
constexpr uint64_t first_job = 1;

class Bell {
 public:
  Bell() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!event_) throw system_error("cannot make an event descriptor");
  }

  int descriptor() const { return event_.get(); }
  void ring() const { eventfd_write(event_.get(), 1); }
  void silence() const {
    eventfd_t rings = 0;
    eventfd_read(event_.get(), &rings);
  }

 private:
  FileDescriptor event_;
};

}  // namespace

/// It owns all that it uses, since it may outlive the session.
class ImageServer::Worker {
 public:
  struct Note {
    bool is_warning;
    std::string text;
  };

  Worker(int control_descriptor, ImagePlan plan)
      : control(duplicate(control_descriptor)),
        tables_socket_(plan.tables_socket < 0 ? FileDescriptor() : duplicate(plan.tables_socket)),
        plan_(std::move(plan)) {
    plan_.tables_socket = tables_socket_.get();
  }

  void run(bool sends_planned) {
    try {
      serve(sends_planned);
    } catch (const std::exception&) {
      const std::lock_guard lock(mutex);
      if (!is_closed) failure = std::current_exception();
    }
    finish_jobs(UINT64_MAX);
  }

  FileDescriptor control;
  FileDescriptor dead_end = Pipe().read_end;
  std::shared_ptr<Bell> work = std::make_shared<Bell>();
  Bell news;
  std::shared_ptr<DebugDownloads> downloads = std::make_shared<DebugDownloads>([bell = work] { bell->ring(); });
  std::atomic<uint64_t> jobs_given = first_job, jobs_done = 0;
  std::atomic<bool> is_closed = false;

  std::mutex mutex;  ///< For the next two.
  std::vector<Note> notes;
  std::exception_ptr failure;

 private:
  void serve(bool sends_planned) {
    const ControlChannel channel(control.get());
    ImageSender sender(channel, plan_, *downloads,
                       {.warning =
                            [this](std::string text) {
                              post({true, std::move(text)});
                            },
                        .progress =
                            [this](std::string text) {
                              post({false, std::move(text)});
                            }});
    // A module that refuses this sends STP_IMAGES_WANTED.
    if (!tables_socket_ && !plan_.receiver) channel.send(STP_SERVE_IMAGES);
    if (sends_planned) sender.send_planned();
    finish_jobs(first_job);
    const int asker = plan_.receiver ? plan_.receiver->requests() : tables_socket_.get();
    const pollfd requests = asker >= 0 ? pollfd{asker, POLLIN, 0} : pollfd{control.get(), POLLRDBAND, 0};
    bool takes_requests = true;
    bool has_request = false;
    while (!is_closed) {
      const uint64_t jobs = jobs_given;
      if (has_request || jobs > jobs_done) takes_requests = sender.send_wanted();
      sender.send_downloaded();
      sender.send_generated(jobs > jobs_done);
      finish_jobs(jobs);

      std::array<pollfd, 2> waits{{{work->descriptor(), POLLIN, 0}, takes_requests ? requests : pollfd{-1, 0, 0}}};
      poll(waits.data(), waits.size(), sender.awaits_news() ? milliseconds_between_looks : -1);
      if (waits[0].revents != 0) work->silence();
      has_request = waits[1].revents != 0;
    }
  }

  void finish_jobs(uint64_t jobs) {
    if (jobs_done.exchange(jobs) != jobs) news.ring();
  }

  void post(Note note) {
    const std::lock_guard lock(mutex);
    if (is_closed || notes.size() >= most_unreported_messages) return;
    notes.push_back(std::move(note));
    news.ring();
  }

  FileDescriptor tables_socket_;
  ImagePlan plan_;
};

ImageServer::ImageServer(int control, const ImagePlan& plan, bool sends_planned)
    : worker_(std::make_shared<Worker>(control, plan)) {
  std::thread(&Worker::run, worker_, sends_planned).detach();
}

void ImageServer::send_wanted() {
  worker_->jobs_given++;
  worker_->work->ring();
}

bool ImageServer::is_idle() const {
  return worker_->jobs_done >= worker_->jobs_given;
}

int ImageServer::descriptor() const {
  return worker_->news.descriptor();
}

void ImageServer::take_news() {
  worker_->news.silence();
}

void ImageServer::report(Reporter& reporter) {
  std::unique_lock lock(worker_->mutex);
  const std::vector<Worker::Note> notes = std::exchange(worker_->notes, {});
  const std::exception_ptr failure = std::exchange(worker_->failure, nullptr);
  lock.unlock();
  for (const auto& [is_warning, text] : notes) {
    if (is_warning) reporter.warning(text);
    if (!is_warning) reporter.progress(text);
  }
  if (failure) std::rethrow_exception(failure);
}

void ImageServer::stop_waiting_for_downloads() {
  worker_->downloads->stop_waiting();
}

void ImageServer::close() {
  if (worker_->is_closed.exchange(true)) return;
  // The thread may be about to use the number, so that stays taken, by something that refuses writes.
  dup3(worker_->dead_end.get(), worker_->control.get(), O_CLOEXEC);
  stop_waiting_for_downloads();
  worker_->work->ring();
}

}  // namespace spile::staprun
