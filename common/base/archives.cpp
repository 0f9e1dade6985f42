#include "base/archives.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <memory>

#include "base/diagnostics.hpp"

namespace spile {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

const char* problem_of(const Archive& handle) {
  const char* text = archive_error_string(handle.get());
  return text ? text : "it is cut short";
}

la_ssize_t append_to(archive* /*handle*/, void* bytes, const void* more, size_t length) {
  static_cast<std::string*>(bytes)->append(static_cast<const char*>(more), length);
  return static_cast<la_ssize_t>(length);
}

}  // namespace

std::string decompress(std::string_view bytes, const std::string& what) {
  if (bytes.empty()) return {};
  const Archive reader(archive_read_new(), archive_read_free);
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_xz, archive_read_support_filter_zstd,
        archive_read_support_filter_lz4, archive_read_support_format_empty, archive_read_support_format_raw})
    support(reader.get());
  archive_entry* entry = nullptr;
  int status = archive_read_open_memory(reader.get(), bytes.data(), bytes.size());
  if (status == ARCHIVE_OK) status = archive_read_next_header(reader.get(), &entry);

  std::string output;
  while (status == ARCHIVE_OK) {
    const void* block = nullptr;
    size_t length = 0;
    la_int64_t offset = 0;
    status = archive_read_data_block(reader.get(), &block, &length, &offset);
    if (status == ARCHIVE_OK) output.append(static_cast<const char*>(block), length);
  }
  if (status == ARCHIVE_EOF) return output;
  throw Error("damaged-file", fmt::format("cannot decompress '{}': {}", what, problem_of(reader)),
              "the file is damaged; reinstall it");
}

std::string gzip(std::string_view bytes) {
  std::string packed;
  const Archive writer(archive_write_new(), archive_write_free);
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  if (archive_write_add_filter_gzip(writer.get()) < 0 || archive_write_set_format_raw(writer.get()) < 0 ||
      archive_write_set_bytes_in_last_block(writer.get(), 1) < 0 ||
      archive_write_open(writer.get(), &packed, nullptr, append_to, nullptr) < 0 ||
      archive_write_header(writer.get(), entry.get()) < 0 ||
      archive_write_data(writer.get(), bytes.data(), bytes.size()) < 0 || archive_write_close(writer.get()) < 0) {
    throw Error("internal", fmt::format("cannot compress: {}", problem_of(writer)));
  }
  return packed;
}

std::string make_cpio(const std::vector<ArchiveMember>& members) {
  std::string bytes;
  const Archive writer(archive_write_new(), archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status < 0) throw Error("internal", fmt::format("cannot make an archive: {}", problem_of(writer)));
  };
  check(archive_write_set_format_cpio_newc(writer.get()));
  check(archive_write_open(writer.get(), &bytes, nullptr, append_to, nullptr));
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  for (const auto& [name, mode, contents] : members) {
    archive_entry_clear(entry.get());
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), mode);
    archive_entry_set_nlink(entry.get(), 1);
    archive_entry_set_size(entry.get(), S_ISREG(mode) ? static_cast<la_int64_t>(contents.size()) : 0);
    if (S_ISLNK(mode)) archive_entry_set_symlink(entry.get(), contents.c_str());
    check(archive_write_header(writer.get(), entry.get()));
    if (S_ISREG(mode)) check(archive_write_data(writer.get(), contents.data(), contents.size()));
  }
  check(archive_write_close(writer.get()));
  return bytes;
}

}  // namespace spile
