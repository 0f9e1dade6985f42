#include "probes/header_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "base/subprocess.hpp"

namespace spile::probes {
namespace {

using debuginfo::Unavailable;

class HeaderTypes : public Image {
 public:
  HeaderTypes(std::string object, std::string names, ir::Space space, const target::Workspace& workspace)
      : Image(workspace), names_(std::move(names)), file_(std::move(object), names_), space_(space) {}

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

/// The object, the headers that went into it, and their stamps.
std::string compile(const std::string& source, const std::string& names, const target::KernelFiles* kernel) {
  const TemporaryDirectory scratch;
  const std::string stem = scratch.path() + "/types";
  write_file(stem + ".c", source);
  Command command{
      .words = {"gcc", "-g", "-fno-eliminate-unused-debug-types", "-w", "-MD", "-c", stem + ".c", "-o", stem + ".o"}};
  if (kernel) {
    write_file(scratch.path() + "/Kbuild",
               "obj-m := types.o\nccflags-y := -g -fno-eliminate-unused-debug-types -w -I$(srctree)\n");
    command = {.words = {"make", "-s", "-C", kernel->build_directory, "M=" + scratch.path(), "types.o"},
               .unset_variables = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL"}};
  }
  const Outcome outcome = run_captured(command);
  if (outcome.status != 0) {
    throw Error("bad-header",
                fmt::format("cannot compile {}: {}", names,
                            replace_all(first_error_in(outcome.output), scratch.path() + "/", "")),
                "check the name, and list first any header that it needs: \"<first.h><second.h>\"");
  }
  const std::string rules = try_read_file(kernel ? scratch.path() + "/.types.o.cmd" : stem + ".d").value_or("");
  const std::string files = files_named_in(rules, kernel ? kernel->build_directory : ".", scratch.path());
  return pack({read_file(stem + ".o"), files, stamps_of(files)});
}

}  // namespace

std::unique_ptr<Image> compile_headers(const std::vector<std::string>& headers, const target::KernelFiles* kernel,
                                       const target::Workspace& workspace) {
  std::string source = kernel ? "#include <linux/types.h>\n" : "#define _GNU_SOURCE\n";
  std::string names = kernel ? "kernel" : "";
  for (const std::string& header : headers) {
    const bool is_plain =
        std::all_of(header.begin(), header.end(), [](unsigned char c) { return c >= ' ' && c != '\\' && c != '<'; });
    if (header.empty() || !is_plain) {
      throw Error("bad-header", fmt::format("{} is not the name of a header", c_quote(header)),
                  "write it as in an #include line");
    }
    source += fmt::format("#include <{}>\n", header);
    names += fmt::format("<{}>", header);
  }

  const std::string key =
      "header-types-2-" + digest({source, kernel ? kernel->build_directory : "", kernel ? kernel->config() : "",
                                  environment_variable("CPATH"), environment_variable("C_INCLUDE_PATH"),
                                  file_stamp(find_program("gcc").value_or(""))});
  std::optional<Blob> entry = workspace.cache.load(key);
  if (!entry || unpack(entry->bytes()).at(2) != stamps_of(unpack(entry->bytes()).at(1))) {
    entry = Blob(compile(source, names, kernel));
    workspace.cache.store(key, entry->bytes());
  }
  return std::make_unique<HeaderTypes>(std::string(unpack(entry->bytes()).at(0)), names,
                                       kernel ? ir::Space::kernel : ir::Space::user, workspace);
}

}  // namespace spile::probes
