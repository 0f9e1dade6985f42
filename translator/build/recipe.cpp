#include "build/recipe.hpp"

#include <fmt/core.h>
#include <gelf.h>

#include "base/cache.hpp"
#include "base/text.hpp"

namespace spile::build {
namespace {

constexpr size_t fixed_parts = 4;

std::optional<std::string> command_for(const std::string& directory, const std::string& target) {
  return recorded_command(try_read_file(fmt::format("{}/.{}.cmd", directory, target)).value_or(""));
}

}  // namespace

std::optional<std::string> recorded_command(const std::string& cmd_file_text) {
  const std::string line = cmd_file_text.substr(0, cmd_file_text.find('\n'));
  const size_t assignment = line.find(" := ");
  if (assignment == std::string::npos || !(line.starts_with("cmd_") || line.starts_with("savedcmd_")))
    return std::nullopt;
  const std::string command(trim(std::string_view(line).substr(assignment + 4)));
  if (command.empty() || command.find_first_of("$#") != std::string::npos) return std::nullopt;
  return command;
}

Symbols read_symbols(std::string_view object) {
  std::string image(object);
  elf_version(EV_CURRENT);
  Elf* elf = elf_memory(image.data(), image.size());
  Symbols symbols;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (auto i = static_cast<int>(header.sh_info); gelf_getsym(table, i, &symbol); i++) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name) (symbol.st_shndx == SHN_UNDEF ? symbols.undefined : symbols.defined).insert(name);
    }
  }
  elf_end(elf);
  return symbols;
}

std::optional<Recipe> Recipe::record(const std::string& directory) {
  const std::string name(specimen_name);
  const std::optional<std::string> compile = command_for(directory, "stap-script.o");
  const std::optional<std::string> join_members = command_for(directory, name + ".o");
  const std::optional<std::string> finish = command_for(directory, name + ".ko");
  if (!compile || !join_members || !finish) return std::nullopt;

  // Newer kernels run their commands in the module's folder, and name its files from there.
  const bool is_relative = !contains(*compile, directory);
  const std::string prefix = is_relative ? "" : directory + "/";
  const std::string enter = is_relative ? fmt::format("cd {}\n", directory) : "";
  // kbuild first joins the members, in a link of its own. The last link takes them just as well.
  const std::string joined = fmt::format(" {}{}.o ", prefix, name);
  const std::string members = fmt::format(" {0}stap-script.o {0}stap-runtime.o ", prefix);
  if (!contains(*finish, joined)) return std::nullopt;
  Recipe recipe{directory, enter + *compile, enter + replace_all(*finish, joined, members)};
  // Some kernels run objtool on the linked module. Running it on each half spares going over the runtime for every
  // script. It seals the functions whose address a half does not take, and generated C only ever calls the runtime's.
  const size_t objtool_at = contains(*join_members, "/objtool ") ? join_members->find(';') : std::string::npos;
  if (objtool_at != std::string::npos) {
    const std::string objtool = join_members->substr(objtool_at + 1);
    recipe.compile += "\n" + replace_all(objtool, name + ".o", "stap-script.o");
    recipe.finish_runtime = enter + replace_all(objtool, name + ".o", "runtime.o");
  }

  const std::string module = read_file(fmt::format("{}/{}.ko", directory, name));
  const auto runs_objtool = [&] { return contains(recipe.compile + recipe.link, "/objtool "); };
  if (!runs_objtool()) recipe.compile += "\n" + try_read_file(directory + "/objtool-command").value_or("");
  if (!runs_objtool() && contains(module, ".orc_unwind_ip")) return std::nullopt;

  for (const std::string& word : split(*finish, " ;")) {
    const std::string file = base_name(word);
    if (word == prefix + file && file.ends_with(".o") && file != name + ".o")
      recipe.objects[file] = read_file(fmt::format("{}/{}", directory, file));
  }
  if (!contains(recipe.objects[name + ".mod.o"], name)) return std::nullopt;
  Symbols symbols = read_symbols(module);
  recipe.available = std::move(symbols.defined);
  recipe.available.merge(symbols.undefined);
  return recipe;
}

std::string Recipe::to_bytes() const {
  const std::string symbols = join({available.begin(), available.end()}, " ");
  std::vector<std::string_view> parts{directory, compile, link, symbols};
  for (const auto& [file, bytes] : objects) parts.insert(parts.end(), {file, bytes});
  return pack(parts);
}

Recipe Recipe::from_bytes(std::string_view bytes) {
  const std::vector<std::string_view> parts = unpack(bytes);
  const std::vector<std::string> symbols = split(parts.at(3), " ");
  Recipe recipe{
      std::string(parts[0]), std::string(parts[1]), std::string(parts[2]), {}, {symbols.begin(), symbols.end()}};
  for (size_t i = fixed_parts; i + 1 < parts.size(); i += 2) recipe.objects[std::string(parts[i])] = parts[i + 1];
  return recipe;
}

Recipe Recipe::adapted(const std::string& name, const std::string& new_directory) const {
  const auto adapt = [&](const std::string& text) {
    return replace_all(replace_all(text, directory, new_directory), specimen_name, name);
  };
  Recipe recipe{new_directory, adapt(compile), adapt(link), {}, available};
  std::string padded_name = name;
  padded_name.resize(specimen_name.size());
  for (const auto& [file, bytes] : objects)
    recipe.objects[adapt(file)] = replace_all(bytes, specimen_name, padded_name);
  return recipe;
}

}  // namespace spile::build
