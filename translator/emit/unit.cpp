#include "emit/unit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "abi/sizes.h"
#include "base/text.hpp"
#include "ir/regex.hpp"

namespace spile::emit {
namespace {

using ir::Op;
using ir::Type;

constexpr int64_t default_recursion = 10;
/// Deeper chains of calls than this check the stack as they go.
constexpr int64_t longest_unchecked_chain = 16;
/// No kernel stack holds more calls than this, so there is no need for more frames.
constexpr int64_t deepest_in_kernel = 1000;

std::string format_flags(const std::string& flags) {
  constexpr std::array<std::pair<char, const char*>, 5> names{
      {{'-', "LEFT"}, {'+', "PLUS"}, {' ', "SPACE"}, {'#', "ALTERNATE"}, {'0', "ZERO"}}};
  std::vector<std::string> used;
  for (const auto& [flag, name] : names) {
    if (flags.find(flag) != std::string::npos) used.push_back(std::string("STP_FLAG_") + name);
  }
  return used.empty() ? "0" : join(used, " | ");
}

std::string anchor_row(const ir::Anchor& anchor) {
  constexpr std::array kinds{"STP_ANCHOR_KERNEL", "STP_ANCHOR_MODULE", "STP_ANCHOR_PROGRAM"};
  return fmt::format(
      "\t{{ .kind = {}, .image = {}, .symbol = {}, .layout_checksum = {:#x}ULL, .build_id = {}, "
      ".build_id_offset = {}, .text_delta = {} }},\n",
      kinds[static_cast<size_t>(anchor.kind)], c_quote(anchor.image), c_quote(anchor.symbol), anchor.layout_checksum,
      c_quote(anchor.build_id), c_number(anchor.build_id_offset), c_number(anchor.text_delta));
}

}  // namespace

int64_t number_field(const ir::Site& site, const std::string& name) {
  for (const ir::SiteField& field : site.fields) {
    if (field.name == name) return std::get<int64_t>(field.value);
  }
  return 0;
}

std::string c_number(int64_t value) {
  if (value == INT64_MIN) return "(-__LONG_LONG_MAX__ - 1)";
  return value < 0 ? fmt::format("({}LL)", value) : fmt::format("{}LL", value);
}

std::string c_statistic(ir::Statistic statistic) {
  constexpr std::array names{"STP_COUNT", "STP_SUM", "STP_MIN", "STP_MAX", "STP_AVERAGE", "STP_VARIANCE"};
  return names[static_cast<size_t>(statistic)];
}

const char* c_type(Type type) {
  return type == Type::string ? "const struct stp_string *" : "stp_s64 ";
}

std::string c_name(char kind, size_t index, const std::string& name) {
  std::string plain = name;
  std::erase_if(plain, [](char character) { return character == '$' || character == '@'; });
  return fmt::format("{}{}_{}", kind, index, plain);
}

std::string c_signature(const std::string& name, Type result, const std::string& extra,
                        const std::vector<std::string>& parameters) {
  std::vector<std::string> all{"struct stp_context *c"};
  if (!extra.empty()) all.push_back(extra);
  if (result == Type::string) all.emplace_back("struct stp_string *result");
  all.insert(all.end(), parameters.begin(), parameters.end());
  return fmt::format("{} {}({})", result == Type::number ? "stp_s64" : "void", name, join(all, ", "));
}

Unit::Unit(const ir::Program& program, const Options& options)
    : program_(program),
      options_(options),
      calls_(program),
      reach_(find_reach(program, calls_)),
      facts_(program.globals.size()) {
  size_t position = 0;
  for (const ir::Global& global : program.globals) global_positions_.push_back(global.is_used ? position++ : 0);
  for (const ir::Routine& routine : program.routines) {
    if (routine.is_used) ir::walk_routine(routine, [&](const ir::Node& node) { gather_facts(node); });
  }
  measure_calls();
  plan_sharing();
}

void Unit::plan_sharing() {
  if (!options_.is_module) return;  // A process has one thread.
  const std::vector<bool> is_tally = find_tallies(program_, reach_);
  for (size_t i = 0; i < facts_.size(); i++) {
    facts_[i].is_tally = is_tally[i];
    if (!is_tally[i] || !program_.globals[i].keys.empty()) continue;
    facts_[i].share_offset = share_bytes_;
    int64_t words = program_.globals[i].type == Type::aggregate ? STP_AGGREGATE_WORDS : 1;
    for (const ir::Histogram& shape : facts_[i].histograms) words += shape.bucket_count();
    share_bytes_ += static_cast<size_t>(words) * sizeof(int64_t);
  }
  for (size_t i = 0; i < reach_.size(); i++) {
    if (!reach_[i].is_concurrent()) continue;
    ir::for_each_access(program_.routines[i], [&](const ir::Access& access) {
      if (!access.is_global) return;
      if (access.writes || access.sorts) facts_[access.index].is_contended = true;
      if (is_tally[access.index] && reach_[i].from_rare) is_gathering_ = true;
    });
  }
}

unsigned Unit::string_keys(size_t global) const {
  const std::vector<Type>& keys = program_.globals[global].keys;
  unsigned mask = 0;
  for (size_t i = 0; i < keys.size(); i++) mask |= keys[i] == Type::string ? 1U << i : 0;
  return mask;
}

void Unit::gather_facts(const ir::Node& node) {
  if (node.op == Op::bucket || node.op == Op::histogram || node.op == Op::each_bucket) {
    std::vector<ir::Histogram>& shapes = facts_[node.operands[node.op == Op::each_bucket ? 2 : 0].index()].histograms;
    const auto& shape = node.get<ir::Histogram>();
    if (std::find(shapes.begin(), shapes.end(), shape) == shapes.end()) shapes.push_back(shape);
  } else if (node.op == Op::statistic && static_cast<ir::Statistic>(node.number) == ir::Statistic::variance) {
    facts_[node.operands[0].index()].tracks_variance = true;
  } else if (node.op == Op::each_element) {
    const auto& loop = node.get<ir::Loop>();
    if (loop.column != ir::Loop::unsorted) facts_[node.index()].is_sorted = true;
    if (loop.statistic == ir::Statistic::variance) facts_[node.index()].tracks_variance = true;
  } else if (node.op == Op::native) {
    const std::string& name = node.get<ir::Native>().script_name;
    reads_groups_ = reads_groups_ || name == "matched" || name == "ngroups";
  }
}

void Unit::measure_calls() {
  std::vector<int64_t> chain(program_.routines.size());
  for (const std::vector<size_t>& component : calls_.components()) {
    int64_t below = 0;
    for (const size_t routine : component) {
      for (const size_t callee : calls_.callees(routine)) below = std::max(below, chain[callee]);
      has_recursion_ = has_recursion_ || calls_.is_recursive(routine);
    }
    const int64_t length = below + static_cast<int64_t>(component.size());
    for (const size_t routine : component) chain[routine] = length;
    longest_chain_ = std::max(longest_chain_, length);
  }
  nesting_limit_ = options_.limits.nesting.value_or(longest_chain_ + default_recursion);
  if (options_.is_module) nesting_limit_ = std::min(nesting_limit_, deepest_in_kernel);
}

bool Unit::counts_nesting(size_t routine) const {
  const ir::Routine& function = program_.routines[routine];
  if (function.kind != ir::Routine::Kind::function) return false;
  const bool is_watched = has_recursion_ || options_.limits.nesting || longest_chain_ > longest_unchecked_chain;
  return calls_.is_recursive(routine) || (is_watched && function.where.in_user_code());
}

size_t Unit::string_bytes() const {
  constexpr size_t word = 8;
  const size_t length_and_text = sizeof(uint32_t) + static_cast<size_t>(options_.limits.string_bytes) - 1;
  return (length_and_text + word + word - 1) / word * word;
}

std::string Unit::histogram(size_t global, const ir::Histogram& shape) const {
  const std::vector<ir::Histogram>& shapes = facts_[global].histograms;
  return fmt::format("&histograms{}[{}]", global, std::find(shapes.begin(), shapes.end(), shape) - shapes.begin());
}

std::string Unit::intern(const char* prefix, const std::string& before, const std::string& after) {
  const auto [entry, is_new] =
      constant_names_.try_emplace(before + after, prefix + std::to_string(constant_names_.size()));
  if (is_new) constants_ += before + entry->second + after + ";\n";
  return entry->second;
}

std::string Unit::literal(const std::string& text) {
  return whole_literal(text.substr(0, options_.limits.string_bytes - 1));
}

std::string Unit::whole_literal(const std::string& text) {
  return "STP_STRING(" + intern("text", "STP_LITERAL(", ", " + c_quote(text) + ")") + ")";
}

std::string Unit::format(const std::vector<ir::FormatPiece>& pieces) {
  if (pieces.empty()) return "STP_NULL";
  std::string rows;
  for (const ir::FormatPiece& piece : pieces) {
    rows += fmt::format("\t{{ {}, {}, {}, {}, {}, {} }},\n", c_quote(piece.text), piece.text.size(),
                        piece.conversion != 0 ? fmt::format("'{}'", piece.conversion) : "0", format_flags(piece.flags),
                        piece.width, piece.precision);
  }
  return intern("format", "static const struct stp_format_piece ", "[] = {\n" + rows + "}");
}

std::string Unit::lookup(size_t global) {
  return intern("keys", "STP_DEFINE_LOOKUP(",
                fmt::format(", {}, {:#x})", program_.globals[global].keys.size(), string_keys(global)));
}

std::string Unit::regex(const ir::Regex& regex) {
  const size_t groups = reads_groups_ ? regex.group_count : 1;
  std::string steps;
  for (size_t i = 0; i < regex.instructions.size(); i++) {
    ir::Regex::Instruction step = regex.instructions[i];
    const bool saves_unread_group = step.op == ir::Regex::Op::save && step.first >= 2 * groups;
    if (saves_unread_group) step = {ir::Regex::Op::jump, static_cast<uint16_t>(i + 1)};
    steps += fmt::format(" {{ {}, {}, {} }},", static_cast<int>(step.op), step.first, step.second);
  }
  std::string sets;
  for (const ir::Regex::ByteSet& set : regex.sets) {
    sets += fmt::format(" {{ {{ {:#x}ULL, {:#x}ULL, {:#x}ULL, {:#x}ULL }} }},", set[0], set[1], set[2], set[3]);
  }
  largest_regex_ = std::max(largest_regex_, regex.instructions.size());
  most_groups_ = std::max(most_groups_, groups);
  const std::string step_table = intern("steps", "static const struct stp_regex_instruction ", "[] = {" + steps + " }");
  const std::string set_table =
      sets.empty() ? "STP_NULL" : intern("sets", "static const struct stp_byte_set ", "[] = {" + sets + " }");
  return "&" + intern("regex", "static const struct stp_regex ",
                      fmt::format(" = {{ {}, {}, {}, {} }}", step_table, set_table, regex.instructions.size(), groups));
}

std::string Unit::anchor(const ir::Anchor& anchor) {
  const auto [entry, is_new] = anchor_indices_.try_emplace({anchor.image, anchor.symbol}, anchors_.size());
  if (is_new) anchors_.push_back(&anchor);
  return fmt::format("&anchors[{}]", entry->second);
}

void Unit::declare(const ir::Native& native) {
  if (native.is_in_abi || !natives_.try_emplace(native.symbol, &native).second) return;
  std::vector<std::string> parameters;
  parameters.reserve(native.parameters.size());
  for (const Type type : native.parameters) parameters.emplace_back(trim(c_type(type)));
  constants_ += c_signature(native.symbol, native.result, "", parameters) + ";\n";
}

std::string Unit::constants() const {
  if (anchors_.empty()) return constants_;
  std::string text = constants_ + "static const struct stp_anchor anchors[] = {\n";
  for (const ir::Anchor* anchor : anchors_) text += anchor_row(*anchor);
  return text + "};\n";
}

}  // namespace spile::emit
