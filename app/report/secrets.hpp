#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/world/trace.hpp"

namespace settle::report {

/// The values that Secrets hold, so that they can be hidden wherever they were copied to, plain or in base64. Each
/// value has a number, which lets a reader see that two are the same, or that one changed.
class Secrets {
 public:
  /// Learns from every Secret's manifest in the document, and from every edit of a Secret in a scenario.
  void learn(const Json& document);
  void learn(const Trace& trace);

  [[nodiscard]] bool empty() const { return known_.empty(); }
  /// With `<secret 1>` in place of each value. One of under eight bytes is hidden only where it is a word of its own.
  [[nodiscard]] std::string hide(std::string_view text) const;
  /// The same for each string.
  [[nodiscard]] Json hideIn(const Json& value) const;
  /// With a made-up value in place of each real one, in the same encoding, so that a scenario still runs.
  [[nodiscard]] Json substitute(const Json& value) const;

 private:
  struct Spelling {
    std::size_t number = 0;
    bool base64 = false;
  };
  using Known = std::map<std::string, Spelling, std::less<>>;
  using Replace = std::string (*)(const Spelling&);

  void learnNames(const Json& document);
  void learnValues(const Json& document);
  void learnBody(const Json& body);
  void learnField(std::string_view field, const Json& values);
  void add(const std::string& plain, const std::string& encoded);
  /// The values that the text may start with, the shorter before the longer.
  [[nodiscard]] std::vector<Known::const_iterator> candidatesAt(std::string_view text) const;
  [[nodiscard]] std::string rewrite(std::string_view text, Replace replace) const;
  [[nodiscard]] Json rewrite(const Json& value, Replace replace, bool inSecret) const;

  Known known_;
  std::size_t count_ = 0;
  /// A value that is also the name of an object is no secret outside its Secret.
  std::set<std::string, std::less<>> names_;
};

}  // namespace settle::report
