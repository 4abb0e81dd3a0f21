#include "objects/condition.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>

#include "core/error.h"
#include "core/text.h"

namespace slidemill {
namespace {

constexpr size_t kLongestCondition = 4000;
constexpr int kDeepestCondition = 50;

using Operator = double (*)(double, double);

template <class Compare>
double Compared(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return kUndefined;
  return Compare()(a, b) ? 1 : 0;
}

constexpr Operator kEquals = Compared<std::equal_to<>>;

// One side can settle these though the other is undefined.
double Both(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }
double Either(double a, double b) { return a == 1 || b == 1 ? 1 : a + b; }

// Of two signs that begin alike, the longer comes first.
constexpr std::array<std::pair<std::string_view, Operator>, 8> kComparisons{{{"<=", Compared<std::less_equal<>>},
                                                                             {">=", Compared<std::greater_equal<>>},
                                                                             {"==", Compared<std::equal_to<>>},
                                                                             {"!=", Compared<std::not_equal_to<>>},
                                                                             {"<>", Compared<std::not_equal_to<>>},
                                                                             {"<", Compared<std::less<>>},
                                                                             {">", Compared<std::greater<>>},
                                                                             {"=", Compared<std::equal_to<>>}}};

bool IsInName(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

// Whether only slides with certain regions, or certain imported classes, have the column.
bool DiffersBySlide(std::string_view column, const Schema& schema) {
  if (column == kRegionField || column == kRegionClassField || column.starts_with("distance_to_") ||
      column.starts_with("band_"))
    return true;
  return schema.Find(kImportedClassField) && (column.starts_with("neighbors_") || column.starts_with("nearest_"));
}

bool HasSameClassesEverywhere(const Field& field) {
  return field.name.starts_with("band_") || (field.type == Field::Type::kClass && field.name != kImportedClassField);
}

// A word processor turns quotes into these.
std::string WithPlainQuotes(std::string text) {
  for (const auto& [curly, plain] : {std::pair{"‘", "'"}, {"’", "'"}, {"“", "\""}, {"”", "\""}}) {
    for (size_t at = 0; (at = text.find(curly, at)) != std::string::npos;)
      text.replace(at, std::string_view(curly).size(), plain);
  }
  return text;
}

}  // namespace

// The parser descends from the operators that bind least to those that bind most.
class Condition::Parser {
 public:
  Parser(std::string_view text, const Schema& schema, bool checks_classes, Condition& condition)
      : text_(WithPlainQuotes(std::string(text))),
        schema_(schema),
        checks_classes_(checks_classes),
        condition_(condition) {}

  Evaluate ParseAll() {
    const Term whole = ParseOr();
    if (!Rest().empty()) Fail(at_, "expected `and`, `or` or the end");
    return As(Sort::kTruth, whole);
  }

 private:
  enum class Sort : uint8_t { kNumber, kTruth, kClassColumn, kQuoted, kAbsentColumn };

  using Operands = std::pair<Evaluate, Evaluate>;

  struct Term {
    Sort sort;
    size_t start;
    Evaluate evaluate;
    std::string text;  // what is in quotes, or a column's name
  };

  static Evaluate Constant(double value) {
    return [value](const Batch& /*batch*/, size_t /*row*/) { return value; };
  }

  // The operands are shared, since copying a term would otherwise copy all that it is made of.
  static Evaluate Join(Operator apply, Evaluate left, Evaluate right) {
    return [apply, both = std::make_shared<const Operands>(std::move(left), std::move(right))](
               const Batch& batch, size_t row) { return apply(both->first(batch, row), both->second(batch, row)); };
  }

  static Evaluate Not(Evaluate truth) {
    return Join([](double a, double b) { return a - b; }, Constant(1), std::move(truth));
  }

  [[noreturn]] void Fail(size_t at, const std::string& what) const {
    throw UsageError("in \"{}\", at character {}: {}", text_, at + 1, what);
  }

  Evaluate As(Sort wanted, const Term& term) const {
    if (term.sort == wanted || (term.sort == Sort::kAbsentColumn && wanted == Sort::kNumber)) return term.evaluate;
    if (term.sort == Sort::kClassColumn)
      Fail(term.start, fmt::format("{0} holds classes; write {0} == 'NAME', or !=, or in ['A', 'B']", term.text));
    Fail(term.start, wanted == Sort::kTruth ? "expected a comparison, such as area_um2 > 12" : "expected a number");
  }

  std::string_view Rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return std::string_view(text_).substr(at_);
  }

  // A word may be in any case.
  bool Take(std::string_view token) {
    const std::string_view rest = Rest();
    if (Lowercase(rest.substr(0, token.size())) != token) return false;
    if (IsInName(token[0]) && rest.size() > token.size() && IsInName(rest[token.size()])) return false;
    at_ += token.size();
    return true;
  }

  Term ParseOr() {
    Term term = ParseAnd();
    while (Take("or") || Take("||") || Take("|")) {
      const Evaluate left = As(Sort::kTruth, term);
      term.evaluate = Join(Either, left, As(Sort::kTruth, ParseAnd()));
    }
    return term;
  }

  Term ParseAnd() {
    Term term = ParseNot();
    while (Take("and") || Take("&&") || Take("&")) {
      const Evaluate left = As(Sort::kTruth, term);
      term.evaluate = Join(Both, left, As(Sort::kTruth, ParseNot()));
    }
    return term;
  }

  Term ParseNot() {
    bool has_not = false;
    bool is_negated = false;
    for (; Take("not"); has_not = true) is_negated = !is_negated;
    Term term = ParseComparison();
    if (has_not) As(Sort::kTruth, term);
    if (is_negated) term.evaluate = Not(term.evaluate);
    return term;
  }

  // As in Python, 1 < x < 5 asks for both.
  Term ParseComparison() {
    Term left = ParseSum();
    const size_t start = left.start;
    if (Take("in")) return {Sort::kTruth, start, ParseList(left)};
    if (Take("not")) {
      if (!Take("in")) Fail(at_, "expected `in`");
      return {Sort::kTruth, start, Not(ParseList(left))};
    }
    Evaluate all;
    while (true) {
      const auto* sign = std::ranges::find_if(kComparisons, [this](const auto& entry) { return Take(entry.first); });
      if (sign == kComparisons.end()) return all ? Term{Sort::kTruth, start, all} : left;
      const Term right = ParseSum();
      const Evaluate next = Compare(left, sign->second, right);
      all = all ? Join(Both, all, next) : next;
      left = right;
    }
  }

  Evaluate ParseList(const Term& left) {
    if (!Take("[") && !Take("(")) Fail(at_, "expected a list, such as ['A', 'B']");
    // A number is worked out once for the whole list.
    const bool is_number = left.sort == Sort::kNumber;
    std::vector<Evaluate> items;
    do {
      const Term item = ParseSum();
      items.push_back(is_number && item.sort != Sort::kQuoted ? As(Sort::kNumber, item) : Compare(left, kEquals, item));
    } while (Take(","));
    if (!Take("]") && !Take(")")) Fail(at_, "expected a comma or the list's end");
    return [wanted = is_number ? left.evaluate : Constant(1),
            all = std::make_shared<std::vector<Evaluate>>(std::move(items))](const Batch& batch, size_t row) {
      const double value = wanted(batch, row);
      double any = 0;
      for (const Evaluate& item : *all) any = Either(any, kEquals(value, item(batch, row)));
      return any;
    };
  }

  Evaluate Compare(const Term& left, Operator sign, const Term& right) const {
    if (left.sort == Sort::kQuoted && right.sort != Sort::kQuoted) return CompareClass(right, sign, left);
    if (right.sort == Sort::kQuoted) return CompareClass(left, sign, right);
    return Join(sign, As(Sort::kNumber, left), As(Sort::kNumber, right));
  }

  Evaluate CompareClass(const Term& column, Operator sign, const Term& name) const {
    if (column.sort == Sort::kAbsentColumn) return column.evaluate;
    if (column.sort != Sort::kClassColumn) Fail(name.start, "only a column of classes can be compared with a text");
    if (sign(0, 1) != sign(1, 0)) As(Sort::kNumber, column);  // Classes have no order.
    const Field& field = schema_.fields[schema_.Require(column.text)];
    std::vector<std::string> names;
    for (const ObjectClass& one : field.classes) names.push_back(one.name);
    const auto found = std::ranges::find(names, name.text);
    if (found == names.end()) {
      const std::string lack = fmt::format("{} has no class \"{}\"{}", field.name, name.text,
                                           names.empty() ? "" : "; " + Suggest(name.text, names));
      if (checks_classes_ && HasSameClassesEverywhere(field)) Fail(name.start, lack);
      condition_.warning_ = "on this slide " + lack;
    }
    return Join(sign, column.evaluate, Constant(static_cast<double>(found - names.begin())));
  }

  Term ParseSum() {
    Term term = ParseProduct();
    while (true) {
      Operator apply = nullptr;
      if (Take("+")) {
        apply = [](double a, double b) { return a + b; };
      } else if (Take("-")) {
        apply = [](double a, double b) { return a - b; };
      } else {
        return term;
      }
      term = {Sort::kNumber, term.start, Join(apply, As(Sort::kNumber, term), As(Sort::kNumber, ParseProduct()))};
    }
  }

  Term ParseProduct() {
    Term term = ParseAtom();
    while (true) {
      Operator apply = nullptr;
      if (Take("*")) {
        apply = [](double a, double b) { return a * b; };
      } else if (Take("/")) {
        apply = [](double a, double b) { return b != 0 ? a / b : kUndefined; };
      } else {
        return term;
      }
      term = {Sort::kNumber, term.start, Join(apply, As(Sort::kNumber, term), As(Sort::kNumber, ParseAtom()))};
    }
  }

  Term ParseAtom() {
    if (++depth_ > kDeepestCondition) Fail(at_, fmt::format("it is nested more than {} deep", kDeepestCondition));
    Term term = ParseAtomAtDepth();
    --depth_;
    return term;
  }

  Term ParseAtomAtDepth() {
    const std::string_view rest = Rest();
    const size_t start = at_;
    if (rest.empty()) Fail(start, "expected a column or a number, but the condition ends");
    if (Take("true")) return {Sort::kTruth, start, Constant(1)};
    if (Take("-"))
      return {Sort::kNumber, start,
              Join([](double a, double b) { return a * b; }, Constant(-1), As(Sort::kNumber, ParseAtom()))};
    if (Take("(")) {
      Term inner = ParseOr();
      if (!Take(")")) Fail(at_, "expected )");
      return inner;
    }
    if (rest[0] == '\'' || rest[0] == '"' || rest[0] == '`') {
      const size_t end = rest.find(rest[0], 1);
      if (end == std::string_view::npos) Fail(start, "the quote is not closed");
      at_ += end + 1;
      const std::string inside(rest.substr(1, end - 1));
      return rest[0] == '`' ? ColumnNamed(inside, start) : Term{Sort::kQuoted, start, {}, inside};
    }
    if (std::isdigit(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '.') return ParseDigits(rest);
    const size_t length = std::ranges::find_if_not(rest, IsInName) - rest.begin();
    if (length == 0) Fail(start, "expected a column or a number");
    at_ += length;
    return ColumnNamed(std::string(rest.substr(0, length)), start);
  }

  Term ParseDigits(std::string_view rest) {
    const size_t start = at_;
    double number = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
    if (error != std::errc() || (end != rest.end() && IsInName(*end)))
      Fail(start, "expected a plain number, in the unit of its column");
    at_ += end - rest.begin();
    return {Sort::kNumber, start, Constant(number)};
  }

  Term ColumnNamed(const std::string& name, size_t start) {
    const std::optional<size_t> field = schema_.Find(name);
    if (!field && DiffersBySlide(name, schema_)) {
      condition_.warning_ = fmt::format(
          "the slide has no region or class that gives the column {}, so its values count as undefined", name);
      return {Sort::kAbsentColumn, start, Constant(kUndefined), name};
    }
    if (!field) {
      std::vector<std::string> names;
      for (const Field& known : schema_.fields) names.push_back(known.name);
      const std::string hint = Suggest(name, names);
      Fail(start, fmt::format("there is no column \"{}\"; {}The columns are {}. A class's name goes in quotes", name,
                              hint.ends_with('?') ? hint + " " : "", slidemill::Join(names, ", ")));
    }
    condition_.fields_.push_back(*field);
    return {schema_.fields[*field].HasNames() ? Sort::kClassColumn : Sort::kNumber, start,
            [index = *field](const Batch& batch, size_t row) { return batch.columns[index][row]; }, name};
  }

  std::string text_;
  const Schema& schema_;
  bool checks_classes_;
  Condition& condition_;
  size_t at_ = 0;
  int depth_ = 0;
};

Condition::Condition(std::string_view text, const Schema& schema, bool checks_classes) {
  if (text.size() > kLongestCondition)
    throw UsageError("a condition may have at most {} characters", kLongestCondition);
  evaluate_ = Parser(text, schema, checks_classes, *this).ParseAll();
}

}  // namespace slidemill
