#include "core/numbers.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdio>
#include <random>

#include "kernels/cpu/instruction_sets.h"
#include "kernels/cpu/rounding.h"
#include "results/journal/totals.h"

namespace slidemill {
namespace {

std::string Printf(const char* format, double value) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, value);
  return text.data();
}

std::vector<double> AwkwardValues() {
  std::mt19937_64 random(1);
  std::vector<double> values{1,     0.1,   1e-4,   9.999995e-5, 999999.5, 99999.95, 1e6, 12.53125,
                             0.125, 0.375, 100000, 1e-300,      1e300,    0.001,    1000};
  for (int i = 0; i < 200000; ++i) {
    values.push_back(std::pow(10.0, std::uniform_real_distribution(-6.0, 8.0)(random)));
    values.push_back(static_cast<double>(1 + random() % 100000) / 1024);   // with exact ties
    values.push_back(static_cast<double>(1 + random() % 20000000) / 2e5);  // with near ones
  }
  return values;
}

TEST(Numbers, OfSixDigitsFitThreeBytesAndNoOthersDo) {
  for (const double size : AwkwardValues()) {
    const double rounded = RoundToSignificant(size);
    for (const double value : {rounded, -rounded}) {
      const uint32_t code = PackSignificant(value);
      ASSERT_EQ(code < kNotPacked, rounded >= 1e-3 && rounded < 1e6) << value;
      ASSERT_TRUE(code == kNotPacked || UnpackSignificant(code) == value) << value;
    }
    ASSERT_TRUE(size == rounded || PackSignificant(size) == kNotPacked) << size;
  }
  EXPECT_EQ(UnpackSignificant(PackSignificant(0)), 0);
  EXPECT_TRUE(std::isnan(UnpackSignificant(PackSignificant(NAN))));
}

TEST(Numbers, AreRoundedToWhatAReaderGetsFromTheTextEvenThroughAFloat) {
  std::vector<double> values = AwkwardValues();
  values.resize(60000);
  for (size_t i = 0; i < values.size(); i += 7) values[i] = i % 5 == 0 ? -0.0 : -values[i];
  for (const std::string& instruction_set : cpu::InstructionSets()) {
    cpu::UseInstructionSet(instruction_set);
    std::vector<double> rounded = values;
    cpu::RoundAllToSignificant(rounded);
    for (size_t i = 0; i < values.size(); ++i) {
      const double read = std::strtod(FormatSignificant(values[i]).c_str(), nullptr);
      ASSERT_EQ(std::bit_cast<uint64_t>(rounded[i]), std::bit_cast<uint64_t>(read)) << values[i];
      if (std::abs(read) < 1e-37 || std::abs(read) > 1e37) continue;
      ASSERT_EQ(RoundToSignificant(static_cast<float>(read)), read);
    }
  }
  cpu::UseInstructionSet(cpu::InstructionSets().front());
}

TEST(Numbers, HaveTheDigitsOfPrintf) {
  for (const double value : AwkwardValues()) {
    ASSERT_EQ(FormatSignificant(value), Printf("%.6g", value));
    ASSERT_EQ(FormatSignificant(-value), Printf("%.6g", -value));
    if (value >= 1e9) continue;
    std::array<char, kNumberRoom> text{};
    ASSERT_EQ(std::string(text.data(), WriteHundredths(text.data(), value)), Printf("%.2f", value));
  }
}

TEST(Numbers, AreEmptyWhereUndefinedAndHaveNoNegativeZero) {
  EXPECT_EQ(FormatSignificant(NAN), "");
  EXPECT_EQ(FormatSignificant(-0.0), "0");
}

TEST(Totals, GivesTheMomentsOfTheDefinedValuesThroughItsBytes) {
  Totals first{.objects = 3, .damage = {{0, 0, 4, 4}}, .columns = {{}}};
  Totals second = first;
  for (const double value : {2.0, 4.0, 4.0, 4.0, std::nan("")}) first.columns[0].Add(value - 1e6);
  for (const double value : {5.0, 5.0, 7.0, 9.0}) second.columns[0].Add(value - 1e6);
  first.Add(Totals::Decode(second.Encode()));
  EXPECT_EQ(first.objects, 6);
  EXPECT_EQ(first.damage.size(), 1U);
  EXPECT_EQ(first.columns[0].count(), 8);
  EXPECT_EQ(first.columns[0].Mean(), 5 - 1e6);
  EXPECT_EQ(first.columns[0].Deviation(), 2);
  EXPECT_EQ(first.columns[0].min(), 2 - 1e6);
  EXPECT_EQ(first.columns[0].max(), 9 - 1e6);
}

}  // namespace
}  // namespace slidemill
