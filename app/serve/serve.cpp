#include "app/serve/serve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <thread>

#include "app/report/words.hpp"
#include "app/serve/http.hpp"
#include "app/serve/runners.hpp"
#include "controllers/kubernetes/actors.hpp"
#include "model/world/initial.hpp"

namespace settle {
namespace {

using live::Clock;
using Runners = std::vector<std::unique_ptr<live::Runner>>;

/// What every real cluster has, and the definitions of the scenario's kinds.
std::vector<InitialObject> furnishings(const Scenario& scenario, const ServeOptions& options) {
  std::vector<InitialObject> objects;
  for (const api::Store& store : scenario.stores) {
    if (!store.catalog.isCluster()) continue;
    for (const char* name : {"default", "kube-node-lease", "kube-public", "kube-system"}) {
      const Key key{store.name, "Namespace", "", name};
      const auto given = [&](const InitialObject& object) { return object.key == key; };
      if (std::none_of(scenario.objects.begin(), scenario.objects.end(), given)) {
        objects.push_back({key, Object("Namespace", {}, name)});
      }
    }
    for (const Object& definition : options.definitions) {
      objects.push_back({{store.name, "CustomResourceDefinition", "", definition.name()}, definition, scenario.where});
    }
  }
  return objects;
}

Runners runnersOf(live::Stores& stores, const Scenario& scenario, const ServeOptions& options, const live::Log& log) {
  Runners runners;
  if (!options.controllers) return runners;
  std::vector<Actor> actors = scenario.actors;
  for (const std::string& name : options.nodes ? std::vector<std::string>() : kubernetes::nodeActorNames()) {
    std::erase_if(actors, [&](const Actor& actor) { return actor.name == name; });
  }
  runners.push_back(live::actorRunner(stores, std::move(actors), log));
  for (const Process& process : scenario.processes) runners.push_back(live::processRunner(stores, process, log));
  return runners;
}

/// JSON strings are YAML too.
std::string kubeconfig(const Scenario& scenario, int port) {
  std::string clusters;
  std::string contexts;
  for (const api::Store& store : scenario.stores) {
    const std::string name = Json(store.name == api::mainStore ? "settle" : "settle-" + store.name).dump();
    const Json url = fmt::format("http://127.0.0.1:{}{}", port, live::pathOfStore(store.name));
    clusters += fmt::format("- name: {}\n  cluster:\n    server: {}\n", name, url.dump());
    contexts += fmt::format("- name: {0}\n  context:\n    cluster: {0}\n    user: settle\n", name);
  }
  return fmt::format(
      "apiVersion: v1\nkind: Config\nclusters:\n{}contexts:\n{}users:\n- name: settle\n  user: {{}}\n"
      "current-context: settle\n",
      clusters, contexts);
}

/// Runs them in rounds, after writes and when their timers are due.
void runUntil(const std::atomic<bool>* interrupt, live::Stores& stores, const Runners& runners) {
  constexpr auto interruptCheck = std::chrono::milliseconds(20);
  constexpr auto shortestPause = std::chrono::microseconds(500);
  struct Signal {
    std::condition_variable woken;
    bool written = true;
  };
  const auto signal = std::make_shared<Signal>();
  auto lock = stores.lock();
  if (!runners.empty()) {
    stores.listen([signal](const Key&, const live::Change&) {
      signal->written = true;
      signal->woken.notify_one();
    });
  }
  auto due = Clock::time_point::max();
  while (interrupt == nullptr || !*interrupt) {
    signal->woken.wait_until(lock, std::min(due, Clock::now() + interruptCheck), [&] { return signal->written; });
    const auto start = Clock::now();
    if (!std::exchange(signal->written, false) && start < due) continue;
    due = Clock::time_point::max();
    for (const auto& runner : runners) due = std::min(due, runner->run());
    // Clients get at least half the time. So a round sees many writes at once when it is costly, and a controller that
    // never rests starves nobody.
    lock.unlock();
    std::this_thread::sleep_for(std::max<Clock::duration>(Clock::now() - start, shortestPause));
    lock.lock();
  }
  stores.close();
}

}  // namespace

void serve(const Scenario& scenario, const ServeOptions& options, std::ostream& out, std::ostream& log) {
  live::Stores stores(scenario.stores);
  const auto send = [&](const api::Request& request) { return stores.send(request); };
  createInitialObjects({.stores = scenario.stores, .objects = furnishings(scenario, options)}, send);
  createInitialObjects(scenario, send);
  const live::Log logLine = [&](const std::string& line) { log << report::printable(line) << '\n' << std::flush; };
  const Runners runners = runnersOf(stores, scenario, options, logLine);
  const live::HttpServer server(options.port,
                                [&](const live::HttpRequest& http) { return live::answer(stores, http); });
  out << kubeconfig(scenario, server.port()) << std::flush;
  logLine(fmt::format("Serving on http://127.0.0.1:{}. Stop with Ctrl-C.", server.port()));
  runUntil(options.interrupt, stores, runners);
}

}  // namespace settle
