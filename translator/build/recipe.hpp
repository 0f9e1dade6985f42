// The commands with which kbuild made the specimen module, kept so that other scripts can skip make.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

namespace spile::build {

/// The specimen's name fills the kernel's whole field, so any other name can be written over it.
constexpr std::string_view specimen_name = "stap_specimen_whose_name_is_replaced_in_every_script_xx";

/// Lines for the specimen's Kbuild. Older kernels do not record their call of objtool, so this writes it down.
constexpr const char* recording_rules = R"($(obj)/stap-script.o: $(obj)/objtool-command
$(obj)/objtool-command: private part-of-module := y
$(obj)/objtool-command:
	$(file >$@,$(subst $@,$(obj)/stap-script.o,$(cmd_objtool)))
)";

/// The command in one of kbuild's .cmd files. Nothing if there is none, or if make would have to expand it.
std::optional<std::string> recorded_command(const std::string& cmd_file_text);

/// The global symbols of an object file.
struct Symbols {
  std::set<std::string> defined, undefined;
};
Symbols read_symbols(std::string_view object);

struct Recipe {
  /// Reads what kbuild left in `directory` after building the specimen. Nothing if it is not in a form that we know.
  static std::optional<Recipe> record(const std::string& directory);
  static Recipe from_bytes(std::string_view bytes);
  std::string to_bytes() const;

  /// The same commands and files, for the module `name` in `new_directory`.
  Recipe adapted(const std::string& name, const std::string& new_directory) const;

  std::string directory;
  /// Shell commands, to be started in the kernel's build folder. The first makes script.o, and the second the module.
  std::string compile, link;
  /// The other objects of the last link, which describe the module to the kernel.
  std::map<std::string, std::string> objects;
  /// The symbols that script.o may use: the runtime's own, and those whose versions the objects record.
  std::set<std::string> available;
  /// What the specimen's runtime.o needs, once, before `link` can take it; often nothing. It is not saved.
  std::string finish_runtime;
};

}  // namespace spile::build
