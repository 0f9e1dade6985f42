// Tracepoints, as raw ones, which have the arguments.
#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "staprun/bpf/probes/hooks.hpp"

namespace spile::staprun::bpf {
namespace {

/// A site with a program of its own has its handler inlined, but each program must be verified.
constexpr size_t most_with_own_programs = 8;
/// The kernel skips a hit that interrupts its own program, which another subsystem's is far likelier to do.
constexpr size_t most_subsystems_apart = 16;
constexpr int few_arguments = 3;

FileDescriptor open_tracepoint(const std::string& name, const FileDescriptor& program, uint64_t cookie) {
  // As in Linux 6.10, which added the cookie.
  const struct {
    const char* name;
    int32_t program, unused;
    uint64_t cookie;
  } request{name.c_str(), program.get(), 0, cookie};
  return FileDescriptor(static_cast<int>(syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &request, sizeof request)));
}

class Tracepoints : public Family {
 public:
  Tracepoints(const Services& services, const Sites& sites) : services_(services) {
    allow_many_open_files();
    if (sites.size() > most_with_own_programs) load_shared_programs(sites);
    for (const portable::Record* site : sites) {
      const auto shared = shared_.find(site);
      const bool is_shared = shared != shared_.end();
      if (!is_shared) programs_.push_back(load({site}, site->number("self")));
      links_.push_back(open_tracepoint(site->text("label"), is_shared ? programs_[shared->second] : programs_.back(),
                                       is_shared ? site->number("self") : 0));
      if (!links_.back()) throw refusal_of(*site, errno);
    }
  }

 private:
  /// The kernel lets no program read past a tracepoint's arguments, so the sites all have as many.
  FileDescriptor load(const Sites& sites, std::optional<uint64_t> cookie) const {
    const int64_t count = sites.front()->number("argument_count");
    ProgramPlan plan =
        services_.plan(count <= few_arguments ? "stp_bpf_on_tracepoint_of_3" : "stp_bpf_on_tracepoint", sites);
    plan.cookie = cookie;
    for (int i = 0; i < count; i++) plan.words.emplace_back(i, i);
    return services_.kernel.load(plan);
  }

  void load_shared_programs(const Sites& sites) {
    std::set<std::string> subsystems;
    for (const portable::Record* site : sites) subsystems.insert(site->text("group"));
    std::map<std::pair<int64_t, std::string>, Sites> kinds;
    for (const portable::Record* site : sites) {
      const std::string subsystem = subsystems.size() <= most_subsystems_apart ? site->text("group") : "";
      kinds[{site->number("argument_count"), subsystem}].push_back(site);
    }
    try {
      for (const auto& [kind, alike] : kinds) {
        programs_.push_back(load(alike, std::nullopt));
        for (const portable::Record* site : alike) shared_[site] = programs_.size() - 1;
      }
    } catch (const Error&) {
      // The kernel has no cookies here, or the handlers are too large together.
      return;
    }
  }

  static Error refusal_of(const portable::Record& site, int error) {
    const std::string module = site.text("module");
    if (error != ENOENT) return cannot_attach(site, error);
    if (module.empty()) return cannot_attach(site, error, "this kernel has no such tracepoint");
    if (file_exists("/sys/module/" + module))
      return cannot_attach(site, error,
                           "the loaded module has no such tracepoint, or declares it in a way that BPF cannot use");
    return cannot_attach(
        site, error,
        fmt::format("module {} is not loaded, and --runtime=bpf cannot wait for it; load it first", module));
  }

  const Services& services_;
  std::vector<FileDescriptor> programs_, links_;
  /// Places in `programs_`.
  std::map<const portable::Record*, size_t> shared_;
};

}  // namespace

std::unique_ptr<Family> attach_tracepoints(const Services& services, const Sites& sites) {
  return std::make_unique<Tracepoints>(services, sites);
}

}  // namespace spile::staprun::bpf
