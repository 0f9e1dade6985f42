/* Prints each member of abi/python_layouts.h that differs from the headers of the Python that it is built with. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

#include "abi/python_layouts.h"

#define CHECK(ours, theirs) \
  if (checked++, (ours) != (theirs)) printf("%s is %ld, and should be %ld\n", #ours, (long)(ours), (long)(theirs))
#define AT(ours, type, member) CHECK(layout->ours, offsetof(type, member))
#define LACKS(ours) CHECK(layout->ours, STP_PYTHON_LACKS)

int main(void) {
  const struct stp_python_layout* layout = stp_python_layout_of(PY_VERSION_HEX);
  PyASCIIObject text = {.state = {.kind = 4, .compact = 1, .ascii = 1}};
  const unsigned char* state = (unsigned char*)&text.state;
  size_t checked = 0;

  CHECK(layout->version, PY_VERSION_HEX >> 16);
  AT(runtime_interpreters, _PyRuntimeState, interpreters.head);
  AT(interpreter_next, PyInterpreterState, next);
  AT(interpreter_threads, PyInterpreterState, threads.head);
  AT(thread_next, PyThreadState, next);
  AT(thread_id, PyThreadState, thread_id);
  AT(frame_previous, _PyInterpreterFrame, previous);
  AT(frame_owner, _PyInterpreterFrame, owner);
  AT(code_first_line, PyCodeObject, co_firstlineno);
  AT(code_file, PyCodeObject, co_filename);
  AT(code_name, PyCodeObject, co_qualname);
  AT(code_lines, PyCodeObject, co_linetable);
  AT(code_instructions, PyCodeObject, co_code_adaptive);
  AT(text_length, PyASCIIObject, length);
  AT(text_state, PyASCIIObject, state);
  CHECK(layout->text_of_ascii, sizeof(PyASCIIObject));
  CHECK(layout->text_of_other, sizeof(PyCompactUnicodeObject));
  AT(bytes_length, PyVarObject, ob_size);
  AT(bytes_data, PyBytesObject, ob_sval);
#if PY_MINOR_VERSION == 11
  LACKS(owner_of_shim);
  AT(runtime_thread_key, _PyRuntimeState, gilstate.autoTSSkey._key);
  LACKS(thread_frame);
  AT(thread_c_frame, PyThreadState, cframe);
  AT(c_frame_frame, _PyCFrame, current_frame);
  AT(c_frame_previous, _PyCFrame, previous);
  AT(frame_code, _PyInterpreterFrame, f_code);
  AT(frame_instruction, _PyInterpreterFrame, prev_instr);
  AT(frame_is_entry, _PyInterpreterFrame, is_entry);
#else
  CHECK(layout->owner_of_shim, FRAME_OWNED_BY_CSTACK);
  AT(runtime_thread_key, _PyRuntimeState, autoTSSkey._key);
  AT(thread_frame, PyThreadState, current_frame);
  LACKS(thread_c_frame);
  LACKS(c_frame_frame);
  LACKS(c_frame_previous);
  AT(frame_code, _PyInterpreterFrame, f_executable);
  AT(frame_instruction, _PyInterpreterFrame, instr_ptr);
  LACKS(frame_is_entry);
  _Static_assert(offsetof(_PyRuntimeState, debug_offsets.free_threaded) == STP_PYTHON_FREE_THREADED_AT, "");
#endif
  printf("members left unchecked: %zu\n", sizeof(*layout) / sizeof(stp_u16) - checked);
  CHECK(STP_PYTHON_TEXT_WIDTH(*state), 4);
  CHECK(*state & ~(4U << 2), STP_PYTHON_TEXT_IS_COMPACT | STP_PYTHON_TEXT_IS_ASCII);
  return 0;
}
