#include "base/remote_job.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile {
namespace {

constexpr int64_t largest_field = int64_t{1} << 30;
constexpr size_t longest_heading = 64;

Error bad_job() {
  return {"bad-job", "staprun --serve got input that is cut short, or is not from stap",
          "use 'stap --remote HOST'; if you did, the connection was lost"};
}

std::string read_exactly(int descriptor, size_t size) {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    const ssize_t count = ::read(descriptor, &bytes[done], size - done);
    if (count <= 0) throw bad_job();
    done += count;
  }
  return bytes;
}

std::string field(std::string_view name, std::string_view value) {
  return fmt::format("{} {}\n{}", name, value.size(), value);
}

}  // namespace

std::string RemoteJob::encode() const {
  std::string bytes = field("module", module) + field("patience", std::to_string(patience.count()));
  if (keeps_output_apart) bytes += field("apart", "");
  if (wants_announcement) bytes += field("announce", "");
  for (const std::string& word : options) bytes += field("option", word);
  for (const std::string& word : settings) bytes += field("setting", word);
  return bytes + field("run", "");
}

std::optional<RemoteJob> RemoteJob::read(int descriptor) {
  std::string heading(1, '\0');
  if (::read(descriptor, heading.data(), 1) != 1) return std::nullopt;
  for (RemoteJob job;; heading.clear()) {
    while (!heading.ends_with('\n') && heading.size() < longest_heading) heading += read_exactly(descriptor, 1);
    const std::vector<std::string> words = split(heading, " \n");
    const int64_t size = words.size() == 2 ? parse_integer(words[1]).value_or(-1) : -1;
    if (size < 0 || size > largest_field) throw bad_job();
    const std::string value = read_exactly(descriptor, size);
    // Other fields are a later release's, and are passed over.
    if (words[0] == "module") job.module = value;
    if (words[0] == "patience") job.patience = std::chrono::seconds(parse_integer(value).value_or(0));
    if (words[0] == "apart") job.keeps_output_apart = true;
    if (words[0] == "announce") job.wants_announcement = true;
    if (words[0] == "option") job.options.push_back(value);
    if (words[0] == "setting") job.settings.push_back(value);
    if (words[0] == "run") return job;
  }
}

}  // namespace spile
