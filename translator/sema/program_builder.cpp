// Files, globals and probes. Functions are in function_table.cpp.
#include "sema/program_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "ir/build.hpp"
#include "ir/printer.hpp"
#include "sema/lowerer.hpp"
#include "sema/natives.hpp"

namespace spile::sema {
namespace {

constexpr size_t max_keys = 9;

std::string describe_shape(size_t key_count) {
  return key_count == 0 ? "as a scalar" : "as an array with " + count_of(key_count, "key");
}

/// The sites that would only repeat another's hit: the same event, by way of the same prologues and conditions.
std::set<const probes::DerivedProbe*> find_repeats(const std::vector<Resolution>& resolutions) {
  using Route = std::pair<std::string, std::vector<const void*>>;
  std::map<Route, std::pair<int, const probes::DerivedProbe*>> best;
  std::set<const probes::DerivedProbe*> repeats;
  for (const Resolution& resolution : resolutions) {
    for (const std::unique_ptr<probes::DerivedProbe>& site : resolution.sites) {
      const std::optional<probes::DerivedProbe::Event> event = site->event();
      if (!event) continue;
      Route route{event->key, {}};
      for (const PathStep& step : resolution.path) {
        if (step.point->condition) route.second.push_back(step.point);
        if (step.alias && &step != &resolution.path.back()) route.second.push_back(step.alias);
      }
      std::pair candidate{event->rank, static_cast<const probes::DerivedProbe*>(site.get())};
      const auto [held, is_new] = best.try_emplace(route, candidate);
      if (is_new) continue;
      if (candidate.first < held->second.first) std::swap(candidate, held->second);
      repeats.insert(candidate.second);
    }
  }
  return repeats;
}

}  // namespace

void Pointee::merge(const Pointee& other) {
  if (!failure) failure = other.failure;
  if (!other.object && !other.result_of && !other.is_ambiguous) return;
  const bool conflicts = object && other.object && object->type_name() != other.object->type_name();
  is_ambiguous = is_ambiguous || other.is_ambiguous || conflicts;
  if (!object) object = other.object;
  if (other.result_of) result_of = other.result_of;
}

ProgramBuilder::ProgramBuilder(library::Library& library, const probes::PatternTree& builtins, probes::Targets& targets,
                               const Options& options, Diagnostics& diagnostics, Functions contextual)
    : library_(library),
      targets_(targets),
      options_(options),
      diagnostics_(diagnostics),
      resolver_(library, builtins, targets, options, diagnostics),
      contextual_(std::move(contextual)) {}

void ProgramBuilder::build() {
  for (const ast::File* script : library_.scripts()) {
    use_file(script);
    for (const ast::Global& global : script->globals) add_global({script, &global});
  }
  const auto drain = [&] {
    for (lower_pending_functions(); !pending_files_.empty(); pending_files_.pop_front()) {
      const ast::File& file = *pending_files_.front();
      for (const ast::EmbeddedC& block : file.embedded) program_.embedded_blocks.push_back({block.code, block.where});
      for (const ast::Probe& probe : file.probes) add_probe(probe, file);
      lower_pending_functions();
    }
  };
  drain();
  // Functions that nothing calls are still checked.
  for (const ast::File* script : library_.scripts()) {
    for (const ast::Function& function : script->functions) {
      if (!contextual_.contains(&function)) add_function({script, &function}, nullptr);
    }
  }
  drain();
  declare_implicit_natives(program_, library_);

  for (size_t i = 0; i < global_states_.size(); i++) {
    const GlobalState& state = global_states_[i];
    program_.globals[i].keys.resize(state.key_count.value_or(state.is_declared_array ? 1 : 0), ir::Type::unknown);
  }
  // A script's embedded C may use what a tapset's defines.
  std::stable_partition(program_.embedded_blocks.begin(), program_.embedded_blocks.end(),
                        [](const ir::EmbeddedCode& block) { return !block.where.in_user_code(); });
}

void ProgramBuilder::use_file(const ast::File* file) {
  if (used_files_.insert(file).second) pending_files_.push_back(file);
}

size_t ProgramBuilder::add_global(const library::Definition<ast::Global>& definition) {
  const auto [entry, is_new] = global_indices_.try_emplace(definition.item, program_.globals.size());
  if (!is_new) return entry->second;
  use_file(definition.file);
  const ast::Global& declared = *definition.item;
  ir::Global global{{declared.name.text, declared.name.where, to_ir_type(declared.type)}};
  global.wraps = declared.wraps;
  global.capacity = declared.capacity;
  GlobalState state{std::nullopt, declared.name.where, declared.is_array};
  global.is_per_thread = declared.is_per_thread;
  if (global.is_per_thread) state.key_count = 0;
  if (declared.initial_value) {
    global.initial_value = lower_literal(*declared.initial_value);
    global.initial_value->where = declared.name.where;
    state.key_count = 0;
  }
  program_.globals.push_back(std::move(global));
  global_states_.push_back(std::move(state));
  return entry->second;
}

std::optional<size_t> ProgramBuilder::find_global(const std::string& name, const ast::File* from, bool in_function) {
  std::optional<library::Definition<ast::Global>> best;
  // A standard function's local must not become the script's global because their names happen to agree.
  const bool hides_users_globals = in_function && library_.is_standard(*from);
  for (const auto& definition : library_.globals(name)) {
    if (definition.file == from) return add_global(definition);
    if (library_.is_standard(*from) && library_.is_from_package(*definition.file)) continue;
    const bool is_users = definition.file->source->origin() == Origin::user;
    if (!definition.item->is_private && !best && !(is_users && hides_users_globals)) best = definition;
  }
  return best ? std::optional(add_global(*best)) : std::nullopt;
}

void ProgramBuilder::use_with_keys(size_t global, size_t key_count, const Location& where) {
  GlobalState& state = global_states_[global];
  const std::string& name = program_.globals[global].name;
  if (key_count > max_keys) {
    throw Error("too-many-keys", fmt::format("an array can have at most {} keys", max_keys), where,
                "join some of them into one string");
  }
  const bool contradicts_declaration = state.is_declared_array && key_count == 0;
  if (!state.key_count && !contradicts_declaration) {
    state.key_count = key_count;
    state.first_use = where;
  }
  if (state.key_count == key_count) return;
  const std::string other = state.key_count ? "used " + describe_shape(*state.key_count) : "declared as an array";
  throw Error({"inconsistent-arity",
               fmt::format("'{}' is used {} here, but is {} elsewhere", name, describe_shape(key_count), other),
               where,
               "every use of a global must have the same number of keys",
               {{fmt::format("it is {} here", other), state.first_use}}});
}

bool ProgramBuilder::is_known_scalar(size_t global) const {
  return global_states_[global].key_count == 0;
}

void ProgramBuilder::add_probe(const ast::Probe& probe, const ast::File& file) {
  const std::vector<Resolution>& resolutions = resolutions_.emplace_back(resolver_.resolve(probe, file));
  const std::set<const probes::DerivedProbe*> repeats = find_repeats(resolutions);
  for (const Resolution& resolution : resolutions) {
    for (const PathStep& step : resolution.path) use_file(step.file);
    const bool is_life = resolution.sites.at(0)->site().family().is_serial;
    const std::optional<size_t> condition = is_life ? std::nullopt : add_condition(resolution);
    std::optional<size_t> handler_for_all;
    std::unordered_map<std::string, size_t> handlers_by_text;

    for (const std::unique_ptr<probes::DerivedProbe>& site : resolution.sites) {
      size_t handler = handler_for_all.value_or(0);
      if (!handler_for_all || site->guard()) {
        handler = add_routine(is_life ? ir::Routine::Kind::life_handler : ir::Routine::Kind::handler, "probe",
                              probe.where, nullptr);
        program_.routines[handler].trail = trail_of(resolution.path);
        Lowerer lowerer(*this, handler, site.get());
        lowerer.lower_handler(probe, resolution.path);
        if (!lowerer.depends_on_site()) {
          handler_for_all = handler;
        } else if (resolution.sites.size() > 1) {
          const size_t made = handler;
          handler = handlers_by_text.try_emplace(ir::print_body(program_, program_.routines[made]), made).first->second;
          if (handler != made) program_.routines[made] = {ir::Routine::Kind::function};
        }
      }
      sites_.push_back(site.get());
      const ir::Site& row = site->site();
      program_.probes.push_back({row, resolution.name.empty() ? row.point : resolution.name,
                                 resolution.path.front().point->where, handler, condition});
      if (repeats.contains(site.get())) program_.probes.back().site.details = ir::NeverSite();
    }
  }
}

std::optional<size_t> ProgramBuilder::add_condition(const Resolution& resolution) {
  const auto has_condition = [](const PathStep& step) { return step.point->condition != nullptr; };
  if (std::none_of(resolution.path.begin(), resolution.path.end(), has_condition)) return std::nullopt;
  if (!program_.condition_updater) {
    program_.condition_updater = add_routine(ir::Routine::Kind::handler, "conditions", {}, nullptr);
  }
  ir::Node test = Lowerer(*this, *program_.condition_updater, nullptr).lower_conditions(resolution.path);
  program_.routines[*program_.condition_updater].body.operands.emplace_back(
      ir::Op::set_condition, ir::Type::none, program_.condition_count, ir::list(std::move(test)));
  return program_.condition_count++;
}

size_t ProgramBuilder::add_routine(ir::Routine::Kind kind, const std::string& name, const Location& where,
                                   const Use* use) {
  ir::Routine& routine = program_.routines.emplace_back(ir::Routine{kind, name, where});
  if (use) {
    routine.trail = {{fmt::format("in '{}', called here", name), use->where}};
    routine.first_caller = use->routine;
  }
  return program_.routines.size() - 1;
}

}  // namespace spile::sema
