#include "staprun/output/flame_graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "staprun/output/stacks.hpp"
#include "staprun/output/utf8.hpp"

namespace spile::staprun {
namespace {

constexpr size_t row_height = 17;
constexpr size_t header_height = 62;
constexpr size_t footer_height = 28;
constexpr size_t max_depth = 1000;

// Each frame is a nested <svg>, which clips its own label. Its x and width are percentages, so the graph fills any
// window, and reads well even where scripts do not run.
constexpr const char* style_and_script = R"svg(<style>
text { font: 12px monospace; fill: #111; pointer-events: none }
#heading { font: 16px sans-serif; text-anchor: middle }
.frame { cursor: pointer }
.frame rect { stroke: #fff; stroke-width: 1 }
.frame:hover rect { stroke: #000; stroke-width: 2 }
.frame.found rect { fill: #d9f }
#search { font: 12px monospace; width: 240px; box-sizing: border-box }
</style>
<script><![CDATA[
function zoom(chosen) {
  const from = Number(chosen.dataset.start), span = Number(chosen.dataset.count);
  for (const frame of document.querySelectorAll(".frame")) {
    const start = Number(frame.dataset.start);
    const left = Math.max(start, from), right = Math.min(start + Number(frame.dataset.count), from + span);
    frame.style.display = left < right ? "" : "none";
    frame.setAttribute("x", 100 * (left - from) / span + "%");
    frame.setAttribute("width", 100 * Math.max(right - left, 0) / span + "%");
  }
}
// Frames come before their callees, so a match that starts inside the last one is counted already.
function search(text) {
  const [all, ...frames] = document.querySelectorAll(".frame");
  let count = 0, countedTo = 0;
  for (const frame of frames) {
    const isFound = text !== "" && frame.querySelector("text").textContent.toLowerCase().includes(text.toLowerCase());
    frame.classList.toggle("found", isFound);
    if (!isFound || Number(frame.dataset.start) < countedTo) continue;
    count += Number(frame.dataset.count);
    countedTo = Number(frame.dataset.start) + Number(frame.dataset.count);
  }
  const found = document.getElementById("found"), share = (100 * count / Number(all.dataset.count)).toFixed(2);
  found.textContent = text === "" ? "" : `Found in ${count} ${found.dataset.unit}, ${share}%`;
}
document.addEventListener("input", event => search(event.target.value));
document.addEventListener("keydown", event => {
  const box = document.getElementById("search");
  if (event.key === "Escape") {
    search(box.value = "");
    box.blur();
  } else if (event.target !== box && (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey)))) {
    event.preventDefault();
    box.focus();
    box.select();
  }
});
document.addEventListener("click", event => {
  if (event.target.id !== "search") zoom(event.target.closest(".frame") || document.querySelector(".frame"));
});
document.addEventListener("mouseover", event => {
  const frame = event.target.closest(".frame");
  if (frame) document.getElementById("details").textContent = frame.querySelector("title").textContent;
});
]]></script>
)svg";

/// Warm, and the same for a name wherever it appears.
std::string colour_of(const std::string& name) {
  const uint64_t hash = checksum(name);
  return fmt::format("hsl({},{}%,{}%)", hash % 50, 70 + (hash >> 8) % 25, 58 + (hash >> 16) % 14);
}

}  // namespace

std::string xml_escape(std::string_view text) {
  constexpr std::string_view replacement = "\ufffd";
  std::string escaped;
  for (const char byte : valid_utf8(text)) {
    if (static_cast<unsigned char>(byte) < ' ') {
      escaped += replacement;
    } else if (contains("<>&\"'", {&byte, 1})) {
      escaped += fmt::format("&#{};", static_cast<int>(byte));
    } else {
      escaped += byte;
    }
  }
  // XML does not allow these two either.
  return replace_all(replace_all(escaped, "\xef\xbf\xbe", replacement), "\xef\xbf\xbf", replacement);
}

bool FlameGraph::add(std::span<const std::string_view> names, uint64_t count, std::string_view unit) {
  if (is_empty()) unit_ = unit;
  if (unit != unit_ || count > UINT64_MAX - root_.count) return false;
  if (count == 0) return true;
  names = names.first(std::min(names.size(), max_depth));
  deepest_ = std::max(deepest_, names.size());
  Frame* frame = &root_;
  frame->count += count;
  for (const std::string_view name : names) {
    frame = &frame->callees[std::string(name)];
    frame->count += count;
  }
  return true;
}

void FlameGraph::draw(const std::string& name, const Frame& frame, uint64_t start, size_t depth,
                      std::string& svg) const {
  const auto percent = [&](uint64_t part) {
    return 100 * static_cast<double>(part) / static_cast<double>(root_.count);
  };
  const std::string label = xml_escape(escape_controls(name));
  svg += fmt::format(
      R"(<svg class="frame" x="{0:.4f}%" y="{1}" width="{2:.4f}%" height="{3}" data-start="{4}" data-count="{5}">)"
      R"(<title>{6} ({5}{8}, {2:.2f}%)</title><rect width="100%" height="100%" fill="{7}"/><text x="4" y="13">{6}</text></svg>)"
      "\n",
      percent(start), header_height + (deepest_ - depth) * row_height, percent(frame.count), row_height, start,
      frame.count, label, colour_of(name), unit_.empty() ? "" : " " + xml_escape(unit_));
  for (const auto& [callee_name, callee] : frame.callees) {
    draw(callee_name, callee, start, depth + 1, svg);
    start += callee.count;
  }
}

std::string FlameGraph::to_svg(const std::string& title) const {
  const size_t height = header_height + (deepest_ + 1) * row_height + footer_height;
  std::string svg = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%\" height=\"{}\">\n{}"
      "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
      "<text id=\"heading\" x=\"50%\" y=\"24\">{}</text>\n"
      "<foreignObject x=\"4\" y=\"32\" width=\"244\" height=\"26\">"
      "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" placeholder=\"Search (/)\"/></foreignObject>\n"
      "<text id=\"found\" x=\"256\" y=\"48\" data-unit=\"{}\"/>\n"
      "<text id=\"details\" x=\"4\" y=\"{}\">Click a frame to zoom in, and the background to zoom out.</text>\n",
      height, style_and_script, xml_escape(unit_.empty() ? title : fmt::format("{}, in {}", title, unit_)),
      xml_escape(unit_.empty() ? "samples" : unit_), height - footer_height / 3);
  if (!is_empty()) draw("all", root_, 0, 0, svg);
  return svg + "</svg>\n";
}

}  // namespace spile::staprun
