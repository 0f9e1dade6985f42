#include "syntax/foreign_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "syntax/token.hpp"

namespace spile::syntax {
namespace {

struct Provider {
  std::string_view language;
  std::string_view names;
  const char* pattern;  ///< For what follows the name and its colon.
  /// {0} is the first field after the name, {1} the last, and {2} the one before that. Empty if there is no one way.
  std::string_view point;
};

constexpr std::array<Provider, 19> providers{{
    {"DTrace", "syscall", "*:*:entry", "syscall.{2}"},
    {"DTrace", "syscall", "*:*:return", "syscall.{2}.return"},
    {"DTrace", "fbt", "*:*:entry", "kernel.function(\"{2}\")"},
    {"DTrace", "fbt", "*:*:return", "kernel.function(\"{2}\").return"},
    {"DTrace", "dtrace", "::BEGIN", "begin"},
    {"DTrace", "dtrace", "::END", "end"},
    {"DTrace", "syscall fbt dtrace proc sched io sdt profile pid$target", "*:*:*", ""},
    {"bpftrace", "kprobe k kfunc fentry f", "*", "kernel.function(\"{1}\")"},
    {"bpftrace", "kretprobe kr kretfunc fexit fr", "*", "kernel.function(\"{1}\").return"},
    {"bpftrace", "tracepoint t", "syscalls:sys_enter_*", "syscall.{1}"},
    {"bpftrace", "tracepoint t", "syscalls:sys_exit_*", "syscall.{1}.return"},
    {"bpftrace", "tracepoint t", "*:*", "kernel.trace(\"{0}:{1}\")"},
    {"bpftrace", "rawtracepoint rt", "*", "kernel.trace(\"{1}\")"},
    {"bpftrace", "uprobe u", "*:*", "process(\"{0}\").function(\"{1}\")"},
    {"bpftrace", "uretprobe ur", "*:*", "process(\"{0}\").function(\"{1}\").return"},
    {"bpftrace", "usdt U", "*:*", "process(\"{0}\").mark(\"{1}\")"},
    {"bpftrace", "interval i", "*:*", "timer.{0}({1})"},
    {"bpftrace", "profile p", "*:*", "timer.profile"},
    {"bpftrace", "software s hardware h watchpoint w iter it", "*", ""},
}};

struct Point {
  Location where;
  std::string_view language;  ///< Empty for BEGIN and END, which they all have.
  std::string translation;
  bool needs_keyword = false;
};

std::optional<Point> translate(const Location& where) {
  const std::string_view text = where.text();
  if (text == "BEGIN" || text == "END") return Point{where, "", text == "END" ? "end" : "begin"};
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string rest(text.substr(colon + 1));
  for (const Provider& provider : providers) {
    const std::vector<std::string> names = split(provider.names, " ");
    if (std::ranges::count(names, text.substr(0, colon)) == 0 || !glob_match(provider.pattern, rest)) continue;
    const size_t last_colon = text.rfind(':');
    const std::string_view front = text.substr(0, last_colon);
    const std::string_view function = front.substr(front.rfind(':') + 1);
    std::string last(text.substr(last_colon + 1));
    if (rest.starts_with("syscalls:")) last = replace_all(replace_all(last, "sys_enter_", ""), "sys_exit_", "");
    return Point{where, provider.language,
                 fmt::format(fmt::runtime(provider.point), rest.substr(0, rest.find(':')), last,
                             function.empty() ? "*" : function)};
  }
  return std::nullopt;
}

/// The tokens from `first` on that have no space between them.
Location run_from(const std::vector<Token>& tokens, size_t first) {
  size_t last = first;
  while (last + 1 < tokens.size() && !tokens[last + 1].follows_space && !tokens[last + 1].is("{") &&
         !tokens[last + 1].is(","))
    last++;
  Location run = tokens[first].where;
  run.length = tokens[last].where.offset + tokens[last].where.length - run.offset;
  return run;
}

}  // namespace

std::optional<Diagnostic> foreign_program(const SourceFile& file) {
  const std::vector<Token> tokens = tokenize(file);
  std::vector<Point> points;
  bool has_own_probe = false;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); i++) {
    depth += int{tokens[i].is("{")} - int{tokens[i].is("}")};
    if (depth != 0 || tokens[i].kind != TokenKind::word) continue;
    has_own_probe = has_own_probe || tokens[i].is("probe");
    const bool starts_item = i == 0 || tokens[i - 1].is("}") || tokens[i - 1].is(";");
    if (!starts_item && !tokens[i - 1].is("probe") && !(tokens[i - 1].is(",") && !points.empty())) continue;
    std::optional<Point> point = translate(run_from(tokens, i));
    if (!point || (point->language.empty() && i > 0 && tokens[i - 1].is("probe"))) continue;
    point->needs_keyword = starts_item;
    points.push_back(*point);
  }
  if (points.empty()) return std::nullopt;

  const auto telling = std::ranges::find_if(points, [](const Point& point) { return !point.language.empty(); });
  const Point& shown = telling == points.end() ? points[0] : *telling;
  const std::string_view language = shown.language.empty() ? "bpftrace, DTrace or awk" : shown.language;
  Diagnostic diagnostic{"foreign-program",
                        has_own_probe ? fmt::format("this is how {} names a probe point", language)
                                      : fmt::format("this is a {} program, and stap reads another language", language),
                        shown.where,
                        (shown.translation.empty() ? "" : fmt::format("write 'probe {}'; ", shown.translation)) +
                            "doc/bpftrace.md sets common bpftrace one-liners beside their scripts"};
  for (const Point& point : points) {
    if (!point.translation.empty())
      diagnostic.fix.push_back({point.where, (point.needs_keyword ? "probe " : "") + point.translation});
  }
  return diagnostic;
}

}  // namespace spile::syntax
