#include "ops/parameter.h"

namespace slidemill {
namespace {

Parameter Declare(Parameter::Form form, std::string name, std::string help) {
  return {.form = form, .name = std::move(name), .help = std::move(help)};
}

}  // namespace

Parameter Number(std::string name, std::string help) {
  return Declare(Parameter::Form::kNumber, std::move(name), std::move(help));
}
Parameter Integer(std::string name, std::string help) {
  return Declare(Parameter::Form::kInteger, std::move(name), std::move(help));
}
Parameter Length(std::string name, std::string help) {
  return Declare(Parameter::Form::kLength, std::move(name), std::move(help));
}
Parameter Area(std::string name, std::string help) {
  return Declare(Parameter::Form::kArea, std::move(name), std::move(help));
}
Parameter Level(std::string name, std::string help) {
  return Declare(Parameter::Form::kLevel, std::move(name), std::move(help));
}
Parameter Numbers(std::string name, std::string help) {
  return Declare(Parameter::Form::kNumbers, std::move(name), std::move(help));
}

Parameter NameOfModel(std::string name, std::string help) {
  return Declare(Parameter::Form::kModel, std::move(name), std::move(help));
}
Parameter NamesOfChannels(std::string name, std::string help) {
  return Declare(Parameter::Form::kNames, std::move(name), std::move(help));
}
Parameter File(std::string name, std::string help) {
  return Declare(Parameter::Form::kFile, std::move(name), std::move(help));
}

Parameter NameOfColumn(std::string name, std::string help) {
  return Declare(Parameter::Form::kColumn, std::move(name), std::move(help));
}

Parameter ConditionOnObjects(std::string name, std::string help) {
  return Declare(Parameter::Form::kCondition, std::move(name), std::move(help));
}

Parameter RulesForClasses(std::string name, std::string help) {
  return Declare(Parameter::Form::kRules, std::move(name), std::move(help));
}

Parameter Lengths(std::string name, std::string help) {
  return Declare(Parameter::Form::kLengths, std::move(name), std::move(help));
}

Parameter NameOfClass(std::string name, std::string help) {
  return Declare(Parameter::Form::kText, std::move(name), std::move(help));
}

Parameter Choice(std::string name, std::string help, std::vector<std::string> words) {
  return Declare(Parameter::Form::kWord, std::move(name), std::move(help)).Or(std::move(words));
}

Parameter ConnectivityParameter() {
  return Choice("connectivity", "4 joins pixels that share an edge, 8 also those that share a corner", {"4", "8"})
      .Default("8");
}

}  // namespace slidemill
