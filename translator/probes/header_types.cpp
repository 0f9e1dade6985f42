#include "probes/header_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "base/subprocess.hpp"
#include "elf/flat_table.hpp"
#include "target/kernel_compiler.hpp"

namespace spile::probes {
namespace {

using debuginfo::Unavailable;

/// The compiler's name for the lines that evaluate a constant, and the section that gets its value.
const std::string constant_file = "@const";
const std::string constant_section = ".stp_constant";

class HeaderTypes : public Image {
 public:
  HeaderTypes(std::string object, std::string names, ir::Space space, const target::Workspace& workspace)
      : Image(workspace), names_(std::move(names)), file_(std::move(object), names_), space_(space) {}

  const target::Architecture& architecture() const override { return file_.architecture(); }
  ir::Space space() const override { return space_; }
  std::string description() const override { return names_; }
  std::string dwarf_advice() const override { return "name a header that defines the type"; }
  const target::SymbolTable& symbols() override { return no_symbols_; }
  ir::Node address_of(uint64_t /*address*/) override { throw Unavailable{"is only declared in a header"}; }
  ir::Node address_of_thread_local(ir::Node /*offset*/) override { return address_of(0); }
  std::optional<Refusal> refusal(uint64_t /*address*/, bool /*is_return*/) override {
    return Refusal{"is only in a header"};
  }

 private:
  const target::ElfFile* file_with_dwarf() override { return file_.has_dwarf() ? &file_ : nullptr; }

  std::string names_;
  target::ElfFile file_;
  ir::Space space_;
  target::SymbolTable no_symbols_;
};

/// The files that a makefile fragment names, one to a line, apart from those in `scratch`.
std::string files_named_in(const std::string& rules, const std::string& folder, const std::string& scratch) {
  std::set<std::string> files;
  for (const std::string& word : split(replace_all(rules, "\\ ", "\1"), " \t\n")) {
    const std::string path = replace_all(word.starts_with('/') ? word : folder + "/" + word, "\1", " ");
    if (is_regular_file(path) && !path.starts_with(scratch)) files.insert(path);
  }
  return join({files.begin(), files.end()}, "\n");
}

std::string stamps_of(std::string_view files) {
  std::string stamps;
  for (const std::string& path : split(files, "\n")) stamps += file_stamp(path) + "\n";
  return digest({stamps});
}

std::string first_error_in(const std::string& output) {
  for (const std::string& line : split(output, "\n")) {
    if (contains(line, "error") || contains(line, "***")) return line;
  }
  return std::string(trim(output));
}

/// That of a program's headers.
std::vector<std::string> compiler_for(const target::Architecture& architecture) {
  std::vector<std::string> words{
      target::tool_for(*target::architecture_of_machine(architecture.kernel_machine), "gcc")};
  if (!architecture.has_kernels()) words.emplace_back("-m32");
  return words;
}

/// The object, the headers that went into it, and their stamps. All are empty if only a constant's lines are at fault.
std::string compile(const std::string& source, const std::string& names, const target::KernelFiles* kernel,
                    const std::vector<std::string>& compiler, bool with_types) {
  const TemporaryDirectory scratch;
  const std::string stem = scratch.path() + "/types";
  write_file(stem + ".c", source);
  const std::string flags = with_types ? "-w -g -fno-eliminate-unused-debug-types" : "-w -g0";
  Command command{.words = compiler};
  command.words.insert(command.words.end(), {"-MD", "-c", stem + ".c", "-o", stem + ".o"});
  for (const std::string& flag : split(flags, " ")) command.words.push_back(flag);
  if (kernel) {
    write_file(scratch.path() + "/Kbuild", fmt::format("obj-m := types.o\nccflags-y := {} -I$(srctree)\n", flags));
    command = {.words = {"make", "-s", "-C", kernel->build_directory, "M=" + scratch.path(), "types.o"},
               .unset_variables = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL"}};
    for (const std::string& variable : target::choose_compiler(*kernel).make_variables) {
      command.words.push_back(variable);
    }
  }
  const Outcome outcome = run_captured(command);
  if (outcome.status != 0) {
    if (contains(outcome.output, constant_file + ":")) return pack({"", "", ""});
    throw Error("bad-header",
                fmt::format("cannot compile {}: {}", names,
                            replace_all(first_error_in(outcome.output), scratch.path() + "/", "")),
                "check the name, and list first any header that it needs: \"<first.h><second.h>\"");
  }
  const std::string rules = try_read_file(kernel ? scratch.path() + "/.types.o.cmd" : stem + ".d").value_or("");
  const std::string files = files_named_in(rules, kernel ? kernel->build_directory : ".", scratch.path());
  return pack({read_file(stem + ".o"), files, stamps_of(files)});
}

std::string describe(const std::vector<std::string>& headers, const target::KernelFiles* kernel) {
  return fmt::format("{}<{}>", kernel ? "kernel" : "", join(headers, "><"));
}

/// The object of the headers followed by `code`. With no code, it has their types.
std::string object_of(const std::vector<std::string>& headers, const std::string& code,
                      const target::KernelFiles* kernel, const target::Architecture& architecture,
                      const target::Workspace& workspace) {
  std::string source = kernel ? "#include <linux/types.h>\n" : "#define _GNU_SOURCE\n";
  for (const std::string& header : headers) {
    const bool is_plain =
        std::all_of(header.begin(), header.end(), [](unsigned char c) { return c >= ' ' && c != '\\' && c != '<'; });
    if (header.empty() || !is_plain) {
      throw Error("bad-header", fmt::format("{} is not the name of a header", c_quote(header)),
                  "write it as in an #include line");
    }
    source += fmt::format("#include <{}>\n", header);
  }
  source += code;

  const std::vector<std::string> compiler = compiler_for(architecture);
  const std::string key =
      "header-types-2-" + digest({source, kernel ? kernel->build_directory : "", kernel ? kernel->config() : "",
                                  environment_variable("CPATH"), environment_variable("C_INCLUDE_PATH"),
                                  join(compiler, " "), file_stamp(find_program(compiler[0]).value_or(""))});
  std::optional<Blob> entry = workspace.cache.load(key);
  if (!entry || unpack(entry->bytes()).at(2) != stamps_of(unpack(entry->bytes()).at(1))) {
    entry = Blob(compile(source, describe(headers, kernel), kernel, compiler, code.empty()));
    if (!unpack(entry->bytes()).at(0).empty()) workspace.cache.store(key, entry->bytes());
  }
  return std::string(unpack(entry->bytes()).at(0));
}

}  // namespace

std::unique_ptr<Image> compile_headers(const std::vector<std::string>& headers, const target::KernelFiles* kernel,
                                       const target::Architecture& architecture, const target::Workspace& workspace) {
  return std::make_unique<HeaderTypes>(object_of(headers, "", kernel, architecture, workspace),
                                       describe(headers, kernel), kernel ? ir::Space::kernel : ir::Space::user,
                                       workspace);
}

std::optional<int64_t> compile_constant(const std::string& name, const std::vector<std::string>& headers,
                                        const target::KernelFiles* kernel, const target::Architecture& architecture,
                                        const target::Workspace& workspace) {
  if (!is_identifier(name)) return std::nullopt;
  // Only an integer constant can be an enumerator's value.
  const std::string code = fmt::format(
      "#line 1 \"{0}\"\nenum {{ stp_check = ({1}) }};\n"
      "const long long stp_value __attribute__((used, section(\"{2}\"))) = ({1});\n",
      constant_file, name, constant_section);
  std::string object = object_of(headers, code, kernel, architecture, workspace);
  if (object.empty()) return std::nullopt;
  return target::record_at<int64_t>(target::ElfFile(std::move(object), name).contents(constant_section), 0);
}

}  // namespace spile::probes
