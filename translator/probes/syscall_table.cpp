#include "probes/syscall_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

#include "base/text.hpp"
#include "probes/syscall_signatures.hpp"
#include "target/syscall_abi.hpp"

namespace spile::probes {
namespace {

using Kind = SyscallArgument::Kind;

using target::SyscallAbi;

struct Row {
  int number;
  int number_32;
  std::string_view name;
  /// Of the call that this one is reported as, which is usually itself.
  std::string_view model_name;
  std::string_view description;
};

std::string_view description_of(std::string_view name, bool is_narrow, const SyscallAbi& abi) {
  for (const SyscallAbi::Signature& own : abi.own_signatures) {
    if (own.name == name && own.is_narrow == is_narrow) return own.description;
  }
  const std::span found(std::ranges::lower_bound(syscall_signatures(), name, {}, &SyscallSignature::name),
                        std::ranges::upper_bound(syscall_signatures(), name, {}, &SyscallSignature::name));
  if (found.empty()) throw std::logic_error(fmt::format("the system call '{}' has no signature", name));
  return (is_narrow ? found.back() : found.front()).description;
}

Row row_for(const SyscallAbi::Numbers& call, const SyscallAbi& abi) {
  Row row{call.number, call.number_32, call.name, call.name, description_of(call.name, call.number == -1, abi)};
  if (row.description.starts_with('&')) {
    row.model_name = row.description.substr(1);
    row.description = description_of(row.model_name, false, abi);
  }
  return row;
}

struct Format {
  std::string_view name;
  stp_syscall_format id;
  Kind kind;
};

#define PLAIN_FORMAT(name, kind) {#name, STP_ARG_##name, Kind::kind},
#define NAME_SET(name, ...) {#name, STP_ARG_##name, Kind::decoded_int},
constexpr Format formats[] = {STP_SYSCALL_FORMATS(PLAIN_FORMAT) STP_SYSCALL_NAME_SETS(NAME_SET)};

/// An old name is preferred because it is the one that existing scripts know.
enum Rank { old_name, own_name, siblings_name, narrow_name };

/// SystemTap's aliases for the 32-bit callers of a call. Without their affixes they are that call's alias.
constexpr std::string_view narrow_aliases =
    "chown16 fchown16 lchown16 setregid16 setresgid16 setresuid16 setreuid16 "
    "pwrite32 rt_sigaction32 settimeofday32 sigaction32 ustat32 "
    "compat_adjtimex compat_clock_nanosleep compat_execve compat_execveat compat_fadvise64 compat_fadvise64_64 "
    "compat_fallocate compat_ftruncate64 compat_futex compat_futimesat compat_getitimer compat_lookup_dcookie "
    "compat_nanosleep compat_ppoll compat_pselect6 compat_readahead compat_recvmmsg compat_select compat_setitimer "
    "compat_signalfd compat_sys_msgctl compat_sys_msgrcv compat_sys_msgsnd compat_sys_recvmsg compat_sys_semctl "
    "compat_sys_semtimedop compat_sys_sendmsg compat_sys_shmat compat_sys_shmctl compat_sys_utimes "
    "compat_truncate64 compat_utime compat_utimensat compat_vmsplice";

const Format& format_named(std::string_view name) {
  for (const Format& format : formats) {
    if (format.name == name) return format;
  }
  throw std::logic_error(fmt::format("the table of system calls names an unknown format '{}'", name));
}

/// What follows `mark` in a description's first word, or nothing.
std::string_view marked_name(std::string_view description, char mark) {
  return description.starts_with(mark) ? description.substr(1, description.find(' ') - 1) : "";
}

using Index = std::map<std::string, std::vector<std::pair<Row, Rank>>>;

void add_narrow_aliases(Index& index) {
  for (const std::string& alias : split(narrow_aliases, " ")) {
    const std::string call = alias.starts_with("compat_") ? replace_all(replace_all(alias, "compat_", ""), "sys_", "")
                                                          : alias.substr(0, alias.size() - 2);
    const auto found = index.find(call);
    if (found == index.end()) continue;
    for (const auto& [row, rank] : found->second) {
      const bool has_wider_ids = alias.ends_with("16") && row.name != call;
      if (row.number_32 != -1 && rank != siblings_name && !has_wider_ids) index[alias].emplace_back(row, narrow_name);
    }
  }
}

void prefix_narrow_calls(Index& index, const std::string& prefix) {
  std::vector<std::string> names;
  for (const auto& [name, rows] : index) {
    const auto is_narrow = [](const auto& entry) { return entry.first.number == -1 && entry.second != narrow_name; };
    if (std::ranges::all_of(rows, is_narrow)) names.push_back(name);
  }
  for (const std::string& name : names) index[prefix + name] = std::move(index.extract(name).mapped());
}

Index make_index(const SyscallAbi& abi) {
  Index index;
  for (const SyscallAbi::Numbers& call : abi.numbers) {
    const Row row = row_for(call, abi);
    if (row.description == "?") continue;
    const std::string old(marked_name(row.description, '='));
    const std::string sibling(marked_name(row.description, '+'));
    if (!old.empty()) index[old].emplace_back(row, old_name);
    if (!sibling.empty()) index[sibling].emplace_back(row, siblings_name);
    // i386's old mmap and select share only their names with today's.
    if (!old.starts_with("old_")) index[std::string(row.model_name)].emplace_back(row, own_name);
  }
  add_narrow_aliases(index);
  if (!abi.narrow_prefix.empty()) prefix_narrow_calls(index, std::string(abi.narrow_prefix));
  return index;
}

const Index& rows_by_alias(const target::Architecture& architecture) {
  static std::map<const SyscallAbi*, Index> indices;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const SyscallAbi& abi = target::syscall_abi_of(architecture);
  Index& index = indices[&abi];
  if (index.empty()) index = make_index(abi);
  return index;
}

SyscallArgument parse_argument(const std::string& word, int index, bool has_wide_times) {
  const size_t colon = word.find(':');
  std::string format_name = colon == std::string::npos ? "int" : word.substr(colon + 1);
  if (has_wide_times && format_name.ends_with("spec")) format_name += "64";
  const Format& format = format_named(format_name);
  SyscallArgument argument{index, format.id, format.kind};
  for (const std::string& name : split(word.substr(0, colon), ",")) {
    const std::string bare = is_identifier(name) ? name : name.substr(1);
    if (name[0] == '$' || argument.kernel_name.empty()) argument.kernel_name = bare;
    if (name[0] == '~') argument.text_names.push_back(bare);
    if (name[0] == '@') argument.address_names.push_back(bare);
    if (name[0] != '$' && name[0] != '~') argument.names.push_back(bare);
  }
  return argument;
}

Syscall parse(const Row& row, Rank rank) {
  const std::string_view old = marked_name(row.description, '=');
  const bool takes_old_name = !old.empty() && (rank == old_name || rank == narrow_name);
  Syscall call{rank == narrow_name ? -1 : row.number, row.number_32,
               std::string(takes_old_name ? old : row.model_name)};
  call.rank = rank;
  int index = 0;
  for (const std::string& word : split(row.description, " ")) {
    if (word[0] == '>') {
      call.result_format = format_named(word.substr(1)).id;
    } else if (word[0] == '/') {
      call.zero_variables.push_back(word.substr(1));
    } else if (word == "-") {
      index++;
    } else if (word[0] != '=' && word[0] != '+') {
      call.arguments.push_back(parse_argument(word, index++, row.name.ends_with("time64")));
    }
  }
  return call;
}

}  // namespace

std::vector<Syscall> syscalls_named(const std::string& name, const target::Architecture& architecture) {
  const Index& index = rows_by_alias(architecture);
  std::vector<Syscall> calls;
  if (const auto found = index.find(name); found != index.end()) {
    for (const auto& [row, rank] : found->second) calls.push_back(parse(row, rank));
  }
  return calls;
}

std::vector<std::string> syscall_names(const target::Architecture& architecture) {
  std::vector<std::string> names;
  for (const auto& [name, calls] : rows_by_alias(architecture)) names.emplace_back(name);
  return names;
}

std::vector<std::string> absent_syscall_names(const target::Architecture& architecture) {
  const Index& index = rows_by_alias(architecture);
  std::vector<std::string> names;
  for (const SyscallSignature& signature : syscall_signatures()) {
    const std::string_view description = signature.description;
    if (description.starts_with('&') || description == "?" || signature.abi != SyscallSignature::Abi::any) continue;
    for (const std::string_view name : {signature.name, marked_name(description, '=')}) {
      if (!name.empty() && !index.contains(std::string(name))) names.emplace_back(name);
    }
  }
  return names;
}

std::vector<std::string> syscall_aliases_of(const std::vector<std::string>& names) {
  std::vector<std::string> aliases;
  for (const char* family : {"nd_syscall.", "syscall.", "tp_syscall."}) {
    for (const std::string& name : names) {
      aliases.push_back(family + name);
      if (name != "exit" && name != "exit_group") aliases.push_back(family + name + ".return");
    }
  }
  return aliases;
}

std::string define_syscall_alias(const std::string& alias) {
  const std::string name = split(alias, ".").at(1);
  return fmt::format("probe {} = kernel.syscall(\"{}\"){} {{}}\n", alias, name,
                     alias.ends_with(".return") ? ".return" : "");
}

}  // namespace spile::probes
