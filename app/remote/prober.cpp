// Growing the tree of histories, and explaining why two frames differ. variation.cpp has what varies within one.
#include "app/remote/prober.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/objects/base64.hpp"
#include "model/objects/difference.hpp"

namespace settle::remote {
namespace {

using Asker = Node::Asker;

/// So many thresholds before one call mean that an age is being counted, not compared.
constexpr std::size_t mostThresholds = 8;

void ask(Node& node, Asker asker, Call::Type type, Json detail, const Played& played) {
  node.asker = asker;
  node.next.what = Call{type, std::move(detail), played.where};
}

Node& unbroken(Node& node) {
  if (node.broken) throw BrokenController(*node.broken);
  return node;
}

const Node* answerTo(const Node& node, Asker asker) {
  const std::vector<const Node*> answered = node.answeredQuestions();
  const auto found = std::ranges::find(answered, asker, [](const Node* one) { return one->parent->asker; });
  return found == answered.end() ? nullptr : *found;
}

Finish finishOf(const Json& call) {
  Finish finish{.error = call["error"].asString(),
                .reason = call["reason"].asString(),
                .terminal = call["terminal"].asBool(),
                .panic = call["panic"].asString()};
  if (call.contains("requeueAfter")) finish.requeueAfter = std::chrono::milliseconds(call["requeueAfter"].asInt());
  return finish;
}

Call callOf(const Json& call, const Location& where) {
  if (call["type"] == "choose") return {Call::Type::Choose, Json::object({{"count", call["count"]}}), where};
  try {
    return {call["type"] == "cached" ? Call::Type::CachedRead : Call::Type::Api,
            api::Request::fromJson(call["request"]).toJson(), where, call["ignoresBody"].asBool()};
  } catch (const JsonError& error) {
    throw BrokenController(where, error.what());
  }
}

bool differOnlyInStrings(const Json& one, const Json& other) {
  const auto found = differences(one, other);
  return !found.empty() && std::ranges::all_of(found, [](const Difference& difference) {
    return difference.before.isString() && difference.after.isString();
  });
}

BrokenController dependence(const Played& played, const Outcome& other, std::string_view cause) {
  return {played.where, fmt::format("{} is not modelled: with that changed, {}", cause,
                                    describeChange(played.outcome.conduct->call, other.conduct->call))};
}

}  // namespace

Node& Prober::begin(const Json& task, const Json& input) {
  const Json key = Json::array({task, input});
  if (const auto known = roots_.find(key); known != roots_.end()) return unbroken(*known->second);
  Node& root = grow(nullptr, task, {.body = input});
  roots_.emplace(key, &root);
  return unbroken(root);
}

Node& Prober::follow(Node& node, const api::Response& answer) {
  for (Node* child : node.children) {
    if (child->answer.code == answer.code && child->answer.body == answer.body) return unbroken(*child);
  }
  Node& child = grow(&node, node.task, answer);
  node.children.push_back(&child);
  return unbroken(child);
}

Node& Prober::grow(Node* parent, const Json& task, const api::Response& answer) {
  Node& node =
      nodes_.emplace_back(Node{.parent = parent, .task = task, .answer = answer, .moments = momentsOf(answer.body)});
  node.latest = std::max(parent != nullptr ? parent->latest : 0, node.moments.empty() ? 0 : node.moments.back());
  node.next.history = static_cast<std::uint32_t>(nodes_.size());
  try {
    decide(node);
    if (node.asker != Asker::Operator) return node;
    if (thorough_) repeat(node);
    examples_.try_emplace(node.shape, &node);
    if (std::holds_alternative<Finish>(node.next.what)) endings_.push_back(&node);
  } catch (const BrokenController& error) {
    node.broken = error;
    if (!firstBroken_) firstBroken_ = error;
  }
  return node;
}

void Prober::decide(Node& node) {
  if (askVariation(node)) return;
  const Played first = play(node, {}, Lane::First);
  const Played second =
      play(node, {.old = true, .later = true, .shifted = true, .seed = node.next.history}, Lane::Second);
  if (auto unified = unify(first.outcome, second.outcome, node.latest)) {
    accept(node, first, std::move(*unified));
  } else {
    explain(node, first, second);
  }
}

void Prober::accept(Node& node, const Played& played, Unified unified) {
  Json sent = unified.call;
  if (const Json reversed = looseLists_.reversedInTemplates(sent); reversed != sent) {
    const Node* order = answerTo(node, Asker::ListOrder);
    if (order == nullptr) {
      ask(node, Asker::ListOrder, Call::Type::Choose, Json::object({{"count", 2}}), played);
      return;
    }
    if (order->answer.body == 1) sent = reversed;
  }
  node.call = std::move(unified.call);
  node.shape = shapeOf(node.call);
  node.callMoments = momentsOf(node.call);
  node.nows = std::move(unified.nows);
  if (!node.nows.empty()) node.latest = node.nows.back().moment;
  node.next.log = played.log;
  if (sent["type"] == "finish") {
    node.next.what = finishOf(played.outcome.conduct->whole);
  } else {
    node.next.what = callOf(sent, played.where);
  }
  const Node* seed = answerTo(node, Asker::Seed);
  if (seed == nullptr) return;
  for (const Difference& random : differences(seed->parent->call, played.outcome.conduct->call)) {
    if (!random.after.isString()) continue;
    // The server encodes a Secret's stringData.
    for (const std::string& value : {random.after.asString(), encodeBase64(random.after.asString())}) {
      node.next.drawn.emplace_back(value, seed->answer.body.asString());
    }
  }
}

bool Prober::agrees(const Node& node, const Played& first, const Setting& setting) {
  return unify(first.outcome, play(node, setting).outcome, node.latest).has_value();
}

// Changes one thing at a time.
void Prober::explain(Node& node, const Played& first, const Played& second) {
  const Json& call = first.outcome.conduct->call;
  const std::string site = first.where.text() + shapeOf(call);
  const bool newSite = !steadySites_.contains(site);
  if (newSite) requireSteady(node, call, first.where);
  if (askElapsed(node, first)) {
    steadySites_.insert(site);
    return;
  }
  const Outcome reseeded = play(node, {.seed = second.outcome.frame.setting.seed}).outcome;
  const bool random = !unify(first.outcome, reseeded, node.latest);
  if (random && askSeed(node, first, reseeded, newSite)) {
    steadySites_.insert(site);
    return;
  }
  if (!newSite) requireSteady(node, call, first.where);
  if (random) throw dependence(first, reseeded, "a random value other than a string that never repeats");
  if (const Outcome shifted = play(node, {.shifted = true}).outcome; !unify(first.outcome, shifted, node.latest)) {
    throw dependence(first, shifted, "a hash or other function of a resourceVersion, generation or uid");
  }
  throw dependence(first, second.outcome, "a use of the clock other than storing RFC 3339 times and comparing ages");
}

bool Prober::askSeed(Node& node, const Played& first, const Outcome& reseeded, bool newSite) {
  const Json& call = first.outcome.conduct->call;
  if (!call.contains("request") || answerTo(node, Asker::Seed) != nullptr) return false;
  // One of a few values is a decision, and a single seed would hide the other ways that it can go.
  constexpr std::uint64_t furtherSeeds = 12;
  std::vector<Json> seen{call, reseeded.conduct->call};
  for (std::uint64_t seed = 1; newSite && seed <= furtherSeeds; ++seed) {
    seen.push_back(play(node, {.seed = ~seed}).outcome.conduct->call);
  }
  for (auto one = seen.begin(); one != seen.end(); ++one) {
    if (!std::all_of(seen.begin(), one, [&](const Json& other) { return differOnlyInStrings(*one, other); }))
      return false;
  }
  const auto nameIn = [](const Json& request) {
    return request.contains("name") ? request["name"] : request.at("body.metadata.name");
  };
  const Json& request = call["request"];
  const bool fixedName = nameIn(request) == nameIn(seen[1]["request"]);
  node.call = call;
  ask(node, Asker::Seed, Call::Type::Seed,
      Json::object({{"store", request["store"]},
                    {"kind", request["kind"]},
                    {"namespace", request["namespace"]},
                    {"name", fixedName ? nameIn(request) : Json()}}),
      first);
  return true;
}

// Finds the stored time whose age matters, and then the least age at which the call changes.
bool Prober::askElapsed(Node& node, const Played& first) {
  const Past past = Player::pastOf(node);
  if (past.empty() || agrees(node, first, {.old = true})) return false;
  const Ages oldest = Setting{.old = true}.ages(past);
  const auto culprit =
      std::ranges::find_if(oldest, [&](const auto& age) { return !agrees(node, first, {.aged = age}); });
  if (culprit == oldest.end()) return false;
  const Moment moment = culprit->first;
  if (moment == 0) {
    throw BrokenController(first.where,
                           "it measures from a time that the API server or a built-in actor wrote; list the kind of "
                           "that object under time.ordered in the scenario");
  }
  std::int64_t same = Setting{}.ages(past).at(moment);
  std::int64_t changed = culprit->second;
  const auto narrow = [&](std::int64_t age) {
    if (age > same && age < changed) (agrees(node, first, {.aged = {{moment, age}}}) ? same : changed) = age;
  };
  for (const std::int64_t known : durations_) {
    narrow(known);
    narrow(known - 1);
  }
  while (changed - same > 1)
    narrow(std::min(same + ((changed - same) / 2), (std::max<std::int64_t>(same, 0) * 16) + 16));

  const Played after = play(node, {.aged = {{moment, changed}}});
  const bool stays = changed == culprit->second || agrees(node, after, {.aged = {{moment, changed + 1}}});
  if (!stays || node.answeredQuestions().size() >= mostThresholds) {
    requireSteady(node, first.outcome.conduct->call, first.where);
    throw dependence(first, after.outcome, "a use of the age of a stored time other than comparing it with a duration");
  }
  durations_.insert(changed);
  ask(node, Asker::Elapsed, Call::Type::Elapsed, Json::object({{"since", textOf(moment)}, {"seconds", changed}}),
      first.where.file.empty() ? after : first);
  return true;
}

void Prober::perform(std::uint32_t history) { play(nodes_.at(history - 1), {}); }

}  // namespace settle::remote
