#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "checker/search.hpp"
#include "checker/system.hpp"

namespace settle::checker::testing {

/// A stream of numbers that depends on its seed and on all that was mixed in, and on no library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  void mix(std::uint64_t number) {
    state_ = (state_ ^ number ^ state_ >> 29U) * 0xD6E8FEB86659FD93 + 0x9E3779B97F4A7C15;
    state_ ^= state_ >> 32U;
  }
  unsigned below(unsigned bound) {
    mix(1);
    return static_cast<unsigned>((state_ >> 16U) % bound);
  }
  bool percent(unsigned chance) { return below(100) < chance; }

 private:
  std::uint64_t state_;
};

/// What kind of system a seed makes.
struct Shape {
  static Shape small(std::uint64_t seed);
  /// With levels that are wide enough to be shared among threads.
  static Shape large(std::uint64_t seed);

  std::uint64_t seed = 0;
  unsigned slots = 0;
  unsigned values = 0;
  unsigned rules = 0;
  /// Each slot has this many copies that change with it, to make keys wide.
  unsigned copies = 0;
  /// The last slot and the last rule are unknown until a step writes that slot.
  bool revises = false;
  /// Faults that are not transient.
  bool lags = false;
  // Chances, in percent.
  unsigned disabled = 0;
  unsigned faulty = 0;
  unsigned transient = 0;
  unsigned named = 0;
};

/// Rules and observers are decision trees that hashing makes up as they are read.
class RandomSystem final : public System {
 public:
  /// The odd `numbering` scrambles the numbers of values, maps, duties and subjects, and the order of the rules.
  RandomSystem(const Shape& shape, std::uint32_t numbering);

  void reveal() { revealed_ = true; }
  [[nodiscard]] std::vector<Goal> goals() const;
  /// A text that is the same for every numbering.
  [[nodiscard]] std::string describe(const Report& report) const;

  std::vector<Value> initial() override;
  std::vector<RuleInfo> rules() override;
  Effects fire(Rule rule, Reader& state) override;
  Value apply(Map map, Value value) override;
  std::vector<Subject> observe(Observer observer, Reader& state) override;
  [[nodiscard]] std::uint64_t revision() const override { return revealed_ ? 1 : 0; }

 private:
  template <class Id>
  [[nodiscard]] Id scrambled(unsigned number) const {
    return Id{number * numbering_};
  }
  template <class Id>
  [[nodiscard]] unsigned plain(Id id) const {
    return static_cast<std::uint32_t>(id) * inverse_;
  }
  [[nodiscard]] unsigned plainRule(Rule rule) const;
  [[nodiscard]] RuleInfo infoOf(unsigned rule) const;
  [[nodiscard]] Slot lateSlot() const { return Slot{shape_.slots * (shape_.copies + 1)}; }
  bool read(Dice& dice, Reader& state) const;
  Outcome outcome(Dice& dice, bool alwaysTransient);

  Shape shape_;
  std::uint32_t numbering_;
  std::uint32_t inverse_;
  bool revealed_ = false;
};

}  // namespace settle::checker::testing
