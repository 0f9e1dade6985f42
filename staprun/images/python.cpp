#include "staprun/images/python.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "abi/python_layouts.h"
#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

bool has_dynamic_name(const target::ElfFile& file, std::string_view start) {
  return contains(file.contents(".dynstr"), start);
}

}  // namespace

std::optional<Python> find_python(const target::ElfFile& file) {
  // It spares other files a reading of their symbols.
  if (!file.section(".PyRuntime") && !has_dynamic_name(file, "_PyRuntime")) return std::nullopt;
  const std::vector<target::Symbol> symbols = file.symbols();
  const auto runtime = std::ranges::find(symbols, "_PyRuntime", &target::Symbol::name);
  const auto version_symbol = std::ranges::find(symbols, "Py_Version", &target::Symbol::name);
  if (runtime == symbols.end()) return std::nullopt;
  if (version_symbol == symbols.end()) return Python{"a Python older than 3.11"};

  if (file.architecture().word_bytes != sizeof(uint64_t)) return Python{"a 32-bit Python"};

  const auto version = static_cast<uint32_t>(file.word_at(version_symbol->address).value_or(0));
  const std::string name = fmt::format("Python {}.{}", version >> 24, version >> 16 & 0xff);
  if (version >> 16 >= STP_PYTHON_FIRST_FREE_THREADED &&
      file.word_at(runtime->address + STP_PYTHON_FREE_THREADED_AT).value_or(0) != 0) {
    return Python{"a free-threaded " + name};
  }
  if (!stp_python_layout_of(version)) return Python{name};
  return Python{name, stp_interpreter_message{.version = version,
                                              .runtime = static_cast<int64_t>(runtime->address) - file.text_delta()}};
}

bool runs_python(const std::string& program) {
  constexpr size_t longest_first_line = 256;
  std::string start(longest_first_line, '\0');
  const FileDescriptor file(is_regular_file(program) ? open(program.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  if (!file || read(file.get(), start.data(), start.size()) <= 0) return false;
  if (start.starts_with("#!")) return contains(start.substr(0, start.find('\n')), "python");
  try {
    const target::ElfFile elf(program);
    return has_dynamic_name(elf, "_PyRuntime") || has_dynamic_name(elf, "libpython3");
  } catch (const Error&) {
    return false;
  }
}

}  // namespace spile::staprun
