// The part of Prober that deals with runs which differ although their frame is the same: by the order of a map, which
// is modelled, or by hidden state, which is refused.
#include <fmt/core.h>

#include <algorithm>

#include "app/remote/prober.hpp"

namespace settle::remote {
namespace {

/// Go starts to walk a small map at one of eight places. So many runs miss a given one once in 600 times.
constexpr unsigned samples = 48;
constexpr unsigned mostSamples = 768;
/// Of making a run take all the turns that its history took.
constexpr unsigned mostTries = 5000;
/// So many reconciles are run again before a verdict, in case a later one has changed a global variable.
constexpr std::size_t mostEndingsRepeated = 200;

/// The operator's call before the one at this node.
std::string previousShape(const Node& node) {
  const std::vector<const Node*> questions = node.answeredQuestions();
  const Node* caller = (questions.empty() ? &node : questions.back()->parent)->parent;
  return caller != nullptr ? caller->shape : "its start";
}

Location placeOf(const Node& node) {
  for (const Node* at = &node; at != nullptr; at = at->parent) {
    if (const Call* call = std::get_if<Call>(&at->next.what)) return call->where;
  }
  return {};
}

}  // namespace

Played Prober::playAny(const Node& node, const Setting& setting, Lane lane) {
  for (unsigned tries = 0; tries < mostTries; ++tries) {
    auto result = player_.play(node, setting, lane);
    if (auto* played = std::get_if<Played>(&result)) return std::move(*played);
    investigate(std::get<Departure>(result));
  }
  throw BrokenController(placeOf(node), "the order of its calls varies in too many ways; sort the maps that it walks");
}

// In another frame than the one in which it was seen, the wanted shape may never come.
Played Prober::play(const Node& node, const Setting& setting, Lane lane) {
  const std::string wanted = node.wantedShape();
  if (wanted.empty()) return playAny(node, setting, lane);
  for (unsigned tries = 1;; ++tries) {
    Played played = playAny(node, setting, Lane::None);
    if (shapeOf(played.outcome.conduct->call) == wanted || tries == mostSamples) return played;
  }
}

bool Prober::askVariation(Node& node) {
  const auto count = samplesAfter_.find(previousShape(node));
  if (count == samplesAfter_.end() || !node.wantedShape().empty()) return false;
  std::map<std::string, Location> shapes;
  for (unsigned sample = 0; sample < count->second; ++sample) {
    const Played played = playAny(node, {}, Lane::None);
    shapes.try_emplace(shapeOf(played.outcome.conduct->call), played.where);
  }
  if (shapes.size() == 1) return false;
  node.asker = Node::Asker::Variation;
  for (const auto& shape : shapes) node.call.push(shape.first);
  node.next.what = Call{Call::Type::Choose, Json::object({{"count", shapes.size()}}), shapes.rbegin()->second};
  return true;
}

// Returns only if the run took another of the turns that the search knows of.
void Prober::investigate(const Departure& departure) {
  const Node& node = *departure.node;
  const std::string shape = shapeOf(departure.call);
  if (shape != node.shape) {
    for (const Node* answered : node.answeredQuestions()) {
      const Node& question = *answered->parent;
      if (question.asker == Node::Asker::Variation && std::ranges::count(question.call.items(), Json(shape)) > 0)
        return;
    }
  }
  if (looseLists_.learn(departure.expected, departure.call)) reconsider();
  if (shape != node.shape && memories().empty()) {
    // The order of a map comes round again. What a variable has done to the operator does not.
    std::set<std::string> shapes;
    for (unsigned sample = 0; sample < mostSamples && shapes.size() < 2; ++sample) {
      shapes.insert(shapeOf(playAny(node, {}, Lane::None).outcome.conduct->call));
    }
    if (shapes.size() > 1 && (shapes.contains(node.shape) || shapes.contains(shape))) learnVariation(node);
  }
  throw nondeterministic(placeOf(node), departure.expected, departure.call);
}

void Prober::requireSteady(const Node& node, const Json& call, const Location& where) {
  for (unsigned sample = 0; sample < samples; ++sample) {
    const Json again = play(node, {}).outcome.conduct->call;
    if (again == call) continue;
    if (looseLists_.learn(call, again)) reconsider();
    const bool mayBeOrder = shapeOf(again) != shapeOf(call) && memories().empty();
    for (unsigned tries = 0; mayBeOrder && tries < mostSamples; ++tries) {
      if (play(node, {}).outcome.conduct->call == call) learnVariation(node);
    }
    throw nondeterministic(where, call, again);
  }
}

// Returns only if no number of samples is enough.
void Prober::learnVariation(const Node& node) {
  unsigned& count = samplesAfter_[previousShape(node)];
  if (count >= mostSamples) return;
  count = std::max(count * 2, samples);
  reconsider();
}

void Prober::reconsider() {
  player_.reset();
  roots_.clear();
  examples_.clear();
  endings_.clear();
  nodes_.clear();
  throw Reconsidered{};
}

void Prober::repeat(const Node& node) {
  const auto again = [&] {
    Outcome outcome = play(node, {}).outcome;
    if (const auto departure = player_.verify(outcome, node)) investigate(*departure);
  };
  again();
  for (unsigned sample = player_.repeats(node.shape); sample < samples; ++sample) again();
}

void Prober::confirm(bool holds) {
  // It may have come up off the search's own paths.
  if (holds && firstBroken_) throw BrokenController(*firstBroken_);
  // A long history repeats the calls of the shorter ones along the way.
  std::vector<const Node*> examples;
  examples.reserve(examples_.size());
  for (const auto& example : examples_) examples.push_back(example.second);
  std::ranges::sort(examples, std::greater{}, [](const Node* node) { return node->next.history; });
  for (const Node* node : examples) repeat(*node);
  const std::size_t stride = (endings_.size() / mostEndingsRepeated) + 1;
  for (std::size_t index = 0; index < endings_.size(); index += stride) repeat(*endings_[index]);
  examples_.clear();
  endings_.clear();

  if (holds && !player_.doubt().empty()) throw BrokenController({}, player_.doubt());
  if (const std::vector<std::string> fields = memories(); holds && !fields.empty()) {
    throw BrokenController({}, fmt::format("the field {0} changes while the operator runs, and such memory is not "
                                           "modelled; if it has no bearing on any call, add \"{0}\" to Operator.Ignore",
                                           fields.front()));
  }
}

std::vector<std::string> Prober::memories() const {
  std::vector<std::string> fields;
  std::ranges::set_difference(player_.changedFields(), ignored_, std::back_inserter(fields));
  return fields;
}

BrokenController Prober::nondeterministic(const Location& where, const Json& before, const Json& after) const {
  const std::set<std::string>& fields = player_.changedFields();
  return {where,
          fmt::format("it is not deterministic: run again on the same answers, {}. {}", describeChange(before, after),
                      fields.empty() ? "Look for a variable that outlives a reconcile, for text that is made "
                                       "in the order of a map, and for math/rand/v2"
                                     : fmt::format("It keeps state in the field {}", *fields.begin()))};
}

std::vector<std::string> Prober::notes() const {
  std::vector<std::string> notes = looseLists_.notes();
  for (const auto& varying : samplesAfter_) {
    notes.push_back(
        fmt::format("the call after {} varies from run to run; the search tries each that was seen", varying.first));
  }
  return notes;
}

}  // namespace settle::remote
