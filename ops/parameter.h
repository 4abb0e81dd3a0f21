// How an operation declares its parameters, and how it reads them.
#pragma once

#include <limits>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/labels.h"

namespace slidemill {

// One declaration serves validation, unit conversion, `slidemill ops` and the reference page.
struct Parameter {
  enum class Form {
    kNumber,
    kInteger,
    kLength,     // um or px; the operation sees analysis pixels
    kArea,       // um2 or px2; the operation sees their squares
    kLevel,      // a value of the first input: a grey level, a density or, for a distance map, a length
    kWord,       // one of `words` and nothing else
    kColumn,     // the name of a column of the objects
    kCondition,  // on the columns of the objects
    kRules,      // a map from the names of classes to conditions
    kLengths,    // a list of them; the operation sees analysis pixels
    kText,
    kNames,    // a list of them, which the operation sees parted by commas
    kNumbers,  // a list, or a list of lists, which the operation sees flattened
    kFile,     // a path, from the pipeline's folder; the operation sees the bytes
    kModel,    // a user's function or network, which is looked for there too
  };

  Form form;
  std::string name;
  std::string help;
  std::string fallback;  // as a user would write it
  bool required = true;
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  std::vector<std::string> words;  // which may stand in place of a number
  // For a file, gives the built-in bytes that one of `words` stands for. Their hash joins the pipeline's fingerprint.
  std::string_view (*built_in)(std::string_view word) = nullptr;

  // Whether it takes one number, with or without a unit. Those forms come first.
  bool IsQuantity() const { return form <= Form::kLevel; }

  Parameter Default(std::string text) && {
    fallback = std::move(text);
    return std::move(*this).Optional();
  }
  Parameter Optional() && {
    required = false;
    return std::move(*this);
  }
  Parameter Between(double low, double high) && {
    least = low;
    most = high;
    return std::move(*this);
  }
  Parameter Or(std::vector<std::string> choices) && {
    words = std::move(choices);
    return std::move(*this);
  }
  Parameter BuiltIn(std::string_view (*bytes_of)(std::string_view word)) && {
    built_in = bytes_of;
    return std::move(*this);
  }
};

Parameter Number(std::string name, std::string help);
Parameter Integer(std::string name, std::string help);
Parameter Length(std::string name, std::string help);
Parameter Area(std::string name, std::string help);
Parameter Level(std::string name, std::string help);
Parameter Choice(std::string name, std::string help, std::vector<std::string> words);
Parameter Numbers(std::string name, std::string help);
Parameter NameOfColumn(std::string name, std::string help);
Parameter ConditionOnObjects(std::string name, std::string help);
Parameter RulesForClasses(std::string name, std::string help);
Parameter Lengths(std::string name, std::string help);
Parameter NameOfClass(std::string name, std::string help);
Parameter NamesOfChannels(std::string name, std::string help);
Parameter File(std::string name, std::string help);
Parameter NameOfModel(std::string name, std::string help);
Parameter ConnectivityParameter();

class UserModel;

// A file or a model that a step names.
struct Attachment {
  std::string path;
  std::shared_ptr<const std::string> bytes;  // For a model, they are its identity.
  std::shared_ptr<UserModel> model;

  bool operator==(const Attachment& other) const {
    return bytes && other.bytes ? *bytes == *other.bytes : bytes == other.bytes;
  }
};

// The name of each class and its condition, in the order in which they are tried.
using Rules = std::vector<std::pair<std::string, std::string>>;

// The checked values of one step's parameters, for one slide.
class Arguments {
 public:
  using Argument = std::variant<double, std::string, std::vector<double>, Attachment, Rules>;

  void Set(const std::string& name, Argument value) { values_[name] = std::move(value); }

  bool Has(const std::string& name) const { return values_.contains(name); }
  bool Is(const std::string& name, const std::string& word) const {
    return Has(name) && values_.at(name) == Argument(word);
  }
  bool IsNumber(const std::string& name) const { return Has(name) && std::holds_alternative<double>(values_.at(name)); }

  double Number(const std::string& name) const { return std::get<double>(values_.at(name)); }
  double Number(const std::string& name, double if_absent) const { return Has(name) ? Number(name) : if_absent; }
  int Whole(const std::string& name) const { return static_cast<int>(Number(name)); }  // rounded down
  const std::string& Word(const std::string& name) const { return std::get<std::string>(values_.at(name)); }
  const std::vector<double>& Numbers(const std::string& name) const {
    return std::get<std::vector<double>>(values_.at(name));
  }
  const Rules& RulesIn(const std::string& name) const { return std::get<Rules>(values_.at(name)); }
  const Attachment* File(const std::string& name) const { return std::get_if<Attachment>(&values_.at(name)); }
  Connectivity connectivity() const { return Is("connectivity", "4") ? Connectivity::kFour : Connectivity::kEight; }

  bool operator==(const Arguments&) const = default;

 private:
  std::map<std::string, Argument> values_;
};

}  // namespace slidemill
