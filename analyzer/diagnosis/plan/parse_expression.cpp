#include "analyzer/diagnosis/plan/parse_expression.h"

#include <algorithm>
#include <array>
#include <map>

#include "analyzer/diagnosis/plan/data_type.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

struct Reading {
  std::size_t end = 0;
  Expr expression;
};

using Readings = std::vector<Reading>;  // at most one for each end

bool takes_literal(Slot slot, std::string_view text) {
  switch (slot) {
    case Slot::alike_computed:
    case Slot::computed:
      return false;
    case Slot::integer:
    case Slot::alike_number:
      return reads_as_number(text);
    case Slot::boolean:
      return text == "true" || text == "false" || text == "null";
    case Slot::date:
      return reads_as_date(text) || reads_as_integer(text);
    case Slot::interval:
      return reads_as_interval(text);
    case Slot::type_name:
      return !text.empty() && std::ranges::count(text, '(') == std::ranges::count(text, ')') &&
             (contains(text, "<") || before(text, " ") == text);
    case Slot::ignored:
      return text.find_first_of(" ,()") == std::string_view::npos;
    default:
      return true;
  }
}

bool takes_only_literals(Slot slot) {
  return slot == Slot::members || slot == Slot::interval || slot == Slot::type_name || slot == Slot::ignored;
}

bool ends_operand(char letter) { return letter == ')' || letter == ']' || letter == ',' || letter == ' '; }

class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const ColumnNames& names)
      : text_(text),
        references_(names.references_in(text)),
        steps_left_(steps_for_each_byte * (std::ssize(text) + 50)) {}

  // The reading of the whole text as one pattern.
  Expr read(const Form& whole) {
    Readings found;
    Call call{&whole, 0, &found};
    match(whole.printed, 0, call);
    const auto full = std::ranges::find(found, text_.size(), &Reading::end);
    return steps_left_ > 0 && full != found.end() ? full->expression
                                                  : not_understood(Expression::Kind::unknown, 0, text_.size());
  }

 private:
  // Real plans take a few steps a byte. The limits keep a hostile one from taking the time or the stack.
  static constexpr std::ptrdiff_t steps_for_each_byte = 400;
  static constexpr int max_depth = 600;

  // A form in the middle of being matched.
  struct Call {
    const Form* form;
    std::size_t start;
    Readings* found;
    Exprs operands;
    std::vector<Slot> slots;
  };

  std::string_view span(std::size_t start, std::size_t end) const { return text_.substr(start, end - start); }
  bool at(std::size_t position, std::string_view token) const { return text_.substr(position).starts_with(token); }

  std::span<const Reference> references_from(std::size_t position) const {
    return {std::ranges::lower_bound(references_, position, {}, &Reference::start), references_.end()};
  }
  std::size_t next_reference(std::size_t position) const {
    const auto later = references_from(position);
    return later.empty() ? text_.size() : later.front().start;
  }

  static Expr make(Expression expression) { return std::make_shared<const Expression>(std::move(expression)); }

  Expr not_understood(Expression::Kind kind, std::size_t start, std::size_t end) {
    Expression node{.kind = kind, .text = span(start, end)};
    for (const Reference& reference : references_from(start)) {
      if (reference.end > end) break;
      node.operands.push_back(column_expression(text_, reference));
      --steps_left_;
    }
    return make(std::move(node));
  }

  void add(Readings& found, std::size_t start, Reading reading) {
    const auto rival = std::ranges::find(found, reading.end, &Reading::end);
    steps_left_ -= std::ssize(found);
    if (rival == found.end()) found.push_back(std::move(reading));
    else rival->expression = not_understood(Expression::Kind::ambiguous, start, reading.end);
  }

  // A literal holds no reference. Nor is it taken to spell the keywords that part two values, or no CASE could be read.
  Readings literals_at(std::size_t start, Slot slot, std::string_view follower) {
    Readings found;
    const std::size_t limit = next_reference(start);
    for (std::size_t end = start; end <= limit && --steps_left_ > 0; ++end) {
      const bool is_last = end == text_.size();
      const bool may_end = follower.empty() ? is_last || ends_operand(text_[end]) : at(end, follower);
      if (may_end && takes_literal(slot, span(start, end)))
        found.push_back({end, make({.kind = Expression::Kind::literal, .text = span(start, end)})});
      if (at(end, " ELSE ") || at(end, " THEN ") || at(end, " else ")) break;
    }
    return found;
  }

  // Constants are folded, so whatever is not a literal mentions a column, and text that reads so is no literal.
  Readings operands_at(std::size_t start, Slot slot, std::string_view follower) {
    if (!takes_only_literals(slot)) {
      if (const Readings& computed = computed_at(start); !computed.empty()) return computed;
    }
    return slot == Slot::computed || slot == Slot::alike_computed ? Readings() : literals_at(start, slot, follower);
  }

  void finish(const Call& call, std::size_t end) {
    steps_left_ -= std::ssize(call.operands);
    add(*call.found, call.start,
        {end, make({.kind = Expression::Kind::call,
                    .text = span(call.start, end),
                    .operands = call.operands,
                    .form = call.form,
                    .slots = call.slots})});
  }

  template <class Continue>
  void with_each_operand(Call& call, std::size_t position, Slot slot, std::string_view follower, const Continue& next) {
    if (--steps_left_ <= 0 || depth_ >= max_depth) {
      steps_left_ = 0;
      return;
    }
    ++depth_;
    for (const Reading& operand : operands_at(position, slot, follower)) {
      if (slot == Slot::ignored) {
        next(operand.end);
        continue;
      }
      call.operands.push_back(operand.expression);
      call.slots.push_back(slot);
      next(operand.end);
      call.operands.pop_back();
      call.slots.pop_back();
    }
    --depth_;
  }

  void match(std::string_view pattern, std::size_t position, Call& call) {
    const std::string_view token = before(pattern, "{");
    if (!at(position, token)) return;
    position += token.size();
    pattern.remove_prefix(token.size());
    if (pattern.empty()) return finish(call, position);
    const bool is_list = pattern[2] == '+';
    const std::string_view rest = after(pattern, "}");
    with_each_operand(call, position, static_cast<Slot>(pattern[1]), is_list ? "" : before(rest, "{"),
                      [&](std::size_t end) {
                        match(rest, end, call);
                        if (is_list && at(end, ", ")) match(pattern, end + 2, call);
                      });
  }

  void match_branches(std::size_t position, Call& call) {
    constexpr std::string_view when = " WHEN ";
    constexpr std::string_view then = " THEN ";
    if (!call.operands.empty()) {
      match(" END", position, call);
      match(" ELSE {T} END", position, call);
    }
    if (!at(position, when)) return;
    with_each_operand(call, position + when.size(), Slot::boolean, then, [&](std::size_t condition_end) {
      if (!at(condition_end, then)) return;
      with_each_operand(call, condition_end + then.size(), Slot::alike, " ",
                        [&](std::size_t value_end) { match_branches(value_end, call); });
    });
  }

  // A function with no form, taken as far as its brackets balance.
  void add_unknown_call(std::size_t start, Readings& found) {
    std::size_t end = start;
    while (end < text_.size() && is_word_letter(text_[end])) ++end;
    if (end == start || !at(end, "(")) return;
    for (int depth = 0; end < text_.size() && --steps_left_ > 0;) {
      depth += static_cast<int>(text_[end] == '(') - static_cast<int>(text_[end] == ')');
      ++end;
      if (depth > 0) continue;
      if (next_reference(start) < end) found.push_back({end, not_understood(Expression::Kind::unknown, start, end)});
      return;
    }
  }

  // A field's name may hold spaces, so each word may be its last.
  void add_fields(std::size_t start, const Reading& owner, Readings& found) {
    const std::size_t name = owner.end + 1;
    for (std::size_t word = name; --steps_left_ > 0;) {
      const std::size_t end = std::min(text_.find_first_of(" .,()[]#", word), text_.size());
      if (end == word || (word > name && is_syntax_word(span(word, end)))) return;
      add(found, start,
          {end, make({.kind = Expression::Kind::field,
                      .text = span(start, end),
                      .name = span(name, end),
                      .operands = {owner.expression}})});
      if (!at(end, " ")) return;
      word = end + 1;
    }
  }

  void add_trailing(std::size_t start, Readings& found) {
    // It grows as it is read, since one trailing form may follow another.
    for (std::size_t next = 0; next < found.size() && steps_left_ > 0 && next < max_depth; ++next) {
      const Reading owner = found[next];
      // These two end in an operand, to which whatever follows belongs.
      if (owner.expression->is("NOT ") || owner.expression->is("-")) continue;
      const bool is_open_ended = owner.expression->is("if (");
      if (at(owner.end, ".") && !is_open_ended) add_fields(start, owner, found);
      if (!at(owner.end, " ") && (!at(owner.end, "[") || is_open_ended)) continue;
      for (const Form& form : trailing_forms()) {
        if (!at(owner.end, before(form.printed, "{"))) continue;
        Call call{&form, start, &found, {owner.expression}, {Slot::alike_computed}};
        match(form.printed, owner.end, call);
      }
    }
  }

  Readings leading_at(std::size_t start) {
    Readings found;
    const auto later = references_from(start);
    if (!later.empty() && later.front().start == start)
      return {{later.front().end, column_expression(text_, later.front())}};
    constexpr std::string_view cut = " more field";
    if (const std::size_t end = at(start, "... ") ? text_.find(cut, start) : std::string::npos; end < text_.size()) {
      const std::size_t past = end + cut.size() + (at(end + cut.size(), "s") ? 1 : 0);
      return {{past, not_understood(Expression::Kind::truncated, start, past)}};
    }
    for (const Form& form : leading_forms()) {
      if (start == text_.size() || text_[start] != form.printed.front()) continue;
      Call call{&form, start, &found};
      match(form.printed, start, call);
    }
    if (at(start, "CASE WHEN ")) {
      Call call{&case_form(), start, &found};
      match_branches(start + case_form().printed.size(), call);
    }
    std::erase_if(found, [&](const Reading& reading) {
      const Form* form = reading.expression->form;
      return next_reference(start) >= reading.end && (form == nullptr || !form->sql.empty());
    });
    if (found.empty()) add_unknown_call(start, found);
    return found;
  }

  const Readings& computed_at(std::size_t start) {
    if (const auto known = readings_.find(start); known != readings_.end()) return known->second;
    Readings found = leading_at(start);
    add_trailing(start, found);
    return readings_[start] = std::move(found);
  }

  std::string_view text_;
  std::vector<Reference> references_;
  std::map<std::size_t, Readings> readings_;  // by start
  std::ptrdiff_t steps_left_;
  int depth_ = 0;
};

}  // namespace

Expr parse_expression(std::string_view text, const ColumnNames& names) {
  static constexpr Form one{"{T}"};
  Expr whole = ExpressionParser(text, names).read(one);
  return whole->form == &one ? whole->operands.front() : whole;
}

ExpressionList parse_expression_list(std::string_view text, const ColumnNames& names) {
  static constexpr Form several{"{x+}"};
  if (text.empty()) return {};
  const Expr whole = ExpressionParser(text, names).read(several);
  if (whole->form != &several) return {{whole}, false};
  return {whole->operands, whole->operands.back()->kind != Expression::Kind::truncated};
}

}  // namespace skewscope
