#include "bpf/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bpf/abi.hpp"
#include "ir/regex.hpp"

namespace spile::bpf {
namespace {

using ir::Type;

std::string string_bytes(const std::string& text) {
  std::string bytes = bytes_of(static_cast<uint32_t>(text.size())) + text;
  bytes.resize(STP_STRING_BYTES(text.size()));
  return bytes;
}

}  // namespace

Tables::Tables(emit::Unit& unit, Linker& linker)
    : unit_(unit), linker_(linker), places_(unit.program().globals.size()) {
  global_count_ = std::ranges::count(unit.program().globals, true, &ir::Global::is_used);
  descriptions_ = linker.reserve(global_count_ * sizeof(stp_global));
  for (size_t i = 0; i < places_.size(); i++) {
    if (!unit.program().globals[i].is_used) continue;
    add_storage(i);
    describe(i);
  }
}

void Tables::add_storage(size_t index) {
  const ir::Global& global = unit_.program().globals[index];
  const plan::GlobalFacts& facts = unit_.plan().facts(index);
  Places& places = places_[index];
  const bool is_string = global.keys.empty() && global.type == Type::string;
  if (!global.is_per_thread) places.storage = linker_.reserve(is_string ? unit_.string_bytes() : sizeof(int64_t));
  if (const std::optional<ir::Node>& value = global.initial_value; value && !global.is_per_thread)
    linker_.write(places.storage,
                  is_string ? string_bytes(unit_.cut_to_limit(value->text())) : bytes_of(value->number));
  if (facts.has_own_lock()) places.lock = linker_.reserve(STP_CACHE_LINE_BYTES, STP_CACHE_LINE_BYTES);
  std::string shapes;
  stp_u32 first_bucket = 0;
  for (const ir::Histogram& shape : facts.histograms) {
    const auto count = static_cast<stp_u32>(shape.bucket_count());
    shapes += bytes_of(stp_histogram_shape{shape.low, shape.step, first_bucket, count});
    first_bucket += count;
  }
  // The runtime finds a histogram's global by its address, so equal ones stay apart.
  places.histograms = linker_.reserve(shapes.size());
  linker_.write(places.histograms, shapes);
}

void Tables::describe(size_t index) {
  const ir::Global& global = unit_.program().globals[index];
  const plan::GlobalFacts& facts = unit_.plan().facts(index);
  const auto cache = [](const plan::ShareCache& shape) {
    return stp_cache_shape{static_cast<stp_u32>(shape.offset), static_cast<stp_u32>(shape.entry_count),
                           static_cast<stp_u32>(shape.entry_bytes)};
  };
  stp_global row{};
  point(row.name, text(global.name));
  point(row.storage, storage(index));
  point(row.histograms, places_[index].histograms);
  row.kind = global.type == Type::number ? STP_LONG : STP_AGGREGATE;
  if (global.type == Type::string) row.kind = STP_STRING;
  row.key_count = global.keys.size();
  row.string_keys = unit_.string_keys(index);
  row.capacity = global.keys.empty() ? 0 : global.capacity.value_or(unit_.options().limits.map_entries);
  row.histogram_count = facts.histograms.size();
  row.share_offset = facts.share_offset.value_or(0);
  row.has_shares = facts.share_offset || facts.element_cache.entry_count + facts.page_cache.entry_count > 0;
  row.capacity_is_declared = global.capacity.has_value();
  row.grows = unit_.grows(index);
  row.wraps = global.wraps;
  row.is_sorted = facts.is_sorted || global.is_reported;
  row.is_reported = global.is_reported;
  row.tracks_variance = facts.tracks_variance;
  row.tracks_percentiles = facts.tracks_percentiles;
  row.element_cache = cache(facts.element_cache);
  row.page_cache = cache(facts.page_cache);
  linker_.write(description(index), bytes_of(row));
}

int64_t Tables::description(size_t global) const {
  return descriptions_ + static_cast<int64_t>(unit_.global_position(global) * sizeof(stp_global));
}

int64_t Tables::histogram(size_t global, const ir::Histogram& shape) const {
  const std::vector<ir::Histogram>& shapes = unit_.plan().facts(global).histograms;
  return places_[global].histograms +
         (std::ranges::find(shapes, shape) - shapes.begin()) * int64_t{sizeof(stp_histogram_shape)};
}

std::pair<int64_t, int64_t> Tables::lock_uses(const plan::Locks& locks, bool takes_tally_lock) {
  std::string rows;
  const auto add = [&](int64_t lock, bool is_exclusive) {
    rows += bytes_of(lock) + bytes_of(int64_t{is_exclusive ? 1 : 0});
  };
  for (const auto& [global, is_exclusive] : locks.own) add(places_[global].lock, is_exclusive);
  if (takes_tally_lock) add(0, true);
  return {linker_.constant(rows), locks.own.size() + (takes_tally_lock ? 1 : 0)};
}

int64_t Tables::text(const std::string& text) const {
  return linker_.constant(text + '\0');
}

int64_t Tables::literal(const std::string& text) const {
  return linker_.constant(string_bytes(text));
}

int64_t Tables::format(const std::vector<ir::FormatPiece>& pieces) const {
  constexpr std::string_view flags_in_order = "-+ #0";
  std::string rows;
  for (const ir::FormatPiece& piece : pieces) {
    stp_format_piece row{};
    point(row.text, text(piece.text));
    row.text_length = piece.text.size();
    row.conversion = piece.conversion;
    for (const char flag : piece.flags) row.flags |= 1U << flags_in_order.find(flag);
    row.width = piece.width;
    row.precision = piece.precision;
    rows += bytes_of(row);
  }
  return linker_.constant(rows);
}

int64_t Tables::regex(const ir::Regex& regex) {
  const ir::Regex used = unit_.use_regex(regex);
  std::string steps;
  std::string sets;
  for (const ir::Regex::Instruction& step : used.instructions)
    steps += bytes_of(stp_regex_instruction{static_cast<stp_u16>(step.op), step.first, step.second});
  for (const ir::Regex::ByteSet& set : used.sets) sets += bytes_of(set);
  stp_regex row{.instruction_count = static_cast<stp_u32>(used.instructions.size()),
                .group_count = static_cast<stp_u32>(used.group_count)};
  point(row.instructions, linker_.constant(steps));
  point(row.sets, linker_.constant(sets));
  return linker_.constant(bytes_of(row));
}

int64_t Tables::anchor(const ir::Anchor& anchor) {
  const auto [entry, is_new] = anchors_.try_emplace(unit_.anchor(anchor), 0);
  if (!is_new) return entry->second;
  stp_anchor row{.kind = static_cast<stp_anchor_kind>(anchor.kind), .text_delta = anchor.text_delta};
  point(row.image, text(anchor.image));
  point(row.symbol, text(anchor.symbol));
  point(row.build_id, text(anchor.build_id));
  // The host puts its value in the word that follows.
  entry->second = linker_.reserve(sizeof row + sizeof(int64_t));
  linker_.write(entry->second, bytes_of(row));
  portable::Record record{.numbers = {{"self", entry->second},
                                      {"value_at", entry->second + int64_t{sizeof row}},
                                      {"kind", row.kind},
                                      {"is_in_init", anchor.is_in_init ? 1 : 0},
                                      {"build_id_offset", anchor.build_id_offset},
                                      {"offset_in_section", anchor.offset_in_section},
                                      {"text_delta", anchor.text_delta}},
                          .texts = {{"image", anchor.image},
                                    {"symbol", anchor.symbol},
                                    {"data_section", anchor.data_section},
                                    {"build_id", anchor.build_id}}};
  for (const auto& [offset, bytes, crc] : anchor.parts)
    record.texts["parts"] += fmt::format("{} {} {} ", offset, bytes, crc);
  linker_.script().anchors.push_back(std::move(record));
  return entry->second;
}

}  // namespace spile::bpf
