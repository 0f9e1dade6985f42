// kernel.syscall("NAME") and kernel.syscall, which the syscall.* and syscall_any aliases stand for. Their text comes
// from natives that read the site, so calls with different arguments can share a handler.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "ir/build.hpp"
#include "probes/families.hpp"
#include "probes/image.hpp"
#include "probes/syscall_signatures.hpp"
#include "probes/syscall_table.hpp"
#include "probes/targets.hpp"
#include "target/syscall_abi.hpp"

namespace spile::probes {
namespace {

using debuginfo::Variable;
using ir::Node;
using Kind = SyscallArgument::Kind;
using GlobalReader = DerivedProbe::GlobalReader;

constexpr int int_bytes = 4;
constexpr int int_bits = 32;

struct Preset {
  std::string name;
  std::function<Node(const GlobalReader&)> make;
};

Node text_native(const char* name, std::vector<Node> arguments = {}) {
  return ir::call_native(name, ir::Type::string, std::move(arguments));
}

Node buffer_room(const GlobalReader& global) {
  return global("syscall_string_trunc");
}

Node value_of(const SyscallArgument& argument) {
  Node word = ir::read_argument(argument.index);
  if (argument.kind == Kind::pair) {
    return ir::binary(
        BinaryOperator::bit_or, std::move(word),
        ir::binary(BinaryOperator::shift_left, ir::read_argument(argument.index + 1), ir::number(int_bits)));
  }
  const bool is_signed = argument.kind == Kind::signed_int || argument.kind == Kind::decoded_int;
  if (!is_signed && argument.kind != Kind::unsigned_int) return word;
  return ir::extract_bits(std::move(word), 0, int_bits, is_signed);
}

/// The variables that one argument gives.
class ArgumentPresets {
 public:
  ArgumentPresets(const SyscallArgument& argument, std::vector<Preset>& presets)
      : argument_(argument), presets_(presets) {}

  void add_all() {
    for (const std::string& name : argument_.address_names) add_value(name);
    for (const std::string& name : argument_.text_names) add_text(name);
    for (const std::string& name : argument_.names) add_named(name);
    add_contents();
  }

  /// What the call finds or leaves behind a pointer.
  void add_contents() {
    if (argument_.format == STP_ARG_fds) {
      add_value("fildes_uaddr");
      add_member("pipe0", 0, false);
      add_member("pipe1", 1, false);
    } else if (argument_.format == STP_ARG_utimbuf) {
      add_member("actime", 0, true);
      add_member("modtime", 1, true);
    } else if (argument_.format == STP_ARG_sockaddr) {
      add_address_part("uaddr_af", STP_ADDRESS_FAMILY);
      add_address_part("uaddr_ip", STP_ADDRESS_IP);
      add_address_part("uaddr_ip_port", STP_ADDRESS_PORT);
      add_address_part("uaddr_ipv6_flowinfo", STP_ADDRESS_FLOW);
      add_address_part("uaddr_ipv6_scope_id", STP_ADDRESS_SCOPE);
    }
  }

 private:
  void add_named(const std::string& name) {
    const bool is_text_name = name.ends_with("_str");
    const std::string stem = is_text_name ? name.substr(0, name.rfind('_')) : name;
    const bool is_pointer = argument_.kind >= Kind::string;
    if (argument_.kind == Kind::string) add_text(name);
    add_value(is_pointer ? stem + "_uaddr" : name);
    if (argument_.kind >= Kind::decoded_int) add_text(stem + "_str");
    if (argument_.format == STP_ARG_sig) add_text(name + "_name");
  }

  void add_value(const std::string& name) {
    presets_.push_back({name, [&argument = argument_](const GlobalReader&) { return value_of(argument); }});
  }

  void add_text(const std::string& name) {
    const int index = argument_.index;
    presets_.push_back({name, [index](const GlobalReader& global) {
                          return text_native("__syscall_argument", ir::list(ir::number(index), buffer_room(global)));
                        }});
    const bool is_counted = argument_.kind == Kind::counted_string;
    if (argument_.kind != Kind::string && !is_counted) return;
    presets_.push_back({name + "_unquoted", [index, is_counted](const GlobalReader&) {
                          Node limit = is_counted ? ir::read_argument(index + 1) : ir::number(-1);
                          return text_native("__syscall_string", ir::list(ir::read_argument(index), std::move(limit)));
                        }});
  }

  /// An element of an array of ints or of longs; 0 if it cannot be read.
  void add_member(const std::string& name, int64_t position, bool is_long) {
    presets_.push_back(
        {name, [index = argument_.index, position, is_long](const GlobalReader&) {
           const auto load = [&](int size) {
             return ir::load(ir::Space::user, ir::plus(ir::read_argument(index), position * size), size, true);
           };
           Node value = load(int_bytes);
           if (is_long) {
             value =
                 ir::select(ir::read_argument(STP_SYSCALL_IS_32_BIT), std::move(value), load(debuginfo::word_bytes));
           }
           return ir::or_else(std::move(value), ir::number(0));
         }});
  }

  void add_address_part(const std::string& name, stp_address_part part) {
    presets_.push_back({name, [index = argument_.index, part](const GlobalReader&) {
                          return text_native(
                              "__socket_address_part",
                              ir::list(ir::read_argument(index), ir::read_argument(index + 1), ir::number(part)));
                        }});
  }

  const SyscallArgument& argument_;
  std::vector<Preset>& presets_;
};

debuginfo::TypePtr type_of(Kind kind) {
  switch (kind) {
    case Kind::signed_int:
    case Kind::decoded_int: return debuginfo::integer_type(int_bytes, true);
    case Kind::unsigned_int: return debuginfo::integer_type(int_bytes, false);
    case Kind::string:
    case Kind::counted_string:
      return debuginfo::pointer_to(std::make_shared<const debuginfo::Type>(
          debuginfo::Type{.kind = debuginfo::Type::Kind::character, .name = "char", .size = 1, .is_signed = true}));
    case Kind::pointer: return debuginfo::pointer_to(debuginfo::void_type());
    default: return debuginfo::integer_type(debuginfo::word_bytes, true);
  }
}

Variable variable_at(std::string name, Kind kind, const debuginfo::Piece& piece) {
  return {.name = std::move(name), .type = type_of(kind), .is_parameter = true, .locate = [piece] {
            return debuginfo::Place(ir::Space::user, piece);
          }};
}

Variable variable_for(std::string name, const SyscallArgument& argument) {
  return variable_at(std::move(name), argument.kind,
                     argument.kind == Kind::pair ? debuginfo::Piece::computed(value_of(argument))
                                                 : debuginfo::Piece::in_argument(argument.index));
}

class SyscallProbe : public DerivedProbe {
 public:
  /// With no `call` it stands for all of them.
  SyscallProbe(ir::Site site, std::optional<Syscall> call, bool is_return)
      : DerivedProbe(std::move(site)), call_(std::move(call)), is_return_(is_return) {}

  debuginfo::ObjectPtr variable(const std::string& name) const override {
    if (name == "$id" || name == "$syscall") {
      if (std::optional<Variable> own = find_by_other_name(name.substr(1))) return make_object(name, *own);
      const auto number = debuginfo::Piece::computed(ir::read_argument(STP_SYSCALL_NUMBER));
      return make_object(name, variable_at(name, Kind::word, number));
    }
    if (is_return_ && name == "$$return") return variable_among(variables(), "$$vars", site());
    if (is_return_ && (name == "$$parms" || name == "$$vars")) throw Error("unknown-variable", "the call is over");
    if (std::optional<Variable> found = find_by_other_name(name.substr(1))) return make_object(name, *found);
    return variable_among(variables(), name, site());
  }

  std::vector<std::string> list_variables() const override {
    std::vector<std::string> listed;
    for (const Preset& preset : presets()) {
      const Node value = preset.make([](const std::string& /*name*/) { return ir::number(0); });
      const std::string start = preset.name + ":";
      if (std::none_of(listed.begin(), listed.end(), [&](const std::string& line) { return line.starts_with(start); }))
        listed.push_back(start + (value.type == ir::Type::string ? "string" : "long"));
    }
    for (std::string& variable : describe(variables())) listed.push_back(std::move(variable));
    return listed;
  }

  const DerivedProbe* entry() const override {
    if (is_return_ && !entry_) entry_ = std::make_unique<SyscallProbe>(site(), call_, false);
    return entry_.get();
  }

  bool has_presets() const override { return true; }

  std::optional<Node> preset(const std::string& name, const GlobalReader& global) const override {
    for (const Preset& preset : presets()) {
      if (preset.name == name) return preset.make(global);
    }
    return std::nullopt;
  }

  std::optional<Event> event() const override {
    if (!call_) return std::nullopt;
    // An alias for only the 32-bit callers of a call repeats one for all of them.
    const int number = call_->number_32 == -1 ? call_->number : -1;
    return Event{fmt::format("syscall {} {} {}", number, call_->number_32, is_return_), call_->rank};
  }

 private:
  std::vector<Variable> variables() const {
    if (is_return_) return {variable_at("return", Kind::word, debuginfo::Piece::in_argument(STP_SYSCALL_RESULT))};
    std::vector<Variable> all;
    for (int i = 0; !call_ && i < STP_SYSCALL_ARGUMENTS; i++)
      all.push_back(variable_at(fmt::format("arg{}", i + 1), Kind::word, debuginfo::Piece::in_argument(i)));
    for (size_t i = 0; call_ && i < call_->arguments.size(); i++)
      all.push_back(variable_for(call_->arguments[i].kernel_name, call_->arguments[i]));
    return all;
  }

  /// An argument also answers to its script name and to its position.
  std::optional<Variable> find_by_other_name(const std::string& name) const {
    if (is_return_) return name == "ret" ? std::optional(variables()[0]) : std::nullopt;
    if (!call_) return std::nullopt;
    for (const SyscallArgument& argument : call_->arguments) {
      if (argument.kernel_name == name) return variable_for(name, argument);
    }
    for (const SyscallArgument& argument : call_->arguments) {
      if (std::count(argument.names.begin(), argument.names.end(), name) > 0) return variable_for(name, argument);
    }
    for (int i = 0; i < STP_SYSCALL_ARGUMENTS; i++) {
      if (name == fmt::format("arg{}", i + 1)) return variable_at(name, Kind::word, debuginfo::Piece::in_argument(i));
    }
    return std::nullopt;
  }

  /// If a name is repeated, the first counts.
  const std::vector<Preset>& presets() const {
    if (!presets_.empty()) return presets_;
    const auto add = [&](const std::string& name, const Node& value) {
      presets_.push_back({name, [value](const GlobalReader&) { return value; }});
    };
    const Node number = ir::read_argument(STP_SYSCALL_NUMBER);
    add("name", call_ ? ir::site_label() : text_native("syscall_name", ir::list(number)));
    add("syscall_nr", number);
    if (is_return_) {
      add("retval", ir::read_argument(STP_SYSCALL_RESULT));
      add("retstr", text_native("__syscall_retstr"));
    }
    if (!call_) return presets_;
    if (is_return_) {
      for (const SyscallArgument& argument : call_->arguments) {
        if (argument.format == STP_ARG_fds) ArgumentPresets(argument, presets_).add_contents();
      }
      return presets_;
    }
    presets_.push_back({"argstr", [](const GlobalReader& global) {
                          return text_native("__syscall_argstr", ir::list(buffer_room(global)));
                        }});
    for (const SyscallArgument& argument : call_->arguments) ArgumentPresets(argument, presets_).add_all();
    for (const std::string& name : call_->zero_variables) {
      add(name, ir::number(0));
      add(name + "_str", ir::string("0x0"));
    }
    return presets_;
  }

  std::optional<Syscall> call_;
  bool is_return_;
  mutable std::vector<Preset> presets_;
  mutable std::unique_ptr<SyscallProbe> entry_;
};

ir::SyscallSite details_for(const Request& request, const Targets& targets) {
  return {.max_active = request.number_within("maxactive", 0, INT32_MAX, "bad-maxactive").value_or(0),
          .is_any = !request.text("syscall"),
          .is_return = request.has("return"),
          .may_write = targets.settings().guru_mode};
}

DerivedProbes resolve_any(const Request& request, Targets& targets) {
  return only<SyscallProbe>({details_for(request, targets), request.point()}, std::nullopt, request.has("return"));
}

/// For a call that only other architectures have.
std::optional<Error> absence_of(const std::string& name, const target::Architecture& architecture) {
  const std::vector<std::string> absent = absent_syscall_names(architecture);
  if (std::ranges::find(absent, name) == absent.end()) return std::nullopt;
  std::vector<std::string> hints, others = syscalls_in_place_of(name);
  for (std::string& other : others) other.insert(0, "syscall.");
  if (!others.empty()) hints.push_back("its programs call " + join(others, " or "));
  const std::string narrow = std::string(target::syscall_abi_of(architecture).narrow_prefix) + name;
  if (!syscalls_named(narrow, architecture).empty())
    hints.push_back(fmt::format("32-bit ones have syscall.{}", narrow));
  hints.emplace_back("write '?' after the probe point to do without it");
  return Error("no-match", fmt::format("{} has no system call '{}'", architecture.title, name), join(hints, "; "));
}

DerivedProbes resolve_named(const Request& request, Targets& targets) {
  const std::string name = request.text("syscall").value_or("");
  const target::Architecture& architecture = *targets.settings().architecture;
  DerivedProbes probes;
  for (Syscall& call : syscalls_named(name, architecture)) {
    ir::SyscallSite details = details_for(request, targets);
    details.number = call.number;
    details.number_32 = call.number_32;
    details.result_format = call.result_format;
    for (const SyscallArgument& argument : call.arguments)
      details.formats |= int64_t{argument.format} << (argument.index * STP_SYSCALL_FORMAT_BITS);
    ir::Site site{.details = details, .point = request.point(), .function = "sys_" + call.name, .label = call.name};
    probes.push_back(std::make_unique<SyscallProbe>(std::move(site), std::move(call), request.has("return")));
  }
  if (!probes.empty()) return probes;
  if (const std::optional<Error> absence = absence_of(name, architecture)) throw Error(*absence);
  NearNames near(name);
  for (const std::string& known : syscall_names(architecture)) near.consider(known);
  throw Error("no-match", fmt::format("there is no system call '{}'", name),
              near.hint("stap -l 'syscall.*' lists them"));
}

}  // namespace

std::string describe_syscall_alias(const std::string& alias, const target::Architecture& architecture) {
  const std::vector<std::string> parts = split(alias, ".");
  if (parts.size() < 2 || !parts[0].ends_with("syscall")) return {};
  const std::vector<Syscall> calls = syscalls_named(parts[1], architecture);
  if (calls.empty()) {
    const std::optional<Error> absence = absence_of(parts[1], architecture);
    return absence ? fmt::format("{}: {}.", absence->diagnostic().message, absence->diagnostic().hint) : "";
  }
  const bool is_return = parts.back() == "return";
  std::vector<std::string> names;
  for (const Syscall& call : calls) {
    if (std::find(names.begin(), names.end(), call.name) == names.end()) names.push_back(call.name);
  }
  const bool is_narrow = std::all_of(calls.begin(), calls.end(), [](const Syscall& call) { return call.number == -1; });
  return fmt::format("The system call {} {}{}.\nVariables: {}.", join(names, " or "),
                     is_return ? "returns" : "is entered", is_narrow ? ", in a 32-bit program" : "",
                     join(SyscallProbe({}, calls[0], is_return).list_variables(), ", "));
}

void add_syscall_probes(PatternTree& tree) {
  for (const std::string suffix : {"", ".call", ".return", ".return.maxactive(long)"}) {
    tree.add("kernel.syscall" + suffix, resolve_any);
    tree.add("kernel.syscall(string)" + suffix, resolve_named);
  }
}

}  // namespace spile::probes
