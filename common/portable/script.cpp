#include "portable/script.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "abi/bpf.h"
#include "base/diagnostics.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "elf/elf_file.hpp"
#include "elf/elf_writer.hpp"

namespace spile::portable {
namespace {

constexpr const char* section_name = ".spile.bpf";

template <typename Plain>
std::string_view bytes_in(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// A number is 8 bytes. A text or a list starts with its length.
class Writer {
 public:
  void put(uint64_t number) { bytes += bytes_in(number); }
  void put(int64_t number) { bytes += bytes_in(number); }
  void put(const std::string& text) {
    put(uint64_t{text.size()});
    bytes += text;
  }
  void put(const Instruction& instruction) { bytes += bytes_in(instruction); }
  void put(const Record& record) { put_all(record.numbers, record.texts); }
  void put(const Function& function) {
    put_all(function.name, function.label_count, int64_t{function.is_cold ? 1 : 0}, function.code);
  }
  template <typename Value>
  void put(const std::pair<const std::string, Value>& entry) {
    put_all(entry.first, entry.second);
  }
  template <std::ranges::range List>
  void put(const List& list) {
    put(uint64_t{list.size()});
    for (const auto& element : list) put(element);
  }
  template <typename... Values>
  void put_all(const Values&... values) {
    (put(values), ...);
  }

  std::string bytes;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  template <typename Plain>
  requires std::is_trivially_copyable_v<Plain>
  void get(Plain& value) { std::memcpy(&value, take(sizeof value).data(), sizeof value); }
  void get(std::string& text) { text = take(count()); }
  void get(Record& record) { get_all(record.numbers, record.texts); }
  void get(Function& function) {
    get_all(function.name, function.label_count);
    function.is_cold = count() != 0;
    get(function.code);
  }
  template <typename Value>
  void get(std::map<std::string, Value>& map) {
    for (uint64_t left = count(); left > 0; left--) {
      std::string name;
      get(name);
      get(map[name]);
    }
  }
  template <typename Element>
  void get(std::vector<Element>& list) {
    for (uint64_t left = count(); left > 0; left--) get(list.emplace_back());
  }
  template <typename... Values>
  void get_all(Values&... values) {
    (get(values), ...);
  }

 private:
  uint64_t count() {
    uint64_t number = 0;
    get(number);
    return number;
  }
  std::string_view take(uint64_t size) {
    if (size > bytes_.size()) throw Error("bad-module", "the built script is cut short", "build it again");
    const std::string_view part = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return part;
  }

  std::string_view bytes_;
};

}  // namespace

int64_t Record::number(const std::string& name) const {
  const auto found = numbers.find(name);
  return found == numbers.end() ? 0 : found->second;
}

std::string Record::text(const std::string& name) const {
  const auto found = texts.find(name);
  return found == texts.end() ? "" : found->second;
}

uint64_t Script::symbol(const std::string& name) const {
  const auto found = symbols.find(name);
  if (found == symbols.end())
    throw Error("bad-module", fmt::format("the built script has no {}", name), "build it again");
  return found->second;
}

std::string Script::to_file(const target::Architecture& architecture) const {
  Writer contents;
  contents.put_all(functions, data, symbols, sites, anchors);
  std::string entries;
  for (const std::string& entry : info) entries += entry + '\0';
  entries += fmt::format("spile_bpf={}", STP_BPF_VERSION) + '\0' + "spile_checksum=" + digest({contents.bytes}) + '\0';
  return target::elf_file_with(architecture, ET_EXEC, {{".modinfo", entries}, {section_name, contents.bytes}});
}

Script Script::from_file(const std::string& bytes, const std::string& path) {
  const target::ElfFile file(bytes, path);
  Script script{.info = split(file.contents(".modinfo"), std::string_view("\0", 1))};
  const auto says = [&](const std::string& entry) { return std::ranges::count(script.info, entry) != 0; };
  if (!says(fmt::format("spile_bpf={}", STP_BPF_VERSION)))
    throw Error("bad-module", fmt::format("'{}' was built by a newer Spile", path),
                "run it with that release's staprun");
  if (&file.architecture() != &target::own_architecture()) {
    throw Error("wrong-architecture", fmt::format("'{}' was built for {}", path, file.architecture().title),
                fmt::format("build it with -a {}", target::own_architecture().name));
  }
  const std::string_view contents = file.contents(section_name);
  if (!says("spile_checksum=" + digest({contents})))
    throw Error("bad-module", fmt::format("'{}' is damaged", path), "build it again");
  Reader(contents).get_all(script.functions, script.data, script.symbols, script.sites, script.anchors);
  return script;
}

}  // namespace spile::portable
