// A place where a handler runs: one row of the script's table of struct stp_site, whose members these are.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "abi/sites.h"
#include "ir/node.hpp"

namespace spile::ir {

/// What the passes must know of a kind of site.
struct Family {
  const char* name;       ///< Of its member in struct stp_site. Null if its sites never fire.
  std::string_view part;  ///< Of the kernel's runtime, if some kernels cannot support it.
  Sight shows = Sight::kernel;
  bool is_serial = false;  ///< Its handlers run when no other can.
  bool is_rare = false;    ///< They run beside others, but seldom.
};

/// One member of a site, for a back end to write out.
struct Member {
  /// An array of structures, which the member points to.
  struct Table {
    const char* structure;
    std::vector<std::vector<Member>> rows;
  };

  template <typename Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number> Member(const char* name, Number number)
      : name(name), value(static_cast<int64_t>(number)) {}
  Member(const char* name, const std::optional<std::string>& text);
  Member(const char* name, const AnchorPtr& anchor);
  Member(const char* name, Table table);

  const char* name;
  std::variant<int64_t, std::string, AnchorPtr, Table> value;  ///< 0 stands for a null pointer too.
};
using Members = std::vector<Member>;

struct NeverSite {
  static constexpr Family family{.name = nullptr, .shows = Sight::own_process, .is_rare = true};

  Members members() const { return {}; }
};

struct LifeSite {
  static constexpr Family family{.name = "life", .shows = Sight::identity, .is_serial = true};
  stp_life_event event;
  int64_t sequence;

  Members members() const { return {{"event", event}, {"sequence", sequence}}; }
};

struct TimerSite {
  static constexpr Family family{.name = "timer", .shows = Sight::nothing};
  int64_t period, spread;
  bool in_jiffies;

  Members members() const { return {{"period", period}, {"spread", spread}, {"in_jiffies", in_jiffies}}; }
};

struct KprobeSite {
  static constexpr Family family{.name = "kprobe", .part = "KPROBE"};
  AnchorPtr anchor;
  int64_t offset;
  std::optional<std::string> hazards;
  int64_t max_active;
  bool is_return, is_function_start, may_be_refused, is_optional;
  /// The words of arguments that its function takes on the stack, if that is certain.
  std::optional<int64_t> stack_arguments;
  stp_function_hook hook = STP_HOOK_KPROBE;

  Members members() const {
    return {{"anchor", anchor},
            {"offset", offset},
            {"hazards", hazards},
            {"max_active", max_active},
            {"is_return", is_return},
            {"is_function_start", is_function_start},
            {"may_be_refused", may_be_refused},
            {"is_optional", is_optional},
            {"hook", hook},
            {"stack_arguments", hook == STP_HOOK_TRAMPOLINE ? stack_arguments.value_or(0) : 0}};
  }
};

struct TracepointSite {
  static constexpr Family family{.name = "tracepoint", .part = "TRACEPOINT"};
  std::optional<std::string> module;
  int64_t argument_count;

  Members members() const { return {{"module", module}, {"argument_count", argument_count}}; }
};

struct PerfSite {
  static constexpr Family family{.name = "perf", .part = "PERF"};
  int64_t type, config, period, frequency;
  std::optional<std::string> process, counter;

  Members members() const {
    return {{"type", type},           {"config", config},   {"period", period},
            {"frequency", frequency}, {"process", process}, {"counter", counter}};
  }
};

struct WatchpointSite {
  static constexpr Family family{.name = "watchpoint", .part = "PERF"};
  AnchorPtr anchor;
  int64_t offset;
  uint64_t length;
  bool on_read_too, in_process;
  int64_t pid;

  Members members() const {
    return {{"anchor", anchor},           {"offset", offset},         {"length", length},
            {"on_read_too", on_read_too}, {"in_process", in_process}, {"pid", pid}};
  }
};

struct ProcfsSite {
  static constexpr Family family{.name = "procfs", .is_rare = true};
  std::string path;
  int64_t mode, max_size;
  bool is_write;
  bool is_unbounded = false;  ///< Its handler runs in pieces; see abi/long_reads.h.

  Members members() const {
    return {
        {"path", path}, {"mode", mode}, {"max_size", max_size}, {"is_write", is_write}, {"is_unbounded", is_unbounded}};
  }
};

struct NetfilterSite {
  static constexpr Family family{.name = "netfilter", .part = "NETFILTER"};
  int64_t protocol_family, hook, priority;

  Members members() const { return {{"protocol_family", protocol_family}, {"hook", hook}, {"priority", priority}}; }
};

struct UprobeSite {
  static constexpr Family family{.name = "uprobe", .part = "UPROBE", .shows = Sight::own_process};
  AnchorPtr anchor;
  uint64_t address, file_offset, semaphore_offset;
  int64_t stray_semaphore;
  std::optional<std::string> process;
  int64_t pid;
  bool may_be_refused;
  stp_return_catch return_catch;
  bool is_in_goroutine;
  uint64_t function_size;
  std::vector<stp_waypoint> waypoints;

  Members members() const;
};

struct ProcessSite {
  static constexpr Family family{.name = "process", .part = "PROCESS", .shows = Sight::own_process};
  stp_process_event event;
  std::optional<std::string> process;
  int64_t pid;

  Members members() const { return {{"event", event}, {"process", process}, {"pid", pid}}; }
};

struct SyscallSite {
  static constexpr Family family{.name = "syscall", .part = "SYSCALL"};
  int64_t formats, number, number_32, max_active, result_format;
  bool is_any, is_return, may_write;

  Members members() const {
    return {{"formats", formats},
            {"number", number},
            {"number_32", number_32},
            {"max_active", max_active},
            {"result_format", result_format},
            {"is_any", is_any},
            {"is_return", is_return},
            {"may_write", may_write}};
  }
};

struct Site {
  std::variant<NeverSite, LifeSite, TimerSite, KprobeSite, TracepointSite, PerfSite, WatchpointSite, ProcfsSite,
               NetfilterSite, UprobeSite, ProcessSite, SyscallSite>
      details;
  std::string point;     ///< pp(): a probe point that names exactly this site.
  std::string function;  ///< ppfunc()
  std::string label;     ///< $$name
  std::string group;     ///< $$system or $$provider

  const Family& family() const;
  Members members() const;
  /// Null if it is of another family.
  template <typename Details>
  const Details* as() const {
    return std::get_if<Details>(&details);
  }
};

}  // namespace spile::ir
