#include "vm/initramfs.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <map>

#include "base/archives.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "elf/module_file.hpp"
#include "vm/programs.hpp"

namespace spile::vm {
namespace {

using Archive = std::vector<ArchiveMember>;

/// Follows each module's own list of dependencies, because an unpacked kernel may have no modules.dep.
class DriverPacker {
 public:
  DriverPacker(const target::KernelFiles& kernel, Archive& archive) : archive_(archive) {
    const std::string root = kernel.modules_directory() + "/kernel/";
    for (const std::string& path : list_files_below(root)) {
      const std::string file = base_name(path);
      remaining_[replace_all(file.substr(0, file.find(".ko")), "-", "_")] = root + path;
    }
  }

  void add(const std::string& name) {
    const auto entry = remaining_.extract(replace_all(name, "-", "_"));
    if (!entry) return;
    const target::ModuleFile module(entry.mapped(), decompress(read_file(entry.mapped()), entry.mapped()));
    for (const std::string& needed : split(join(module.info("depends"), ","), ",")) add(needed);
    archive_.push_back({fmt::format("drivers/{}", count_++), S_IFREG | 0644, module.bytes()});
  }

 private:
  Archive& archive_;
  std::map<std::string, std::string> remaining_;  ///< The modules that are not in the archive yet.
  int count_ = 0;
};

}  // namespace

std::string make_initramfs(const target::KernelFiles& kernel, const std::vector<std::string>& drivers) {
  const GuestPrograms programs = guest_programs(*kernel.architecture);
  Archive archive{{"init", S_IFREG | 0755, read_file(programs.init)},
                  {"agent", S_IFLNK | 0777, programs.agent},
                  {"drivers", S_IFDIR | 0755}};
  if (kernel.is_foreign())
    archive.push_back(
        {"own-usr", S_IFLNK | 0777, "/host" + real_path(target::guest_root(*kernel.architecture)) + "/usr"});
  DriverPacker packer(kernel, archive);
  for (const std::string& name : drivers) packer.add(name);
  return make_cpio(archive);
}

}  // namespace spile::vm
