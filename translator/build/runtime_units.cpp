#include "build/runtime_units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>

#include "base/text.hpp"
#include "build/kernel_features.hpp"

namespace spile::build {
namespace {

constexpr std::array base_units{"core/whole-folder", "linux/whole-folder", "linux/transport/whole-folder"};
constexpr std::string_view punctuation = " \t\n()[]{}<>*&,;=!?:.+-|/\"";

/// Starting on a file costs kbuild about as much as compiling it, so a folder whose files are needed together is one
/// unit.
std::string unit_of(const std::string& stem) {
  const std::string folder = directory_name(stem);
  const bool is_by_file = folder.ends_with("/natives") || folder == "linux/probes" || stem == keeper_unit;
  return is_by_file ? stem : folder + "/whole-folder";
}

/// The symbol whose definition begins on this line, if any. The sources are formatted, so that starts in column 0.
std::string symbol_defined_on(const std::string& line) {
  if (line.empty() || !is_identifier(line.substr(0, 1)) || line.starts_with("static ")) return "";
  const bool only_declares = line.starts_with("extern ") || (line.ends_with(");") && !contains(line, "="));
  if (only_declares) return "";
  const std::vector<std::string> words = split(line, punctuation);
  if (words.size() > 1 && words[0].ends_with("_NATIVE")) return "stp_fn_" + words[1];
  const size_t end = line.find_first_of("(=;");
  const std::vector<std::string> declared = split(line.substr(0, end), punctuation);
  return end != std::string::npos && declared.size() > 1 && declared.back().starts_with("stp_") ? declared.back() : "";
}

/// A family and the support for programs are reached through the script's tables, and not by name.
std::vector<std::string> symbols_used_by(const std::string& script) {
  constexpr std::string_view family = "STP_FAMILY_";
  std::vector<std::string> symbols;
  for (const std::string& word : split(script, punctuation)) {
    if (word.starts_with("stp_")) symbols.push_back(word);
    if (word.starts_with(family))
      symbols.push_back(fmt::format("stp_{}_family", boost::to_lower_copy(word.substr(family.size()))));
    if (word == "spile_program" || word == "spile_tables") symbols.emplace_back("stp_userspace_start");
  }
  return symbols;
}

}  // namespace

RuntimeUnits::RuntimeUnits(const RuntimeSources& sources, const target::KernelSupport& support) {
  for (const std::string& stem : supported_stems(sources, support)) {
    const std::string name = unit_of(stem);
    Unit& unit = units_[name];
    unit.stems.push_back(stem);
    if (std::ranges::find(base_units, name) != base_units.end()) continue;
    const std::string& text = sources.files().at(stem + ".c");
    for (const std::string& word : split(text, punctuation)) {
      if (word.starts_with("stp_")) unit.mentions.insert(word);
    }
    for (const std::string& line : split(text, "\n")) units_by_symbol_[symbol_defined_on(line)] = name;
  }
}

RuntimeUnits::Names RuntimeUnits::all() const {
  Names names;
  for (const auto& [name, unit] : units_) names.insert(name);
  return names;
}

RuntimeUnits::Names RuntimeUnits::needed_for(const Job& job) const {
  if (!job.embedded.empty()) return all();
  Names needed(base_units.begin(), base_units.end());
  if (job.needs_keeper && units_.contains(keeper_unit)) needed.insert(keeper_unit);
  std::vector<std::string> pending = symbols_used_by(job.script);
  while (!pending.empty()) {
    const auto home = units_by_symbol_.find(pending.back());
    pending.pop_back();
    if (home == units_by_symbol_.end() || !needed.insert(home->second).second) continue;
    const Names& mentions = units_.at(home->second).mentions;
    pending.insert(pending.end(), mentions.begin(), mentions.end());
  }
  return needed;
}

RuntimeUnits::Names RuntimeUnits::outside(const Names& units) const {
  Names absent = all();
  for (const std::string& unit : units) absent.erase(unit);
  for (const auto& [symbol, unit] : units_by_symbol_) {
    if (!units.contains(unit)) absent.insert(symbol);
  }
  return absent;
}

bool RuntimeUnits::needs_any(const Job& job, const Names& absent) {
  if (!job.embedded.empty()) return !absent.empty();
  if (job.needs_keeper && absent.contains(keeper_unit)) return true;
  return std::ranges::any_of(symbols_used_by(job.script),
                             [&](const std::string& symbol) { return absent.contains(symbol); });
}

void RuntimeUnits::lay_out(const std::string& runtime_directory) const {
  for (const auto& [name, unit] : units_) {
    if (unit.stems.front() == name) continue;
    std::string text;
    for (const std::string& stem : unit.stems) text += fmt::format("#include \"{}.c\"\n", base_name(stem));
    write_file(fmt::format("{}/{}.c", runtime_directory, name), text);
  }
}

}  // namespace spile::build
