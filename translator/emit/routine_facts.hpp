// What every writer of routines must decide in the same way.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/analysis.hpp"
#include "ir/format.hpp"

namespace spile::emit {

/// A key is hashed, which counts double, compared and stored.
constexpr size_t passes_over_key = 4;

struct ChargedStatement {
  const ir::Node* statement;
  /// If it starts a straight run: the actions of that run.
  std::optional<size_t> actions;
};

/// The user's statements are charged for a straight run at a time. A tapset pays only for its loops and recursion.
std::vector<ChargedStatement> charged_statements(const ir::Node& body);

/// Whether c->last_error is to be tested once the node has been carried out.
bool is_checked_afterwards(const ir::Node& node);
/// What an error's message ends with. The node has a place.
std::string place_of_error(const ir::Node& node);

/// A string variable is passed by address, so those before this operand are copied: what is evaluated after them, up to
/// `then`, might change them.
size_t first_unchanged_operand(const std::vector<ir::Node>& operands, bool must_copy, const ir::Node* then,
                               const ir::CallGraph& calls);
/// A bit for each key that is `*`.
unsigned wildcards(const std::vector<ir::Node>& keys);
/// A format's pieces, none of which goes by type any more.
std::vector<ir::FormatPiece> typed_pieces(const ir::Node& format);
/// The locals that a return probe's entry sets and its return reads.
std::vector<size_t> saved_locals(const ir::Routine& handler);

}  // namespace spile::emit
