#include "syntax/advice.hpp"

#include <algorithm>

#include "syntax/habits.hpp"

namespace spile::syntax {
namespace {

/// Comparing every report with every other would be slow for a script with thousands of warnings.
constexpr size_t max_advised = 100;

bool covers(const Location& extent, const Location& place) {
  return place.file == extent.file && place.offset >= extent.offset && place.offset < extent.offset + extent.length;
}

bool is_repeat(const Diagnostic& first, const Diagnostic& other) {
  return !first.fix.empty() && !other.fix.empty() && first.message == other.message && first.hint == other.hint;
}

bool follows_from(const Report& cause, const Diagnostic& effect) {
  if (cause.diagnostic.tag == "never-assigned" && effect.tag == "unresolved-type" &&
      cause.diagnostic.where.text() == effect.where.text())
    return true;
  return std::ranges::any_of(cause.extents, [&](const Location& extent) { return covers(extent, effect.where); });
}

void add_edits(std::vector<Edit>& fix, const std::vector<Edit>& more) {
  for (const Edit& edit : more) {
    const auto clashes = [&](const Edit& other) {
      return other.where.offset == edit.where.offset || covers(other.where, edit.where) ||
             covers(edit.where, other.where);
    };
    if (std::ranges::none_of(fix, clashes)) fix.push_back(edit);
  }
}

/// Returns whether `cause` now speaks for `other` too.
bool absorb(Report& cause, const Report& other) {
  if (is_repeat(cause.diagnostic, other.diagnostic)) {
    add_edits(cause.diagnostic.fix, other.diagnostic.fix);
    cause.extents.insert(cause.extents.end(), other.extents.begin(), other.extents.end());
  } else if (!follows_from(cause, other.diagnostic)) {
    return false;
  }
  if (other.is_error && !cause.is_error) {
    cause.is_error = true;
    cause.diagnostic.tag = other.diagnostic.tag;
    if (!cause.is_reworded && other.diagnostic.tag == "unresolved-type")
      cause.diagnostic.message = other.diagnostic.message;
  }
  return true;
}

void advise(std::vector<Report>& reports, const Explainer& explain) {
  Rewriter rewriter;
  for (Report& report : reports) {
    const auto fits = [&](const Habit& habit) { return rewriter.apply(habit, report); };
    if (!report.diagnostic.where.in_user_code() || !report.diagnostic.fix.empty()) continue;
    if (std::ranges::none_of(known_habits(), fits) && explain) explain(report, reports, rewriter);
  }
  std::vector<bool> is_absorbed(reports.size());
  // One that names the mistake goes before one that only mends a part of it.
  for (const bool reworded : {true, false}) {
    for (size_t cause = 0; cause < reports.size(); cause++) {
      if (is_absorbed[cause] || reports[cause].is_reworded != reworded) continue;
      for (size_t other = 0; other < reports.size(); other++) {
        if (other != cause && !is_absorbed[other]) is_absorbed[other] = absorb(reports[cause], reports[other]);
      }
    }
  }
  // What an error hides may well be the missing use.
  const bool has_error = std::ranges::any_of(reports, &Report::is_error);
  std::vector<Report> left;
  for (size_t i = 0; i < reports.size(); i++) {
    if (!is_absorbed[i] && !(has_error && reports[i].diagnostic.tag == "unused-variable"))
      left.push_back(std::move(reports[i]));
  }
  reports = std::move(left);
}

}  // namespace

void with_advice(Diagnostics& diagnostics, const std::function<void(Diagnostics&)>& pass, const Explainer& explain) {
  std::vector<Report> reports;
  Diagnostics held([&](const Diagnostic& diagnostic, bool is_error) { reports.push_back({diagnostic, is_error}); });
  std::exception_ptr failure;
  try {
    pass(held);
  } catch (...) {
    failure = std::current_exception();
  }
  if (reports.size() <= max_advised) advise(reports, explain);
  for (const Report& report : reports) {
    if (report.is_error) {
      diagnostics.error(report.diagnostic);
    } else {
      diagnostics.warning(report.diagnostic);
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spile::syntax
