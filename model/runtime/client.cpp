#include "model/runtime/client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/objects/difference.hpp"
#include "model/objects/onlooker.hpp"
#include "model/objects/standin.hpp"

namespace settle {

using api::Request;
using api::Verb;

/// One run of a reconcile function over a history. It ends, by an exception, at the first thing that is new.
class Client::Run {
 public:
  /// Not a std::exception, so that a controller's own handlers let it pass.
  struct Stop {};

  explicit Run(std::span<const Exchange> history) : history_(history) {}

  Next finish(const ReconcileFunction& function, const ObjectName& key) {
    try {
      Client client(*this);
      const Result result = function(client, key);
      if (!next_ && position_ < history_.size()) impure({}, "it ended where it had made a call before");
      if (!next_) next_ = Finish{result.error.message(), result.error.reason(), result.terminal, result.requeueAfter};
    } catch (const Stop&) {  // NOLINT(bugprone-empty-catch): next_ or broken_ says why.
    } catch (const std::exception& error) {
      if (!next_ && !broken_) broken_.emplace(last_, fmt::format("it threw: {}", error.what()));
    }
    if (broken_ || !next_) throw broken_.value_or(BrokenController(last_, "it stopped without a cause"));
    return {std::move(*next_), std::move(log_)};
  }

  const api::Response& ask(Call::Type type, Json detail, bool ignoresBody, Here here) {
    if (next_ || broken_) throw Stop{};
    const Looking notTheController(nullptr);
    last_ = {here.file_name(), static_cast<int>(here.line())};
    if (position_ == history_.size()) stop(Call{type, std::move(detail), last_, ignoresBody});
    const Call* before = history_[position_].call;
    if (before == nullptr || before->type != type) impure(last_, "it made another kind of call");
    if (before->detail != detail) impure(last_, describeDifference(before->detail, detail));
    return advance();
  }

  // Phases that begin at one place in the history are told apart by their order there.
  Json fold(const std::function<Json()>& body) {
    const std::size_t start = position_;
    const std::int64_t order = phasesBegun_++;
    if (start < history_.size() && history_[start].call == nullptr && history_[start].answer.body[0] == order) {
      return advance().body[1];
    }
    // The caller may still hold these, and must get the same stored times for them as the phase did.
    const Json nowsBefore = nows_;
    Json value = body();
    if (next_ || broken_) throw Stop{};
    if (position_ == start) return value;
    if (position_ < history_.size()) impure(last_, "a phase ended where it had made a call before");
    stop(Fold{position_ - start, Json::array({order, std::move(value), nowsBefore})});
  }

  const std::string& now() {
    if (nowTakenAt_ != position_) {
      const Looking notTheController(nullptr);
      now_ = timeAfter(history_.first(position_), now_);
      nows_.push(now_);
    }
    nowTakenAt_ = position_;
    return now_;
  }

  void log(std::string line) {
    if (position_ == history_.size()) log_.push_back(std::move(line));
  }

 private:
  const api::Response& advance() {
    phasesBegun_ = 0;
    return history_[position_++].answer;
  }

  [[noreturn]] void stop(decltype(Next::what) next) {
    next_ = std::move(next);
    throw Stop{};
  }

  [[noreturn]] void impure(const Location& where, const std::string& how) {
    broken_.emplace(where, fmt::format("it is not deterministic: run again on the same answers, {}. Keep what outlives "
                                       "a reconcile in client.remember(), and take times from client.now()",
                                       how));
    throw Stop{};
  }

  std::span<const Exchange> history_;
  std::size_t position_ = 0;
  std::int64_t phasesBegun_ = 0;
  std::string now_;
  Json nows_;
  std::optional<std::size_t> nowTakenAt_;
  Location last_;
  std::vector<std::string> log_;
  std::optional<decltype(Next::what)> next_;
  std::optional<BrokenController> broken_;
};

namespace {

class FunctionReconciler final : public Reconciler {
 public:
  explicit FunctionReconciler(ReconcileFunction function) : function_(std::move(function)) {}

  Next next(const ObjectName& key, std::span<const Exchange> history) override {
    return Client::Run(history).finish(function_, key);
  }

 private:
  ReconcileFunction function_;
};

}  // namespace

std::shared_ptr<Reconciler> reconcilerOf(ReconcileFunction function) {
  return std::make_shared<FunctionReconciler>(std::move(function));
}

// Times that were read have even ordinals, so an odd one is known for a "now" that may not have been stored yet.
std::string timeAfter(std::span<const Exchange> history, const std::string& earlier) {
  constexpr std::uint32_t aboveStoredTimes = StandIn::present + 20000;
  constexpr std::uint32_t gap = 64;
  std::uint32_t latest = aboveStoredTimes;
  const auto note = [&](const Json& value) {
    for (const StandIn& standIn : standInsOf(value)) {
      if (standIn.type == StandIn::Type::Time) latest = std::max(latest, standIn.ordinal);
    }
  };
  note(earlier);
  for (const Exchange& exchange : history) note(exchange.answer.body);
  return StandIn{StandIn::Type::Time, 0, (latest + gap) | 1U}.text();
}

Client Client::live() const {
  Client client = *this;
  client.live_ = true;
  return client;
}

Client Client::in(std::string store) const {
  Client client = *this;
  client.store_ = std::move(store);
  return client;
}

Json Client::fold(const std::function<Json()>& body) const { return run_->fold(body); }

api::Response Client::call(Call::Type type, Request request, bool ignoresBody, Here here) const {
  if (request.key.store.empty()) request.key.store = store_;
  return run_->ask(live_ ? Call::Type::Api : type, request.toJson(), ignoresBody, here);
}

api::Response Client::send(Request request, Here here) const {
  return call(Call::Type::Api, std::move(request), false, here);
}

Answer<Object> Client::get(std::string_view kind, const ObjectName& name, Here here) const {
  const auto response = call(Call::Type::CachedRead, {.key = {"", std::string(kind), name.ns, name.name}}, false, here);
  return {response.ok() ? response.body : Json(), Error::of(response)};
}

Answer<std::vector<Object>> Client::list(std::string_view kind, std::string_view ns, std::string_view labelSelector,
                                         Here here) const {
  const auto response = call(Call::Type::CachedRead,
                             {.verb = Verb::List,
                              .key = {"", std::string(kind), std::string(ns)},
                              .labelSelector = std::string(labelSelector)},
                             false, here);
  const auto items = response.body["items"].items();
  return {{items.begin(), items.end()}, Error::of(response)};
}

Error Client::write(Request request, const Object& object, Object* answer, Here here) const {
  request.key = {"", object.kind(), object.ns(), object.name()};
  if (request.body.isNull()) request.body = object;
  const auto response = call(Call::Type::Api, std::move(request), answer == nullptr, here);
  if (answer != nullptr && response.ok()) *answer = response.body;
  return Error::of(response);
}

Error Client::create(Object& object, Here here) const { return write({.verb = Verb::Create}, object, &object, here); }
Error Client::create(const Object& object, Here here) const {
  return write({.verb = Verb::Create}, object, nullptr, here);
}
Error Client::update(Object& object, Here here) const { return write({.verb = Verb::Update}, object, &object, here); }
Error Client::update(const Object& object, Here here) const {
  return write({.verb = Verb::Update}, object, nullptr, here);
}
Error Client::updateStatus(Object& object, Here here) const {
  return write({.verb = Verb::Update, .subresource = "status"}, object, &object, here);
}
Error Client::updateStatus(const Object& object, Here here) const {
  return write({.verb = Verb::Update, .subresource = "status"}, object, nullptr, here);
}
Error Client::patch(Object& object, const Json& merge, Here here) const {
  return write({.verb = Verb::Patch, .body = merge}, object, &object, here);
}
Error Client::patch(const Object& object, const Json& merge, Here here) const {
  return write({.verb = Verb::Patch, .body = merge}, object, nullptr, here);
}
Error Client::patchStatus(const Object& object, const Json& merge, Here here) const {
  return write({.verb = Verb::Patch, .subresource = "status", .body = merge}, object, nullptr, here);
}

Error Client::apply(const Object& object, const ApplyOptions& options, Here here) const {
  return write({.verb = Verb::Patch,
                .subresource = options.subresource,
                .patchType = api::PatchType::Apply,
                .fieldManager = options.manager,
                .force = options.force},
               object, nullptr, here);
}

Error Client::remove(const Object& object, const DeleteOptions& options, Here here) const {
  Json body = Json::object();
  if (!options.propagation.empty()) body.set("propagationPolicy", options.propagation);
  if (options.sameUid) body.setAt("preconditions.uid", object.uid());
  if (options.sameVersion) body.setAt("preconditions.resourceVersion", object.resourceVersion());
  if (options.gracePeriodSeconds) body.set("gracePeriodSeconds", *options.gracePeriodSeconds);
  return write({.verb = Verb::Delete, .body = body}, object, nullptr, here);
}

Json Client::recall(std::string_view name, Here here) const {
  return run_->ask(Call::Type::Recall, Json::object({{"name", name}}), false, here).body;
}

void Client::remember(std::string_view name, const Json& value, Here here) const {
  run_->ask(Call::Type::Remember, Json::object({{"name", name}, {"value", value}}), true, here);
}

std::string Client::now() const { return run_->now(); }

bool Client::elapsed(const std::string& since, std::chrono::seconds duration, Here here) const {
  const Json detail = Json::object({{"since", since}, {"seconds", duration.count()}});
  return run_->ask(Call::Type::Elapsed, detail, false, here).body.asBool();
}

int Client::choose(int count, Here here) const {
  return static_cast<int>(run_->ask(Call::Type::Choose, Json::object({{"count", count}}), false, here).body.asInt());
}

bool Client::isLeader(Here here) const { return run_->ask(Call::Type::IsLeader, {}, false, here).body.asBool(); }

void Client::log(std::string line) const { run_->log(std::move(line)); }

}  // namespace settle
