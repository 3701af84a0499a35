#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "app/serve/runners.hpp"
#include "model/objects/standin.hpp"

namespace settle::live {
namespace {

constexpr std::size_t callLimit = 10'000;

/// The rate limit of controller-runtime's queue: 5 ms, doubled at each failure, up to 1000 s.
Clock::duration backoff(unsigned failures) {
  return std::min<Clock::duration>(std::chrono::milliseconds(5) * (1U << std::min(failures, 20U)),
                                   std::chrono::seconds(1000));
}

class ProcessRunner final : public Runner, private EventContext {
 public:
  ProcessRunner(Stores& stores, const Process& process, Log log)
      : stores_(stores), process_(process), log_(std::move(log)) {
    stores[process.home].addWebhooks(process.program.admission);
    for (const Controller& controller : process.program.controllers) {
      Queue& queue = queues_.emplace_back(Queue{.controller = &controller});
      for (const Watch& watch : controller.watches) {
        const Key key = api::resolve(stores.catalogs(), process.home, {.store = watch.store, .kind = watch.kind});
        for (const Object& object : stores[key.store].list(key.kind, {})) {
          notice(queue, watch, key, {.after = object}, true);
        }
        stores.listen([this, &queue, &watch, key](const Key& changed, const Change& change) {
          if (changed.kind == key.kind && changed.store == key.store) notice(queue, watch, key, change, false);
        });
      }
    }
  }

  Clock::time_point run() override {
    for (const Delivery& delivery : std::exchange(deliveries_, {})) {
      current_ = delivery.queue;
      try {
        delivery.watch->handle(delivery.event, *this);
      } catch (const std::exception& error) {
        log_(fmt::format("{}: its watch on {} threw: {}", current_->controller->name, delivery.watch->kind,
                         error.what()));
      }
    }
    auto next = Clock::time_point::max();
    for (Queue& queue : queues_) {
      current_ = &queue;
      std::vector<ObjectName> due;
      for (const auto& [key, time] : queue.due) {
        if (time <= Clock::now()) due.push_back(key);
      }
      for (const ObjectName& key : due) work(key);
      for (const auto& [key, time] : queue.due) next = std::min(next, time);
    }
    return next;
  }

 private:
  struct Queue {
    const Controller* controller;
    std::map<ObjectName, Clock::time_point> due;
    std::map<ObjectName, unsigned> failures;
  };
  struct Delivery {
    Queue* queue;
    const Watch* watch;
    Event event;
  };

  [[nodiscard]] Object cached(const std::string& kind, const Object& object) const {
    return object && process_.program.cacheView ? process_.program.cacheView(kind, object) : object;
  }

  void notice(Queue& queue, const Watch& watch, const Key& key, const Change& change, bool initial) {
    const Object before = cached(key.kind, change.before);
    const Object after = cached(key.kind, change.after);
    if (after && !change.removed) {
      deliveries_.push_back(
          {&queue, &watch, {before ? Event::Type::Update : Event::Type::Create, after, before, initial}});
    } else if (before) {
      deliveries_.push_back({&queue, &watch, {Event::Type::Delete, after ? after : before}});
    }
  }

  void say(const ObjectName& key, const std::string& text) const {
    log_(fmt::format("{} {}{}{}: {}", current_->controller->name, key.ns, key.ns.empty() ? "" : "/", key.name, text));
  }

  void work(const ObjectName& key) {
    current_->due.erase(key);
    Finish finish;
    try {
      finish = reconcile(key);
    } catch (const std::exception& error) {
      finish.panic = error.what();
    }
    const std::string& error = finish.panic.empty() ? finish.error : finish.panic;
    if (!error.empty()) say(key, "error: " + error);
    if (error.empty() ? finish.requeueAfter == std::chrono::milliseconds(0) : !finish.terminal) {
      current_->due[key] = Clock::now() + backoff(current_->failures[key]++);
      return;
    }
    current_->failures.erase(key);
    if (error.empty() && finish.requeueAfter) current_->due[key] = Clock::now() + *finish.requeueAfter;
  }

  Finish reconcile(const ObjectName& key) {
    std::list<Call> calls;
    std::vector<Exchange> history;
    // A reconcile's "now" is a stand-in, as it must be the same when the function is run again.
    std::map<StandIn, std::string> times;
    const auto realTime = [&](const StandIn& standIn) {
      return standIn.type == StandIn::Type::Time ? times.try_emplace(standIn, now()).first->second : standIn.text();
    };
    while (calls.size() < callLimit) {
      Next next = current_->controller->reconciler->next(key, history);
      for (const std::string& line : next.log) say(key, line);
      if (auto* finish = std::get_if<Finish>(&next.what)) return std::move(*finish);
      if (const auto* fold = std::get_if<Fold>(&next.what)) {
        history.resize(history.size() - fold->calls);
        history.push_back({.answer = {.body = fold->value}});
      } else {
        const Call& call = calls.emplace_back(std::get<Call>(std::move(next.what)));
        history.push_back({&call, answer(key, call.type, rewriteStandIns(call.detail, realTime))});
      }
    }
    return {.error = fmt::format("the reconcile made {} calls and did not end", callLimit)};
  }

  api::Response answer(const ObjectName& key, Call::Type type, const Json& detail) {
    switch (type) {
      case Call::Type::Api:
        return send(key, resolved(api::Request::fromJson(detail)));
      case Call::Type::CachedRead:
        return read(api::Request::fromJson(detail));
      case Call::Type::Recall:
        return {.body = recall(detail["name"].asString())};
      case Call::Type::Remember:
        remember(detail["name"].asString(), detail["value"]);
        return {};
      case Call::Type::Elapsed:
        return {.body = secondsSince(detail["since"]) >= detail["seconds"].asInt()};
      case Call::Type::Choose:
        return {.body = random_() % static_cast<std::uint64_t>(std::max<std::int64_t>(detail["count"].asInt(), 1))};
      case Call::Type::Seed:
        return {.body = std::to_string(random_())};
      case Call::Type::IsLeader:
        break;
    }
    return {.body = true};
  }

  [[nodiscard]] api::Request resolved(api::Request request) const {
    request.key = api::resolve(stores_.catalogs(), process_.home, request.key);
    if (request.writes() && request.fieldManager.empty()) request.fieldManager = current_->controller->name;
    return request;
  }

  api::Response send(const ObjectName& key, const api::Request& request) {
    const std::uint64_t before = stores_[request.key.store].version();
    api::Response response = stores_.send(request);
    if (stores_[request.key.store].version() != before) {
      say(key, fmt::format("{} {}{}{}", api::nameOf(request.verb), request.key.text(),
                           request.subresource.empty() ? "" : " ", request.subresource));
    }
    return response;
  }

  void enqueue(ObjectName key) override { current_->due[std::move(key)] = {}; }

  api::Response read(const api::Request& asked) override {
    const api::Request request = resolved(asked);
    api::Response response = stores_.send(request);
    if (!response.ok() || !process_.program.cacheView) return response;
    if (request.verb == api::Verb::Get) {
      if (Object object = cached(request.key.kind, response.body)) return {.body = std::move(object)};
      return api::notFound(*stores_.catalog(request.key.store).find(request.key.kind), request.key.name);
    }
    Json items = Json::array();
    for (const Json& item : response.body["items"].items()) {
      if (Object object = cached(request.key.kind, item)) items.push(std::move(object));
    }
    return {.body = Json::object({{"items", items}})};
  }

  Json recall(const std::string& name) override { return memory_[name]; }

  void remember(const std::string& name, Json value) override {
    if (value.isNull()) {
      memory_.erase(name);
    } else {
      memory_.set(name, std::move(value));
    }
  }

  Stores& stores_;
  const Process& process_;
  Log log_;
  std::deque<Queue> queues_;
  Queue* current_ = nullptr;
  std::vector<Delivery> deliveries_;
  Json memory_;
  std::mt19937_64 random_{std::random_device()()};
};

}  // namespace

std::unique_ptr<Runner> processRunner(Stores& stores, const Process& process, Log log) {
  return std::make_unique<ProcessRunner>(stores, process, std::move(log));
}

}  // namespace settle::live
