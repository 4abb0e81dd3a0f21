#include "core/numbers.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace slidemill {
namespace {

static_assert(std::endian::native == std::endian::little, "digits are packed into words, the first one lowest");

constexpr int kDigits = 6;
constexpr std::array<double, 10> kPowersOfTen{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
constexpr uint64_t kZeros = 0x3030303030303030;  // "00000000"

constexpr uint32_t kLeastDigits = 100'000;
constexpr uint32_t kCodesPerDecade = 900'000;
constexpr uint32_t kDecades = 9;
constexpr uint32_t kCodeOfZero = 2 * kDecades * kCodesPerDecade;
constexpr uint32_t kCodeOfNan = kCodeOfZero + 1;

constexpr auto kThreeDigits = [] {
  std::array<uint32_t, 1000> table{};
  for (uint32_t n = 0; n < table.size(); ++n) table[n] = n / 100 | n / 10 % 10 << 8 | n % 10 << 16;
  return table;
}();

void Put(char* out, uint64_t characters) { std::memcpy(out, &characters, sizeof characters); }

// A positive number, in 65536ths.
class Scaled {
 public:
  explicit Scaled(double value) : raised_(static_cast<int64_t>(value * kOne) + kOne / 2) {}

  uint64_t Rounded() const { return raised_ / kOne; }
  // Scaling may have moved a value that is this close to a tie to its other side.
  bool IsNearTie() const { return (raised_ + 8) % kOne < 16; }

 private:
  static constexpr int kOne = 1 << 16;

  uint64_t raised_;  // by a half
};

// From one power of two to the next, the decimals that a number takes change at most once.
struct Binade {
  int decimals;
  double one_more_below;
};

constexpr int kLeastExponent = -14;
constexpr auto kBinades = [] {
  constexpr std::array kBounds{1e5, 1e4, 1e3, 1e2, 1e1, 1.0, 1e-1, 1e-2, 1e-3, 0.0};
  std::array<Binade, 20 - kLeastExponent> table{};
  double end = 1.0 / (1 << -kLeastExponent);
  for (Binade& binade : table) {
    end *= 2;
    while (end <= kBounds[binade.decimals]) ++binade.decimals;
    binade.one_more_below = kBounds[binade.decimals];
  }
  return table;
}();

// For 1e-4 <= size < 1e6.
int DecimalsOf(double size) {
  const Binade& binade = kBinades[(std::bit_cast<uint64_t>(size) >> 52) - (1023 + kLeastExponent)];
  return binade.decimals + (size < binade.one_more_below ? 1 : 0);
}

// The slow way, for the values that scaling cannot decide.
double RoundThroughText(double value, char* (*write)(char*, double)) {
  std::array<char, kNumberRoom> text{};
  std::from_chars(text.data(), write(text.data(), value), value);
  return value;
}

}  // namespace

// A code counts the sign, then the decimals, and then the digits from 100,000.
uint32_t PackSignificant(double value) {
  const double size = std::abs(value);
  if (!(size >= 1e-3 && size < 1e6)) {
    if (std::isnan(value)) return kCodeOfNan;
    return std::bit_cast<uint64_t>(value) == 0 ? kCodeOfZero : kNotPacked;
  }
  const int decimals = DecimalsOf(size);
  const auto digits = static_cast<uint32_t>(Scaled(size * kPowersOfTen[decimals]).Rounded());
  if (digits - kLeastDigits >= kCodesPerDecade || digits / kPowersOfTen[decimals] != size) return kNotPacked;
  return ((value < 0 ? kDecades : 0) + decimals) * kCodesPerDecade + digits - kLeastDigits;
}

double UnpackSignificant(uint32_t code) {
  static constexpr auto kDivisors = [] {
    std::array<double, 2 * kDecades> divisors{};
    for (size_t i = 0; i < divisors.size(); ++i) divisors[i] = (i < kDecades ? 1 : -1) * kPowersOfTen[i % kDecades];
    return divisors;
  }();
  if (code >= kCodeOfZero) return code == kCodeOfZero ? 0 : NAN;
  return (code % kCodesPerDecade + kLeastDigits) / kDivisors[code / kCodesPerDecade];
}

char* WriteSignificant(char* out, double value) {
  const double size = std::abs(value);
  const auto exactly = [=] {
    return std::to_chars(out, out + kNumberRoom, value, std::chars_format::general, kDigits).ptr;
  };
  if (!(size >= 1e-4 && size < 1e6)) {
    if (size == 0) *out = '0';
    return size > 0 ? exactly() : out + (size == 0 ? 1 : 0);
  }
  const int decimals = DecimalsOf(size);
  const Scaled scaled(size * kPowersOfTen[decimals]);
  const auto rounded = static_cast<uint32_t>(scaled.Rounded());
  if (rounded >= 1'000'000 || scaled.IsNearTie()) return exactly();

  const uint64_t digits = kThreeDigits[rounded / 1000] | uint64_t{kThreeDigits[rounded % 1000]} << 24;
  const int significant = (static_cast<int>(std::bit_width(digits)) + 7) / 8;
  *out = '-';
  out += value < 0 ? 1 : 0;
  if (decimals >= kDigits) {
    Put(out, kZeros);
    out[1] = '.';
    out += 2 + decimals - kDigits;
    Put(out, digits | kZeros);
    return out + significant;
  }
  const int whole = kDigits - decimals;
  Put(out, digits | kZeros);
  out[whole] = '.';
  Put(out + whole + 1, digits >> 8 * whole | kZeros);
  return out + (significant > whole ? significant + 1 : whole);
}

char* WriteHundredths(char* out, double value) {
  const Scaled scaled(100 * value);
  const uint64_t rounded = scaled.Rounded();
  if (scaled.IsNearTie()) {
    return std::to_chars(out, out + kNumberRoom, value, std::chars_format::fixed, 2).ptr;
  }
  out = std::to_chars(out, out + kNumberRoom / 2, rounded / 100).ptr;
  Put(out, kThreeDigits[rounded % 100] | kZeros);
  *out = '.';
  return out + 3;
}

// A quotient of two exact numbers is correctly rounded, as a parsed number is.
double RoundToSignificant(double value) {
  const double size = std::abs(value);
  if (size == 0) return 0;
  if (!(size >= 1e-4 && size < 1e6)) return std::isnan(value) ? value : RoundThroughText(value, WriteSignificant);
  const double power = kPowersOfTen[DecimalsOf(size)];
  const Scaled scaled(size * power);
  if (scaled.IsNearTie()) return RoundThroughText(value, WriteSignificant);
  return std::copysign(static_cast<uint32_t>(scaled.Rounded()) / power, value);
}

double RoundToHundredths(double value) {
  const Scaled scaled(100 * value);
  return scaled.IsNearTie() ? RoundThroughText(value, WriteHundredths) : static_cast<double>(scaled.Rounded()) / 100;
}

std::string FormatSignificant(double value) {
  std::array<char, kNumberRoom> text{};
  return {text.data(), WriteSignificant(text.data(), value)};
}

}  // namespace slidemill
