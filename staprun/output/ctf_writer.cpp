#include "staprun/output/ctf_writer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "staprun/output/utf8.hpp"

namespace spile::staprun {
namespace {

constexpr uint32_t packet_magic = 0xc1fc1fc1;
constexpr size_t packet_head_bytes = 60;
constexpr size_t full_packet_bytes = size_t{256} * 1024;
constexpr int64_t nanoseconds = 1'000'000'000;
constexpr const char* tracer_line = "tracer_name = \"spile\";";

constexpr const char* metadata_head = R"(/* CTF 1.8 */

typealias integer {{ size = 32; align = 8; signed = false; }} := uint32_t;
typealias integer {{ size = 64; align = 8; signed = false; }} := uint64_t;
typealias integer {{ size = 32; align = 8; signed = true; }} := int32_t;
typealias integer {{ size = 64; align = 8; signed = true; }} := int64_t;
typealias integer {{ size = 64; align = 8; signed = false; base = 16; }} := address_t;

trace {{
  major = 1;
  minor = 8;
  byte_order = le;
  packet.header := struct {{ uint32_t magic; uint32_t stream_id; }};
}};

env {{
  {tracer}
  spile_format_version = {version};
{host}}};

clock {{
  name = "monotonic";
  freq = 1000000000;
  offset_s = {seconds};
  offset = {fraction};
  absolute = true;
}};

typealias integer {{ size = 64; align = 8; signed = false; map = clock.monotonic.value; }} := time_t;

stream {{
  id = 0;
  packet.context := struct {{
    time_t timestamp_begin;
    time_t timestamp_end;
    uint64_t content_size;
    uint64_t packet_size;
    uint64_t packet_seq_num;
    uint64_t events_discarded;
    uint32_t cpu_id;
  }};
  event.header := struct {{ uint32_t id; time_t timestamp; }};
  event.context := struct {{ int32_t _pid; int32_t _tid; string _procname; address_t _address; }};
}};
)";

template <typename Integer>
void put(std::string& bytes, Integer value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_string(std::string& bytes, std::string_view text) {
  bytes += valid_utf8(text.substr(0, text.find('\0')));
  bytes += '\0';
}

/// A literal of the metadata's language.
std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char byte : valid_utf8(text.substr(0, text.find('\0')))) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    quoted += byte < ' ' ? fmt::format("\\{:03o}", byte) : std::string(1, static_cast<char>(byte));
  }
  return quoted + '"';
}

/// Readers take one underscore off, which keeps names apart from keywords. But three keywords start with one.
std::string field_name(std::string_view name) {
  return fmt::format("{}{}", name == "Bool" || name == "Complex" || name == "Imaginary" ? "" : "_", name);
}

/// The positions of the fields' names. babeltrace2 takes `x` for a second `_x` if it comes later, so then the names
/// go by their lengths.
std::vector<size_t> order_of_fields(const Event& event) {
  std::vector<size_t> order;
  bool clashes = false;
  for (size_t i = 0; i < event.fields.size(); i += 2) {
    for (const size_t earlier : order)
      clashes = clashes || event.fields[earlier].text == field_name(event.fields[i].text);
    order.push_back(i);
  }
  if (clashes) std::ranges::stable_sort(order, {}, [&](size_t field) { return event.fields[field].text.size(); });
  return order;
}

/// All or nothing, so that a full disk leaves the trace readable.
void append_whole(const std::string& path, std::string_view bytes) {
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  const off_t size = file ? lseek(file.get(), 0, SEEK_END) : 0;
  if (file && write_all(file.get(), bytes)) return;
  const Error error = system_error(fmt::format("cannot write to '{}'", path));
  if (file) std::ignore = ftruncate(file.get(), size);
  throw Error(error);
}

bool is_numbered(std::string_view name, std::string_view stem) {
  return name.starts_with(stem) && name.size() > stem.size() &&
         name.find_first_not_of("0123456789", stem.size()) == std::string_view::npos;
}

/// Lists what an earlier run left, contents before their folder. False if there is anything else.
bool list_old_trace(const std::string& folder, bool may_have_hosts, std::vector<std::string>& paths) {
  const bool is_ours = contains(try_read_file(folder + "/metadata", PIPE_BUF).value_or(""), tracer_line);
  for (const std::string& name : list_directory(folder)) {
    const std::string path = folder + "/" + name;
    const bool is_part = is_directory(path) ? may_have_hosts && is_numbered(name, "host") &&
                                                  real_path(path) == real_path(folder) + "/" + name &&
                                                  list_old_trace(path, false, paths)
                                            : is_ours && (name == "metadata" || is_numbered(name, "cpu"));
    if (!is_part) return false;
    paths.push_back(path);
  }
  return true;
}

}  // namespace

std::vector<std::string> earlier_trace_in(const std::string& folder) {
  std::vector<std::string> old_paths;
  if (file_exists(folder) && !is_directory(folder)) {
    throw Error("bad-trace-folder", fmt::format("'{}' is not a folder, and a CTF trace needs one", folder),
                "give -o a new or empty folder");
  }
  if (!list_old_trace(folder, true, old_paths)) {
    throw Error("bad-trace-folder", fmt::format("'{}' holds files that are not an earlier trace of stap's", folder),
                "give -o a new or empty folder: CTF readers take every file in it for a stream");
  }
  return old_paths;
}

void prepare_trace_folder(const std::string& folder) {
  for (const std::string& path : earlier_trace_in(folder)) {
    if (std::remove(path.c_str()) != 0) throw system_error(fmt::format("cannot remove the old '{}'", path));
  }
  make_directories(folder);
}

std::string host_trace_folder(const std::string& folder, size_t host, size_t host_count) {
  return host_count > 1 ? fmt::format("{}/host{}", folder, host) : folder;
}

CtfWriter::CtfWriter(std::string folder, std::optional<std::string> host, std::string& output, std::string prefix)
    : folder_(std::move(folder)), host_(std::move(host)), output_(output), prefix_(std::move(prefix)) {
  // A run that never starts leaves an empty trace.
  begin_trace();
}

void CtfWriter::begin_trace() {
  const int64_t fraction = (clock_offset_ % nanoseconds + nanoseconds) % nanoseconds;
  const int64_t seconds = clock_offset_ / nanoseconds - (clock_offset_ % nanoseconds < 0 ? 1 : 0);
  make_directories(folder_);
  replace_file(folder_ + "/metadata",
               fmt::format(metadata_head, fmt::arg("tracer", tracer_line), fmt::arg("version", stored_format_version),
                           fmt::arg("host", host_ ? fmt::format("  hostname = {};\n", quote(*host_)) : ""),
                           fmt::arg("seconds", seconds), fmt::arg("fraction", fraction)));
  // Readers count discarded events from one packet to the next, so each stream starts with an empty one.
  for (Stream& stream : streams_) write_packet(stream);
}

void CtfWriter::start(const Start& start) {
  clock_offset_ = start.clock_offset;
  for (uint32_t cpu = 0; cpu < start.cpu_count; cpu++) streams_.push_back({cpu, start.time, start.time});
  begin_trace();
}

void CtfWriter::move_to(std::string folder) {
  flush();
  folder_ = std::move(folder);
  bytes_written_ = 0;
  classes_.clear();
  field_orders_.clear();
  for (Stream& stream : streams_) stream = {stream.cpu, stream.latest, stream.latest};
  begin_trace();
}

uint32_t CtfWriter::class_of(const Event& event) {
  class_key_.clear();
  for (size_t i = 0; i < event.fields.size(); i += 2) {
    class_key_ += event.fields[i].text;
    class_key_ += event.fields[i + 1].is_string ? '"' : '#';
  }
  class_key_ += ' ';
  class_key_ += event.name;
  if (const auto known = classes_.find(class_key_); known != classes_.end()) return known->second;

  const auto id = static_cast<uint32_t>(classes_.size());
  std::string fields;
  for (const size_t i : field_orders_.emplace_back(order_of_fields(event))) {
    fields +=
        fmt::format(" {} {};", event.fields[i + 1].is_string ? "string" : "int64_t", field_name(event.fields[i].text));
  }
  append_whole(folder_ + "/metadata",
               fmt::format("\nevent {{\n  name = {};\n  id = {};\n  stream_id = 0;\n{}}};\n", quote(event.name), id,
                           fields.empty() ? "" : fmt::format("  fields := struct {{{} }};\n", fields)));
  return classes_[class_key_] = id;
}

void CtfWriter::event(const Event& event) {
  const uint32_t id = class_of(event);
  Stream& stream = streams_[event.cpu];
  // The kernel's lock-free clock can step back a little, which a stream must not.
  stream.latest = std::max(stream.latest, event.time);
  put(stream.events, id);
  put(stream.events, stream.latest);
  put(stream.events, event.pid);
  put(stream.events, event.tid);
  put_string(stream.events, event.process);
  put(stream.events, event.address);
  for (const size_t name : field_orders_[id]) {
    const Value& value = event.fields[name + 1];
    if (value.is_string) {
      put_string(stream.events, value.text);
    } else {
      put(stream.events, value.number);
    }
  }
  if (stream.events.size() >= full_packet_bytes) write_packet(stream);
}

/// An empty packet spans the gap, and carries the new count.
void CtfWriter::lost(uint32_t cpu, uint64_t count, uint64_t time) {
  Stream& stream = streams_[cpu];
  if (!stream.events.empty()) write_packet(stream);
  stream.discarded += count;
  stream.latest = std::max(stream.latest, time);
  write_packet(stream);
}

void CtfWriter::text(uint32_t /*cpu*/, std::string_view text) {
  for (const char byte : text) {
    if (!is_within_line_) output_ += prefix_;
    output_ += byte;
    is_within_line_ = byte != '\n';
  }
}

void CtfWriter::end(uint64_t time) {
  for (Stream& stream : streams_) {
    stream.latest = std::max(stream.latest, time);
    write_packet(stream);
  }
}

void CtfWriter::flush() {
  for (Stream& stream : streams_) {
    if (!stream.events.empty()) write_packet(stream);
  }
}

void CtfWriter::write_packet(Stream& stream) {
  const uint64_t bits = (packet_head_bytes + stream.events.size()) * CHAR_BIT;
  std::string packet;
  put(packet, packet_magic);
  put(packet, uint32_t{0});
  for (const uint64_t value : {stream.begin, stream.latest, bits, bits, stream.packet_count, stream.discarded})
    put(packet, value);
  put(packet, stream.cpu);
  append_whole(fmt::format("{}/cpu{}", folder_, stream.cpu), packet + stream.events);
  bytes_written_ += bits / CHAR_BIT;
  stream.events.clear();
  stream.begin = stream.latest;
  stream.packet_count++;
}

}  // namespace spile::staprun
