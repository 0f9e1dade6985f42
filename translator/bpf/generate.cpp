#include "bpf/generate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bpf/abi.hpp"
#include "bpf/sites.hpp"
#include "bpf/writer.hpp"
#include "emit/description.hpp"

namespace spile::bpf {
namespace {

/// For the runtime's own calls, below the script's deepest. None of them is recursive.
constexpr size_t runtime_stack_bytes = 8192;

class Generator {
 public:
  Generator(const plan::Plan& plan, const emit::Options& options, const RuntimeObjects& runtime,
            const Linker::Resolver& kernel_facts)
      : program_(plan.program()),
        unit_(plan, options),
        linker_(runtime,
                [&](const std::string& name) -> std::optional<int64_t> {
                  if (name == "stp_bpf_kernel_text") return kernel_text();
                  return name == "stp_script" ? descriptor_ : kernel_facts(name);
                }),
        descriptor_(linker_.reserve(sizeof(struct stp_script))),
        tables_(unit_, linker_),
        callees_(program_.routines.size()),
        handlers_(program_.routines.size()) {}

  portable::Script run() {
    for (const std::vector<size_t>& component : unit_.calls().components()) {
      if (program_.routines[component[0]].is_handler()) {
        write_handler(component[0]);
      } else {
        write_functions(component);
      }
    }
    write_descriptor(write_sites(tables_, handlers_));
    linker_.script().info = emit::module_info(unit_);
    publish_entries();
    portable::Script script = linker_.finish();
    const uint64_t stack_bytes = most_stack_bytes_ + runtime_stack_bytes;
    script.data.replace(script.symbol("stp_bpf_shared") + offsetof(stp_bpf_shared, stack_bytes), sizeof stack_bytes,
                        bytes_of(stack_bytes));
    return script;
  }

 private:
  /// A word in which the host puts the address of _stext.
  int64_t kernel_text() {
    if (kernel_text_ != 0) return kernel_text_;
    kernel_text_ = linker_.reserve(sizeof(uint64_t));
    linker_.script().anchors.push_back({.numbers = {{"value_at", kernel_text_}, {"kind", STP_ANCHOR_KERNEL}},
                                        .texts = {{"image", "kernel"}, {"symbol", "_stext"}}});
    return kernel_text_;
  }

  /// Handlers that came out the same are kept once.
  int64_t add_handler(portable::Function function) {
    const std::string_view code(reinterpret_cast<const char*>(function.code.data()),
                                function.code.size() * sizeof(portable::Instruction));
    const auto [entry, is_new] = handler_numbers_.try_emplace(std::string(code), 0);
    if (is_new) linker_.function(entry->second = linker_.add_function("")) = std::move(function);
    return entry->second;
  }

  void write_handler(size_t index) {
    const ir::Routine& routine = program_.routines[index];
    if (index == program_.condition_updater) return;
    Handler& handler = handlers_[index];
    for (const bool is_at_entry : {true, false}) {
      if (is_at_entry && routine.entry_body.operands.empty()) continue;
      portable::Function function{.name = fmt::format("handler{}", handler_numbers_.size())};
      Writer writer(tables_, index, callees_, function);
      writer.write_handler(is_at_entry);
      handler.entry_bytes = writer.entry_bytes();
      most_stack_bytes_ = std::max(most_stack_bytes_, writer.stack_bytes());
      (is_at_entry ? handler.entry_function : handler.function) = add_handler(std::move(function));
    }
    emit::check_entry_bytes(handler.entry_bytes, routine);
  }

  void write_functions(const std::vector<size_t>& component) {
    for (const size_t index : component) callees_[index].function = linker_.add_function(unit_.function_name(index));
    // Each level of a recursion may pass through a set of overloads, which does not count as one.
    size_t of_function = 0;
    size_t of_overload_set = 0;
    Callee needs;
    for (const size_t index : component) {
      Writer writer(tables_, index, callees_, linker_.function(callees_[index].function));
      writer.write_function();
      size_t& own = program_.routines[index].kind == ir::Routine::Kind::overload_set ? of_overload_set : of_function;
      own = std::max(own, writer.own_stack_bytes());
      needs.stack_bytes = std::max(needs.stack_bytes, writer.stack_bytes());
      needs.unpaid_work = std::max(needs.unpaid_work, writer.unpaid_work());
    }
    if (unit_.calls().is_recursive(component[0]))
      needs.stack_bytes += (of_function + of_overload_set) * static_cast<size_t>(unit_.plan().nesting_limit() + 1);
    for (const size_t index : component)
      callees_[index] = {callees_[index].function, needs.stack_bytes, needs.unpaid_work};
  }

  void write_descriptor(int64_t sites) {
    struct stp_script descriptor {};
    point(descriptor.sites, sites);
    point(descriptor.globals, tables_.globals());
    linker_.write(descriptor_, bytes_of(descriptor));
    for (const emit::Fact& fact : emit::facts_of(unit_)) {
      linker_.write(descriptor_ + static_cast<int64_t>(fact.offset), bytes_of(fact.value).substr(0, fact.size));
      linker_.script().symbols[fmt::format("stp_script.{}", fact.member)] = fact.value;
    }
    for (const size_t global : emit::settable_globals(program_))
      linker_.script().symbols["global " + program_.globals[global].name] = tables_.description(global);
    for (const emit::Macro& macro : unit_.options().macros) linker_.script().symbols["macro " + macro.name] = 1;
  }

  /// The functions that the host calls, or makes programs of.
  void publish_entries() {
    std::set<std::string> prefixes{"stp_bpf_shared", "stp_bpf_host_", "stp_bpf_on_life"};
    for (const portable::Record& site : linker_.script().sites) prefixes.insert("stp_bpf_on_" + site.text("family"));
    const std::map<std::string, uint64_t>& facts = linker_.script().symbols;
    if (facts.at("stp_script.thread_bytes") != 0) prefixes.insert("stp_bpf_on_task_free");
    const auto is_of_tables = [](const std::string& entry) { return entry.starts_with("spile_tables="); };
    if (std::ranges::any_of(linker_.script().info, is_of_tables))
      prefixes.insert({"stp_bpf_on_mapping", "stp_bpf_on_target_"});
    if (facts.at("stp_script.asks_for_target_set") != 0 || prefixes.contains("stp_bpf_on_process") ||
        prefixes.contains("stp_bpf_on_uprobe"))
      prefixes.insert("stp_bpf_on_target_");
    if (prefixes.contains("stp_bpf_on_process")) prefixes.insert("stp_bpf_programs_");
    for (const portable::Record& site : linker_.script().sites) {
      if (!site.text("process").empty()) prefixes.insert("stp_bpf_programs_");
    }
    for (const portable::Record& anchor : linker_.script().anchors) {
      if (anchor.number("kind") == STP_ANCHOR_PROGRAM) prefixes.insert("stp_bpf_programs_");
    }
    for (const std::string& prefix : prefixes) {
      for (const std::string& name : linker_.runtime().symbols_like(prefix)) linker_.publish(name);
    }
  }

  const ir::Program& program_;
  emit::Unit unit_;
  Linker linker_;
  int64_t descriptor_;
  Tables tables_;
  std::vector<Callee> callees_;
  std::vector<Handler> handlers_;
  std::map<std::string, int64_t> handler_numbers_;
  size_t most_stack_bytes_ = 0;
  int64_t kernel_text_ = 0;
};

}  // namespace

portable::Script generate(const plan::Plan& plan, const emit::Options& options, const RuntimeObjects& runtime,
                          const Linker::Resolver& kernel_facts) {
  return Generator(plan, options, runtime, kernel_facts).run();
}

}  // namespace spile::bpf
