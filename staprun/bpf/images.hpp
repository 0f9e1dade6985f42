// Puts the tables of programs and libraries in the heap, and finds the files that handlers ask for.
#pragma once

#include <map>
#include <mutex>

#include "abi/bpf_images.h"
#include "abi/image_tables.h"
#include "staprun/bpf/heap.hpp"
#include "staprun/images/image_receiver.hpp"

namespace spile::staprun::bpf {

class Images : public ImageReceiver {
 public:
  Images(const portable::Script& script, Heap& heap);

  /// Shares the heap, with that much room for the script, and more for the tables that are yet to come.
  void share_heap(uint64_t room);
  /// So that begin and end probes can name the addresses of a target that was running already.
  void remember_mappings_of(pid_t target);
  /// Passes on the handlers' requests.
  void tick();
  /// The heap is about to go. Gives the warning that is due, if any.
  std::string close();

  bool take(uint32_t type, std::string_view payload) override;
  uint64_t key_of(int descriptor) override;
  int requests() const override { return requests_.get(); }

 private:
  int answer(uint32_t type, std::string_view payload);
  uint64_t key_while_locked(int descriptor) const;
  int store_tables(uint64_t key, std::string_view payload);
  int open_next(int& descriptor);
  int take_generated(stp_generated_code& code);

  std::mutex mutex_;
  Heap* heap_;
  uint64_t pointer_;  ///< Where the runtime looks for the next.
  stp_bpf_images* shared_ = nullptr;
  uint64_t room_;
  FileDescriptor requests_;
  /// Where a handler knows a file by another key than its status gives.
  std::map<uint64_t, uint64_t> keys_in_kernel_;
};

}  // namespace spile::staprun::bpf
