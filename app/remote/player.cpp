#include "app/remote/player.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace settle::remote {
namespace {

using Asker = Node::Asker;

/// Each keeps a few goroutines and all that they have read.
constexpr std::size_t mostParked = 2000;

std::vector<const Node*> pathTo(const Node& node) {
  std::vector<const Node*> path;
  for (const Node* at = &node; at != nullptr; at = at->parent) path.push_back(at);
  std::ranges::reverse(path);
  return path;
}

/// It fits a JSON number exactly.
std::int64_t seedOf(std::uint64_t base, std::size_t step) {
  return static_cast<std::int64_t>(Json::array({base, step}).hash() >> 12U);
}

bool knowsAll(const Frame& frame, const std::vector<Moment>& moments) {
  return std::ranges::all_of(moments, [&](Moment moment) { return frame.seconds.contains(moment); });
}

}  // namespace

std::vector<const Node*> Node::answeredQuestions() const {
  std::vector<const Node*> answered;
  for (const Node* at = this; at->parent != nullptr && at->parent->asker != Asker::Operator; at = at->parent) {
    answered.push_back(at);
  }
  return answered;
}

std::string Node::wantedShape() const {
  for (const Node* answered : answeredQuestions()) {
    // Another age may lead to other calls altogether.
    if (answered->parent->asker == Asker::Elapsed) break;
    if (answered->parent->asker != Asker::Variation) continue;
    return answered->parent->call[static_cast<std::size_t>(answered->answer.body.asInt())].asString();
  }
  return "";
}

Past Player::pastOf(const Node& node) {
  Past past;
  std::optional<Moment> firstNow;
  for (const Node* at : pathTo(node)) {
    for (const Moment moment : at->moments) {
      if (!firstNow || moment < *firstNow) past.try_emplace(moment);
    }
    if (at != &node && !firstNow && !at->nows.empty()) firstNow = at->nows.front().moment;
    if (at->parent == nullptr || at->parent->asker != Asker::Elapsed) continue;
    const Json& question = std::get<Call>(at->parent->next.what).detail;
    AgeBounds& bounds = past[momentsOf(question["since"]).front()];
    if (at->answer.body.asBool()) {
      bounds.least = question["seconds"].asInt();
    } else {
      bounds.most = question["seconds"].asInt() - 1;
    }
  }
  return past;
}

// A seed serves all steps since the seed before it. They count back from it, so that what came long before a random
// value has no bearing on that value.
std::vector<Player::Segment> Player::segmentsOf(const Node& node) {
  std::vector<Segment> segments;
  for (const Node* at : pathTo(node)) {
    const Asker asker = at->parent == nullptr ? Asker::Operator : at->parent->asker;
    if (asker == Asker::Operator) {
      if (!segments.empty()) segments.back().caller = at->parent;
      segments.push_back({at});
    }
    for (std::size_t back = 1; asker == Asker::Seed && back <= segments.size(); ++back) {
      Segment& segment = segments[segments.size() - back];
      if (segment.seed) break;
      segment.seed = seedOf(at->answer.body.hash(), back);
    }
  }
  return segments;
}

std::variant<Played, Departure> Player::play(const Node& node, const Setting& setting, Lane lane) {
  const std::vector<Segment> segments = segmentsOf(node);
  Run run = resumeOrStart(node, setting, lane);
  while (run.steps < segments.size()) {
    auto departure = run.steps > 0 ? verify(run.last.outcome, *segments[run.steps - 1].caller) : std::nullopt;
    if (!departure) {
      const Json reply = channel_.askMembers(commandFor(run, segments, lane));
      if (doubt_.empty()) doubt_ = reply["doubt"].asString();
      for (const Json& field : reply["changed"].items()) changedFields_.insert(field.asString());
      if (reply.contains("changed") || reply["blocked"].asBool()) {
        mayPark_ = false;
        dropParked();
      }
      if (reply["blocked"].asBool()) {
        run = resumeOrStart(node, setting, Lane::None);
        continue;
      }
      departure = absorb(run, segments, reply);
      if (!departure && reply["again"].asBool()) {
        channel_.drop(run.id);
        run = resumeOrStart(node, setting, Lane::None);
      }
    }
    if (departure) {
      channel_.drop(run.id);
      return *departure;
    }
  }
  Played played = run.last;
  park(node, lane, std::move(run));
  return played;
}

Player::Run Player::resumeOrStart(const Node& node, const Setting& setting, Lane lane) {
  Frame frame{setting};
  for (const auto& [moment, age] : setting.ages(pastOf(node))) frame.seconds[moment] = setting.origin() - age;
  if (auto entry = parked_.extract({node.parent, lane})) {
    Run& run = entry.mapped();
    auto& known = run.last.outcome.frame.seconds;
    const auto agrees = [&](const auto& time) { return known.insert(time).first->second == time.second; };
    if (node.parent->asker != Asker::Seed && std::ranges::all_of(frame.seconds, agrees)) return std::move(run);
    channel_.drop(run.id);
  }
  return {.id = channel_.newRun(), .last = {.outcome = {.clock = setting.origin(), .frame = std::move(frame)}}};
}

// A command holds as many steps as can be made without knowing the run's clock.
std::string Player::commandFor(Run& run, const std::vector<Segment>& segments, Lane lane) {
  Frame& frame = run.last.outcome.frame;
  std::string command = fmt::format(R"("op":"run","run":{},)", run.id);
  if (lane == Lane::Second) command += R"("quiet":true,)";
  if (run.steps == 0) {
    command +=
        fmt::format(R"("task":{},)", Json(segments.front().answered->task).set("clock", frame.setting.origin()).dump());
  }
  command += R"("steps":[)";
  for (std::size_t index = run.steps; index < segments.size(); ++index) {
    const Node& answered = *segments[index].answered;
    const Node* caller = answered.parent;
    const bool sentNow = caller != nullptr && !caller->nows.empty();
    if (index > run.steps && (sentNow || !knowsAll(frame, answered.moments) || !caller->wantedShape().empty())) break;
    // Now is later than every time that has been stored, so the clock moves on past each new one.
    std::int64_t wait = sentNow ? 1 : 0;
    for (const Moment moment : answered.moments) {
      if (frame.seconds.try_emplace(moment, run.last.outcome.clock + wait).second) ++wait;
    }
    const auto [document, isNew] = answered.documents.try_emplace(frame.signature(answered.moments));
    if (isNew) document->second = channel_.document(frame.realise(answered.answer.body));
    command += fmt::format(R"({{"wait":{},"seed":{},"code":{},"body":{}}},)", wait,
                           segments[index].seed.value_or(seedOf(frame.setting.seed, index)), answered.answer.code,
                           document->second);
  }
  command.back() = ']';
  return command;
}

std::optional<Departure> Player::absorb(Run& run, const std::vector<Segment>& segments, const Json& reply) {
  Outcome& outcome = run.last.outcome;
  const auto stops = reply["stops"].items();
  if (run.steps + stops.size() > segments.size()) throw BrokenController({}, "the adapter reports too many stops");
  const bool cutShort = reply.contains("failure") || reply["again"].asBool();
  for (const Json& stop : stops) {
    outcome.conduct = &conductOf(stop["call"].asInt(), outcome.frame.setting.shifted);
    outcome.clock = stop["clock"].asInt();
    const Node* caller = segments[run.steps++].caller;
    // A run that was given answers to other calls than its own may fail for that reason alone.
    if (caller == nullptr || (&stop == &stops.back() && !cutShort)) break;
    if (auto departure = verify(outcome, *caller)) return departure;
  }
  if (reply.contains("failure") || (stops.empty() && !cutShort)) {
    channel_.drop(run.id);
    throw BrokenController({}, cutShort ? reply["failure"].asString() : "the adapter reports no stop");
  }
  run.last.where = {reply["file"].asString(), static_cast<int>(reply["line"].asInt())};
  run.last.log.clear();
  for (const Json& line : reply["log"].items()) run.last.log.push_back(line.asString());
  return std::nullopt;
}

std::optional<Departure> Player::verify(Outcome& outcome, const Node& caller) {
  const Conduct& conduct = *outcome.conduct;
  for (const Now& now : caller.nows) {
    outcome.frame.seconds[now.moment] =
        now.index < conduct.times.size() ? conduct.times[now.index] - now.offset : outcome.clock;
  }
  if (const Conduct*& known = caller.conducts[outcome.frame.signature(caller.callMoments)]; known != &conduct) {
    Json expected = outcome.frame.withTimes(caller.call);
    if (expected != conduct.call) return Departure{&caller, std::move(expected), conduct.call};
    known = &conduct;
  }
  ++repeats_[caller.shape];
  return std::nullopt;
}

const Conduct& Player::conductOf(std::int64_t id, bool shifted) {
  const auto [entry, isNew] = conducts_.try_emplace({id, shifted});
  if (isNew) entry->second = Conduct::of(looseLists_.sorted(channel_.call(id)), shifted);
  return entry->second;
}

void Player::park(const Node& node, Lane lane, Run&& run) {
  const std::int64_t id = run.id;
  const bool useful = mayPark_ && lane != Lane::None && run.last.outcome.conduct->call["type"] != "finish";
  if (!useful || !parked_.try_emplace({&node, lane}, std::move(run)).second) {
    channel_.drop(id);
    return;
  }
  parkingOrder_.emplace_back(&node, lane);
  for (; parked_.size() > mostParked; parkingOrder_.pop_front()) {
    if (const auto oldest = parked_.extract(parkingOrder_.front())) channel_.drop(oldest.mapped().id);
  }
}

void Player::dropParked() {
  for (const auto& entry : parked_) channel_.drop(entry.second.id);
  parked_.clear();
  parkingOrder_.clear();
}

void Player::reset() {
  dropParked();
  conducts_.clear();
}

}  // namespace settle::remote
