// procfs("PATH").read and .write, and their $value.
#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "debuginfo/plain_object.hpp"
#include "ir/build.hpp"
#include "probes/families.hpp"

namespace spile::probes {

namespace {

constexpr int64_t readable_by_all = 0444;
constexpr int64_t writable_by_all = 0222;
constexpr int64_t owner_only = 0077;
constexpr int64_t largest_umask = 0777;
constexpr int64_t largest_buffer = int64_t{1} << 28;
constexpr const char* read_native = "__procfs_value";

bool is_read_of_value(const ir::Node& node) {
  return node.op == ir::Op::native && node.get<ir::Native>().name == read_native;
}

ir::Node call_with_text(const char* name, ir::Node text) {
  return ir::call_native(name, ir::Type::string, ir::list(std::move(text)));
}

class Value : public debuginfo::PlainObject {
 public:
  explicit Value(bool is_write) : is_write_(is_write) {}

  std::string type_name() const override { return "string"; }
  ir::Node read() const override { return ir::call_native(read_native, ir::Type::string); }

  ir::Node write(ir::Node value) const override {
    if (is_write_) {
      throw Error("procfs-value", "$value cannot be changed in a procfs write probe", "copy it to a variable first");
    }
    // Appending in place lets the text grow past MAXSTRINGLEN, up to .maxsize.
    if (value.op == ir::Op::binary && value.binary_operator() == BinaryOperator::concatenate &&
        is_read_of_value(value.operands[0])) {
      return call_with_text("__procfs_append", std::move(value.operands[1]));
    }
    return call_with_text("__procfs_assign", std::move(value));
  }

  ir::Node pretty(bool /*is_deep*/) const override { return read(); }

 private:
  Error has_no(const std::string& part) const override {
    return {"procfs-value", fmt::format("$value is a string, and has no {}", part)};
  }

  bool is_write_;
};

class ProcfsProbe : public DerivedProbe {
 public:
  ProcfsProbe(ir::Site site, bool is_write) : DerivedProbe(std::move(site)), is_write_(is_write) {}

  debuginfo::ObjectPtr variable(const std::string& name) const override {
    if (name == "$value") return std::make_shared<Value>(is_write_);
    throw Error("unknown-variable", fmt::format("{} has no variable '{}'", site().point, name), "it has only $value");
  }
  std::vector<std::string> list_variables() const override { return {"$value:string"}; }

 private:
  bool is_write_;
};

/// The runtime's own files share the folder.
bool is_reserved(std::string_view name) {
  constexpr std::string_view trace = "trace";
  return name == ".cmd" || (name.starts_with(trace) && name.size() > trace.size() &&
                            name.find_first_not_of("0123456789", trace.size()) == std::string_view::npos);
}

void check_path(const std::string& path) {
  const std::vector<std::string> names = split(path, "/");
  const auto is_bad = [](const std::string& name) { return name == "." || name == ".." || name.size() > NAME_MAX; };
  if (names.empty() || join(names, "/") != path || path.find('\0') != std::string::npos ||
      std::ranges::any_of(names, is_bad)) {
    throw Error("procfs-path", fmt::format("{} cannot be the path of a procfs file", c_quote(path)),
                "give a relative path such as \"stats/reads\", with no empty, '.' or '..' part");
  }
  if (is_reserved(names.front())) {
    throw Error("procfs-path", fmt::format("the procfs name '{}' is taken by the script's own output", names.front()),
                "choose another name");
  }
}

DerivedProbes resolve(const Request& request, Targets& /*targets*/) {
  const std::string path = request.text("procfs").value_or("command");
  check_path(path);
  const int64_t umask = request.number("umask").value_or(owner_only);
  if (umask < 0 || umask > largest_umask) {
    throw Error("procfs-range", fmt::format(".umask({:#o}) is out of range", umask), "give a number from 0 to 0777");
  }
  const auto size = request.number_within("maxsize", 1, largest_buffer, "procfs-range");
  const bool is_write = request.has("write");
  const ir::ProcfsSite file{path, (is_write ? writable_by_all : readable_by_all) & ~umask, size.value_or(0), is_write,
                            request.has("unbounded")};
  return only<ProcfsProbe>({file, request.point()}, is_write);
}

}  // namespace

void add_procfs_probes(PatternTree& tree) {
  for (const char* file : {"procfs", "procfs(string)"}) {
    for (const char* umask : {"", ".umask(long)"}) {
      for (const char* access : {".read", ".read.maxsize(long)", ".read.unbounded", ".write"}) {
        tree.add(fmt::format("{}{}{}", file, umask, access), resolve);
      }
    }
  }
}

}  // namespace spile::probes
