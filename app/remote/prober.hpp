#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "app/remote/player.hpp"

namespace settle::remote {

/// Turns real code into a pure transition. It plays each history in two frames that differ in all they can. Where the
/// code behaves differently, it finds the cause, and either puts a question to the search or refuses the code.
///
/// Everything here throws BrokenController, and Reconsidered on learning that something varies from run to run.
class Prober {
 public:
  /// A thorough one looks for such variation at every new call, instead of before a verdict.
  Prober(Channel& channel, bool thorough) : player_(channel, looseLists_), thorough_(thorough) {}

  /// A node stays valid until the next Reconsidered.
  Node& begin(const Json& task, const Json& input);
  Node& follow(Node& node, const api::Response& answer);

  /// As Reconciler::confirm.
  void confirm(bool holds);
  /// Lets this field of a reconciler change.
  void ignore(const std::string& field) { ignored_.insert(field); }
  /// Plays the history with this Next::history once, from its start.
  void perform(std::uint32_t history);
  /// What the verdict assumes of the operator, one sentence each.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  using Lane = Player::Lane;

  Node& grow(Node* parent, const Json& task, const api::Response& answer);
  void decide(Node& node);
  bool askVariation(Node& node);
  void accept(Node& node, const Played& played, Unified unified);
  void explain(Node& node, const Played& first, const Played& second);
  bool askSeed(Node& node, const Played& first, const Outcome& reseeded, bool newSite);
  bool askElapsed(Node& node, const Played& first);

  Played play(const Node& node, const Setting& setting, Lane lane = Lane::None);
  Played playAny(const Node& node, const Setting& setting, Lane lane);
  bool agrees(const Node& node, const Played& first, const Setting& setting);
  void investigate(const Departure& departure);
  void requireSteady(const Node& node, const Json& call, const Location& where);
  void repeat(const Node& node);
  void learnVariation(const Node& node);
  [[noreturn]] void reconsider();
  [[nodiscard]] std::vector<std::string> memories() const;
  [[nodiscard]] BrokenController nondeterministic(const Location& where, const Json& before, const Json& after) const;

  LooseLists looseLists_;
  Player player_;
  bool thorough_;
  std::set<std::string> ignored_;
  /// The calls after which the next one varies, and how many runs it takes to see each way.
  std::map<std::string, unsigned> samplesAfter_;
  /// The calls that have differed between frames, and are known not to vary within one.
  std::set<std::string> steadySites_;
  std::set<std::int64_t> durations_;
  std::optional<BrokenController> firstBroken_;

  std::deque<Node> nodes_;
  std::unordered_map<Json, Node*, JsonHash> roots_;
  /// For each shape, a history that leads to it.
  std::map<std::string, const Node*> examples_;
  std::vector<const Node*> endings_;
};

}  // namespace settle::remote
