#include "driver/manual.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>

#include "base/installation.hpp"
#include "base/text.hpp"
#include "driver/builtin_manual.hpp"
#include "probes/syscall_table.hpp"
#include "syntax/printer.hpp"

namespace spile::driver {
namespace {

using library::Kind;

struct Entry {
  std::string heading;
  Location where;
};

/// The /** */ comment that ends just above a definition, without its stars.
std::string comment_above(const Location& place) {
  const Location where = place.outermost();
  const std::string_view before =
      trim(std::string_view(where.file->text()).substr(0, where.file->start_of_line(where.line())));
  const size_t start = before.rfind("/**");
  if (start == std::string_view::npos || before.find("*/", start) != before.size() - 2) return {};
  std::vector<std::string> lines;
  for (const std::string& line : split(before.substr(start + 3, before.size() - start - 5), "\n")) {
    std::string_view text = trim(line);
    if (text.starts_with('*')) text.remove_prefix(text.starts_with("* ") ? 2 : 1);
    lines.emplace_back(text);
  }
  return std::string(trim(join(lines, "\n")));
}

std::vector<Entry> entries_named(library::Library& library, const std::string& name) {
  std::vector<Entry> entries;
  for (const auto& [file, function] : library.functions(name)) {
    if (!function->is_private)
      entries.push_back({"function " + syntax::print_signature(*function), function->name.where});
  }
  for (const auto& [file, global] : library.globals(name)) {
    if (!global->is_private) entries.push_back({"global " + name, global->name.where});
  }
  for (const auto& [file, alias] : library.aliases(name)) entries.push_back({"probe " + name, alias->where});
  return entries;
}

const target::Architecture& architecture_of(const library::Library& library) {
  return *target::architecture_named(library.environment().architecture);
}

/// The aliases that the translator makes have no file, and so no comment.
std::string system_call_reference(const target::Architecture& architecture) {
  std::string text = "\n## System calls\n\n`nd_syscall.NAME` and `tp_syscall.NAME` are the same as `syscall.NAME`.\n";
  for (const std::string& alias : probes::syscall_aliases_of(probes::syscall_names(architecture))) {
    if (alias.starts_with("syscall."))
      text += fmt::format("\n### `probe {}`\n\n{}\n", alias,
                          replace_all(probes::describe_syscall_alias(alias, architecture), "*", "\\*"));
  }
  return text;
}

std::vector<std::string> public_names(library::Library& library) {
  std::vector<std::string> names;
  for (const Kind kind : {Kind::function, Kind::global, Kind::alias}) {
    for (const std::string_view name : library.names(kind)) {
      if (!name.starts_with('_')) names.emplace_back(name);
    }
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::string examples_directory() {
  return installed_data("tapset") + "/examples";
}

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const std::string& file : list_directory(examples_directory())) {
    if (file.ends_with(".stp")) names.push_back(file.substr(0, file.size() - 4));
  }
  return names;
}

std::vector<std::string> lines_of_example(const std::string& name) {
  return split(read_file(fmt::format("{}/{}.stp", examples_directory(), name)), "\n");
}

/// After the #! line comes "# NAME ARGUMENTS: what it does", and perhaps more.
Topic tool_topic(const std::string& name) {
  std::vector<std::string> comment;
  for (const std::string& line : lines_of_example(name)) {
    if (!line.starts_with('#')) break;
    if (!line.starts_with("#!")) comment.emplace_back(trim(line.substr(1)));
  }
  const std::string text = join(comment, "\n");
  const size_t colon = text.find(": ");
  return {name, "tool " + text.substr(0, colon), text.substr(colon + 2),
          fmt::format("'stap --example {} --help' lists its options", name)};
}

void add_tapsets_topics(std::vector<Topic>& topics, library::Library& library, const std::string& name) {
  for (const Entry& entry : entries_named(library, name)) {
    if (entry.where.outermost().file->name() == name) {
      topics.push_back({name, entry.heading, probes::describe_syscall_alias(name, architecture_of(library)),
                        "made from the table of system calls"});
    } else {
      topics.push_back({name, entry.heading, comment_above(entry.where), entry.where.outermost().describe()});
    }
  }
}

std::vector<Topic> topics_named(library::Library& library, const std::string& name) {
  std::vector<Topic> topics;
  const std::string bare = without_arguments(name);
  std::ranges::copy_if(builtin_topics(), std::back_inserter(topics),
                       [&](const Topic& topic) { return topic.name == bare; });
  add_tapsets_topics(topics, library, name);
  return topics;
}

std::vector<Topic> all_topics(library::Library& library) {
  std::vector<Topic> topics = builtin_topics();
  for (const std::string& name : public_names(library)) add_tapsets_topics(topics, library, name);
  for (const std::string& name : example_names()) topics.push_back(tool_topic(name));
  std::ranges::stable_sort(topics, {}, &Topic::name);
  return topics;
}

std::string in_full(const std::vector<Topic>& topics) {
  std::vector<std::string> parts;
  parts.reserve(topics.size());
  for (const Topic& topic : topics) {
    const std::string text = topic.text.empty() ? "" : "    " + replace_all(topic.text, "\n", "\n    ") + "\n";
    parts.push_back(fmt::format("{}\n{}    ({})\n", topic.heading, text, topic.origin));
  }
  return join(parts, "\n");
}

/// One line, with the kind, the name and the first sentence.
std::string in_brief(const Topic& topic) {
  const std::string text = replace_all(topic.text, "\n", " ") + " ";
  const size_t end = topic.heading.starts_with("tool ") ? topic.text.find('\n') : text.find(". ");
  const std::string line =
      fmt::format("{:<8} {:<28} {}", split(topic.heading, " ")[0], topic.name, text.substr(0, end));
  return std::string(trim(line)) + "\n";
}

bool fits(const Topic& topic, const std::string& query) {
  if (has_wildcard(query)) return glob_match(query, topic.name);
  // These would only repeat what is found under syscall.
  if (topic.name.starts_with("nd_syscall.") || topic.name.starts_with("tp_syscall.")) return false;
  return std::ranges::all_of(split(query, " "), [&](const std::string& word) {
    return boost::icontains(topic.name, word) || boost::icontains(topic.text, word);
  });
}

}  // namespace

std::string describe_exactly(library::Library& library, const std::string& name) {
  return in_full(topics_named(library, name));
}

std::string describe(library::Library& library, const std::string& name) {
  std::vector<Topic> named = topics_named(library, name);
  if (std::ranges::count(example_names(), name) > 0) named.push_back(tool_topic(name));
  if (!named.empty()) return in_full(named);

  std::string found;
  NearNames near(name);
  const std::vector<Topic> topics = all_topics(library);
  for (const Topic& topic : topics) {
    near.consider(topic.name);
    if (const std::string line = fits(topic, name) ? in_brief(topic) : ""; !found.ends_with(line)) found += line;
  }
  if (!found.empty()) return found;
  throw Error("unknown-name", fmt::format("no name or description matches '{}'", name),
              near.hint("stap --doc '*' lists all that is described"));
}

std::string reference(library::Library& library) {
  // By file, and then by place in it. Definitions that share a comment share an entry.
  std::map<std::string, std::map<uint32_t, std::vector<Entry>>> files;
  for (const std::string& name : public_names(library)) {
    for (const Entry& entry : entries_named(library, name)) {
      const Location where = entry.where.outermost();
      if (!comment_above(where).empty()) files[base_name(where.file->name())][where.offset].push_back(entry);
    }
  }
  std::string text = "# Tapset reference\n\nMade from the tapsets' own comments. `stap --doc NAME` shows one entry.\n";
  for (const auto& [file, places] : files) {
    text += fmt::format("\n## {}\n", file.substr(0, file.find('.')));
    for (const auto& [offset, entries] : places) {
      std::vector<std::string> headings;
      for (const Entry& entry : entries) headings.push_back("`" + entry.heading + "`");
      text += fmt::format("\n### {}\n\n{}\n", join(headings, ", "), comment_above(entries[0].where));
    }
  }
  return text + system_call_reference(architecture_of(library));
}

Example find_example(const std::string& name) {
  const std::string stem = name.ends_with(".stp") ? name.substr(0, name.size() - 4) : name;
  const std::vector<std::string> names = example_names();
  if (std::find(names.begin(), names.end(), stem) == names.end()) {
    NearNames near(stem);
    for (const std::string& known : names) near.consider(known);
    throw Error("unknown-example", fmt::format("there is no example '{}'", name),
                near.hint("'stap --example' lists them"));
  }
  const std::vector<std::string> words = split(lines_of_example(stem).at(0), " ");
  const auto program = std::find(words.begin(), words.end(), "stap");
  return {stem,
          fmt::format("{}/{}.stp", examples_directory(), stem),
          {program == words.end() ? program : program + 1, words.end()}};
}

std::vector<std::string> list_examples() {
  // The line after the #! reads "# NAME ARGUMENTS: what it does".
  std::vector<std::string> lines;
  for (const std::string& name : example_names()) {
    const std::string summary = lines_of_example(name).at(1).substr(2);
    const size_t colon = summary.find(": ");
    lines.push_back(fmt::format("{:<37} {}", summary.substr(0, colon), summary.substr(colon + 2)));
  }
  return lines;
}

}  // namespace spile::driver
