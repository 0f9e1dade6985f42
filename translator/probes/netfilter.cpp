// netfilter.pf("FAMILY").hook("HOOK"), with $skb, $in, $out, $hooknum and $verdict.
#include <fmt/core.h>

#include <limits>
#include <span>

#include "abi/probe_state.h"
#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "debuginfo/plain_object.hpp"
#include "ir/build.hpp"
#include "probes/families.hpp"
#include "probes/targets.hpp"

namespace spile::probes {

namespace {

struct Constant {
  const char* name;
  int64_t value;
};

constexpr int64_t first_priority = std::numeric_limits<int32_t>::min();
constexpr int64_t last_priority = std::numeric_limits<int32_t>::max();

// The values are part of the kernel's interface to user space, so no kernel changes them.
constexpr Constant routing_hooks[] = {
    {"PRE_ROUTING", 0}, {"LOCAL_IN", 1}, {"FORWARD", 2}, {"LOCAL_OUT", 3}, {"POST_ROUTING", 4},
};
constexpr Constant arp_hooks[] = {{"IN", 0}, {"OUT", 1}, {"FORWARD", 2}};
constexpr Constant ip_priorities[] = {
    {"FIRST", first_priority},
    {"RAW_BEFORE_DEFRAG", -450},
    {"CONNTRACK_DEFRAG", -400},
    {"RAW", -300},
    {"SELINUX_FIRST", -225},
    {"CONNTRACK", -200},
    {"MANGLE", -150},
    {"NAT_DST", -100},
    {"FILTER", 0},
    {"SECURITY", 50},
    {"NAT_SRC", 100},
    {"SELINUX_LAST", 225},
    {"CONNTRACK_HELPER", 300},
    {"CONNTRACK_CONFIRM", last_priority},
    {"LAST", last_priority},
};

/// Names that are each one of the prefixes and then one of the constants.
struct Names {
  std::vector<std::string> prefixes;
  std::span<const Constant> constants;
};

struct ProtocolFamily {
  Constant id;
  Names hooks;
  Names priorities;
};

const std::vector<ProtocolFamily>& protocol_families() {
  static const std::vector<ProtocolFamily> families = {
      {{"NFPROTO_IPV4", 2}, {{"NF_INET_", "NF_IP_"}, routing_hooks}, {{"NF_IP_PRI_"}, ip_priorities}},
      {{"NFPROTO_IPV6", 10}, {{"NF_INET_", "NF_IP6_"}, routing_hooks}, {{"NF_IP6_PRI_", "NF_IP_PRI_"}, ip_priorities}},
      {{"NFPROTO_ARP", 3}, {{"NF_ARP_"}, arp_hooks}, {}},
      {{"NFPROTO_BRIDGE", 7}, {{"NF_BR_"}, routing_hooks}, {}},
  };
  return families;
}

const ProtocolFamily& find_family(const std::string& text) {
  std::vector<std::string> known;
  for (const ProtocolFamily& family : protocol_families()) {
    if (text == family.id.name || parse_integer(text) == family.id.value) return family;
    known.emplace_back(family.id.name);
  }
  throw Error("netfilter-name", fmt::format("unknown netfilter protocol family '{}'", text),
              "use one of " + join(known, ", "));
}

/// A name, or a number from `lowest` to `highest`.
int64_t find_value(const std::string& text, const char* what, const Names& names, int64_t lowest, int64_t highest) {
  if (const auto number = parse_integer(text); number && *number >= lowest && *number <= highest) return *number;
  std::vector<std::string> known;
  for (const Constant& constant : names.constants) {
    for (const std::string& prefix : names.prefixes) {
      if (text == prefix + constant.name) return constant.value;
    }
    known.push_back(names.prefixes.front() + constant.name);
  }
  known.push_back(fmt::format("a number from {} to {}", lowest, highest));
  throw Error("netfilter-name", fmt::format("this protocol family has no netfilter {} '{}'", what, text),
              "use " + join(known, ", "));
}

/// A number among the hit's arguments.
class Word : public debuginfo::PlainObject {
 public:
  explicit Word(stp_netfilter_argument index) : index_(index) {}

  std::string type_name() const override { return "unsigned int"; }
  ir::Node read() const override { return ir::read_argument(index_); }
  ir::Node write(ir::Node value) const override {
    if (index_ != STP_NETFILTER_VERDICT) throw Error("read-only", "$hooknum cannot be changed", "set $verdict instead");
    return ir::write_argument(index_, std::move(value));
  }
  ir::Node pretty(bool /*is_deep*/) const override { return ir::sprint("%u", ir::list(read())); }

 private:
  Error has_no(const std::string& part) const override {
    return {"netfilter-variable", fmt::format("this variable is a plain number, and has no {}", part)};
  }

  stp_netfilter_argument index_;
};

class NetfilterProbe : public DerivedProbe {
 public:
  NetfilterProbe(ir::Site site, Targets& targets) : DerivedProbe(std::move(site)), targets_(targets) {}

  debuginfo::ObjectPtr variable(const std::string& name) const override {
    if (name == "$hooknum") return std::make_shared<Word>(STP_NETFILTER_HOOK);
    if (name == "$verdict") return std::make_shared<Word>(STP_NETFILTER_VERDICT);
    if (name == "$skb") return pointer(STP_NETFILTER_SKB, "struct sk_buff");
    if (name == "$in") return pointer(STP_NETFILTER_IN, "struct net_device");
    if (name == "$out") return pointer(STP_NETFILTER_OUT, "struct net_device");
    throw Error("unknown-variable", fmt::format("{} has no variable '{}'", site().point, name),
                "it has $hooknum, $skb, $in, $out and $verdict");
  }

  std::vector<std::string> list_variables() const override {
    return {"$hooknum:unsigned int", "$skb:struct sk_buff*", "$in:struct net_device*", "$out:struct net_device*",
            "$verdict:unsigned int"};
  }

 private:
  debuginfo::ObjectPtr pointer(stp_netfilter_argument index, const std::string& type) const {
    return targets_.cast(ir::read_argument(index), type, "kernel", nullptr)->address();
  }

  Targets& targets_;
};

DerivedProbes resolve(const Request& request, Targets& targets) {
  const std::string family_name = request.text("pf").value_or("");
  const ProtocolFamily& family = find_family(family_name);
  const int64_t last_hook = family.hooks.constants.back().value;
  const std::string priority = request.text("priority").value_or("0");
  const ir::NetfilterSite hook{family.id.value,
                               find_value(request.text("hook").value_or(""), "hook", family.hooks, 0, last_hook),
                               find_value(priority, "priority", family.priorities, first_priority, last_priority)};
  return only<NetfilterProbe>({hook, request.point()}, targets);
}

}  // namespace

void add_netfilter_probes(PatternTree& tree) {
  for (const char* place : {"pf(string).hook(string)", "hook(string).pf(string)"}) {
    for (const char* priority : {"", ".priority(string)"})
      tree.add(fmt::format("netfilter.{}{}", place, priority), resolve);
  }
}

}  // namespace spile::probes
