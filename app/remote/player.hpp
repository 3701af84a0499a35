#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "app/remote/calls.hpp"
#include "app/remote/channel.hpp"
#include "app/remote/frame.hpp"
#include "model/runtime/call.hpp"

namespace settle::remote {

/// A history of one task, and what comes after it.
struct Node {
  /// Who makes the next call. All but the operator's own are questions that pin down its frame; it never sees them.
  enum class Asker : std::uint8_t { Operator, Elapsed, Seed, ListOrder, Variation };

  const Node* parent = nullptr;
  /// The `task` of the protocol.
  Json task;
  /// The last answer; at a root, the task's input.
  api::Response answer;
  /// Those in the answer.
  std::vector<Moment> moments;
  /// The latest in the history and in `call`.
  Moment latest = 0;

  Asker asker = Asker::Operator;
  /// The operator's call, as Conduct::call has it but in stand-ins. For a Seed, the call before it has one; for a
  /// Variation, the shapes to choose from.
  Json call;
  std::vector<Moment> callMoments;
  std::vector<Now> nows;
  std::string shape;
  Next next;
  /// In place of `next`. It is kept, since hidden state may show only once.
  std::optional<BrokenController> broken;
  std::vector<Node*> children;

  /// What runs have worked out, by Frame::signature: the id of the answer, and the conduct that is `call`.
  mutable std::map<std::vector<std::int64_t>, std::size_t> documents;
  mutable std::map<std::vector<std::int64_t>, const Conduct*> conducts;

  /// The questions since the operator's last call, as the nodes that hold their answers: the latest first.
  [[nodiscard]] std::vector<const Node*> answeredQuestions() const;
  /// The shape that a Variation has picked for the next call, or empty.
  [[nodiscard]] std::string wantedShape() const;
};

/// A run that left its history: at `node` it made `call` where it had made `expected`.
struct Departure {
  const Node* node = nullptr;
  Json expected;
  Json call;
};

struct Played {
  Outcome outcome;
  Location where;
  std::vector<std::string> log;
};

/// Runs histories in the operator's process. A run can stay parked at its call, so that one more answer costs one step.
class Player {
 public:
  /// Runs are parked for the two frames that every history is played in. The second gives no place or log.
  enum class Lane : std::uint8_t { First, Second, None };

  Player(Channel& channel, const LooseLists& looseLists) : channel_(channel), looseLists_(looseLists) {}

  /// Plays the history up to `node`, whose own call need not be known. Throws BrokenController.
  std::variant<Played, Departure> play(const Node& node, const Setting& setting, Lane lane);
  /// Whether the outcome is the call that this node has. Its frame learns the nows that the call sends.
  std::optional<Departure> verify(Outcome& outcome, const Node& caller);
  /// Ends the parked runs, and forgets how calls were sorted.
  void reset();

  /// The times that were stored before the task began.
  static Past pastOf(const Node& node);
  /// The fields of reconcilers that have changed.
  [[nodiscard]] const std::set<std::string>& changedFields() const { return changedFields_; }
  /// The first thing that the adapter has seen which it cannot model and which may hide a violation, or empty.
  [[nodiscard]] const std::string& doubt() const { return doubt_; }
  /// How often a run has made a call of this shape again.
  [[nodiscard]] unsigned repeats(const std::string& shape) { return repeats_[shape]; }

 private:
  /// One step of the protocol: the node with its answer, and the one with the call that follows, if that is known.
  struct Segment {
    const Node* answered = nullptr;
    const Node* caller = nullptr;
    std::optional<std::uint64_t> seed;
  };
  struct Run {
    std::int64_t id = 0;
    std::size_t steps = 0;
    Played last;
  };

  static std::vector<Segment> segmentsOf(const Node& node);
  Run resumeOrStart(const Node& node, const Setting& setting, Lane lane);
  std::string commandFor(Run& run, const std::vector<Segment>& segments, Lane lane);
  std::optional<Departure> absorb(Run& run, const std::vector<Segment>& segments, const Json& reply);
  const Conduct& conductOf(std::int64_t id, bool shifted);
  void park(const Node& node, Lane lane, Run&& run);
  void dropParked();

  Channel& channel_;
  const LooseLists& looseLists_;
  std::map<std::pair<std::int64_t, bool>, Conduct> conducts_;
  std::map<std::pair<const Node*, Lane>, Run> parked_;
  std::deque<std::pair<const Node*, Lane>> parkingOrder_;
  /// False once runs have been seen to share a lock or a field.
  bool mayPark_ = true;
  std::set<std::string> changedFields_;
  std::string doubt_;
  std::unordered_map<std::string, unsigned> repeats_;
};

}  // namespace settle::remote
