#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/cel/value.hpp"

namespace re2 {
class RE2;
}

namespace settle::cel {

/// Owns what one evaluation makes, and counts its cost. Nothing is freed before the end, so memory counts as cost too.
class Context {
 public:
  static constexpr std::size_t costLimit = 10'000'000;
  /// So many bytes, read or made, cost as much as one step.
  static constexpr std::size_t bytesPerStep = 8;
  static constexpr std::size_t valueCost = sizeof(Value) / bytesPerStep;

  /// `constants` holds the regular expressions that were compiled with the program.
  explicit Context(const Context* constants = nullptr, std::size_t budget = costLimit)
      : constants_(constants), budget_(budget) {}

  /// Throws LimitError.
  void charge(std::size_t cost) {
    if (cost > budget_) giveUp();
    budget_ -= cost;
  }
  void chargeBytes(std::size_t count) { charge(count / bytesPerStep); }

  /// One level of a walk over a value. Throws LimitError before the stack can run out.
  class Level {
   public:
    explicit Level(Context& context);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --context_.depth_; }

   private:
    Context& context_;
  };

  template <class T>
  const T* keep(T value) {
    constexpr std::size_t bookkeeping = 48;
    chargeBytes(sizeof(T) + bookkeeping);
    return static_cast<const T*>(kept_.emplace_back(std::make_shared<const T>(std::move(value))).get());
  }
  Value text(std::string text, Type type = Type::String);
  Value some(const Value& content) { return Value(keep(content)); }
  Value list(std::vector<Value> items, const Json* schema = nullptr);
  /// Fails for a repeated key, or one of a type that keys cannot have.
  Value map(std::vector<Entry> entries);
  template <class... Arguments>
  Value fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    return Failure{text(fmt::format(format, std::forward<Arguments>(arguments)...)).text()};
  }

  /// The JSON must outlive the value. The schema may be null.
  Value wrap(const Json& json, const Json* schema);
  Value item(const List& list, std::size_t index);
  std::vector<Value> items(const List& list);
  Entry entry(const Map& map, std::size_t index);
  std::optional<Value> find(const Map& map, const Value& key);

  /// Compiled once. It is not ok() if the text is no regular expression.
  const re2::RE2& pattern(std::string_view text);

 private:
  [[noreturn]] void giveUp();
  Value wrapFormatted(const std::string& text, const std::string& format);
  Value wrapMember(const Map& map, std::string_view key, const Json& member);

  const Context* constants_;
  std::size_t budget_;
  int depth_ = 0;
  std::vector<std::shared_ptr<const void>> kept_;
  std::map<std::string, std::shared_ptr<const re2::RE2>, std::less<>> patterns_;
};

}  // namespace settle::cel
