// Every definition that a script can name: its own, and those of the tapsets, which are parsed only when needed.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/cache.hpp"
#include "syntax/ast.hpp"
#include "syntax/preprocessor.hpp"

namespace spile::library {

enum class Kind { function, global, alias };

template <typename Item>
struct Definition {
  const ast::File* file;
  const Item* item;
};

struct Settings {
  /// The standard tapsets come last.
  std::vector<std::string> search_path;
  /// Where other packages put theirs, perhaps among SystemTap's own.
  std::vector<std::string> package_path;
  /// Changes whenever an answer of the environment could, apart from the script's arguments.
  std::string environment_key;
};

/// What the main script asks of the command line.
struct Interface {
  const SourceFile& source;
  const std::vector<syntax::ScriptOption>& options;
  bool reads_arguments;  ///< As $1, argv and the like.
};

struct Binding {
  std::vector<std::string> arguments;  ///< Without the options.
  size_t declared_arguments = 0;
  std::map<std::string, std::string> option_values;
};
using Binder = std::function<Binding(const Interface&)>;

class Library {
 public:
  Library(Settings settings, syntax::Environment environment, Sources& sources, const Cache& cache,
          Diagnostics& diagnostics);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  /// Parses one of the user's scripts. Its errors go to the diagnostics. Only the first may have `bind`.
  const ast::File& add_script(const std::string& name, std::string_view text, const Binder& bind = {});
  const std::vector<const ast::File*>& scripts() const { return scripts_; }
  /// Makes the tapsets' definitions visible. Call it after the scripts are added, so that theirs come first.
  void add_tapsets();
  /// Adds aliases that come from a table and not a file. `define` gives the text of one, when a script needs it.
  /// The `unlisted` ones answer only to their whole names: names() leaves them out, and so wildcards do.
  using AliasText = std::string (*)(const std::string& name);
  void add_generated_aliases(std::vector<std::string> names, const std::vector<std::string>& unlisted,
                             AliasText define);
  /// Call it last. What the standard tapsets define stays theirs, and so does each family of aliases, such as
  /// `syscall`.
  void add_packages_tapsets();

  std::vector<Definition<ast::Function>> functions(const std::string& name);
  std::vector<Definition<ast::Global>> globals(const std::string& name);
  /// `name` is dotted, as syntax::print gives it.
  std::vector<Definition<ast::Alias>> aliases(const std::string& name);
  /// Sorted. It parses nothing.
  std::vector<std::string_view> names(Kind kind, std::string_view prefix = {}) const;

  bool is_standard(const ast::File& file) const;
  bool is_from_package(const ast::File& file) const;

  /// The arguments, counted from 1, that nothing parsed so far has used.
  std::vector<size_t> unused_arguments() const;
  const syntax::Environment& environment() const { return environment_; }

 private:
  struct Unit {
    std::string path;
    const ast::File* file = nullptr;  ///< Null until it is parsed.
    bool depends_on_this_run = false;
    bool is_from_package = false;
    AliasText define = nullptr;  ///< Of a generated alias, whose name is `path`.
  };
  /// Where a name is defined: the unit, and the position among its items of that kind.
  struct Entry {
    size_t unit;
    size_t position;
  };
  struct Folder {
    std::vector<std::string> tapsets, macro_files;
  };

  using Index = std::map<Kind, std::map<std::string, std::vector<Entry>, std::less<>>>;

  bool is_standard_unit(size_t unit) const { return unit >= first_standard_unit_; }
  void add_folder(const Folder& folder, bool is_from_package);
  void load_macros(const std::string& path, syntax::Macros& macros, bool is_from_package);
  Folder list_folder(const std::string& path) const;
  const syntax::Macro* find_macro(const std::string& name);
  syntax::Preprocessed preprocess_with_options(const SourceFile& source, const Binder& bind);
  const ast::File& parse(const SourceFile& source, Diagnostics& diagnostics, bool& used_arguments,
                         const Binder& bind = {});
  const ast::File& load(Unit& unit);
  std::string make_index(size_t first_unit);
  void add_index(std::string_view index, size_t first_unit);
  void add_definitions(size_t unit);
  template <typename Item>
  std::vector<Definition<Item>> find(Kind kind, const std::string& name, std::vector<Item> ast::File::*items);

  Settings settings_;
  syntax::Environment environment_;
  Sources& sources_;
  const Cache& cache_;
  Diagnostics& diagnostics_;

  std::vector<Folder> folders_, package_folders_;
  std::string macro_stamps_;
  size_t first_standard_unit_ = 0;
  std::set<const ast::File*> files_from_packages_;
  std::optional<syntax::Macros> macros_;
  /// Those from a file that uses the script's arguments, and whether the file being parsed has named one.
  std::set<std::string> argument_macros_;
  bool met_argument_macro_ = false;
  std::deque<ast::File> files_;
  std::deque<Unit> units_;
  std::vector<const ast::File*> scripts_;
  Index index_;
  std::set<std::string> unlisted_aliases_;
  std::vector<bool> argument_is_used_;
};

}  // namespace spile::library
