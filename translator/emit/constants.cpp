// Unit's constants: strings, formats, regular expressions and anchors, each defined once.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "emit/unit.hpp"
#include "ir/regex.hpp"

namespace spile::emit {
namespace {

std::string format_flags(const std::string& flags) {
  constexpr std::array<std::pair<char, const char*>, 5> names{
      {{'-', "LEFT"}, {'+', "PLUS"}, {' ', "SPACE"}, {'#', "ALTERNATE"}, {'0', "ZERO"}}};
  std::vector<std::string> used;
  for (const auto& [flag, name] : names) {
    if (flags.find(flag) != std::string::npos) used.push_back(std::string("STP_FLAG_") + name);
  }
  return used.empty() ? "0" : join(used, " | ");
}

std::string file_parts(const ir::Anchor& anchor) {
  if (anchor.parts.empty()) return "";
  std::string rows;
  for (const auto& [offset, bytes, crc] : anchor.parts)
    rows += fmt::format(" {{ {}, {}, {:#x} }},", offset, bytes, crc);
  return fmt::format(", .parts = (const struct stp_file_part[]){{{} }}, .part_count = {}", rows, anchor.parts.size());
}

std::string data_section(const ir::Anchor& anchor) {
  if (anchor.data_section.empty()) return "";
  return fmt::format(", .data_section = {}, .offset_in_section = {}", c_quote(anchor.data_section),
                     anchor.offset_in_section);
}

std::string anchor_row(const ir::Anchor& anchor) {
  constexpr std::array kinds{"STP_ANCHOR_KERNEL", "STP_ANCHOR_MODULE", "STP_ANCHOR_PROGRAM"};
  return fmt::format(
      "\t{{ .kind = {}, .image = {}, .symbol = {}, .layout_checksum = {:#x}ULL, .build_id = {}, "
      ".build_id_offset = {}, .text_delta = {}{}{}{} }},\n",
      kinds[static_cast<size_t>(anchor.kind)], c_quote(anchor.image), c_quote(anchor.symbol), anchor.layout_checksum,
      c_quote(anchor.build_id), c_number(anchor.build_id_offset), c_number(anchor.text_delta),
      anchor.is_in_init ? ", .is_in_init = 1" : "", data_section(anchor), file_parts(anchor));
}

}  // namespace

std::string Unit::intern(const char* prefix, const std::string& before, const std::string& after) {
  const auto [entry, is_new] =
      constant_names_.try_emplace(before + after, prefix + std::to_string(constant_names_.size()));
  if (is_new) constants_ += before + entry->second + after + ";\n";
  return entry->second;
}

std::string Unit::cut_to_limit(const std::string& text) {
  if (static_cast<int64_t>(text.size()) >= options_.limits.string_bytes) cut_literals_++;
  return text.substr(0, options_.limits.string_bytes - 1);
}

std::string Unit::literal(const std::string& text) {
  return whole_literal(cut_to_limit(text));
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

ir::Regex Unit::use_regex(ir::Regex regex) {
  if ((plan_.needs() & ir::match_groups) == 0) regex.group_count = 1;
  for (size_t i = 0; i < regex.instructions.size(); i++) {
    ir::Regex::Instruction& step = regex.instructions[i];
    const bool saves_unread_group = step.op == ir::Regex::Op::save && step.first >= 2 * regex.group_count;
    if (saves_unread_group) step = {ir::Regex::Op::jump, static_cast<uint16_t>(i + 1)};
  }
  largest_regex_ = std::max(largest_regex_, regex.instructions.size());
  most_groups_ = std::max(most_groups_, regex.group_count);
  return regex;
}

std::string Unit::regex(const ir::Regex& whole) {
  const ir::Regex regex = use_regex(whole);
  std::string steps;
  for (const ir::Regex::Instruction& step : regex.instructions)
    steps += fmt::format(" {{ {}, {}, {} }},", static_cast<int>(step.op), step.first, step.second);
  std::string sets;
  for (const ir::Regex::ByteSet& set : regex.sets) {
    sets += fmt::format(" {{ {{ {:#x}ULL, {:#x}ULL, {:#x}ULL, {:#x}ULL }} }},", set[0], set[1], set[2], set[3]);
  }
  const std::string step_table = intern("steps", "static const struct stp_regex_instruction ", "[] = {" + steps + " }");
  const std::string set_table =
      sets.empty() ? "STP_NULL" : intern("sets", "static const struct stp_byte_set ", "[] = {" + sets + " }");
  return "&" + intern("regex", "static const struct stp_regex ",
                      fmt::format(" = {{ {}, {}, {}, {} }}", step_table, set_table, regex.instructions.size(),
                                  regex.group_count));
}

std::string Unit::anchor(const ir::Anchor& anchor) {
  // Containers may each have a file at one path, even of one build. Each file has one anchor, and no symbol.
  const std::string which =
      anchor.kind == ir::Anchor::Kind::program ? std::to_string(reinterpret_cast<uintptr_t>(&anchor)) : anchor.symbol;
  const auto [entry, is_new] = anchor_indices_.try_emplace({anchor.image, which}, anchors_.size());
  if (is_new) anchors_.push_back(&anchor);
  return fmt::format("&anchors[{}]", entry->second);
}

void Unit::declare(const ir::Native& native) {
  if (natives_.insert(native.name).second) constants_ += c_prototype(native) + "\n";
}

std::string Unit::constants() const {
  if (anchors_.empty()) return constants_;
  std::string text = constants_ + "static const struct stp_anchor anchors[] = {\n";
  for (const ir::Anchor* anchor : anchors_) text += anchor_row(*anchor);
  return text + "};\n";
}

}  // namespace spile::emit
