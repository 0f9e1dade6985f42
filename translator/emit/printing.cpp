// printf and its kin. In code that runs often, a print is compiled to straight copies and conversions.
#include <fmt/core.h>

#include <algorithm>

#include "abi/sizes.h"
#include "base/text.hpp"
#include "emit/routine_writer.hpp"
#include "ir/format.hpp"

namespace spile::emit {
namespace {

using ir::FormatPiece;
using ir::Node;

/// 22 octal digits, or fewer and a prefix.
constexpr int64_t longest_number = 24;

/// The room that stp_start_print() makes, less what all but the strings' text may take. Negative if that is not known.
int64_t room_for_strings(const std::vector<FormatPiece>& pieces) {
  int64_t room = STP_DIRECT_PRINT_BYTES;
  for (const FormatPiece& piece : pieces) {
    if (piece.width == FormatPiece::from_argument || piece.precision == FormatPiece::from_argument ||
        piece.conversion == 'm' || piece.conversion == 'M')
      return -1;
    const int64_t field = piece.conversion == 's' ? 0 : longest_number + std::max(piece.precision, 0);
    room -= static_cast<int64_t>(piece.text.size()) + std::max<int64_t>(field, piece.width);
  }
  return room;
}

int64_t growth_of(const FormatPiece& piece) {
  if (piece.conversion != 's') return 0;
  return contains(piece.flags, "#") ? STP_LONGEST_ESCAPE : 1;
}

}  // namespace

void RoutineWriter::print_directly(const std::vector<FormatPiece>& pieces, const Values& arguments) {
  const std::string at = unique("at");
  line(fmt::format("char *{} = stp_start_print(c);", at));
  auto argument = arguments.begin();
  for (const FormatPiece& piece : pieces) {
    if (!piece.text.empty()) line(fmt::format("{0} = STP_PRINT_TEXT({0}, {1});", at, c_quote(piece.text)));
    if (piece.conversion == 0) continue;
    const std::string& code = (argument++)->code;
    const bool is_string = piece.conversion == 's';
    const bool is_plain = piece.flags.empty() && piece.width < 0 && piece.precision < 0;
    if (is_plain && (is_string || piece.conversion == 'd')) {
      line(fmt::format("{0} = stp_print_{1}({0}, {2});", at, is_string ? "string" : "decimal", code));
    } else {
      FormatPiece field = piece;
      field.text.clear();
      line(fmt::format("{0} = stp_print_field({0}, {1}, (union stp_value){{ .{2} = {3} }});", at, unit_.format({field}),
                       is_string ? "string" : "number", code));
    }
  }
  line(fmt::format("c->print_at = {};", at));
}

void RoutineWriter::print_generally(const Node& node, const std::vector<FormatPiece>& pieces, const Values& arguments,
                                    const Value& result) {
  const std::string packed = pack(node.operands, arguments);
  line(fmt::format("stp_format(c, {}, {}, {}, {});", result.code, unit_.format(pieces), pieces.size(), packed));
}

RoutineWriter::Value RoutineWriter::format(const Node& node) {
  const std::vector<FormatPiece> pieces = typed_pieces(node);
  const bool is_to_string = node.number != 0;
  Value result = is_to_string ? new_string() : Value{"STP_NULL"};
  const size_t frame_before = frame_used_;
  const Values arguments = values(node.operands);
  const int64_t room = is_to_string || !is_frequent() ? -1 : room_for_strings(pieces);
  int64_t growth = 0;
  for (const FormatPiece& piece : pieces) growth += growth_of(piece);
  if (growth * unit_.options().limits.string_bytes <= room) {
    print_directly(pieces, arguments);
  } else if (growth * unit_.options().limits.usual_string_bytes <= room) {
    std::vector<std::string> lengths;
    auto argument = arguments.begin();
    for (const FormatPiece& piece : pieces) {
      if (growth_of(piece) != 0) lengths.push_back(fmt::format("{} * ({})->length", growth_of(piece), argument->code));
      if (piece.conversion != 0) ++argument;
    }
    open(fmt::format("if (stp_likely({} <= {}))", join(lengths, " + "), room));
    print_directly(pieces, arguments);
    close();
    open("else");
    print_generally(node, pieces, arguments, result);
    close();
  } else {
    print_generally(node, pieces, arguments, result);
  }
  frame_used_ = frame_before;
  return result;
}

}  // namespace spile::emit
