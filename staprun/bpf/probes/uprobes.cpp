// Functions, statements and marks of user programs, and the waypoints by which their calls are followed.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <list>

#include "abi/bpf_uprobes.h"
#include "base/diagnostics.hpp"
#include "staprun/bpf/probes/branch_guards.hpp"
#include "staprun/bpf/probes/breakpoints.hpp"
#include "staprun/bpf/probes/program_file.hpp"
#include "staprun/bpf/tasks.hpp"

namespace spile::staprun::bpf {
namespace {

using portable::Record;

constexpr const char *plain_root = "stp_bpf_on_uprobe", *visit_root = "stp_bpf_on_uprobe_visit",
                     *init_root = "stp_bpf_on_uprobe_init";
/// The kernel's ENOTSUPP, and one that it never gives here.
constexpr int not_supported = 524, trips_branch_guard = EILSEQ;

bool follows_calls(const Record& site) {
  return site.number("return_catch") != 0 ||
         (site.number("waypoint_count") != 0 && site.number("stray_semaphore") == 0);
}

std::string explain(int error) {
  if (error == trips_branch_guard)
    return "the function returns or jumps at once, and there a BPF uprobe can kill a program that was built with BTI";
  if (error == not_supported || error == ENOEXEC) return "the kernel cannot put a uprobe on that instruction";
  if (error == EIO) return "the kernel cannot probe files on that file system";
  if (error == EACCES) return "this kernel's uprobes need CAP_SYS_ADMIN";
  if (error == EINVAL) return "the place is beyond the file's end, or another tracer has it with another semaphore";
  return std::strerror(error);
}

Error cannot_probe(const Record& site, const std::string& why) {
  return {"refused-site", fmt::format("cannot attach {} at {}: {}", site.text("point"), site.text("place"), why)};
}

/// A site, at its own instruction or at one of its waypoints.
struct Member {
  const Record* site;
  uint64_t waypoint;
};

struct Instruction {
  uint64_t offset;
  const char* root;
  std::vector<Member> members;
};

struct File {
  ProgramFile program;
  Sites sites;
  /// These two are in the same order.
  std::vector<Instruction> instructions;
  std::vector<Breakpoint> breakpoints;
  /// After the file, so that they go before its lease does.
  std::vector<FileDescriptor> links;
};

class Uprobes : public Family {
 public:
  Uprobes(const Services& services, const Sites& sites) : services_(services), heap_(services.heap) {
    allow_many_open_files();
    for (const Record& anchor : services.script.anchors) {
      if (anchor.number("kind") != STP_ANCHOR_PROGRAM) continue;
      File& file = files_.emplace_back(File{ProgramFile(services, anchor, candidates_for(anchor))});
      std::ranges::copy_if(sites, std::back_inserter(file.sites), [&](const Record* site) {
        return site->number("anchor") == anchor.number("self") && site->number("is_left_out") == 0;
      });
    }
    if (sites.empty()) return;
    tables_ = &heap_.at<stp_uprobe_tables>(services.script.symbol("stp_bpf_on_uprobe_tables"));
    for (File& file : files_) group_sites(file);
    load_programs();
    for (File& file : files_) {
      for (const Instruction& instruction : file.instructions) file.breakpoints.push_back(lay_out(instruction));
      for (const Record* site : file.sites) describe(*site, file);
      keep_off_branch_guards(file);
    }
    for (File& file : files_) arm(file);
    report_refusals();
  }

  void tick() override {
    for (File& file : files_) {
      if (file.program.descriptor() < 0) continue;
      if (file.program.is_abandoned()) {
        disarm(file);
        file.program.close();
      } else if (!file.program.is_intact()) {
        if (file.program.check_again()) arm(file);
      } else if (file.program.is_changing()) {
        disarm(file);
        file.program.give_way();
      }
    }
  }

  void stop() override {
    if (!tables_) return;
    const auto report = [&](uint64_t count, const char* what) {
      if (count != 0) services_.warn(fmt::format("{} {}", count, what));
    };
    report(tables_->returns_elsewhere,
           "returns were missed because their functions left by a jump through a pointer, which only a module follows");
    report(tables_->semaphores_not_raised,
           "markers' semaphores could not be raised, so those markers may not have fired");
  }

 private:
  /// A cgroup's containers may each have a file at one path, and each file has an anchor.
  std::vector<OpenProgram> candidates_for(const Record& anchor) const {
    const std::string path = anchor.text("image");
    std::vector<OpenProgram> candidates = open_programs(services_, path);
    if (candidates.empty()) {
      throw system_error("cannot open the probed file " + path,
                         "it must be where it was when the script was translated");
    }
    for (const File& other : files_) {
      if (services_.cgroup >= 0 && other.program.path() == path)
        std::erase_if(candidates, [&](const OpenProgram& one) { return one.inode == other.program.inode(); });
    }
    return candidates;
  }

  stp_uprobe_state& state_of(const Record& site) const {
    const uint64_t index = (site.number("self") - services_.script.sites.front().number("self")) / sizeof(stp_site);
    return heap_.at<stp_uprobe_state>(tables_->states + index * sizeof(stp_uprobe_state));
  }

  /// At one instruction the waypoints come last, as they are about what it is going to do.
  void group_sites(File& file) const {
    std::map<std::pair<uint64_t, bool>, std::vector<Member>> places;
    for (const Record* site : file.sites) places[{site->number("file_offset"), false}].push_back({site, 0});
    for (const Record* site : file.sites) {
      for (int64_t i = 0; i < site->number("waypoint_count"); i++) {
        const uint64_t address = site->number("waypoints") + i * sizeof(stp_waypoint);
        const auto& waypoint = heap_.at<stp_waypoint>(address);
        // All that the module does at setjmp() is to ask for a breakpoint in its caller.
        if (waypoint.kind != STP_WAYPOINT_SETJMP)
          places[{waypoint.file_offset, waypoint.kind == STP_WAYPOINT_INIT}].push_back({site, address});
      }
    }
    for (auto& [place, members] : places) {
      const bool is_visited = std::ranges::any_of(members, [](const Member& one) { return follows_calls(*one.site); });
      const char* root = is_visited ? visit_root : plain_root;
      file.instructions.push_back({place.first, place.second ? init_root : root, std::move(members)});
    }
  }

  void load_programs() {
    std::map<const char*, Sites> sites;
    for (const File& file : files_) {
      for (const Instruction& instruction : file.instructions) {
        for (const Member& member : instruction.members) sites[instruction.root].push_back(member.site);
      }
    }
    for (const auto& [root, own] : sites) {
      ProgramPlan plan = for_breakpoints(services_.plan(root, own));
      for (const Record* site : own) {
        if (site->number("entry_handler") != 0) plan.handlers.insert(site->number("entry_handler"));
      }
      programs_[root] = services_.kernel.load(plan);
    }
    if (!programs_.contains(visit_root)) return;
    for (const std::string event : {"exit", "exec", "fork"}) {
      hooks_.push_back(hook_tracepoint(services_, ("sched_process_" + event).c_str(),
                                       services_.plan("stp_bpf_on_uprobe_" + event, {}), event == "fork" ? 2 : 0));
    }
  }

  Breakpoint lay_out(const Instruction& instruction) {
    Breakpoint breakpoint{
        .offset = instruction.offset,
        .cookie = std::exchange(tables_->instructions, tables_->instructions + sizeof(stp_uprobe_instruction)),
        .program = programs_.at(instruction.root).get(),
        .pid = static_cast<int>(instruction.members.front().site->number("pid"))};
    auto& row = heap_.at<stp_uprobe_instruction>(breakpoint.cookie);
    row.first = tables_->members;
    for (const auto& [site, waypoint] : instruction.members) {
      heap_.at<stp_uprobe_member>(tables_->members) = {heap_.address_of(&state_of(*site)), waypoint};
      row.end = tables_->members += sizeof(stp_uprobe_member);
      if (site->number("is_in_goroutine") != 0) row.is_in_goroutine = 1;
      if (site->number("pid") != breakpoint.pid) breakpoint.pid = 0;
      if (waypoint != 0) continue;
      if (follows_calls(*site)) row.is_followed_entry = 1;
      if (site->number("semaphore_offset") != 0) breakpoint.semaphore_offset = site->number("semaphore_offset");
    }
    return breakpoint;
  }

  void describe(const Record& site, const File& file) {
    stp_uprobe_state& state = state_of(site);
    state.site = site.number("self");
    if (!site.text("process").empty()) state.filter.programs = programs_of(site, file);
    if (const uint64_t pid = site.number("pid"); pid != 0) {
      state.filter.pid = static_cast<int32_t>(services_.interpreter.call("stp_bpf_programs_process", {pid}));
      if (state.filter.pid == 0) throw cannot_probe(site, "there is no such process");
    }
    if (site.number("stray_semaphore") == 0) return;
    state.raises = std::ranges::count_if(file.breakpoints, [&](const Breakpoint& one) {
      return one.pid == 0 && one.semaphore_offset == static_cast<uint64_t>(site.number("semaphore_offset"));
    });
  }

  /// The list of inodes that the site's filter takes.
  uint64_t programs_of(const Record& site, const File& file) {
    const std::string path = site.text("process");
    const bool is_own = path == file.program.path();
    uint64_t& list = inode_lists_[{path, is_own ? &file : nullptr}];
    if (list != 0) return list;
    list = is_own ? heap_.allocate(2 * sizeof(uint64_t)) : list_programs(services_, path, named_programs_);
    if (list == 0) throw cannot_probe(site, "its program cannot be opened");
    if (is_own) heap_.at<uint64_t>(list) = file.program.inode();
    return list;
  }

  static void keep_off_branch_guards(File& file) {
    std::set<uint64_t> offsets;
    for (const Instruction& instruction : file.instructions) offsets.insert(instruction.offset);
    for (size_t i = 0; i < file.instructions.size(); i++) {
      const Instruction& instruction = file.instructions[i];
      if (instruction.members.front().waypoint == 0 &&
          could_trip_branch_guard(file.program.descriptor(), instruction.offset, offsets))
        file.breakpoints[i].error = trips_branch_guard;
    }
  }

  /// A call is followed only if all its exits are seen.
  void arm(File& file) const {
    file.links = set_breakpoints(file.program.descriptor(), file.breakpoints);
    std::set<const Record*> whole(file.sites.begin(), file.sites.end());
    for (size_t i = 0; i < file.instructions.size(); i++) {
      if (file.breakpoints[i].error == 0) continue;
      for (const Member& member : file.instructions[i].members) whole.erase(member.site);
    }
    for (const Record* site : whole) state_of(*site).arming++;
  }

  void disarm(File& file) const {
    for (const Record* site : file.sites) state_of(*site).arming += state_of(*site).arming % 2;
    file.links.clear();
  }

  void report_refusals() const {
    size_t count = 0;
    std::string example;
    for (const File& file : files_) {
      for (size_t i = 0; i < file.instructions.size(); i++) {
        const int error = file.breakpoints[i].error;
        if (error == 0) continue;
        for (const Member& member : file.instructions[i].members) {
          if (member.site->number("may_be_refused") == 0 || error == EACCES)
            throw cannot_probe(*member.site, explain(error));
        }
        if (count++ == 0)
          example = fmt::format("{}: {}", file.instructions[i].members.front().site->text("point"), explain(error));
      }
    }
    if (count != 0)
      services_.warn(
          fmt::format("the kernel refused {} of the uprobes that a wildcard matched, such as {}", count, example));
  }

  const Services& services_;
  Heap& heap_;
  stp_uprobe_tables* tables_ = nullptr;
  std::map<const char*, FileDescriptor> programs_;
  std::map<std::pair<std::string, const File*>, uint64_t> inode_lists_;
  std::vector<FileDescriptor> named_programs_, hooks_;
  std::list<File> files_;
};

}  // namespace

std::unique_ptr<Family> attach_uprobes(const Services& services, const Sites& sites) {
  return std::make_unique<Uprobes>(services, sites);
}

}  // namespace spile::staprun::bpf
