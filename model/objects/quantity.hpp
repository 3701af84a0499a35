#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace settle {

/// A resource quantity such as "500m" or "1.5Gi": exact, to the nano. It follows
/// https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/api/resource/quantity.go
class Quantity {
 public:
  explicit Quantity(std::int64_t value = 0);
  /// Nothing for bad text, and for more than 1000 characters or an exponent above 1000.
  static std::optional<Quantity> parse(std::string_view text);

  /// As the API server stores it: "1.5Gi" is "1536Mi", and "0.5" is "500m".
  [[nodiscard]] std::string canonical() const;
  [[nodiscard]] int sign() const;
  /// Go's AsInt64, which also gives up on whole values that were written with a fraction, such as "1000m".
  [[nodiscard]] std::optional<std::int64_t> asInteger() const;
  [[nodiscard]] double approximate() const;

  friend Quantity operator+(const Quantity& left, const Quantity& right);
  friend Quantity operator-(const Quantity& left, const Quantity& right);
  friend std::strong_ordering operator<=>(const Quantity& left, const Quantity& right);
  friend bool operator==(const Quantity& left, const Quantity& right) { return std::is_eq(left <=> right); }

 private:
  struct Amount;
  explicit Quantity(Amount amount);

  std::shared_ptr<const Amount> amount_;
};

/// An amount of memory as people write it: "2GiB", "2Gi", "512 MB", "1000000". Nothing unless it is at least a byte.
std::optional<std::uint64_t> parseByteSize(std::string text);

}  // namespace settle
