#include "driver/large_stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <exception>

namespace spile {
namespace {

/// Only the pages that are touched take memory.
constexpr size_t stack_bytes = size_t{256} << 20;

struct Task {
  const std::function<void()>& work;
  std::exception_ptr failure;
};

Task* current_task = nullptr;  // makecontext cannot pass a pointer.

void run_current_task() {
  Task& task = *current_task;
  try {
    task.work();
  } catch (...) {
    task.failure = std::current_exception();
  }
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  void* stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) {
    work();
    return;
  }
  mprotect(stack, getpagesize(), PROT_NONE);
  Task task{work};
  current_task = &task;
  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack = {stack, 0, stack_bytes};
  callee.uc_link = &caller;
  makecontext(&callee, run_current_task, 0);
  swapcontext(&caller, &callee);
  current_task = nullptr;
  munmap(stack, stack_bytes);
  if (task.failure) std::rethrow_exception(task.failure);
}

}  // namespace spile
