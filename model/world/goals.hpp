#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "checker/search.hpp"
#include "model/world/workers.hpp"

namespace settle::world {

/// A property as what the checker must look for.
struct Claim {
  std::string name;
  /// Finding any of them violates the property, or for a `reachable` bears it out.
  std::vector<checker::Goal> goals;
  /// Null for a built-in one.
  const Property* property = nullptr;

  [[nodiscard]] bool wantsWitness() const { return property != nullptr && property->form == Property::Form::Reachable; }
};

/// All the properties of a scenario, and the observers that they need.
class Goals {
 public:
  Goals(Context& context, const std::deque<Replica>& replicas, Judge& judge, Caches& caches, Histories& histories,
        Workers& workers);

  [[nodiscard]] const std::vector<Claim>& claims() const { return claims_; }
  std::vector<checker::Subject> observe(checker::Observer observer, Draft& draft);
  /// Why the observer names this subject here. Throws InputError if that is an evaluation error.
  Cause explain(checker::Observer observer, checker::Subject subject, Draft& draft);

  /// The goal of a search that collects the outlines of the resting states, and finds nothing.
  checker::Goal collectRests(std::map<std::string, Json>& rests);
  /// `faults-leave-no-trace` needs these, from the same scenario without faults.
  void expectRests(std::map<std::string, Json> rests) { faultlessRests_ = std::move(rests); }

 private:
  struct Observation {
    std::function<std::vector<checker::Subject>(Draft&)> observe;
    std::function<Cause(Draft&, checker::Subject)> explain;
  };

  checker::Observer add(Observation observation);
  void addOwn(const Property& property);
  void addBuiltins();
  std::vector<checker::Subject> terminating(Draft& draft);
  Cause explainTerminating(Draft& draft, checker::Subject subject);
  std::optional<Cause> lostWakeup(Draft& draft);
  Json outline(Draft& draft);
  Cause explainTrace(Draft& draft);

  Context& context_;
  const std::deque<Replica>& replicas_;
  Judge& judge_;
  Caches& caches_;
  Histories& histories_;
  Workers& workers_;
  std::vector<Claim> claims_;
  std::vector<Observation> observations_;
  /// The outlines of the states in which runs without faults come to rest, by their text. Null until they are known.
  std::optional<std::map<std::string, Json>> faultlessRests_;
};

}  // namespace settle::world
