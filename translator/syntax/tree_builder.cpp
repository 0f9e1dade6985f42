#include "syntax/tree_builder.hpp"

#include <fmt/core.h>

#include "syntax/limits.hpp"

namespace spile::syntax {
namespace {

using Grammar = grammar::StapParser;
using ast::StatementPtr;
using Points = std::vector<ast::ProbePoint>;

template <typename Form>
StatementPtr make(const Location& where, Form form) {
  return std::make_shared<const ast::Statement>(ast::Statement{where, std::move(form)});
}

ast::TypeName type_name(Grammar::TypeContext* context) {
  if (!context) return ast::TypeName::unspecified;
  return context->LongType() ? ast::TypeName::long_type : ast::TypeName::string_type;
}

class ItemBuilder : ExpressionBuilder {
 public:
  using ExpressionBuilder::ExpressionBuilder;

  void add(Grammar::ItemContext& item, ast::File& file) {
    const bool is_private = item.Private() != nullptr;
    if (item.probe()) add_probe(item.probe(), file);
    if (item.function()) file.functions.push_back(function(item.function(), is_private));
    if (item.EmbeddedC()) file.embedded.push_back(embedded_c(item.EmbeddedC()));
    if (item.globals()) {
      for (auto* context : item.globals()->global()) {
        file.globals.push_back(global(context, is_private));
        if (item.scope()) give_to_each_thread(file.globals.back(), item.scope());
      }
    }
  }

 private:
  void give_to_each_thread(ast::Global& global, Grammar::ScopeContext* scope) const {
    if (const ast::Name word = name(scope->Identifier()); word.text != "thread")
      throw Error("syntax", fmt::format("a global cannot belong to a '{}'", word.text), word.where,
                  "write global(thread)");
    if (global.is_array || global.initial_value) {
      throw Error("syntax", "a thread's own variable can be no array, and starts as 0 or \"\"", global.name.where,
                  "leave out its size or value, or use a plain global with tid() as a key");
    }
    global.is_per_thread = true;
  }

  ast::Global global(Grammar::GlobalContext* context, bool is_private) const {
    ast::Global result{plain_name(context->Identifier()), is_private, type_name(context->type())};
    result.wraps = context->Percent() != nullptr;
    result.is_array = result.wraps || context->getToken(Grammar::OpenBracket, 0) != nullptr;
    if (context->Number()) {
      constexpr int64_t max_capacity = INT32_MAX;
      result.capacity = number(context->Number());
      if (*result.capacity < 1 || *result.capacity > max_capacity) {
        throw Error("bad-array-size", fmt::format("an array's size must be from 1 to {}", max_capacity),
                    token(context->Number()).where);
      }
    }
    if (context->literal()) {
      if (result.is_array) {
        throw Error("syntax", "an array cannot have an initial value", token(context->literal()).where,
                    "fill it in a begin probe");
      }
      result.initial_value = literal(context->literal());
    }
    return result;
  }

  ast::Function function(Grammar::FunctionContext* context, bool is_private) {
    ast::Function result{plain_name(context->Identifier()), is_private, type_name(context->type(0))};
    if (context->type(1) && type_name(context->type(1)) != result.result) {
      throw Error("syntax", "this function has two different result types", token(context->type(1)).where,
                  "keep one of them");
    }
    for (auto* parameter : context->parameter()) {
      const ast::Name parameter_name = plain_name(parameter->Identifier());
      for (const ast::Parameter& earlier : result.parameters) {
        if (earlier.name.text != parameter_name.text) continue;
        throw Error("duplicate-parameter", fmt::format("two parameters are named '{}'", parameter_name.text),
                    parameter_name.where, "rename one of them");
      }
      result.parameters.push_back({parameter_name, type_name(parameter->type())});
    }
    if (context->integer()) result.priority = integer(context->integer());
    if (context->block()) {
      in_function_ = true;
      result.body = block(context->block());
    } else if (context->EmbeddedC()) {
      result.body = embedded_c(context->EmbeddedC());
    } else {
      result.body = native(context->native());
    }
    return result;
  }

  ast::Native native(Grammar::NativeContext* context) const {
    if (token(context).where.in_user_code()) {
      throw Error("syntax", "only a tapset can declare a function of the runtime", token(context).where,
                  "give the function a body in braces");
    }
    ast::Native result;
    for (auto* attribute : context->attribute()) {
      result.attributes.push_back(name(attribute->Identifier(0)));
      if (attribute->Assign()) result.attributes.back().text += " = " + name(attribute->Identifier(1)).text;
    }
    return result;
  }

  void add_probe(Grammar::ProbeContext* context, ast::File& file) {
    const Location& where = token(context).where;
    const Points first = points(context->points(0));
    const StatementPtr body = block(context->block(0));
    const bool is_prologue = context->kind && token(context->kind).is("=");
    if (context->block(1) && !is_prologue) {
      throw Error("syntax", "only an alias defined with '=' can have a second body", token(context->block(1)).where);
    }
    if (!context->kind) {
      file.probes.push_back({where, first, body});
      return;
    }
    for (const ast::ProbePoint& name : first) {
      if (!name.condition) continue;
      throw Error("syntax", "an alias's name cannot have a condition", name.condition->where,
                  "put the condition after the probe point that it stands for");
    }
    const StatementPtr second = context->block(1) ? block(context->block(1)) : nullptr;
    file.aliases.push_back(
        {where, first, points(context->points(1)), is_prologue ? body : nullptr, is_prologue ? second : body});
  }

  Points points(Grammar::PointsContext* context) {
    Points result;
    for (auto* point : context->point()) {
      const Points expanded = expand_point(point);
      check_expansion_count(result.size() + expanded.size(), token(point).where);
      result.insert(result.end(), expanded.begin(), expanded.end());
    }
    return result;
  }

  static void check_expansion_count(size_t count, const Location& where) {
    if (count <= max_brace_expansions) return;
    throw Error("expansion-limit", fmt::format("this list expands to more than {} probe points", max_brace_expansions),
                where, "use a wildcard");
  }

  Points expand_point(Grammar::PointContext* context) {
    Location where = token(context).where;
    const Location& last = token(context->stop).where;
    if (last.file == where.file && last.expansion == where.expansion && last.offset > where.offset) {
      where.length = last.offset + last.length - where.offset;
    }
    if (context->children.size() > static_cast<size_t>(max_nesting)) throw too_deep(where);
    Points result{{where}};
    for (auto* part : context->component()) {
      const Points endings = part->points() ? points(part->points()) : Points{{where, {component(part)}}};
      result = combine(result, endings);
    }
    const ast::ExpressionPtr condition = expression(context->expression());
    for (ast::ProbePoint& point : result) {
      point.is_sufficient = point.is_sufficient || context->Bang();
      point.is_optional = point.is_optional || context->Bang() || context->Question();
      if (condition && point.condition) throw Error("syntax", "a probe point can have only one condition", where);
      if (condition) point.condition = condition;
    }
    return result;
  }

  static Points combine(const Points& beginnings, const Points& endings) {
    check_expansion_count(beginnings.size() * endings.size(), beginnings.front().where);
    Points result;
    for (const ast::ProbePoint& beginning : beginnings) {
      if (beginning.is_optional || beginning.condition) {
        throw Error("syntax", "'?', '!' and 'if' can only follow a probe point's last component", beginning.where);
      }
      for (ast::ProbePoint point : endings) {
        point.where = beginning.where;
        point.components.insert(point.components.begin(), beginning.components.begin(), beginning.components.end());
        result.push_back(std::move(point));
      }
    }
    return result;
  }

  ast::Component component(Grammar::ComponentContext* context) const {
    ast::Component result{context->If() ? "if" : ""};
    for (auto* piece : context->namePiece()) {
      const Token& word = token(piece);
      if (!result.name.empty() && word.follows_space) {
        throw Error("syntax", fmt::format("expected '.', ',' or '{{', found '{}'", word.text()), word.where,
                    "a probe point has no spaces in its names, and its handler goes in braces");
      }
      result.name += word.text();
    }
    if (context->literal()) result.argument = literal(context->literal());
    return result;
  }

  StatementPtr block(Grammar::BlockContext* context) {
    ast::Block result;
    for (auto* child : context->statement()) {
      if (!token(child).is(";")) result.statements.push_back(statement(child));
    }
    return make(token(context).where, std::move(result));
  }

  /// Null for null.
  StatementPtr statement(Grammar::StatementContext* context) {
    if (!context) return nullptr;
    if (++depth_ > max_nesting) throw too_deep(token(context).where);
    StatementPtr result = nested_statement(context);
    depth_--;
    return result;
  }

  StatementPtr nested_statement(Grammar::StatementContext* context) {
    const Location& where = token(context).where;
    if (auto* simple = context->simpleStatement()) return simple_statement(simple);
    if (context->block()) return block(context->block());
    if (auto* choice = context->ifStatement()) {
      return make(where, ast::If{expression(choice->expression()), statement(choice->statement(0)),
                                 statement(choice->statement(1))});
    }
    if (auto* loop = context->whileStatement()) {
      return make(where, ast::For{nullptr, expression(loop->expression()), nullptr, statement(loop->statement())});
    }
    if (auto* loop = context->forStatement()) {
      return make(where, ast::For{expression(loop->first), expression(loop->condition), expression(loop->step),
                                  statement(loop->statement())});
    }
    if (context->foreachStatement()) return make(where, foreach_statement(context->foreachStatement()));
    if (auto* attempt = context->tryStatement()) {
      std::optional<ast::Name> message;
      if (attempt->Identifier()) message = plain_name(attempt->Identifier());
      return make(where, ast::Try{block(attempt->block(0)), message, block(attempt->block(1))});
    }
    return make(where, ast::Block{});
  }

  StatementPtr simple_statement(Grammar::SimpleStatementContext* context) {
    const Token& first = token(context);
    const ast::ExpressionPtr operand = expression(context->expression());
    if (!context->word) return make(first.where, ast::Evaluate{operand});
    if (first.is("delete")) return make(first.where, ast::Delete{operand});
    if (first.is("next")) return make(first.where, ast::Jump::next);
    if (first.is("break")) return make(first.where, ast::Jump::break_loop);
    if (first.is("continue")) return make(first.where, ast::Jump::continue_loop);
    if (!in_function_) {
      throw Error("return-outside-function", "'return' belongs in a function", first.where,
                  "use 'next' to leave a probe handler");
    }
    return make(first.where, ast::Return{operand});
  }

  ast::Foreach foreach_statement(Grammar::ForeachStatementContext* context) {
    ast::Foreach result;
    const auto note_order = [&](Grammar::OrderContext* order, size_t column) {
      if (!order) return;
      if (result.sort) {
        throw Error("two-sort-orders", "foreach can sort by only one column", token(order).where,
                    "keep one '+' or '-'");
      }
      result.sort = ast::Sort{static_cast<int>(column), order->Minus() != nullptr};
    };

    std::vector<Grammar::SortableContext*> key_contexts{context->only ? context->only : context->first};
    if (context->keyList()) key_contexts = context->keyList()->sortable();
    if (context->Assign()) {
      result.value = plain_name(context->first);
      note_order(context->first->order(), 0);
    }
    for (auto* key : key_contexts) {
      result.keys.push_back(plain_name(key));
      note_order(key->order(), result.keys.size());
    }
    note_order(context->order(), 0);
    if (context->AtWord()) {
      if (!context->order()) {
        throw Error("syntax", "expected '+' or '-' after the statistic to sort by", token(context->AtWord()).where);
      }
      result.sort->statistic = token(context->AtWord()).text();
      if (context->arguments()) {
        for (auto* argument : context->arguments()->expression())
          result.sort->arguments.push_back(expression(argument));
      }
    }
    result.collection = primary(context->primary());
    if (context->indices()) result.slice = keys(context->indices());
    result.limit = expression(context->expression());
    result.body = statement(context->statement());
    return result;
  }

  bool in_function_ = false;
  int depth_ = 0;
};

}  // namespace

void add_item(Grammar::ItemContext& item, const std::vector<Token>& tokens, bool guru_mode, ast::File& file) {
  ItemBuilder(tokens, guru_mode).add(item, file);
}

}  // namespace spile::syntax
