// Kernel functions, their returns and statements.
//
// The sites at one address share a hook, which keeps their handlers in the script's order. It is the first of these
// that serves: a BPF trampoline, which costs least; kprobe.multi, for a wildcard's many; or a kprobe.
#include <bpf/bpf.h>
#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <charconv>

#include "abi/bpf_calls.h"
#include "abi/processor.h"
#include "abi/sites.h"
#include "base/text.hpp"
#include "staprun/bpf/kernel_anchors.hpp"
#include "staprun/bpf/probes/hooks.hpp"
#include "staprun/bpf/probes/pending_calls.hpp"

namespace spile::staprun::bpf {
namespace {

/// Each trampoline's programs are verified anew.
constexpr size_t most_trampolines = 15;
constexpr size_t fewest_in_bulk = 16;
constexpr uint64_t all_registers = ~uint64_t{0};

constexpr uint64_t bit(int index) {
  return uint64_t{1} << index;
}

/// What is done at a function's entry or a statement, or else at its return.
struct Side {
  std::vector<stp_function_step> steps;
  uint64_t registers = 0;
  bool keeps_calls = false;
};

struct Place {
  uint64_t address;
  Sites sites;
  bool is_attached = false;

  bool all_are(const char* member) const {
    return std::ranges::all_of(sites, [&](const portable::Record* site) { return site->number(member) != 0; });
  }
};

using Places = std::vector<Place*>;

std::string explain(int error) {
  switch (error) {
    case EINVAL:
      return "the kernel allows no probe there: the code is on its blacklist, is patched at run time, is kept from "
             "tracing, or is not kernel code";
    case EPERM:
      return "a probe in that function can crash the kernel; probe a caller or a tracepoint, or add -g to take the "
             "risk";
    case EACCES: return "this kernel lets only a process with CAP_SYS_ADMIN make a kprobe";
    case ENOENT: return "there is no kernel code at that address";
    case EILSEQ: return "the address is not the start of an instruction";
    case ENOMEM: return "there is not enough memory";
    case EMFILE: return "each kprobe takes a descriptor, and there are no more; probe fewer places, or raise ulimit -n";
    case EOPNOTSUPP: return "this kernel was built without CONFIG_KPROBE_EVENTS";
    default: return "";
  }
}

/// Empty if the kernel does not say.
std::set<uint64_t> ftrace_calls() {
  constexpr int hexadecimal = 16;
  const std::string list = try_read_file("/sys/kernel/tracing/available_filter_functions_addrs").value_or("");
  std::set<uint64_t> calls;
  for (std::string_view rest = list; !rest.empty();) {
    const std::string_view line = take_line(rest);
    uint64_t call = 0;
    std::from_chars(line.data(), line.data() + line.size(), call, hexadecimal);
    calls.insert(call);
  }
  return calls;
}

/// Linux 6.7 added this count to the descriptions of links. Before that it is 0.
uint64_t missed_by(const FileDescriptor& link) {
  constexpr size_t words = 8, word_of_multi = 4, word_of_kprobe = 6;
  std::array<uint64_t, words> info{};
  uint32_t size = sizeof info;
  if (bpf_obj_get_info_by_fd(link.get(), info.data(), &size) != 0) return 0;
  const auto type = static_cast<uint32_t>(info[0]);
  if (type == BPF_LINK_TYPE_KPROBE_MULTI) return info[word_of_multi];
  return type == BPF_LINK_TYPE_PERF_EVENT ? info[word_of_kprobe] : 0;
}

class Functions : public Family {
 public:
  Functions(const Services& services, const Sites& sites) : services_(services), pending_(services.script) {
    allow_many_open_files();
    for (const portable::Record* site : sites) add(*site);
    attach_trampolines();
    attach_in_bulk();
    attach_kprobes();
    if (!refused_.empty()) {
      services.warn(fmt::format(
          "the kernel refused to probe {} of the places that a wildcard or an optional point matched, such as {}",
          refused_.size(), refused_.back()->text("point")));
    }
  }

  void stop() override {
    uint64_t skipped = 0;
    for (const FileDescriptor& link : links_[0]) skipped += missed_by(link);
    if (skipped != 0) {
      services_.warn(
          fmt::format("{} hits of kprobes were skipped by the kernel because they interrupted a handler", skipped));
    }
    uint64_t missed = 0;
    for (const FileDescriptor& link : links_[1]) missed += missed_by(link);
    uint64_t at_least = 0;
    for (const uint64_t table : kretprobe_tables_)
      at_least += fewest_missed(services_.heap.at<stp_pending_calls>(table));
    if (missed == 0 && at_least == 0) return;
    services_.warn(
        fmt::format("{}{} returns were missed because too many calls were pending for the kernel's kretprobe, which "
                    "BPF cannot enlarge; run the script as a module",
                    missed == 0 ? "at least " : "", missed != 0 ? missed : at_least));
  }

 private:
  /// For a kernel that does not say. Its pool has this size when perf makes the kretprobe.
  uint64_t fewest_missed(const stp_pending_calls& calls) const {
    constexpr uint64_t smallest_pool = 10;
    const uint64_t pool = std::max(smallest_pool, uint64_t{2} * services_.heap.shared().cpu_count);
    return std::max<uint64_t>(calls.abandoned, calls.most_pending > pool ? calls.most_pending - pool : 0);
  }

  static bool may_be_left_out(const portable::Record& site) {
    return site.number("may_be_refused") != 0 || site.number("is_optional") != 0;
  }

  void refuse(const portable::Record& site, int error) {
    const bool is_about_place =
        error == EINVAL || error == EPERM || error == ENOENT || error == EILSEQ || error == EBUSY;
    if (!may_be_left_out(site) || !is_about_place) throw cannot_attach(site, error, explain(error));
    refused_.push_back(&site);
  }

  void add(const portable::Record& site) {
    const portable::Record* anchor = anchor_of(services_.script, site);
    // A wildcard may match modules that are not loaded, and the init code of those that are.
    if (anchor && services_.heap.at<uint64_t>(anchor->number("value_at")) == 0 && may_be_left_out(site)) {
      if (anchor->number("is_in_init") == 0 && absent_modules_.insert(anchor->text("image")).second)
        services_.warn(
            fmt::format("module {} is not loaded, so --runtime=bpf will not probe it", anchor->text("image")));
      return;
    }
    const uint64_t address = address_of_site(services_, site);
    if (const std::string hazards = site.text("hazards");
        !hazards.empty() && contains(hazards, fmt::format(" {} ", kernel_symbol_before(address)))) {
      refuse(site, EPERM);
      return;
    }
    places_.try_emplace(address, Place{address}).first->second.sites.push_back(&site);
  }

  Places places_left(const std::function<bool(const Place&)>& is_wanted) {
    Places found;
    for (auto& [address, place] : places_) {
      if (!place.is_attached && is_wanted(place)) found.push_back(&place);
    }
    return found;
  }

  uint64_t table_of(const portable::Record& site) {
    const auto [entry, is_new] = tables_.try_emplace(&site);
    return is_new ? entry->second = pending_.add_table(services_.heap, site) : entry->second;
  }

  /// The entry's side, and the return's. A single kretprobe's calls are kept to learn of the returns that it misses.
  std::array<Side, 2> sides_of(const Place& place, bool is_kretprobe) {
    std::array<Side, 2> sides;
    const auto add_step = [&](Side& side, const portable::Record& site, const std::string& prefix, uint64_t calls) {
      side.steps.push_back({static_cast<uint64_t>(site.number("self")),
                            static_cast<uint64_t>(site.number(prefix + "handler")), place.address, calls, 0});
      side.registers |= site.number(prefix + "registers");
      side.keeps_calls = side.keeps_calls || calls != 0;
    };
    for (const portable::Record* site : place.sites) {
      if (site->number("is_return") == 0) add_step(sides[0], *site, "", 0);
    }
    for (const portable::Record* site : place.sites) {
      if (site->number("is_return") == 0) continue;
      const bool keeps_calls = pending_.are_needed_by(*site) || (is_kretprobe && site->number("may_be_refused") == 0);
      if (keeps_calls && is_kretprobe) kretprobe_tables_.insert(table_of(*site));
      if (keeps_calls) add_step(sides[0], *site, "entry_", table_of(*site));
      add_step(sides[1], *site, "", keeps_calls ? table_of(*site) : 0);
    }
    return sides;
  }

  uint64_t cookie_for(const Side& side) const {
    uint64_t next = 0;
    for (size_t i = side.steps.size(); i-- > 0;) {
      stp_function_step step = side.steps[i];
      step.next = std::exchange(next, services_.heap.allocate(sizeof step));
      services_.heap.at<stp_function_step>(next) = step;
    }
    return next;
  }

  ProgramPlan plan_for(const Side& side, bool is_return, const std::string& roots) const {
    const char* bare_root = is_return ? "stp_bpf_on_kprobe_bare_return" : "stp_bpf_on_kprobe";
    ProgramPlan plan = services_.plan(side.keeps_calls ? roots + (is_return ? "_return" : "_call") : bare_root, {});
    for (const stp_function_step& step : side.steps) {
      if (step.handler != 0) plan.handlers.insert(static_cast<int64_t>(step.handler));
    }
    return plan;
  }

  // Trampolines

  /// The kernel finds the function by its name, which must not be another's too.
  std::optional<Prototypes::Prototype> prototype_at(const Place& place) const {
    Prototypes& prototypes = services_.kernel.prototypes();
    const portable::Record& site = *place.sites.front();
    const std::string function = site.text("function");
    const portable::Record& anchor = *anchor_of(services_.script, site);
    if (site.number("is_named_alone") == 0) return std::nullopt;
    if (anchor.number("kind") == STP_ANCHOR_KERNEL) return prototypes.find("", function);
    if (module_symbols_named(anchor.text("image"), function) != std::vector{place.address}) return std::nullopt;
    return prototypes.find(anchor.text("image"), function);
  }

  /// Nothing if the side uses a register that a trampoline does not keep.
  static std::optional<std::vector<std::pair<int, int>>> trampoline_words(uint64_t registers, bool is_return,
                                                                          int argument_count) {
    constexpr std::array arguments{STP_CALL_REGISTERS};
    std::vector<std::pair<int, int>> words;
    const auto take = [&](int word, int index) {
      if ((registers & bit(index)) != 0) words.emplace_back(word, index);
      registers &= ~bit(index);
    };
    if (is_return) take(argument_count, STP_RESULT);
    for (int i = 0; !is_return && i < std::min<int>(argument_count, arguments.size()); i++) take(i, arguments.at(i));
    return registers == 0 ? std::optional(words) : std::nullopt;
  }

  bool attach_trampoline(const Place& place, const Prototypes::Prototype& prototype) {
    const std::array sides = sides_of(place, false);
    std::array<FileDescriptor, 2> programs;
    std::array<FileDescriptor, 2> links;
    for (const bool is_return : {true, false}) {
      const Side& side = sides.at(is_return ? 1 : 0);
      if (side.steps.empty()) continue;
      const auto words = trampoline_words(side.registers, is_return, prototype.argument_count);
      if (!words) return false;
      ProgramPlan plan = plan_for(side, is_return, "stp_bpf_on_kprobe_trampoline");
      plan.type = BPF_PROG_TYPE_TRACING;
      plan.attach_type = is_return ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY;
      plan.attach_btf_id = prototype.id;
      plan.attach_btf_object = prototype.module;
      plan.cookie = cookie_for(side);
      plan.words = *words;
      try {
        programs.at(is_return ? 1 : 0) = services_.kernel.load(plan);
      } catch (const Error&) {
        return false;
      }
    }
    for (const size_t side : {1, 0}) {
      if (!programs.at(side)) continue;
      links.at(side) = FileDescriptor(bpf_raw_tracepoint_open(nullptr, programs.at(side).get()));
      if (!links.at(side)) return false;
    }
    for (const size_t side : {1, 0}) links_.at(side).push_back(std::move(links.at(side)));
    return true;
  }

  static bool uses_all_registers(const Place& place) {
    return std::ranges::any_of(place.sites, [](const portable::Record* site) {
      return static_cast<uint64_t>(site->number("registers") | site->number("entry_registers")) == all_registers;
    });
  }

  void attach_trampolines() {
    if (services_.script.symbols.contains("macro STP_KPROBES_ONLY")) return;
    Places chosen = places_left([](const Place& place) {
      return place.all_are("is_function_start") && place.all_are("anchor") && !uses_all_registers(place);
    });
    if (chosen.size() > most_trampolines)
      std::erase_if(chosen, [](const Place* place) { return place->all_are("may_be_refused"); });
    // Returns gain most, since a kretprobe has room for few pending calls.
    std::stable_partition(chosen.begin(), chosen.end(), [](const Place* place) {
      return std::ranges::any_of(place->sites,
                                 [](const portable::Record* site) { return site->number("is_return") != 0; });
    });
    chosen.resize(std::min(chosen.size(), most_trampolines));
    for (Place* place : chosen) {
      const std::optional<Prototypes::Prototype> prototype = prototype_at(*place);
      place->is_attached = prototype && attach_trampoline(*place, *prototype);
    }
  }

  // Kprobes

  /// One program for the entries of all these places, and one for their returns. `cookies` gets each place's.
  std::array<FileDescriptor, 2> load_kprobes(const Places& places, bpf_attach_type attach_type,
                                             std::map<const Place*, std::array<uint64_t, 2>>& cookies) {
    std::array<Side, 2> all;
    for (const Place* place : places) {
      const std::array sides = sides_of(*place, attach_type != BPF_TRACE_KPROBE_MULTI);
      for (const size_t i : {0, 1}) {
        cookies[place].at(i) = cookie_for(sides.at(i));
        std::ranges::copy(sides.at(i).steps, std::back_inserter(all.at(i).steps));
        all.at(i).registers |= sides.at(i).registers;
        all.at(i).keeps_calls = all.at(i).keeps_calls || sides.at(i).keeps_calls;
      }
    }
    std::array<FileDescriptor, 2> programs;
    for (const size_t i : {0, 1}) {
      if (all.at(i).steps.empty()) continue;
      ProgramPlan plan = plan_for(all.at(i), i == 1, "stp_bpf_on_kprobe");
      plan.type = BPF_PROG_TYPE_KPROBE;
      plan.attach_type = attach_type;
      plan.cookie = std::nullopt;
      plan.words = words_of_registers(all.at(i).registers | bit(STP_SP) | bit(STP_PC));
      programs.at(i) = services_.kernel.load(plan);
    }
    return programs;
  }

  /// All of them or none. Gives 0 or an errno.
  int link_in_bulk(std::span<Place* const> places, const std::array<FileDescriptor, 2>& programs,
                   const std::map<const Place*, std::array<uint64_t, 2>>& all_cookies) {
    std::array<FileDescriptor, 2> links;
    for (const size_t side : {1, 0}) {
      std::vector<unsigned long> addresses;
      std::vector<__u64> cookies;
      for (const Place* place : places) {
        if (all_cookies.at(place).at(side) == 0) continue;
        addresses.push_back(place->address);
        cookies.push_back(all_cookies.at(place).at(side));
      }
      if (addresses.empty()) continue;
      bpf_link_create_opts options{};
      options.sz = sizeof options;
      options.kprobe_multi.flags = side == 1 ? BPF_F_KPROBE_MULTI_RETURN : 0;
      options.kprobe_multi.cnt = addresses.size();
      options.kprobe_multi.addrs = addresses.data();
      options.kprobe_multi.cookies = cookies.data();
      const int link = bpf_link_create(programs.at(side).get(), 0, BPF_TRACE_KPROBE_MULTI, &options);
      if (link < 0) return errno;
      links.at(side) = FileDescriptor(link);
    }
    for (const size_t side : {0, 1}) links_.at(side).push_back(std::move(links.at(side)));
    for (Place* place : places) place->is_attached = true;
    return 0;
  }

  void attach_in_bulk() {
    Places chosen = places_left([](const Place& place) {
      // Newer kernels give it only the registers that the module's own hooks have.
      return place.all_are("is_function_start") && place.all_are("may_be_refused") &&
             (place.all_are("hook") || !uses_all_registers(place));
    });
    if (chosen.size() < fewest_in_bulk) return;
    std::map<const Place*, std::array<uint64_t, 2>> cookies;
    const std::array programs = load_kprobes(chosen, BPF_TRACE_KPROBE_MULTI, cookies);
    // The kernel does not say which place it cannot trace, so the rest are found by halves.
    const std::function<void(std::span<Place* const>)> link_what_it_takes = [&](std::span<Place* const> places) {
      if (places.empty() || link_in_bulk(places, programs, cookies) == 0 || places.size() == 1) return;
      link_what_it_takes(places.first(places.size() / 2));
      link_what_it_takes(places.subspan(places.size() / 2));
    };
    const int error = link_in_bulk(chosen, programs, cookies);
    if (error == EOPNOTSUPP) return;
    if (error != 0) {
      // The call follows at most a landing pad and one other instruction.
      constexpr uint64_t farthest_call = 8;
      const std::set<uint64_t> calls = ftrace_calls();
      std::erase_if(chosen, [&](const Place* place) {
        return !calls.empty() && calls.lower_bound(place->address) == calls.upper_bound(place->address + farthest_call);
      });
      link_what_it_takes(chosen);
    }
  }

  /// Gives 0 or an errno.
  int link_kprobes(const Place& place, const std::array<FileDescriptor, 2>& programs,
                   const std::array<uint64_t, 2>& cookies) {
    static const std::optional<int64_t> type =
        parse_decimal(trim(try_read_file("/sys/bus/event_source/devices/kprobe/type").value_or("")));
    if (!type) return EOPNOTSUPP;
    if (place.address % STP_INSTRUCTION_ALIGNMENT != 0) return EILSEQ;
    std::array<FileDescriptor, 2> links;
    for (const size_t side : {1, 0}) {
      if (cookies.at(side) == 0) continue;
      perf_event_attr request{};
      request.type = *type;
      request.config = side;
      request.kprobe_addr = place.address;
      // Its program runs on every CPU, whichever the event is for.
      const FileDescriptor event = open_perf_event(request, sched_getcpu());
      if (event) links.at(side) = link_to_event(programs.at(side), event, cookies.at(side));
      if (!links.at(side)) return errno;
    }
    for (const size_t side : {0, 1}) links_.at(side).push_back(std::move(links.at(side)));
    return 0;
  }

  void attach_kprobes() {
    const Places chosen = places_left([](const Place&) { return true; });
    std::map<const Place*, std::array<uint64_t, 2>> cookies;
    const std::array programs = load_kprobes(chosen, {}, cookies);
    for (const Place* place : chosen) {
      const int error = link_kprobes(*place, programs, cookies.at(place));
      if (error == 0) continue;
      for (const portable::Record* site : place->sites) refuse(*site, error);
    }
  }

  const Services& services_;
  PendingCalls pending_;
  std::map<uint64_t, Place> places_;
  std::map<const portable::Record*, uint64_t> tables_;
  std::set<uint64_t> kretprobe_tables_;
  Sites refused_;
  std::set<std::string> absent_modules_;
  /// Those of entries and statements, and those of returns.
  std::array<std::vector<FileDescriptor>, 2> links_;
};

}  // namespace

std::unique_ptr<Family> attach_functions(const Services& services, const Sites& sites) {
  return std::make_unique<Functions>(services, sites);
}

}  // namespace spile::staprun::bpf
