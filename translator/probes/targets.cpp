// @cast, @var, @enum and @const, and the lists of modules that they take.
#include "probes/targets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "debuginfo/dwarf_enumerators.hpp"
#include "probes/images.hpp"
#include "probes/queries.hpp"
#include "probes/user_cast.hpp"

namespace spile::probes {
namespace {

using debuginfo::ObjectPtr;
using debuginfo::TypeName;
using debuginfo::TypePtr;

/// One item of "kernel:ext4:/bin/ls:kernel<linux/fs.h>".
struct Source {
  std::string name;
  std::vector<std::string> headers;
};

std::vector<Source> parse_sources(const std::string& list) {
  std::vector<Source> sources(1);
  for (size_t at = 0; at < list.size(); at++) {
    if (list[at] == ':') {
      sources.emplace_back();
    } else if (list[at] != '<') {
      sources.back().name += list[at];
    } else if (const size_t end = list.find('>', at); end != std::string::npos) {
      sources.back().headers.push_back(list.substr(at + 1, end - at - 1));
      at = end;
    } else {
      throw Error("bad-header", fmt::format("{} has a '<' without a '>'", c_quote(list)),
                  "write it as in \"kernel<linux/fs.h>\"");
    }
  }
  return sources;
}

/// Looks through the images of a list in turn, opening each only if those before it did not serve.
class Search {
 public:
  Search(Images& images, const DerivedProbe* probe) : images_(images), probe_(dynamic_cast<const ImageProbe*>(probe)) {}

  /// If no image gives an object, throws the first error met, or else what `explain` makes of those searched.
  ObjectPtr run(const std::string& list, const std::function<ObjectPtr(Image&)>& look,
                const std::function<Error(const std::vector<Image*>&)>& explain) {
    std::optional<Error> first_error;
    std::vector<Image*> searched;
    const auto look_in = [&](Image& image) { return look(*searched.emplace_back(&image)); };
    for (const Source& source : parse_sources(list)) {
      try {
        for (Image* image : images_of(source)) {
          if (ObjectPtr found = look_in(*image)) return found;
        }
        if (source.headers.empty()) continue;
        const Image* near = probe_ ? &probe_->image() : nullptr;
        if (ObjectPtr found = look_in(images_.headers(source.headers, !source.name.empty(), near))) return found;
      } catch (const Error& error) {
        if (!first_error) first_error = error;
      }
    }
    throw first_error ? Error(*first_error) : explain(searched);
  }

  /// The function around the probe, if that is in `image`.
  const debuginfo::Instance* instance_in(const Image& image) const {
    return probe_ && &probe_->image() == &image ? probe_->instance() : nullptr;
  }

 private:
  std::vector<Image*> images_of(const Source& source) {
    if (source.name.empty() && !source.headers.empty()) return {};
    if (source.name.empty()) return {probe_ ? &probe_->image() : &images_.kernel()};
    if (source.name == "kernel") return {&images_.kernel()};
    const bool is_module_file = target::is_module_path(source.name);
    if (!is_module_file && (contains(source.name, "/") || contains(source.name, ".so"))) return programs(source.name);
    try {
      const std::vector<Module*> modules = images_.modules(source.name);
      return {modules.begin(), modules.end()};
    } catch (const Error& error) {
      if (error.diagnostic().tag == "built-in-module") return {&images_.kernel()};
      if (is_module_file || !find_program(source.name)) throw;
      return programs(source.name);
    }
  }

  std::vector<Image*> programs(const std::string& name) {
    // A 32-bit program's libraries have the same names as the machine's own.
    const auto* own = probe_ ? dynamic_cast<const Program*>(&probe_->image()) : nullptr;
    const bool is_own_library =
        own && !own->architecture().has_kernels() && !contains(name, "/") && contains(name, ".so");
    const ProgramFinder& finder = images_.finder();
    std::vector<Image*> found;
    for (const ProgramPath& path :
         is_own_library ? finder.find_libraries(*own, 0, name) : finder.find_in_any_root(name))
      found.push_back(&images_.program(path));
    return found;
  }

  Images& images_;
  const ImageProbe* probe_;
};

/// The integer types, which debug information spells in many ways or leaves out.
TypePtr built_in_type(const TypeName& name, const target::Abi& abi) {
  const std::map<std::string, uint64_t> sizes = {{"char", 1},
                                                 {"short", 2},
                                                 {"short int", 2},
                                                 {"int", 4},
                                                 {"long", abi.word_bytes},
                                                 {"long int", abi.word_bytes},
                                                 {"long long", 8},
                                                 {"long long int", 8}};
  if (name.name == "void") return debuginfo::void_type();
  const bool is_unsigned = name.name.starts_with("unsigned") || (name.name == "char" && !abi.is_char_signed);
  const auto size =
      sizes.find(name.name == "unsigned" ? "int" : replace_all(replace_all(name.name, "unsigned ", ""), "signed ", ""));
  if (size == sizes.end() || name.kind) return nullptr;
  debuginfo::Type type = *debuginfo::integer_type(size->second, !is_unsigned);
  if (name.name == "char") type.name = name.name;
  if (size->first == "char") type.kind = debuginfo::Type::Kind::character;
  return std::make_shared<const debuginfo::Type>(std::move(type));
}

/// The function's own source file decides, but a kernel's DWARF is too slow to ask unless the name is ambiguous.
TypePtr type_seen_from(Image& image, const TypeName& name, const debuginfo::Instance* near) {
  if (TypePtr found = built_in_type(name, image.abi())) return found;
  if (TypePtr found = image.space() == ir::Space::kernel ? image.definition_of(name) : nullptr) return found;
  if (TypePtr found = near ? image.dwarf()->find_type_near(name, *near) : nullptr) return found;
  return image.find_type(name);
}

Error unknown_type(const TypeName& name, const std::string& written, const std::vector<Image*>& searched) {
  NearNames near(name.name);
  std::vector<std::string> places;
  for (Image* image : searched) {
    places.push_back(image->description());
    if (image->btf()) {
      image->btf()->suggest_types(near);
    } else {
      const debuginfo::DwarfIndex& index = image->require_dwarf(fmt::format("the type '{}'", written)).index();
      for (const auto& type : index.types) near.consider(index.text(type.name));
    }
  }
  return {
      "unknown-type", fmt::format("there is no type '{}' in {}", written, join(places, " or ")),
      near.hint("name a module, program or header that has it, as in @cast(VALUE, \"TYPE\", \"kernel<linux/fs.h>\")")};
}

/// With no `space`, the object is in that of the image which has the type.
ObjectPtr cast_in(std::optional<ir::Space> space, ir::Node value, const std::string& type, const std::string& module,
                  Search search) {
  const size_t end = type.find_last_not_of("* ") + 1;
  const TypeName name = TypeName::parse(type.substr(0, end));
  const auto look = [&](Image& image) -> ObjectPtr {
    TypePtr found = type_seen_from(image, name, name.member.empty() ? search.instance_in(image) : nullptr);
    if (!found) return nullptr;
    for (const char c : type.substr(end))
      found = c == '*' ? debuginfo::pointer_to(found, image.abi().word_bytes) : found;
    return debuginfo::make_cast(value, found, space.value_or(image.space()));
  };
  return search.run(module, look,
                    [&](const std::vector<Image*>& searched) { return unknown_type(name, type, searched); });
}

/// @var("&name"), which needs no type and so no debug information.
ObjectPtr address_of_symbol(const std::string& name, const std::string& module, Search search) {
  const auto look = [&](Image& image) -> ObjectPtr {
    const std::vector<target::Symbol> found = image.symbols().named(name);
    if (found.empty()) return nullptr;
    const auto locate = [&image, found] {
      using debuginfo::Piece;
      try {
        if (found.front().address != found.back().address)
          throw debuginfo::Unavailable{"is one of several symbols of that name"};
        if (found[0].kind == target::SymbolKind::thread_local_object) throw debuginfo::Unavailable{"is thread-local"};
        return debuginfo::Place(image.space(), Piece::computed(image.address_of_variable(found[0].address)));
      } catch (const debuginfo::Unavailable& unavailable) {
        return debuginfo::Place(image.space(), Piece::missing(unavailable.why));
      }
    };
    return debuginfo::make_object(
        fmt::format("@var({})", c_quote("&" + name)),
        debuginfo::Variable{.name = name, .type = debuginfo::pointer_to(debuginfo::void_type()), .locate = locate});
  };
  return search.run(module, look, [&](const std::vector<Image*>& searched) {
    return Error("unknown-variable", fmt::format("{} has no symbol '{}'", searched.front()->description(), name),
                 "if another module or library has it, name that: @var(\"&NAME\", \"MODULE\")");
  });
}

/// One that the function at `near` can see, if that is not null, before any other.
std::optional<debuginfo::Constant> find_constant(Image& image, const std::string& name,
                                                 const debuginfo::Instance* near) {
  const std::optional<debuginfo::Constant> seen =
      near ? debuginfo::sole_constant(name, debuginfo::constants_near(*image.dwarf(), *near, name)) : std::nullopt;
  return seen ? seen : image.find_constant(name);
}

/// `what` is as in "enumerator 'RED'".
Error unknown_constant(const std::string& what, const std::vector<Image*>& searched) {
  std::vector<std::string> places;
  for (Image* image : searched) {
    if (!image->btf() && !image->dwarf()) return image->lacks_dwarf("the " + what);
    places.push_back(image->description());
  }
  return {
      "unknown-enumerator", fmt::format("there is no {} in {}", what, join(places, " or ")),
      "a compiler records no macros, and only the enumerations that the code uses; name a module, program or header "
      "that has it, as in @enum(\"NAME\", \"kernel<linux/fs.h>\")"};
}

}  // namespace

Targets::Targets(TargetSettings settings, const Cache& cache, Diagnostics& diagnostics)
    : settings_(std::move(settings)), diagnostics_(diagnostics), images_(std::make_unique<Images>(settings_, cache)) {}

Targets::~Targets() = default;

ObjectPtr Targets::cast(ir::Node value, const std::string& type, const std::string& module, const DerivedProbe* probe) {
  return cast_in(std::nullopt, std::move(value), type, module, Search(*images_, probe));
}

ObjectPtr cast_user_address(Targets& targets, ir::Node value, const std::string& type, const std::string& module,
                            const DerivedProbe* probe) {
  return cast_in(ir::Space::user, std::move(value), type, module, Search(targets.images(), probe));
}

ObjectPtr Targets::global(const std::string& name, const std::string& module, const DerivedProbe* probe) {
  if (name.starts_with('&')) return address_of_symbol(name.substr(1), module, Search(*images_, probe));
  const size_t at = name.find('@');
  const auto* in_image = dynamic_cast<const ImageProbe*>(probe);
  if (module.empty() && at == std::string::npos && in_image && in_image->has_source_variables()) {
    try {
      return probe->variable("$" + name);
    } catch (const Error& error) {
      // Unlike $name, this also reaches what the function's own file cannot see.
      if (error.diagnostic().tag != "unknown-variable") throw;
    }
  }

  Search search(*images_, probe);
  const auto look = [&](Image& image) -> ObjectPtr {
    const std::string file = at == std::string::npos ? "" : name.substr(at + 1);
    const std::optional<debuginfo::Variable> found =
        image.find_global(name.substr(0, at), file, search.instance_in(image));
    return found ? debuginfo::make_object(fmt::format("@var({})", c_quote(name)), *found) : nullptr;
  };
  return search.run(module, look,
                    [&](const std::vector<Image*>& searched) { return searched.front()->unknown_global(name); });
}

ObjectPtr Targets::enumerator(const std::string& name, const std::string& module, const DerivedProbe* probe) {
  Search search(*images_, probe);
  const auto look = [&](Image& image) -> ObjectPtr {
    const std::optional<debuginfo::Constant> found = find_constant(image, name, search.instance_in(image));
    return found ? debuginfo::make_constant(fmt::format("@enum({})", c_quote(name)), *found) : nullptr;
  };
  return search.run(module, look, [&](const std::vector<Image*>& searched) {
    return unknown_constant(fmt::format("enumerator '{}'", name), searched);
  });
}

ObjectPtr Targets::enumerator_as_variable(const std::string& name, const DerivedProbe& probe) {
  const std::string bare = name.substr(1);
  const auto* in_image = dynamic_cast<const ImageProbe*>(&probe);
  std::optional<debuginfo::Constant> found;
  // Scripts often test for a variable that is not there. That must stay cheap, and must not find a stranger's constant.
  if (std::any_of(bare.begin(), bare.end(), [](char c) { return c >= 'A' && c <= 'Z'; })) {
    found =
        in_image ? find_constant(in_image->image(), bare, in_image->instance()) : images_->kernel().find_constant(bare);
  } else if (in_image && in_image->image().space() == ir::Space::user && in_image->instance()) {
    found = debuginfo::sole_constant(
        bare, debuginfo::constants_near(*in_image->image().dwarf(), *in_image->instance(), bare));
  }
  return found ? debuginfo::make_constant(name, *found) : nullptr;
}

TypePtr Targets::enumeration(const std::string& name, const std::string& module, const DerivedProbe* probe) {
  const TypeName type_name = TypeName::parse(name);
  Search search(*images_, probe);
  const auto look = [&](Image& image) -> ObjectPtr {
    const debuginfo::Instance* near = search.instance_in(image);
    TypePtr type = near ? image.dwarf()->find_type_near(type_name, *near) : nullptr;
    if (!type && image.btf()) type = image.btf()->find_type(type_name);
    if (!type) {
      if (const std::optional<debuginfo::Constant> member = find_constant(image, name, near))
        type = member->enumeration;
    }
    if (!type) type = image.find_type(type_name);
    if (type) type = debuginfo::underlying(type);
    return type && type->enumerators ? debuginfo::make_constant(name, {0, type}) : nullptr;
  };
  const auto explain = [&](const std::vector<Image*>& searched) {
    return unknown_constant(fmt::format("enumeration or enumerator '{}'", name), searched);
  };
  return search.run(module, look, explain)->enumeration();
}

TypePtr type_named(Targets& targets, const std::string& type, const std::string& module) {
  const TypeName name = TypeName::parse(type.substr(0, type.find_last_not_of("* ") + 1));
  TypePtr found;
  const auto look = [&](Image& image) -> ObjectPtr {
    found = type_seen_from(image, name, nullptr);
    return found ? debuginfo::make_cast(ir::number(0), found, image.space()) : nullptr;
  };
  Search(targets.images(), nullptr).run(module, look, [&](const std::vector<Image*>& searched) {
    return unknown_type(name, type, searched);
  });
  return found;
}

int64_t header_constant(Targets& targets, const std::string& name, const std::string& headers, bool has_kernel) {
  // Those of the runtime's embedded.h that have constants, so that adding -g does not lose a name.
  constexpr const char* usual_in_kernel =
      "kernel<linux/fs.h><linux/kernel.h><linux/mm.h><linux/module.h><linux/ptrace.h><linux/sched.h>"
      "<linux/sched/signal.h><linux/slab.h><linux/uaccess.h><linux/version.h>";
  constexpr const char* usual_in_process = "<stdint.h><stdio.h><stdlib.h>";
  const char* usual = has_kernel ? usual_in_kernel : usual_in_process;
  const std::string hint = fmt::format("name the header that defines it, as in @const({}, \"{}\")", c_quote(name),
                                       has_kernel ? "kernel<linux/in.h>" : "<fcntl.h>");
  for (const Source& source : parse_sources(headers.empty() ? usual : headers)) {
    if (source.headers.empty() || (!source.name.empty() && source.name != "kernel"))
      throw Error("bad-header", fmt::format("{} is not a list of headers", c_quote(headers)), hint);
    if (const auto value = targets.images().constant(name, source.headers, !source.name.empty())) return *value;
  }
  throw Error(
      "unknown-constant",
      fmt::format("'{}' is not an integer constant in {}", name, headers.empty() ? "the usual headers" : headers),
      hint + "; what is not constant needs -g");
}

std::vector<std::string> modules_with_function(Targets& targets, const std::string& pattern) {
  try {
    return targets.images().kernel().module_catalogue().modules_with_function(pattern);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace spile::probes
