#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/runtime/registry.hpp"
#include "tests/support/catch.hpp"

namespace settle::test {

inline constexpr const char* cassandra = "scenarios/cassandra/stuck-decommission.yaml";
inline constexpr const char* starter = "app/starter/scenarios/outdated-config.yaml";

/// The bundled operators, the starter's, and `quirky`, whose `quirk` picks one way to go wrong.
Registry testRegistry();

struct Ran {
  int exit = 0;
  std::string out;
  std::string err;

  [[nodiscard]] Json json() const { return Json::parse(out); }
};

/// A folder of a test's own, and a console on which to run commands.
class Desk {
 public:
  Desk();
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;
  ~Desk();

  Ran run(std::vector<std::string> arguments, const std::string& input = "");

  [[nodiscard]] std::string path(const std::string& name) const { return (folder_ / name).string(); }
  /// Returns the path.
  std::string write(const std::string& name, const std::string& content);
  [[nodiscard]] std::string read(const std::string& name) const;
  /// Every file in a subfolder, by its path from there.
  [[nodiscard]] std::vector<std::string> files(const std::string& name = "") const;
  /// Writes a scenario in which `quirky` looks after Website/home. `more` goes on after its `objects`.
  std::string quirky(const std::string& quirk, const std::string& more = "");

  bool terminal = false;
  std::map<std::string, std::string> environment;
  std::atomic<bool> interrupt = false;

 private:
  std::filesystem::path folder_;
};

inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

/// Checks that the text has these parts, in this order.
void checkInOrder(const std::string& text, const std::vector<std::string>& parts);

}  // namespace settle::test
