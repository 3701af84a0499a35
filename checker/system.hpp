#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

/// All that the search knows of the system that it explores.
namespace settle::checker {

/// A state gives each slot a value. Slots are numbered densely; one that was never written holds Value{0}.
enum class Slot : std::uint32_t {};
/// Equal components have equal values. The numbers mean nothing else, and may differ from run to run.
enum class Value : std::uint32_t {};
/// A pure function from value to value (System::apply). Reading through a map lets a step depend on a part of a
/// slot; writing through one lets it change a slot without depending on it. Both keep the memo small.
enum class Map : std::uint32_t {};
/// An index into System::rules().
enum class Rule : std::uint32_t {};
/// A question about one state (System::observe).
enum class Observer : std::uint32_t {};
/// Something that fairness owes a step while it is pending.
enum class Duty : std::uint32_t {};
/// What an observation or a step is about, for goals that follow one thing round a cycle.
enum class Subject : std::uint32_t {};
/// Labels on a step, one bit each. The system chooses their meanings.
using Marks = std::uint64_t;

/// The state that a rule or observer sees. Its answer must depend on nothing but what it reads here, and what it
/// reads next on nothing but what it has read.
class Reader {
 public:
  virtual ~Reader() = default;
  virtual Value read(Slot slot) = 0;
  virtual Value read(Slot slot, Map through) = 0;
};

struct Write {
  Slot slot{};
  std::variant<Value, Map> change;
};

/// One step that a rule can take.
struct Outcome {
  /// At most one for each slot.
  std::vector<Write> writes;
  /// The duties that this step serves. Each is pending in the state that the step starts from.
  std::vector<Duty> serves;
  Marks marks = 0;
  Subject subject{};
  /// The search goes in stages by the sum of these, and a counterexample has the least sum.
  std::uint8_t faults = 0;
  /// Such steps stop some time (edits, crashes): they are on no bad cycle, and do not keep a state from resting.
  bool transient = false;
  /// The step counts for its marks and duties and keeps its state from resting, but leads to no state.
  bool deadEnd = false;
  /// The system assumes that no cycle has this step, not even an unfair one. See Report::cyclic.
  bool acyclic = false;
};

struct Effects {
  /// In an order that does not depend on the numbers of values, maps, duties or subjects.
  std::vector<Outcome> outcomes;
  /// Duties that are pending here although no outcome serves them.
  std::vector<Duty> waiting;
};

struct RuleInfo {
  /// Unique. Among equally short traces, the search prefers rules by name, then outcomes by position.
  std::string name;
  /// If not 0, the rule is not fired in a state where a rule without `waitsFor` has an outcome that costs no fault
  /// and carries one of these marks.
  Marks waitsFor = 0;
};

/// The search calls a system from one thread at a time, and only on reachable states. An exception ends the search
/// and reaches its caller.
class System {
 public:
  virtual ~System() = default;

  virtual std::vector<Value> initial() = 0;
  /// May grow at its end, together with the revision.
  virtual std::vector<RuleInfo> rules() = 0;
  virtual Effects fire(Rule rule, Reader& state) = 0;
  virtual Value apply(Map map, Value value) = 0;
  /// The subjects for which the observer's question is true in this state.
  virtual std::vector<Subject> observe(Observer observer, Reader& state) = 0;
  /// Rises when a step has made a kind of state that earlier answers did not allow for, such as one with a new slot.
  /// Those answers stay right for the states known until then, but the search asks for the rules again and forgets
  /// its memo of `fire` and `observe` before it looks at any successor made since. Answers of `apply` stay right.
  [[nodiscard]] virtual std::uint64_t revision() const { return 0; }
};

}  // namespace settle::checker
