#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "model/api/request.hpp"
#include "model/objects/input_error.hpp"

/// A controller as a pure transition: from the answers that it has had to what it does next.
namespace settle {

/// What a work queue holds.
struct ObjectName {
  std::string ns;
  std::string name;
  auto operator<=>(const ObjectName&) const = default;
};

/// Something that a reconcile asks of the world. Anything can happen between two calls.
struct Call {
  enum class Type : std::uint8_t {
    /// `detail` is an api::Request. The answer is the server's.
    Api,
    /// The same, for a get or list from the process's cache.
    CachedRead,
    /// {name}: the answer is what memory holds under that name.
    Recall,
    /// {name, value}: null forgets.
    Remember,
    /// {since, seconds}: the answer says whether so long has passed since that time.
    Elapsed,
    /// {count}: the answer is any number below that.
    Choose,
    /// The answer says whether this replica believes that it leads.
    IsLeader,
    /// {store, kind, namespace, name}: the answer is a seed for random values that go into that object. It is a fixed
    /// stand-in, and differs from every seed of which the state still holds a value (Next::drawn).
    Seed,
  };
  Type type = Type::Api;
  Json detail;
  Location where;
  /// The caller will not look at the body of a success, so the history need not tell one from another.
  bool ignoresBody = false;
};

/// The end of a reconcile.
struct Finish {
  /// If not empty, the key is retried, unless the error is terminal.
  std::string error;
  /// The Status reason behind the error, if an API call caused it.
  std::string reason;
  bool terminal = false;
  std::optional<std::chrono::milliseconds> requeueAfter;
  /// Not empty if the reconcile threw or panicked, with the stack if there is one.
  std::string panic;
};

/// The last calls no longer matter: all that the reconcile keeps of them is `value`. They leave the history, and one
/// exchange with no call stands for them.
struct Fold {
  std::size_t calls = 0;
  Json value;
};

struct Exchange {
  /// Null for a fold, whose value is the answer's body.
  const Call* call = nullptr;
  api::Response answer;
};

struct Next {
  std::variant<Call, Finish, Fold> what;
  /// What the reconcile logged since its last call, for traces.
  std::vector<std::string> log;
  /// Random strings in the call, each with the seed that it came from.
  std::vector<std::pair<std::string, std::string>> drawn;
  /// The reconciler's own name for this history, if it has one. Traces give it back in Step::history.
  std::uint32_t history = 0;
};

/// Thrown by a controller that has learned something which changes its earlier steps. The run starts over.
struct Reconsidered {};

/// A controller that is no pure transition, or that cannot be run.
class BrokenController : public InputError {
 public:
  using InputError::InputError;
};

class Reconciler {
 public:
  virtual ~Reconciler() = default;
  /// Runs a reconcile of `key` on the history, up to the first thing that the history does not answer.
  virtual Next next(const ObjectName& key, std::span<const Exchange> history) = 0;
  /// Whether `next` asks another process. That takes milliseconds, and what it looks at cannot be seen.
  [[nodiscard]] virtual bool isRemote() const { return false; }
  /// The last chance to take back what `next` said, before a verdict rests on it. `holds` is true if that verdict says
  /// of some runs that they are free of violations. Throws BrokenController or Reconsidered.
  virtual void confirm(bool /*holds*/) {}
};

}  // namespace settle
