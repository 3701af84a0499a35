#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "model/api/view.hpp"
#include "model/runtime/operator.hpp"
#include "model/world/trace.hpp"

namespace settle::remote {

class Channel;
class Prober;

/// Real operators, which run in the process that started this one. It must outlive the operators that it makes.
class Adapter {
 public:
  /// Greets that process over file descriptors 3 and 4. Throws InputError.
  explicit Adapter(bool replaying);
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter();

  /// For LoadOptions.
  [[nodiscard]] const std::vector<std::filesystem::path>& definitions() const { return definitions_; }
  Operator makeOperator(const Json& entry, const std::vector<api::Store>& stores);

  /// Runs each reconcile of the trace once more, in order, for a debugger.
  void perform(const Trace& trace);
  /// What the verdicts assume of the operators, one sentence each.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  std::unique_ptr<Channel> channel_;
  std::unique_ptr<Prober> prober_;
  std::vector<std::filesystem::path> definitions_;
};

}  // namespace settle::remote
