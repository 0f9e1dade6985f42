#include "staprun/sampler/python_frames.hpp"

#include <pthread.h>

#include <cstring>

#include "staprun/sampler/readable.hpp"
#include "staprun/sampler/reports.hpp"

// NOLINTBEGIN(readability-identifier-naming): Python's own names.
extern "C" {
extern __attribute__((weak, visibility("default"))) const char _PyRuntime[];
extern __attribute__((weak, visibility("default"))) const unsigned long Py_Version;
}
// NOLINTEND(readability-identifier-naming)

namespace spile::sampler {

PythonFrames::PythonFrames() : stp_python_walk{} {
  if (&Py_Version == nullptr || reports.header().wants_python == 0) return;
  layout = stp_python_layout_of(Py_Version);
  const auto runtime = reinterpret_cast<uint64_t>(_PyRuntime);
  if (!layout || (layout->version >= STP_PYTHON_FIRST_FREE_THREADED &&
                  stp_python_word(this, runtime, STP_PYTHON_FREE_THREADED_AT) != 0)) {
    return;
  }
  // Before the key is made, it is some other key. The list of threads is no help: others may be freeing it.
  const auto key =
      static_cast<pthread_key_t>(stp_python_number(this, runtime, layout->runtime_thread_key, sizeof(int)));
  const auto thread = reinterpret_cast<uint64_t>(pthread_getspecific(key));
  if (stp_python_word(this, thread, layout->thread_id) == pthread_self())
    stp_python_start(this, thread, 2 * STP_DEEPEST_SAMPLE);
}

size_t PythonFrames::take_below(uint64_t stack_address, std::span<uint64_t> words) {
  size_t count = 0;
  while (count < words.size() && stp_python_has_more(this) && anchor < stack_address) words[count++] = take();
  return count;
}

// Apart, since the signal's stack may be small.
[[gnu::noinline]] uint64_t PythonFrames::take() {
  stp_source_frame source;
  stp_python_describe(this, stp_python_take(this), &source);
  const std::string_view texts(source.texts, source.length);
  const uint64_t number = fingerprint_of(texts) >> (64 - STP_SOURCE_NUMBER_BITS);
  report_source(number, texts);
  return STP_SOURCE_WORD(number, source.line);
}

bool PythonFrames::can_read_page(uint64_t page) {
  uint64_t& known = readable_pages_[page % readable_pages_.size()];
  if (page != 0 && known != page && is_readable(page * page_bytes)) known = page;
  return page != 0 && known == page;
}

bool PythonFrames::load(stp_python_walk* walk, void* to, uint64_t from, size_t bytes) {
  auto* frames = static_cast<PythonFrames*>(walk);
  if (!frames->can_read_page(from / page_bytes) || !frames->can_read_page((from + bytes - 1) / page_bytes))
    return false;
  std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
  return true;
}

}  // namespace spile::sampler

bool stp_python_load(stp_python_walk* walk, void* to, stp_u64 from, stp_size bytes) {
  return spile::sampler::PythonFrames::load(walk, to, from, bytes);
}
