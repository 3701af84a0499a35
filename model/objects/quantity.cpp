#include "model/objects/quantity.hpp"

#include <algorithm>
#include <array>
#include <boost/multiprecision/cpp_int.hpp>
#include <limits>

#include "model/objects/text.hpp"

namespace settle {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

enum class Notation : std::uint8_t { Decimal, Binary, Exponent };

constexpr int nanoDigits = 9;
constexpr std::int64_t nanosInOne = 1'000'000'000;
constexpr int sizeLimit = 1000;
constexpr std::array<std::string_view, 10> decimalSuffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> binarySuffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

struct Suffix {
  Notation notation = Notation::Decimal;
  int tens = 0;
  int twos = 0;
};

std::optional<Suffix> parseSuffix(std::string_view text) {
  for (std::size_t i = 0; i < decimalSuffixes.size(); ++i) {
    if (text == decimalSuffixes[i]) return Suffix{.tens = (static_cast<int>(i) * 3) - nanoDigits};
  }
  for (std::size_t i = 1; i < binarySuffixes.size(); ++i) {
    if (text == binarySuffixes[i]) return Suffix{.notation = Notation::Binary, .twos = static_cast<int>(i) * 10};
  }
  if (text.front() != 'e' && text.front() != 'E') return std::nullopt;
  text.remove_prefix(text.substr(1).starts_with('+') && !text.substr(2).starts_with('-') ? 2 : 1);
  const auto tens = parseInteger<int>(text);
  if (!tens || *tens > sizeLimit) return std::nullopt;
  // Anything smaller rounds up to one nano just the same.
  return Suffix{.notation = Notation::Exponent, .tens = std::max(*tens, -2 * sizeLimit)};
}

std::string_view takeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// digits * 10^tens * 2^twos in nanos, rounded up.
Integer toNanos(std::string_view digits, int tens, int twos) {
  Integer value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  value <<= twos;
  const Integer power = pow(Integer(10), static_cast<unsigned>(std::abs(tens + nanoDigits)));
  return tens + nanoDigits >= 0 ? value * power : (value + power - 1) / power;
}

}  // namespace

struct Quantity::Amount {
  Integer nanos;
  Notation notation = Notation::Decimal;
  /// Whether Go would hold it as an int64 without a fraction.
  bool plain = true;
  /// The text as written, where Go takes that for canonical.
  std::string spelling;
};

Quantity::Quantity(std::int64_t value) : Quantity(Amount{.nanos = Integer(value) * nanosInOne}) {}
Quantity::Quantity(Amount amount) : amount_(std::make_shared<const Amount>(std::move(amount))) {}

std::optional<Quantity> Quantity::parse(std::string_view text) {
  if (text.empty() || text.size() > sizeLimit) return std::nullopt;
  std::string_view rest = text.substr(text.front() == '-' || text.front() == '+' ? 1 : 0);
  std::string_view whole = takeDigits(rest);
  std::string_view fraction;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    fraction = takeDigits(rest);
  }
  const std::optional<Suffix> suffix = parseSuffix(rest);
  if (!suffix) return std::nullopt;
  const bool noDigits = whole.empty() && fraction.empty();
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  const std::string digits = std::string(whole.empty() ? "0" : whole).append(fraction);
  const int tens = suffix->tens - static_cast<int>(fraction.size());
  const bool binary = suffix->notation == Notation::Binary;
  const bool small = binary ? fraction.empty() && static_cast<int>(digits.size()) + (suffix->twos * 3 / 10) <= 14
                            : digits.size() <= 18 && tens >= -nanoDigits;
  if (noDigits && !small) return std::nullopt;

  Amount amount{
      .nanos = toNanos(digits, tens, suffix->twos), .notation = suffix->notation, .plain = small && tens >= 0};
  if (binary) {
    amount.nanos = std::min(amount.nanos, Integer(std::numeric_limits<std::int64_t>::max()) * nanosInOne);
    if (amount.nanos > 0 && amount.nanos < nanosInOne) amount.notation = Notation::Decimal;
  }
  if (small && (binary ? std::stoll(digits) % 8 != 0 : tens % 3 == 0 && !digits.ends_with("000") && !whole.empty())) {
    amount.spelling = text;
  }
  if (text.front() == '-') amount.nanos = -amount.nanos;
  return Quantity(std::move(amount));
}

std::string Quantity::canonical() const {
  if (!amount_->spelling.empty()) return amount_->spelling;
  if (sign() == 0) return "0";
  Integer number = amount_->nanos;
  const auto divideOut = [&number](int base) {
    std::size_t times = 0;
    for (; number % base == 0; ++times) number /= base;
    return times;
  };
  // Past the last suffix, Go writes none.
  if (amount_->notation == Notation::Binary && number % nanosInOne == 0 && abs(number) >= 1024 * nanosInOne) {
    number /= nanosInOne;
    const std::size_t step = divideOut(1024);
    return number.str().append(step < binarySuffixes.size() ? binarySuffixes[step] : "");
  }
  const std::size_t step = divideOut(1000);
  if (amount_->notation != Notation::Exponent) {
    return number.str().append(step < decimalSuffixes.size() ? decimalSuffixes[step] : "");
  }
  const int tens = (static_cast<int>(step) * 3) - nanoDigits;
  return number.str() + (tens == 0 ? "" : "e" + std::to_string(tens));
}

int Quantity::sign() const { return amount_->nanos.sign(); }

std::optional<std::int64_t> Quantity::asInteger() const {
  const Integer whole = amount_->nanos / nanosInOne;
  using Limits = std::numeric_limits<std::int64_t>;
  if (!amount_->plain || whole > Limits::max() || whole < Limits::min()) return std::nullopt;
  return whole.convert_to<std::int64_t>();
}

double Quantity::approximate() const { return std::strtod((amount_->nanos.str() + "e-9").c_str(), nullptr); }

Quantity operator+(const Quantity& left, const Quantity& right) {
  return Quantity(Quantity::Amount{
      .nanos = left.amount_->nanos + right.amount_->nanos,
      .notation = (left.sign() == 0 ? right : left).amount_->notation,
      .plain = left.amount_->plain && right.amount_->plain,
  });
}

Quantity operator-(const Quantity& left, const Quantity& right) {
  const Quantity::Amount& amount = *right.amount_;
  return left + Quantity(Quantity::Amount{.nanos = -amount.nanos, .notation = amount.notation, .plain = amount.plain});
}

std::strong_ordering operator<=>(const Quantity& left, const Quantity& right) {
  return left.amount_->nanos.compare(right.amount_->nanos) <=> 0;
}

std::optional<std::uint64_t> parseByteSize(std::string text) {
  std::erase(text, ' ');
  if (text.ends_with('B')) text.pop_back();
  if (text.ends_with('K')) text.back() = 'k';
  const auto quantity = Quantity::parse(text);
  const double bytes = quantity ? quantity->approximate() : 0;
  constexpr double most = 1e18;
  return bytes < 1 || bytes > most ? std::nullopt : std::optional(static_cast<std::uint64_t>(bytes));
}

}  // namespace settle
