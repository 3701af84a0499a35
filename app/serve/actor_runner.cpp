#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "app/serve/runners.hpp"

namespace settle::live {
namespace {

constexpr auto retryDelay = std::chrono::seconds(1);

/// One kind as a projection shows it, kept up to date so that a plan is made again only when what it read has changed.
struct Listing {
  std::map<ObjectName, Object> objects;
  std::uint64_t revision = 0;

  void update(const ObjectName& name, const Object& object) {
    const auto found = objects.find(name);
    if (found == objects.end() ? !object : found->second == object) return;
    if (object) {
      objects[name] = object;
    } else {
      objects.erase(found);
    }
    ++revision;
  }
};

Object project(api::Projection projection, const Object& object) {
  return projection == nullptr ? object : projection(object);
}

class ActorRunner final : public Runner, private api::View {
 public:
  ActorRunner(Stores& stores, std::vector<Actor> actors, Log log) : stores_(stores), log_(std::move(log)) {
    for (Actor& actor : actors) agents_.push_back({.actor = std::move(actor)});
    stores.listen([this](const Key& key, const Change& change) {
      for (auto& [projection, listing] : listings_[{key.store, key.kind}]) {
        listing.update(change.name, change.removed ? Object() : project(projection, change.after));
      }
      if (key.kind != "CustomResourceDefinition") return;
      for (Agent& agent : agents_) agent.due = {};
    });
  }

  Clock::time_point run() override {
    auto next = Clock::time_point::max();
    for (Agent& agent : agents_) {
      const std::uint64_t version = stores_[agent.actor.store.empty() ? api::mainStore : agent.actor.store].version();
      const auto changed = [](const auto& read) { return read.first->revision != read.second; };
      if (agent.dormant || agent.due <= Clock::now() || std::any_of(agent.reads.begin(), agent.reads.end(), changed)) {
        act(agent);
      }
      agent.seen = version;
      next = std::min(next, agent.due);
    }
    return next;
  }

 private:
  struct Agent {
    Actor actor;
    /// What its last plan read, and at which revision.
    std::map<const Listing*, std::uint64_t> reads;
    /// When it plans again even if none of that changes.
    Clock::time_point due;
    /// Its store's version at the last round.
    std::uint64_t seen = 0;
    /// Whether it has work that waits to be woken.
    bool dormant = false;
    std::size_t turn = 0;
    /// What went wrong in its last plan, so that it is logged once.
    std::set<std::string> complaints;
  };

  void act(Agent& agent) {
    planning_ = &agent;
    agent.reads.clear();
    agent.due = Clock::time_point::max();
    agent.dormant = false;
    std::set<std::string> complaints;
    try {
      perform(agent, agent.actor.plan(*this), complaints);
    } catch (const std::exception& error) {
      complaints.insert(error.what());
    }
    for (const std::string& complaint : complaints) {
      if (!agent.complaints.contains(complaint)) log_(agent.actor.name + ": " + complaint);
    }
    if (!complaints.empty()) agent.due = std::min(agent.due, Clock::now() + retryDelay);
    agent.complaints = std::move(complaints);
  }

  void perform(Agent& agent, const std::vector<Work>& plan, std::set<std::string>& complaints) {
    std::set<Key> written;
    const std::size_t first = agent.actor.batches ? 0 : agent.turn++;
    for (std::size_t index = 0; index < plan.size(); ++index) {
      const Work& work = plan[(first + index) % plan.size()];
      const Key& key = work.request.key;
      if (sleeps(agent, work) || (!key.name.empty() && written.contains(key))) continue;
      const std::uint64_t before = stores_[key.store].version();
      const api::Response response = stores_.send(work.request);
      // What goes on in a namespace that is being deleted is refused as a matter of course.
      if (!response.ok() && response.body.at("details.causes.0.reason") != "NamespaceTerminating") {
        complaints.insert(fmt::format("cannot {} {}: {}", api::nameOf(work.request.verb), key.text(),
                                      response.body["message"].asString()));
      }
      if (stores_[key.store].version() == before) continue;
      agent.due = {};
      if (!agent.actor.batches) return;
      written.insert(key);
    }
  }

  bool sleeps(Agent& agent, const Work& work) {
    const auto changed = [&](const Key& key) {
      const Object object = stores_[key.store].get(key);
      return !object || std::stoull(object.resourceVersion()) > agent.seen;
    };
    if (work.wokenBy.empty() || std::any_of(work.wokenBy.begin(), work.wokenBy.end(), changed)) return false;
    agent.dormant = true;
    return true;
  }

  const Listing& read(const std::string& store, const std::string& kind, api::Projection projection) {
    const auto [entry, fresh] = listings_[{store, kind}].try_emplace(projection);
    Listing& listing = entry->second;
    if (fresh) {
      for (const auto& [name, object] : stores_[store].collection(kind).objects()) {
        listing.update(name, project(projection, object));
      }
    }
    planning_->reads[&listing] = listing.revision;
    return listing;
  }

  [[nodiscard]] const std::vector<api::Store>& stores() const override { return stores_.catalogs(); }

  Object get(const Key& key) override {
    read(key.store, key.kind, nullptr);
    return stores_[key.store].get(key);
  }

  std::vector<Object> list(const std::string& store, const std::string& kind, api::Projection projection) override {
    std::vector<Object> objects;
    for (const auto& [name, object] : read(store, kind, projection).objects) objects.push_back(object);
    return objects;
  }

  std::string timestamp(const std::string& /*kind*/) override {
    planning_->due = Clock::now() + retryDelay;
    return now();
  }

  Stores& stores_;
  Log log_;
  std::vector<Agent> agents_;
  Agent* planning_ = nullptr;
  /// By store and kind.
  std::map<std::pair<std::string, std::string>, std::map<api::Projection, Listing>> listings_;
};

}  // namespace

std::unique_ptr<Runner> actorRunner(Stores& stores, std::vector<Actor> actors, Log log) {
  return std::make_unique<ActorRunner>(stores, std::move(actors), std::move(log));
}

}  // namespace settle::live
