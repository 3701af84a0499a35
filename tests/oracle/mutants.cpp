#include "tests/oracle/mutants.hpp"

#include <algorithm>
#include <deque>

namespace settle::test {
namespace {

using api::Request;
using api::Response;

/// Asked at each chance to make a mistake, whether to make it.
using Tempt = std::function<bool(const std::string& mistake)>;

std::optional<Request> requestOf(const Call& call) {
  const bool toServer = call.type == Call::Type::Api || call.type == Call::Type::CachedRead;
  return toServer ? std::optional(Request::fromJson(call.detail)) : std::nullopt;
}

std::string siteOf(const Request& request) {
  return std::string(api::nameOf(request.verb)) + " " + request.key.kind +
         (request.subresource.empty() ? "" : "/" + request.subresource);
}

/// Custom resources refuse an update without a version, so it becomes a patch that overwrites as much.
Request unconditional(Request request) {
  request.body.eraseAt("metadata.resourceVersion").erase("preconditions");
  if (request.verb != api::Verb::Update) return request;
  Json patch = Json::array();
  const auto overwrite = [&](const std::string& path, const Json& value) {
    patch.push(Json::object({{"op", "add"}, {"path", path}, {"value", value}}));
  };
  for (const auto& [name, value] : request.body.members()) {
    if (name != "metadata") overwrite("/" + name, value);
  }
  for (const std::string name : {"labels", "annotations", "finalizers", "ownerReferences"}) {
    overwrite("/metadata/" + name, request.body["metadata"][name]);
  }
  request.verb = api::Verb::Patch;
  request.patchType = api::PatchType::Json;
  request.body = patch;
  return request;
}

/// Keeps the history that the controller believes in, and whatever else it must know, in one fold.
class Mutant final : public Reconciler {
 public:
  Mutant(std::shared_ptr<Reconciler> inner, Tempt tempt, bool collecting)
      : inner_(std::move(inner)), tempt_(std::move(tempt)), collecting_(collecting) {}

  Next next(const ObjectName& key, std::span<const Exchange> history) override {
    const Json state = !history.empty() && history.front().call == nullptr ? history.front().answer.body : Json();
    const Response* answer = !history.empty() && history.back().call != nullptr ? &history.back().answer : nullptr;
    const auto keep = [&](Json later) { return Next{Fold{history.size(), std::move(later)}}; };
    if (state.contains("failure")) return {Finish{state["failure"].asString()}};

    Next next = ask(key, state["history"]);
    auto* finish = std::get_if<Finish>(&next.what);
    if (state.contains("late") && (state["due"].asBool() || (finish != nullptr && finish->error.empty()))) {
      if (answer == nullptr) return {Call{.detail = state["late"], .ignoresBody = true}};
      // The controller cannot be asked any more, and most take these for done.
      const bool done =
          answer->ok() || answer->body["reason"] == "AlreadyExists" || answer->body["reason"] == "NotFound";
      return keep(done ? Json(state).erase("late").erase("due") : Json::object({{"failure", "a write failed"}}));
    }
    if (finish != nullptr) return {end(*finish)};
    if (const auto* fold = std::get_if<Fold>(&next.what)) {
      const auto kept = state["history"].items().first(state["history"].size() - fold->calls);
      const Json folded = Json::array({{}, {}, 200, fold->value});
      return keep(Json(state).set("history", Json::arrayOf({kept.begin(), kept.end()}).push(folded)));
    }
    Call& call = std::get<Call>(next.what);
    if (answer != nullptr) return keep(hear(state, key, call, *answer));
    const auto request = requestOf(call);
    if (!request || !request->writes()) return next;
    if (!collecting_ && call.ignoresBody && !state.contains("late") && tempt_(swapOf(*request))) {
      return keep(with(state, call, {}).set("late", call.detail));
    }
    call.detail = send(*request).toJson();
    return next;
  }

 private:
  static std::string swapOf(const Request& request) { return "swaps " + siteOf(request) + " with the next write"; }

  static Json with(Json state, const Call& call, const Response& answer) {
    state.edit("history").push(Json::array({static_cast<int>(call.type), call.detail, answer.code, answer.body}));
    return state;
  }

  Next ask(const ObjectName& key, const Json& believed) {
    constexpr std::size_t mostCalls = 500;
    if (believed.size() > mostCalls) throw BrokenController({}, "it makes too many calls");
    std::deque<Call> calls;
    std::vector<Exchange> history;
    for (const Json& one : believed.items()) {
      calls.push_back({static_cast<Call::Type>(one[0].asInt()), one[1]});
      history.push_back({one[0].isNull() ? nullptr : &calls.back(), {static_cast<int>(one[2].asInt()), one[3]}});
    }
    return inner_->next(key, history);
  }

  Finish end(Finish finish) {
    if (!finish.error.empty() && !finish.terminal && tempt_("swallows its errors")) return {};
    if (finish.error.empty() && finish.requeueAfter && tempt_("does not requeue")) return {};
    return finish;
  }

  Request send(Request request) {
    const bool owned = !request.body.at("metadata.ownerReferences").empty() && request.verb != api::Verb::Update;
    if (owned && tempt_("drops the owner from " + siteOf(request))) request.body.eraseAt("metadata.ownerReferences");
    const bool conditional =
        !request.body.at("metadata.resourceVersion").isNull() || request.body.contains("preconditions");
    if (conditional && tempt_("drops the precondition of " + siteOf(request))) return unconditional(request);
    return request;
  }

  /// An owner check passes if what belongs to another object of the reconciled one's kind seems to belong to this one.
  void hideForeignOwner(Json& object, const Object& reconciled, const Request& request) {
    const Json reference = Object(object).controllerRef();
    if (reference.isNull() || reference["kind"] != reconciled["kind"] || reference["uid"] == reconciled.uid()) return;
    if (!tempt_("does not check the owner after " + siteOf(request))) return;
    Object own = object.eraseAt("metadata.ownerReferences");
    own.setController(reconciled);
    object = own;
  }

  Json hear(Json state, const ObjectName& key, const Call& call, Response answer) {
    const auto request = requestOf(call);
    if (request && request->writes() && answer.ok()) {
      if (state.contains("late")) state.set("due", true);
      if (state.contains("wrote")) tempt_(state["wrote"].asString());
      if (collecting_) state.set("wrote", call.ignoresBody ? swapOf(*request) : "");
    } else if (request && request->writes()) {
      if (tempt_("ignores the error of " + siteOf(*request)))
        answer = {.body = call.ignoresBody ? Json() : request->body};
    } else if (const Object reconciled = state["history"][0][3]; request && reconciled.name() == key.name) {
      hideForeignOwner(answer.body, reconciled, *request);
      for (std::size_t index = 0; index < answer.body["items"].size(); ++index) {
        hideForeignOwner(answer.body.edit("items").edit(index), reconciled, *request);
      }
    }
    return with(std::move(state), call, answer);
  }

  std::shared_ptr<Reconciler> inner_;
  Tempt tempt_;
  bool collecting_;
};

void wrap(Controller& controller, const Tempt& named, bool collecting) {
  const Tempt tempt = [named, name = controller.name](const std::string& mistake) {
    return !mistake.empty() && named(name + ": " + mistake);
  };
  controller.reconciler = std::make_shared<Mutant>(controller.reconciler, tempt, collecting);
  for (Watch& watch : controller.watches) {
    // Without the first list of its own kind, it would never run at all.
    const bool own = &watch == &controller.watches.front();
    watch.handle = [tempt, own, kind = watch.kind, handle = watch.handle](const Event& event, EventContext& context) {
      if ((own && event.initial) || !tempt("does not watch " + kind)) handle(event, context);
    };
  }
}

Scenario wrapped(Scenario scenario, const Tempt& tempt, bool collecting) {
  for (Process& process : scenario.processes) {
    for (Controller& controller : process.program.controllers) wrap(controller, tempt, collecting);
  }
  return scenario;
}

}  // namespace

Scenario collectingMutants(Scenario scenario, std::set<std::string>& names) {
  const auto note = [&names](const std::string& name) {
    names.insert(name);
    return false;
  };
  return wrapped(std::move(scenario), note, true);
}

Scenario mutated(Scenario scenario, const std::string& name) {
  return wrapped(std::move(scenario), [name](const std::string& mistake) { return mistake == name; }, false);
}

}  // namespace settle::test
