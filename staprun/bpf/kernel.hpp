// A script's maps and programs in the kernel. All go when this process does.
#pragma once

#include <functional>
#include <memory>

#include "staprun/bpf/probes/prototypes.hpp"
#include "staprun/bpf/program.hpp"

struct btf;
struct ring_buffer;

namespace spile::staprun::bpf {

class Kernel {
 public:
  using Receiver = std::function<void(std::string_view)>;

  /// The heap has been shared.
  Kernel(const portable::Script& script, const Heap& heap, size_t output_bytes, Receiver on_output,
         Receiver on_message);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  /// From now on hits run with interrupts off, if the kernel lets them.
  void mask_interrupts_if_possible();
  bool masks_interrupts() const { return mask_.has_value(); }
  /// They take megabytes, and serve only while probes are armed.
  Prototypes& prototypes() { return prototypes_; }
  /// Throws if the kernel refuses it.
  FileDescriptor load(const ProgramPlan& plan);
  /// The hits for which the kernel did not run a program, because it or another was running on that CPU.
  uint64_t hits_kept_back() const;
  /// Runs a raw tracepoint's program with these words as its context, here or on another CPU. Nothing if it could not.
  static std::optional<uint32_t> run(int program, std::span<const uint64_t> words, std::optional<int> cpu = {});
  /// Hands the receivers all that programs have sent.
  void drain();

 private:
  FileDescriptor add_ring(const char* name, size_t bytes, Receiver& receiver);

  const portable::Script& script_;
  const Heap& heap_;
  Receiver on_output_, on_message_;
  ring_buffer* reader_ = nullptr;
  FileDescriptor output_, messages_, symbol_format_;
  Prototypes prototypes_;
  std::optional<InterruptMask> mask_;
  std::vector<FileDescriptor> programs_;
  btf* types_;
  int callback_type_ = 0, chunk_type_ = 0;
};

}  // namespace spile::staprun::bpf
