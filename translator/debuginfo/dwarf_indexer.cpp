// Makes a DwarfIndex in one pass over all of a file's entries.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <numeric>
#include <set>
#include <unordered_set>

#include "base/cache.hpp"
#include "base/text.hpp"
#include "debuginfo/dwarf_code.hpp"
#include "debuginfo/dwarf_entry.hpp"
#include "debuginfo/dwarf_index.hpp"
#include "debuginfo/dwarf_types.hpp"
#include "elf/dwarf_package.hpp"
#include "elf/flat_table.hpp"
#include "target/abi.hpp"

namespace spile::debuginfo {
namespace {

using Unit = DwarfIndex::Unit;
using Function = DwarfIndex::Function;
using Instance = DwarfIndex::Instance;
using Global = DwarfIndex::Global;
using Reference = DwarfIndex::Reference;

bool is_c_family(int language) {
  constexpr std::array languages = {DW_LANG_C89,
                                    DW_LANG_C,
                                    DW_LANG_C99,
                                    DW_LANG_C11,
                                    DW_LANG_C_plus_plus,
                                    DW_LANG_C_plus_plus_03,
                                    DW_LANG_C_plus_plus_11,
                                    DW_LANG_C_plus_plus_14};
  return std::find(languages.begin(), languages.end(), language) != languages.end();
}

bool is_c(int language) {
  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11;
}

/// gcc gives the call of a split-off tail the place of the function's own name.
bool is_tail_of(const Entry& inlined, const Entry& caller) {
  return inlined.number(DW_AT_call_line) == inlined.number(DW_AT_decl_line) &&
         inlined.number(DW_AT_call_column) == inlined.number(DW_AT_decl_column) &&
         inlined.origin().identity() == caller.origin().identity();
}

class Indexer {
 public:
  explicit Indexer(const target::ElfFile& file) : file_(file), abi_(target::abi_of(file.architecture())) {
    if (abi_.most_undescribed_bytes > 0 || !abi_.describes_thread_locals)
      symbols_ = target::SymbolTable(file.symbols());
  }

  std::string run() {
    add_units(file_.dwarf(), Unit::Home::main);
    if (Dwarf* shared = dwarf_getalt(file_.dwarf())) add_units(shared, Unit::Home::shared_file);
    group_instances();
    for (size_t i = 0; i < globals_.size(); i++) globals_[i].scope = scope_of(global_origins_[i]);
    sort_by_name(globals_);
    sort_by_name(types_);
    using target::bytes_of;
    return pack({bytes_of(units_), bytes_of(functions_), bytes_of(instances_), bytes_of(ranges_), bytes_of(globals_),
                 bytes_of(types_), strings_.bytes()});
  }

 private:
  /// What surrounds an entry.
  struct Context {
    uint32_t scope = 0;
    const Entry* function = nullptr;  ///< The innermost one with code.
    uint32_t outer_offset = 0;
    bool is_in_function = false;
    int depth = 0;
  };

  void add_units(Dwarf* dwarf, Unit::Home home) {
    Dwarf_CU* unit = nullptr;
    Dwarf_Half version = 0;
    uint8_t type = 0;
    Dwarf_Die root;
    Dwarf_Die inner;
    int status = 0;
    while ((status = dwarf_get_units(dwarf, unit, &unit, &version, &type, &root, &inner)) == 0) {
      if (!root.addr || dwarf_tag(&root) == DW_TAG_invalid) {
        units_.push_back({.home = Unit::Home::nowhere});
      } else if (type == DW_UT_skeleton && !inner.addr) {
        const std::string path = source_path(Entry(root), target::split_file_name(&root));
        units_.push_back({.path = strings_.add(path), .home = Unit::Home::nowhere});
      } else if (type == DW_UT_skeleton) {
        add_unit(Entry(inner), Unit::Home::split_file, dwarf_dieoffset(&root));
      } else {
        add_unit(Entry(root), type == DW_UT_type && version < 5 ? Unit::Home::type_section : home, 0);
      }
    }
    if (status < 0) throw file_.damaged(fmt::format("its DWARF cannot be read ({})", dwarf_errmsg(-1)));
  }

  void add_unit(const Entry& root, Unit::Home home, uint64_t skeleton) {
    const int language = dwarf_srclang(root.die());
    has_scopes_ = !is_c(language);
    units_.push_back({dwarf_dieoffset(root.die()), skeleton, strings_.add(source_path(root, root.name())), home, false,
                      contains(root.text(DW_AT_producer), "clang"), is_c_family(language)});
    add_children(root, {});
  }

  void add_children(const Entry& parent, Context context) {
    if (++context.depth > max_entry_depth) return;
    for (std::optional<Entry> entry = parent.first_child(); entry; entry = entry->next_sibling()) {
      switch (const int tag = entry->tag()) {
        case DW_TAG_subprogram:
        case DW_TAG_inlined_subroutine: add_function(*entry, context); break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block: add_children(*entry, context); break;
        case DW_TAG_namespace:
        case DW_TAG_module: add_scope(*entry, context); break;
        case DW_TAG_formal_parameter:
        case DW_TAG_variable: add_variable(*entry, context); break;
        case DW_TAG_member:
          if (entry->has_own(DW_AT_declaration)) note_scope(*entry, context);
          break;
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
          add_type(*entry, tag, context);
          if (has_scopes_) add_scope(*entry, context);
          break;
        case DW_TAG_enumeration_type:
        case DW_TAG_typedef:
        case DW_TAG_base_type: add_type(*entry, tag, context); break;
        default: break;
      }
    }
  }

  void add_scope(const Entry& entry, Context context) {
    const std::string name = entry.name();
    if (!name.empty())
      context.scope = strings_.add(context.scope == 0 ? name : strings_.at(context.scope) + ("::" + name));
    add_children(entry, context);
  }

  void note_scope(const Entry& entry, const Context& context) {
    if (context.scope != 0) scopes_[entry.identity()] = context.scope;
  }

  uint32_t scope_of(const Entry& origin) const {
    const auto found = scopes_.find(origin.identity());
    return found == scopes_.end() ? 0 : found->second;
  }

  Reference reference_to(const Entry& entry) const {
    return {static_cast<uint32_t>(units_.size() - 1),
            static_cast<uint32_t>(dwarf_dieoffset(entry.die()) - units_.back().offset)};
  }

  /// Every unit repeats the names of its headers, but they all point into one table of strings.
  uint32_t intern(const char* name) {
    const auto [known, is_new] = interned_.try_emplace(name);
    if (is_new) known->second = strings_.add(name);
    return known->second;
  }

  /// Code that the linker dropped keeps its entries, at address 0 or -1.
  bool is_code(uint64_t address) const {
    const target::Section* section = file_.section_at(address);
    return section != nullptr && section->is_code();
  }

  /// Where calls arrive, for a function whose DWARF starts at `described`.
  uint64_t start_of_function(uint64_t described) const {
    const std::optional<target::Symbol> symbol = symbols_.function_containing(described);
    return symbol && described - symbol->address <= abi_.most_undescribed_bytes ? symbol->address : described;
  }

  void add_function(const Entry& entry, Context context) {
    note_scope(entry, context);
    if (context.is_in_function && has_scopes_ && entry.tag() == DW_TAG_subprogram) nested_.insert(entry.identity());
    if (entry.has_own(DW_AT_declaration)) return;
    context.is_in_function = true;
    // clang describes calls only when it optimises.
    if (units_.back().is_from_clang && (entry.has_own(DW_AT_call_all_calls) || entry.has_own(DW_AT_GNU_all_call_sites)))
      units_.back().is_optimised = true;
    const std::optional<uint64_t> address = entry.entry_address();
    const bool is_inlined = entry.tag() == DW_TAG_inlined_subroutine;
    if (address && is_code(*address) && (!is_inlined || context.function)) {
      const Reference reference = reference_to(entry);
      if (!is_inlined) context.outer_offset = reference.offset;
      const Entry abstract = entry.own_reference(DW_AT_abstract_origin).value_or(entry);
      const auto [known, is_new] = abstract_numbers_.try_emplace(abstract.identity(), abstracts_.size());
      if (is_new) abstracts_.push_back(abstract);
      if (is_new && !abstract.attribute(DW_AT_decl_line)) unplaced_.emplace(abstract.identity(), entry);
      instances_.push_back({is_inlined ? *address : start_of_function(*address), reference, context.outer_offset,
                            known->second, is_inlined && is_tail_of(entry, *context.function)});
      if (!is_inlined) add_ranges(entry);
      context.function = &entry;
    } else if (!is_inlined) {
      context.function = nullptr;
    }
    add_children(entry, context);
  }

  void add_ranges(const Entry& function) {
    for (AddressRange range : function.ranges()) {
      if (range.start == function.entry_address()) range.start = instances_.back().address;
      ranges_.push_back(
          {range.start, static_cast<uint32_t>(range.end - range.start), static_cast<uint32_t>(instances_.size() - 1)});
    }
  }

  /// Even unoptimised, LLVM gives lists for objects that are passed by their addresses, and in inlined functions.
  bool shows_optimisation(const Entry& variable, const Context& context) const {
    if (!has_location_list(variable)) return false;
    if (!units_.back().is_from_clang) return true;
    const std::optional<Entry> type = variable.reference(DW_AT_type);
    Dwarf_Die plain;
    return variable.tag() == DW_TAG_formal_parameter && context.function != nullptr &&
           context.function->tag() == DW_TAG_subprogram && type && dwarf_peel_type(type->die(), &plain) == 0 &&
           kind_of_tag(dwarf_tag(&plain)) != Type::Kind::structure;
  }

  bool is_undescribed_thread_local(const Entry& variable) const {
    if (abi_.describes_thread_locals || variable.has_own(DW_AT_declaration) || !file_.segment(PT_TLS)) return false;
    // In C++ the symbol of a private one is mangled, and DWARF does not say how.
    return has_scopes_ || std::ranges::any_of(symbols_.named(variable.name()), [](const target::Symbol& symbol) {
             return symbol.kind == target::SymbolKind::thread_local_object;
           });
  }

  void add_variable(const Entry& entry, const Context& context) {
    if (context.is_in_function) {
      if (!units_.back().is_optimised && shows_optimisation(entry, context)) units_.back().is_optimised = true;
      return;
    }
    note_scope(entry, context);
    const uint32_t name = intern(entry.name());
    Global::Kind kind = Global::Kind::declaration;
    if (entry.has_own(DW_AT_location) || entry.has_own(DW_AT_const_value) || is_undescribed_thread_local(entry)) {
      kind = entry.flag(DW_AT_external) ? Global::Kind::external : Global::Kind::local;
    } else if (!declared_.insert(name).second) {
      return;
    }
    globals_.push_back({name, 0, reference_to(entry), kind});
    global_origins_.push_back(entry.origin());
  }

  void add_type(const Entry& entry, int tag, const Context& context) {
    if (entry.has_own(DW_AT_declaration) || (!entry.has_own(DW_AT_name) && !entry.has_own(DW_AT_specification))) return;
    const uint32_t name = intern(entry.name());
    const uint32_t scope = has_scopes_ && entry.has_own(DW_AT_specification) ? scope_of(entry.origin()) : context.scope;
    const Type::Kind kind = kind_of_tag(tag);
    // Structures of one name are told apart by their size, as comparing their members would take far longer.
    std::vector<int>& sizes = typed_[static_cast<size_t>(kind)][uint64_t{scope} << 32 | name];
    const int size = kind == Type::Kind::structure || kind == Type::Kind::union_type ? dwarf_bytesize(entry.die()) : 0;
    if (std::find(sizes.begin(), sizes.end(), size) != sizes.end()) return;
    sizes.push_back(size);
    types_.push_back({name, scope, reference_to(entry), kind});
  }

  template <typename Record>
  void sort_by_name(std::vector<Record>& records) const {
    std::stable_sort(records.begin(), records.end(), [&](const Record& a, const Record& b) {
      return std::strcmp(strings_.at(a.name), strings_.at(b.name)) < 0;
    });
  }

  Function describe(const Entry& abstract) {
    const auto unplaced = unplaced_.find(abstract.identity());
    const SourceLine start = unplaced != unplaced_.end()
                                 ? first_line_of(unplaced->second)
                                 : SourceLine{abstract.declaration_file(),
                                              static_cast<uint32_t>(abstract.number(DW_AT_decl_line).value_or(0))};
    const auto [path, is_new] = paths_.try_emplace(start.file);
    if (is_new && start.file) path->second = strings_.add(source_path(abstract.unit(), start.file));
    return {intern(abstract.name()), scope_of_function(abstract), path->second, start.line};
  }

  /// rustc puts a method in a scope such as "{impl#0}", and names its type only in the symbol.
  uint32_t scope_of_function(const Entry& abstract) {
    const uint32_t scope = scope_of(abstract.origin());
    if (!contains(strings_.at(scope), "{impl#")) return scope;
    const std::string path = ScopedName::parse(target::demangled_name(abstract.text(DW_AT_linkage_name))).scope;
    return path.empty() || contains(path, "$") ? scope : strings_.add(path);
  }

  /// A lambda or a method of a local class, whose text lies within another function's.
  bool is_nested(const Entry& abstract) const {
    return nested_.contains(abstract.origin().identity()) || unplaced_.contains(abstract.identity()) ||
           std::string_view(abstract.name()).starts_with("operator()");
  }

  /// Until now an instance's function is a number in abstracts_, where each unit has its own copy of a header's.
  void group_instances() {
    const auto key = [](const Function& f) { return std::array{f.name, f.scope, f.file, f.line}; };
    std::vector<Function> described;
    std::map<std::array<uint32_t, 4>, uint32_t> numbers;
    std::set<std::pair<uint32_t, uint32_t>> starts;
    for (const Entry& abstract : abstracts_) {
      const Function& function = described.emplace_back(describe(abstract));
      if (!numbers.try_emplace(key(function)).second) continue;
      functions_.push_back(function);
      if (!is_nested(abstract)) starts.emplace(function.file, function.line);
    }
    for (Function& function : functions_) {
      const auto next = starts.upper_bound({function.file, function.line});
      function.line_limit = next != starts.end() && next->first == function.file ? next->second : UINT32_MAX;
    }
    sort_by_name(functions_);
    for (uint32_t i = 0; i < functions_.size(); i++) numbers[key(functions_[i])] = i;
    for (Instance& instance : instances_) instance.function = numbers[key(described[instance.function])];

    std::vector<uint32_t> order(instances_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [&](uint32_t i) {
      return std::tuple(uint32_t{instances_[i].function}, instances_[i].address, i);
    };
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return rank(a) < rank(b); });
    std::vector<Instance> sorted;
    std::vector<uint32_t> new_positions(order.size());
    for (const uint32_t old : order) {
      Function& function = functions_[instances_[old].function];
      if (function.instance_count++ == 0) function.first_instance = sorted.size();
      new_positions[old] = sorted.size();
      sorted.push_back(instances_[old]);
    }
    instances_ = std::move(sorted);
    for (DwarfIndex::CodeRange& range : ranges_) range.instance = new_positions[range.instance];
    std::stable_sort(ranges_.begin(), ranges_.end(),
                     [](const auto& a, const auto& b) { return a.address < b.address; });
  }

  const target::ElfFile& file_;
  const target::Abi& abi_;
  /// Empty where the DWARF needs no help from them.
  target::SymbolTable symbols_;
  bool has_scopes_ = false;

  target::StringPool strings_;
  std::vector<Unit> units_;
  std::vector<Function> functions_;
  std::vector<Instance> instances_;
  std::vector<DwarfIndex::CodeRange> ranges_;
  std::vector<Global> globals_;
  std::vector<DwarfIndex::NamedType> types_;

  std::vector<Entry> abstracts_;
  std::vector<Entry> global_origins_;
  std::unordered_map<const void*, uint32_t> abstract_numbers_;
  std::unordered_map<const void*, uint32_t> scopes_;
  std::unordered_map<const char*, uint32_t> interned_;
  std::unordered_map<const char*, uint32_t> paths_;
  /// A copy of each function that has no place of declaration, as a lambda or an OpenMP region may not.
  std::unordered_map<const void*, Entry> unplaced_;
  std::unordered_set<const void*> nested_;
  std::unordered_set<uint32_t> declared_;
  std::array<std::unordered_map<uint64_t, std::vector<int>>, static_cast<size_t>(Type::Kind::other) + 1> typed_;
};

}  // namespace

std::string DwarfIndex::build(const target::ElfFile& file) {
  return Indexer(file).run();
}

}  // namespace spile::debuginfo
