#include "app/remote/adapter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "app/remote/tasks.hpp"
#include "model/api/server.hpp"
#include "model/objects/selector.hpp"

namespace settle::remote {
namespace {

namespace fs = std::filesystem;

constexpr int protocolVersion = 2;
/// Version 2 only adds to it.
constexpr int oldestProtocolVersion = 1;
constexpr int repliesDescriptor = 3;
constexpr int commandsDescriptor = 4;

class RemoteReconciler final : public Reconciler {
 public:
  RemoteReconciler(Prober& prober, Json task) : prober_(prober), task_(std::move(task)) {}

  Next next(const ObjectName& key, std::span<const Exchange> history) override {
    Node* node = &prober_.begin(Json(task_).set("namespace", key.ns).set("name", key.name), {});
    for (const Exchange& exchange : history) {
      // The history may stem from before something that was learned in another search.
      const Call* call = std::get_if<Call>(&node->next.what);
      if (call == nullptr || call->type != exchange.call->type || call->detail != exchange.call->detail) {
        throw Reconsidered{};
      }
      node = &prober_.follow(*node, exchange.answer);
    }
    return node->next;
  }

  [[nodiscard]] bool isRemote() const override { return true; }
  void confirm(bool holds) override { prober_.confirm(holds); }

 private:
  Prober& prober_;
  Json task_;
};

Json kindsOf(const api::Catalog& catalog) {
  Json kinds = Json::array();
  for (const auto& kind : catalog.kinds()) {
    kinds.push(Json::object({{"id", kind->id},
                             {"name", kind->name},
                             {"group", kind->group},
                             {"versions", Json::arrayOf({kind->versions.begin(), kind->versions.end()})},
                             {"plural", kind->plural},
                             {"singular", kind->singular},
                             {"namespaced", kind->namespaced}}));
  }
  return kinds;
}

Watch watchOf(Prober& prober, const Json& task, const std::string& kind) {
  return {.kind = kind, .handle = [&prober, task, kind](const Event& event, EventContext& context) {
            constexpr std::array types{"create", "update", "delete"};
            const Json input = Json::object({{"type", types.at(static_cast<std::size_t>(event.type))},
                                             {"object", event.object},
                                             {"old", event.old},
                                             {"initial", event.initial},
                                             {"missed", event.missed}});
            const Json end = runAtOnce(prober, task, input, "a watch on " + kind, false,
                                       [&](const api::Request& request) { return context.read(request); });
            for (const Json& key : end["queued"].items()) context.enqueue({key[0].asString(), key[1].asString()});
          }};
}

Controller controllerOf(Prober& prober, const Json& served, std::size_t index) {
  const Json& described = served["controllers"][index];
  Json task = Json::object({{"type", "reconcile"}, {"operator", served["operator"]}, {"controller", index}});
  Controller controller{.name = described["name"].asString(),
                        .reconciler = std::make_shared<RemoteReconciler>(prober, task),
                        .workers = static_cast<unsigned>(described["workers"].asInt()),
                        .leadership = described["needsLeader"].asBool() ? Controller::Leadership::WhileLeading
                                                                        : Controller::Leadership::Always};
  for (const Json& kind : described["watches"].items()) {
    task.set("type", "event").set("watch", controller.watches.size());
    controller.watches.push_back(watchOf(prober, task, kind.asString()));
  }
  return controller;
}

decltype(Operator::cacheView) cacheViewOf(Channel& channel, const Json& served, const api::Catalog& catalog) {
  if (served["filtered"].empty()) return {};
  return [&channel, served, catalog](const std::string& kind, const Object& object) -> Object {
    if (std::ranges::count(served["filtered"].items(), Json(kind)) == 0) return object;
    const Json view = channel.ask(Json::object(
        {{"op", "view"}, {"operator", served["operator"]}, {"kind", kind}, {"object", channel.document(object)}}));
    const api::Request filter{.labelSelector = view["labelSelector"].asString(),
                              .fieldSelector = view["fieldSelector"].asString()};
    try {
      if (!view["cached"].asBool() || !api::selects(*catalog.find(kind), filter, object)) return {};
    } catch (const SelectorError& error) {
      throw BrokenController({}, fmt::format("the cache's selector for {}: {}", kind, error.what()));
    }
    return view.contains("transformed") ? Object(view["transformed"]) : object;
  };
}

}  // namespace

Json runAtOnce(Prober& prober, const Json& task, const Json& input, const std::string& what, bool live,
               const Admission::Read& read) {
  constexpr int mostReads = 500;
  try {
    Node* node = &prober.begin(task, input);
    for (int reads = 0; const Call* call = std::get_if<Call>(&node->next.what); ++reads) {
      if (reads == mostReads)
        throw BrokenController(call->where, fmt::format("it makes more than {} calls", mostReads));
      // Nothing can happen between its reads, so their order is of no account.
      if (node->asker == Node::Asker::Variation) {
        node = &prober.follow(*node, {.body = 0});
        continue;
      }
      if (node->asker != Node::Asker::Operator || call->type == Call::Type::Choose) {
        throw BrokenController(
            call->where, "it depends on the age of a stored time or on chance, which is modelled only in reconciles");
      }
      const auto request = api::Request::fromJson(call->detail);
      if (request.writes() || !request.key.store.empty() || (!live && call->type != Call::Type::CachedRead)) {
        throw BrokenController(call->where, fmt::format("`{}` is not modelled here; only reads from the {} are",
                                                        node->shape, live ? "cluster" : "cache"));
      }
      node = &prober.follow(*node, read(request));
    }
    const Finish& finish = std::get<Finish>(node->next.what);
    if (!finish.panic.empty()) throw BrokenController({}, "panic: " + finish.panic);
    if (!finish.error.empty()) throw BrokenController({}, finish.error);
    return node->call;
  } catch (const BrokenController& error) {
    throw BrokenController(error.where(), fmt::format("{}: {}", what, error.cause()));
  }
}

Adapter::Adapter(bool replaying)
    : channel_(std::make_unique<Channel>(repliesDescriptor, commandsDescriptor)),
      prober_(std::make_unique<Prober>(*channel_, replaying)) {
  const Json greeting = channel_->ask(Json::object({{"op", "hello"}, {"version", protocolVersion}}));
  if (greeting["version"].asInt() < oldestProtocolVersion || greeting["version"].asInt() > protocolVersion) {
    throw InputError({},
                     fmt::format("this program speaks version {} of the adapter protocol, and the adapter version {}; "
                                 "take both from the same release of settle",
                                 protocolVersion, greeting["version"].dump()));
  }
  // Beside bases/, kubebuilder keeps patches that look like CRDs.
  for (const Json& config : greeting["config"].items()) {
    const fs::path folder = fs::path(config.asString()) / "crd";
    if (fs::exists(folder)) definitions_.push_back(fs::exists(folder / "bases") ? folder / "bases" : folder);
  }
}

Adapter::~Adapter() = default;

Operator Adapter::makeOperator(const Json& entry, const std::vector<api::Store>& stores) {
  // Every cluster serves the same kinds.
  const api::Store& cluster = stores.front();
  Json setup = Json::object({{"op", "setup"}, {"name", entry["go"]}, {"kinds", kindsOf(cluster.catalog)}});
  if (!entry["with"].empty()) setup.set("with", entry["with"]);
  const Json served = channel_->ask(setup);
  for (const Json& name : served["ignore"].items()) prober_->ignore(name.asString());
  Operator made{.cacheView = cacheViewOf(*channel_, served, cluster.catalog),
                .admission = admissionOf(*prober_, served, cluster)};
  for (std::size_t index = 0; index < served["controllers"].size(); ++index) {
    made.controllers.push_back(controllerOf(*prober_, served, index));
  }
  if (made.controllers.empty() && served["webhooks"].empty()) {
    throw InputError({}, "its Setup adds no controller and no webhook to the manager");
  }
  return made;
}

void Adapter::perform(const Trace& trace) {
  std::vector<std::uint32_t> reconciles;
  std::map<std::string, std::size_t> latestOf;
  for (const Step& step : trace.steps) {
    if (step.history == 0) continue;
    if (step.type == Step::Type::Dequeue) {
      latestOf[step.name.actor] = reconciles.size();
      reconciles.emplace_back();
    }
    reconciles.at(latestOf[step.name.actor]) = step.history;
  }
  channel_->ask(Json::object({{"op", "perform"}}));
  for (const std::uint32_t history : reconciles) prober_->perform(history);
}

std::vector<std::string> Adapter::notes() const { return prober_->notes(); }

}  // namespace settle::remote
