#include "library/library.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "syntax/foreign_program.hpp"
#include "syntax/limits.hpp"
#include "syntax/parser.hpp"
#include "syntax/printer.hpp"

namespace spile::library {
namespace {

/// Names the tapset that holds argv and argc. It is made for each run.
constexpr const char* arguments_unit = "<arguments>";
/// In an index, in place of a kind: this file must be parsed on every run.
constexpr const char* always_parse = "!";

/// Tapsets keep what is specific to an architecture, a runtime or a kernel series in a folder of that name.
bool folder_applies(const std::string& name, const syntax::Environment& environment) {
  constexpr std::array others{"examples", "bpf",  "dyninst", "arm",   "arm64", "i386",      "i686",
                              "ia64",     "mips", "powerpc", "riscv", "s390",  "loongarch", "x86_64"};
  if (name == environment.architecture || (name == "bpf" && name == environment.runtime)) return true;
  if (std::find(others.begin(), others.end(), name) != others.end() || name.starts_with('.')) return false;
  const std::string first_part = name.substr(0, name.find('.'));
  if (first_part.find_first_not_of("0123456789") != std::string::npos) return true;
  const std::string release = environment.kernel_release();
  return release == name || release.starts_with(name + ".") || release.starts_with(name + "-");
}

/// staprun can set argc and argv_N for a module that was built earlier.
size_t argument_slots(const std::vector<std::string>& arguments) {
  return std::max<size_t>(arguments.size(), 32);
}

std::string arguments_tapset(const std::vector<std::string>& arguments) {
  std::string globals =
      fmt::format("global argc = {}\nglobal argv:string[{}]\n", arguments.size(), argument_slots(arguments));
  std::string copies;
  for (size_t number = 1; number <= argument_slots(arguments); number++) {
    globals +=
        fmt::format("global argv_{} = {}\n", number, c_quote(number <= arguments.size() ? arguments[number - 1] : ""));
    copies += fmt::format("  if (argc >= {0}) argv[{0}] = argv_{0}\n", number);
  }
  return globals + "probe begin(-0x8000000000000000) {\n" + copies + "}\n";
}

template <typename Visit>
void for_each_definition(const ast::File& file, const Visit& visit) {
  for (size_t i = 0; i < file.functions.size(); i++) visit(Kind::function, file.functions[i].name.text, i);
  for (size_t i = 0; i < file.globals.size(); i++) visit(Kind::global, file.globals[i].name.text, i);
  for (size_t i = 0; i < file.aliases.size(); i++) {
    for (const ast::ProbePoint& name : file.aliases[i].names) visit(Kind::alias, syntax::print(name.components), i);
  }
}

std::string stamps_of(const std::vector<std::string>& paths) {
  std::string stamps;
  for (const std::string& path : paths) stamps += fmt::format("{}\n{}\n", path, file_stamp(path));
  return stamps;
}

Diagnostic skipped_tapset(const std::string& path, Diagnostic cause) {
  return {"tapset-skipped", fmt::format("the tapset '{}' is skipped: {}", path, cause.message), cause.where,
          std::move(cause.hint), std::move(cause.notes)};
}

}  // namespace

Library::Library(Settings settings, syntax::Environment environment, Sources& sources, const Cache& cache,
                 Diagnostics& diagnostics)
    : settings_(std::move(settings)),
      environment_(std::move(environment)),
      sources_(sources),
      cache_(cache),
      diagnostics_(diagnostics),
      argument_is_used_(environment_.arguments.size() + 1) {
  environment_.library_macro = [this](const std::string& name) { return find_macro(name); };
  for (const std::string& path : settings_.search_path) folders_.push_back(list_folder(path));
  // The same file may be reached twice, as when -I names the standard tapsets. It then stays one of those.
  std::set<std::string> seen;
  const auto drop_repeats = [&](Folder& folder, const std::string& path) {
    const std::string real = real_path(path);
    const auto is_repeat = [&](const std::string& file) {
      return !seen.insert(real + file.substr(path.size())).second;
    };
    std::erase_if(folder.tapsets, is_repeat);
    std::erase_if(folder.macro_files, is_repeat);
    macro_stamps_ += stamps_of(folder.macro_files);
  };
  if (!folders_.empty()) drop_repeats(folders_.back(), settings_.search_path.back());
  for (size_t i = 0; i + 1 < folders_.size(); i++) drop_repeats(folders_[i], settings_.search_path[i]);
  for (const std::string& path : settings_.package_path) {
    if (!is_directory(path)) continue;
    Folder& folder = package_folders_.emplace_back(list_folder(path));
    // Only SystemTap itself installs files there, and they need its runtime.
    for (std::vector<std::string>* files : {&folder.tapsets, &folder.macro_files})
      std::erase_if(*files, [&](const std::string& file) { return file.starts_with(path + "/linux/"); });
    drop_repeats(folder, path);
  }
}

bool Library::is_from_package(const ast::File& file) const {
  return files_from_packages_.contains(&file);
}

bool Library::is_standard(const ast::File& file) const {
  if (folders_.empty() || file.source->origin() != Origin::library) return false;
  const std::vector<std::string>& standard = folders_.back().tapsets;
  return std::find(standard.begin(), standard.end(), file.source->name()) != standard.end();
}

Library::Folder Library::list_folder(const std::string& path) const {
  Folder folder;
  for (const std::string& name : list_directory(path)) {
    const std::string entry = fmt::format("{}/{}", path, name);
    if (name.ends_with(".stp")) {
      folder.tapsets.push_back(entry);
    } else if (name.ends_with(".stpm")) {
      folder.macro_files.push_back(entry);
    } else if (is_directory(entry) && folder_applies(name, environment_) &&
               real_path(entry).starts_with(real_path(path) + "/")) {
      const Folder inner = list_folder(entry);
      folder.tapsets.insert(folder.tapsets.end(), inner.tapsets.begin(), inner.tapsets.end());
      folder.macro_files.insert(folder.macro_files.end(), inner.macro_files.begin(), inner.macro_files.end());
    }
  }
  return folder;
}

void Library::load_macros(const std::string& path, syntax::Macros& macros, bool is_from_package) {
  try {
    const SourceFile& source = sources_.add(path, read_file(path, syntax::max_script_bytes), Origin::library);
    syntax::Preprocessed result = syntax::preprocess(source, environment_, sources_);
    if (!result.tokens.empty())
      throw Error("syntax", "a .stpm file may hold only macros", result.tokens[0].where, "move this to a .stp file");
    for (const auto& [name, macro] : result.macros) {
      if (!result.used_arguments.empty()) argument_macros_.insert(name);
    }
    macros.merge(result.macros);
  } catch (const Error& error) {
    if (!is_from_package) diagnostics_.warning(skipped_tapset(path, error.diagnostic()));
  }
}

const syntax::Macro* Library::find_macro(const std::string& name) {
  if (!macros_) {
    syntax::Macros& macros = macros_.emplace();
    for (const std::vector<Folder>* folders : {&folders_, &package_folders_}) {
      for (const Folder& folder : *folders) {
        for (const std::string& path : folder.macro_files) load_macros(path, macros, folders == &package_folders_);
      }
    }
  }
  met_argument_macro_ = met_argument_macro_ || argument_macros_.contains(name);
  const auto found = macros_->find(name);
  return found == macros_->end() ? nullptr : &found->second;
}

/// Which words are whose values is known only once every option is declared, so a script with any is read twice.
syntax::Preprocessed Library::preprocess_with_options(const SourceFile& source, const Binder& bind) {
  syntax::Environment environment = environment_;
  environment.option_values.emplace();
  syntax::Preprocessed first = syntax::preprocess(source, environment, sources_);
  const auto names_arguments = [](const syntax::Token& token) {
    return token.is("argc") || token.text().starts_with("argv");
  };
  Binding binding = bind(
      {source, first.options, !first.used_arguments.empty() || std::ranges::any_of(first.tokens, names_arguments)});
  if (first.options.empty()) return first;
  environment.arguments = environment_.arguments = std::move(binding.arguments);
  environment.option_values = std::move(binding.option_values);
  argument_is_used_.assign(environment_.arguments.size() + 1, false);
  std::fill_n(argument_is_used_.begin() + 1, binding.declared_arguments, true);
  return syntax::preprocess(source, environment, sources_);
}

const ast::File& Library::parse(const SourceFile& source, Diagnostics& diagnostics, bool& used_arguments,
                                const Binder& bind) {
  met_argument_macro_ = false;
  const syntax::Preprocessed preprocessed =
      bind ? preprocess_with_options(source, bind) : syntax::preprocess(source, environment_, sources_);
  for (const size_t number : preprocessed.used_arguments) argument_is_used_[number] = true;
  used_arguments = !preprocessed.used_arguments.empty() || met_argument_macro_;
  return files_.emplace_back(syntax::parse(source, preprocessed.tokens, environment_.guru_mode, diagnostics));
}

const ast::File& Library::add_script(const std::string& name, std::string_view text, const Binder& bind) {
  const SourceFile& source = sources_.add(name, text, Origin::user);
  Unit& unit = units_.emplace_back(Unit{name});
  try {
    unit.file = &parse(source, diagnostics_, unit.depends_on_this_run, bind);
  } catch (const Error& error) {
    // awk and bpftrace have a $1 too.
    const bool may_be_foreign = error.diagnostic().tag == "missing-argument";
    diagnostics_.error((may_be_foreign ? syntax::foreign_program(source) : std::nullopt).value_or(error.diagnostic()));
    unit.file = &files_.emplace_back(ast::File{&source});
  }
  add_definitions(units_.size() - 1);
  scripts_.push_back(unit.file);
  return *unit.file;
}

const ast::File& Library::load(Unit& unit) {
  if (unit.file) return *unit.file;
  const bool is_arguments = unit.path == arguments_unit;
  if (is_arguments) argument_is_used_.assign(argument_is_used_.size(), true);
  try {
    const std::string text = is_arguments  ? arguments_tapset(environment_.arguments)
                             : unit.define ? unit.define(unit.path)
                                           : read_file(unit.path, syntax::max_script_bytes);
    Diagnostics strict([](const Diagnostic& problem, bool /*is_error*/) { throw Error(problem); });
    unit.file = &parse(sources_.add(unit.path, text, Origin::library), strict, unit.depends_on_this_run);
  } catch (const Error& error) {
    if (!unit.is_from_package) diagnostics_.warning(skipped_tapset(unit.path, error.diagnostic()));
    unit.file = &files_.emplace_back();
    unit.depends_on_this_run = !unit.is_from_package;
  }
  if (unit.is_from_package) files_from_packages_.insert(unit.file);
  return *unit.file;
}

void Library::add_definitions(size_t unit) {
  for_each_definition(load(units_[unit]), [&](Kind kind, const std::string& name, size_t position) {
    index_[kind][name].push_back({unit, position});
  });
}

/// A line for each definition: the file's number, the kind, the position and the name.
std::string Library::make_index(size_t first_unit) {
  std::string index;
  for (size_t unit = first_unit; unit < units_.size(); unit++) {
    const ast::File& file = load(units_[unit]);
    if (units_[unit].depends_on_this_run) {
      index += fmt::format("{} {}\n", unit - first_unit, always_parse);
      continue;
    }
    for_each_definition(file, [&](Kind kind, const std::string& name, size_t position) {
      index += fmt::format("{} {} {} {}\n", unit - first_unit, static_cast<int>(kind), position, name);
    });
  }
  return index;
}

void Library::add_index(std::string_view index, size_t first_unit) {
  const auto take = [&](std::string_view ends) {
    const std::string_view field = index.substr(0, index.find_first_of(ends));
    index.remove_prefix(std::min(field.size() + 1, index.size()));
    return field;
  };
  const auto number = [](std::string_view digits) { return static_cast<size_t>(parse_integer(digits).value_or(0)); };
  while (!index.empty()) {
    const size_t unit = first_unit + number(take(" "));
    const std::string_view kind = take(" \n");
    if (kind == always_parse) {
      add_definitions(unit);
      continue;
    }
    const size_t position = number(take(" "));
    index_[static_cast<Kind>(number(kind))][std::string(take("\n"))].push_back({unit, position});
  }
}

void Library::add_folder(const Folder& folder, bool is_from_package) {
  const size_t first_unit = units_.size();
  std::vector<std::string> paths;
  for (const std::string& path : folder.tapsets) {
    // With `-I .`, the script itself is in the folder.
    const bool is_script = std::any_of(scripts_.begin(), scripts_.end(), [&](const ast::File* script) {
      return base_name(script->source->name()) == base_name(path) &&
             real_path(script->source->name()) == real_path(path);
    });
    if (is_script) continue;
    units_.push_back({.path = path, .is_from_package = is_from_package});
    paths.push_back(path);
  }
  if (paths.empty()) return;
  const std::string key = "tapsets-" + digest({program_identity(), settings_.environment_key, macro_stamps_,
                                               stamps_of(paths), is_from_package ? "package" : ""});
  add_index(cache_.load_or_make(key, [&] { return make_index(first_unit); }).bytes(), first_unit);
}

void Library::add_tapsets() {
  for (const Folder& folder : folders_) {
    first_standard_unit_ = units_.size();
    add_folder(folder, false);
  }
  units_.push_back({arguments_unit});
  index_[Kind::global]["argc"].push_back({units_.size() - 1, 0});
  index_[Kind::global]["argv"].push_back({units_.size() - 1, 1});
  for (size_t number = 1; number <= argument_slots(environment_.arguments); number++)
    index_[Kind::global][fmt::format("argv_{}", number)].push_back({units_.size() - 1, 1 + number});
}

void Library::add_packages_tapsets() {
  if (package_folders_.empty()) return;
  const size_t first_unit = units_.size();
  const Index own = std::exchange(index_, {});
  for (const Folder& folder : package_folders_) add_folder(folder, true);
  const Index offered = std::exchange(index_, own);
  std::set<std::string_view> families;
  for (const std::string_view alias : names(Kind::alias)) {
    if (is_standard_unit(index_[Kind::alias].find(alias)->second.back().unit))
      families.insert(alias.substr(0, alias.find('.')));
  }
  for (const auto& [kind, definitions] : offered) {
    const bool is_alias = kind == Kind::alias;
    for (const auto& [name, entries] : definitions) {
      if (is_alias && families.contains(name.substr(0, name.find('.')))) continue;
      std::vector<Entry>& known = index_[kind][name];
      const bool is_hidden = std::ranges::any_of(known, [&](const Entry& entry) {
        return entry.unit < first_unit && (is_alias || is_standard_unit(entry.unit));
      });
      if (!is_hidden) known.insert(known.end(), entries.begin(), entries.end());
    }
  }
}

void Library::add_generated_aliases(std::vector<std::string> names, const std::vector<std::string>& unlisted,
                                    AliasText define) {
  for (const std::string& name : unlisted) {
    if (!index_[Kind::alias].contains(name)) unlisted_aliases_.insert(name);
  }
  names.insert(names.end(), unlisted_aliases_.begin(), unlisted_aliases_.end());
  for (std::string& name : names) {
    index_[Kind::alias][name].push_back({units_.size(), 0});
    units_.push_back({.path = std::move(name), .define = define});
  }
}

template <typename Item>
std::vector<Definition<Item>> Library::find(Kind kind, const std::string& name, std::vector<Item> ast::File::*items) {
  std::vector<Definition<Item>> found;
  const auto entries = index_[kind].find(name);
  if (entries == index_[kind].end()) return found;
  for (const Entry& entry : entries->second) {
    const ast::File& file = load(units_[entry.unit]);
    if (entry.position < (file.*items).size()) found.push_back({&file, &(file.*items)[entry.position]});
  }
  return found;
}

std::vector<Definition<ast::Function>> Library::functions(const std::string& name) {
  return find(Kind::function, name, &ast::File::functions);
}

std::vector<Definition<ast::Global>> Library::globals(const std::string& name) {
  return find(Kind::global, name, &ast::File::globals);
}

std::vector<Definition<ast::Alias>> Library::aliases(const std::string& name) {
  return find(Kind::alias, name, &ast::File::aliases);
}

std::vector<std::string_view> Library::names(Kind kind, std::string_view prefix) const {
  std::vector<std::string_view> result;
  const auto of_kind = index_.find(kind);
  if (of_kind == index_.end()) return result;
  for (auto at = of_kind->second.lower_bound(prefix); at != of_kind->second.end() && at->first.starts_with(prefix);
       ++at) {
    if (kind != Kind::alias || !unlisted_aliases_.contains(at->first)) result.emplace_back(at->first);
  }
  return result;
}

std::vector<size_t> Library::unused_arguments() const {
  std::vector<size_t> unused;
  for (size_t number = 1; number < argument_is_used_.size(); number++) {
    if (!argument_is_used_[number]) unused.push_back(number);
  }
  return unused;
}

}  // namespace spile::library
