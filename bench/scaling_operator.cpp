#include "bench/scaling_operator.hpp"

#include <bit>
#include <cstdint>
#include <string>
#include <utility>

namespace settle::bench {
namespace {

using checker::Map;
using checker::Slot;
using checker::Value;

// Each component fits in a Value, so none needs interning. A replica count of 0 means that the object is absent.

enum class Phase : std::uint8_t { Absent, Pending, Ready, Decommissioned };

struct Pods {
  [[nodiscard]] Phase operator[](unsigned ordinal) const { return static_cast<Phase>(bits >> (2 * ordinal) & 3U); }
  [[nodiscard]] Pods with(unsigned ordinal, Phase phase) const {
    return {(bits & ~(3U << (2 * ordinal))) | static_cast<unsigned>(phase) << (2 * ordinal)};
  }
  /// One more than the highest ordinal that exists.
  [[nodiscard]] unsigned end() const { return (static_cast<unsigned>(std::bit_width(bits)) + 1) / 2; }
  [[nodiscard]] unsigned count(Phase phase, unsigned below) const {
    unsigned sum = 0;
    for (unsigned ordinal = 0; ordinal < below; ++ordinal) sum += static_cast<unsigned>((*this)[ordinal] == phase);
    return sum;
  }

  std::uint32_t bits = 0;
};

/// A custom resource or a StatefulSet, or a cache's copy of one.
struct Object {
  std::uint8_t replicas = 0;
  std::uint8_t ready = 0;
  /// It belongs to a custom resource that has been deleted.
  bool old = false;
  /// A copy whose resourceVersion is no longer current.
  bool stale = false;
};

enum class Call : std::uint8_t { None, GetSet, Create, List, Decommission, Update, Restart, Status };

/// The variables of the reconcile in progress. Each is zero where it is dead.
struct Reconcile {
  Call next = Call::None;
  std::uint8_t key : 4 = 0;
  std::uint8_t wanted : 4 = 0;
  std::uint8_t reported : 4 = 0;
  std::uint8_t argument : 4 = 0;
  bool resourceStale : 1 = false;
  bool setStale : 1 = false;
  bool old : 1 = false;
  std::uint8_t unused : 5 = 0;
};

/// A slot, with the type of what it holds.
template <class T>
struct Part {
  Slot slot;
};

constexpr Part<Reconcile> kReconcile{Slot{0}};
constexpr Part<unsigned> kEdits{Slot{1}};
constexpr Part<unsigned> kCrashes{Slot{2}};

struct Cluster {
  explicit Cluster(unsigned key)
      : resource{Slot{3 + 6 * key}},
        set{Slot{4 + 6 * key}},
        cachedResource{Slot{5 + 6 * key}},
        cachedSet{Slot{6 + 6 * key}},
        pods{Slot{7 + 6 * key}},
        queued{Slot{8 + 6 * key}} {}

  Part<Object> resource, set, cachedResource, cachedSet;
  Part<Pods> pods;
  Part<unsigned> queued;
};

/// What happens to a copy, or to the reconcile in progress, when another actor writes. A Map is one with a key.
enum class Change : std::uint8_t {
  CopyOutdated,
  CachedResourceDeleted,
  CachedSetOrphaned,
  ResourceWritten,
  ResourceDeleted,
  SetWritten,
};

Map mapOf(Change change, unsigned key = 0) { return Map{key << 8U | static_cast<unsigned>(change)}; }

Object changed(Object copy, Change change) {
  if (change != Change::CachedSetOrphaned) copy.stale = true;
  if (change != Change::CopyOutdated) copy.old = copy.replicas != 0;
  return copy;
}

Reconcile changed(Reconcile local, Change change, unsigned key) {
  if (local.key != key) return local;
  const Call next = local.next;
  if (change == Change::SetWritten) {
    local.setStale |= next == Call::List || next == Call::Update;
    return local;
  }
  local.resourceStale |= next == Call::GetSet || next == Call::List || next == Call::Status;
  local.old |= change == Change::ResourceDeleted && (next == Call::GetSet || next == Call::Create);
  return local;
}

constexpr checker::Duty kOperator{0};
constexpr checker::Duty kInputs{1};
constexpr checker::Duty kBuiltIns{2};
constexpr checker::Marks kAbsurd = 1;

template <class T>
T get(checker::Reader& state, Part<T> part) {
  return std::bit_cast<T>(state.read(part.slot));
}

}  // namespace

/// The steps that one actor can take from one state.
class ScalingOperator::Turn {
 public:
  Turn(const Size& size, checker::Reader& state, checker::Duty duty) : size_(size), state_(state), duty_(duty) {}

  checker::Effects effects() && { return std::move(effects_); }

  void reconcile(unsigned /*resource*/) {
    const Reconcile local = get(kReconcile);
    if (local.next == Call::None) {
      for (unsigned key = 0; key < size_.resources; ++key) dequeue(key);
      return;
    }
    const Cluster cluster(local.key);
    step();
    const auto [next, requeue] = local.next == Call::GetSet ? getSet(cluster, local)
                                 : local.next == Call::List ? listPods(cluster, local)
                                                            : Result{.requeue = write(cluster, local)};
    put(kReconcile, next);
    if (requeue) put(cluster.queued, 1U);
  }

  void watchResource(unsigned key) { watch(key, Cluster(key).resource, Cluster(key).cachedResource); }
  void watchSet(unsigned key) { watch(key, Cluster(key).set, Cluster(key).cachedSet); }

  /// The StatefulSet controller, the kubelet and the garbage collector.
  void runBuiltIns(unsigned key) {
    const Cluster cluster(key);
    const Object set = get(cluster.set);
    const Pods pods = get(cluster.pods);
    const auto setPod = [&](unsigned ordinal, Phase phase) {
      step();
      put(cluster.pods, pods.with(ordinal, phase));
      put(cluster.queued, 1U);
    };
    unsigned missing = 0;
    while (missing < set.replicas && pods[missing] != Phase::Absent) ++missing;
    if (missing < set.replicas) {
      setPod(missing, Phase::Pending);
    } else if (pods.end() > set.replicas) {
      setPod(pods.end() - 1, Phase::Absent);
    }
    for (unsigned ordinal = 0; ordinal < size_.maxReplicas; ++ordinal) {
      if (pods[ordinal] == Phase::Pending) setPod(ordinal, Phase::Ready);
    }
    if (set.old) {
      step();
      put(cluster.set, Object{});
      change(cluster.cachedSet, mapOf(Change::CopyOutdated));
      change(kReconcile, mapOf(Change::SetWritten, key));
    }
  }

  void edit(unsigned key) {
    const unsigned edits = get(kEdits);
    if (edits == 0) return;
    const Cluster cluster(key);
    const Object resource = get(cluster.resource);
    for (unsigned replicas = 0; replicas <= size_.maxReplicas; ++replicas) {
      if (replicas == resource.replicas) continue;
      step();
      put(kEdits, edits - 1);
      if (replicas != 0) {
        put(cluster.resource, {.replicas = static_cast<std::uint8_t>(replicas), .ready = resource.ready});
        change(cluster.cachedResource, mapOf(Change::CopyOutdated));
        change(kReconcile, mapOf(Change::ResourceWritten, key));
        continue;
      }
      const Object set = get(cluster.set);
      put(cluster.resource, Object{});
      put(cluster.set, {.replicas = set.replicas, .old = set.replicas != 0});
      change(cluster.cachedResource, mapOf(Change::CachedResourceDeleted));
      change(cluster.cachedSet, mapOf(Change::CachedSetOrphaned));
      change(kReconcile, mapOf(Change::ResourceDeleted, key));
    }
  }

  /// Or gives up what is left of the budgets, so that fairness does not force them to be spent.
  void crash(unsigned /*resource*/) {
    const unsigned crashes = get(kCrashes);
    if (crashes == 0 && get(kEdits) == 0) return;
    step();
    put(kEdits, 0U);
    put(kCrashes, 0U);
    if (crashes == 0) return;
    step();
    put(kCrashes, crashes - 1);
    put(kReconcile, {});
    for (unsigned key = 0; key < size_.resources; ++key) {
      const Cluster cluster(key);
      const Object resource = get(cluster.resource);
      put(cluster.cachedResource, resource);
      put(cluster.cachedSet, get(cluster.set));
      put(cluster.queued, static_cast<unsigned>(resource.replicas != 0));
    }
  }

 private:
  struct Result {
    Reconcile next;
    bool requeue = false;
  };

  template <class T>
  T get(Part<T> part) {
    return bench::get(state_, part);
  }
  void step() { effects_.outcomes.push_back({.serves = {duty_}}); }
  template <class T>
  void put(Part<T> part, T value) {
    effects_.outcomes.back().writes.push_back({part.slot, std::bit_cast<Value>(value)});
  }
  template <class T>
  void change(Part<T> part, Map map) {
    effects_.outcomes.back().writes.push_back({part.slot, map});
  }
  void require(bool sane) { effects_.outcomes.back().marks |= sane ? 0 : kAbsurd; }

  void watch(unsigned key, Part<Object> object, Part<Object> copy) {
    if (!get(copy).stale) return;
    step();
    put(copy, get(object));
    put(Cluster(key).queued, 1U);
  }

  void dequeue(unsigned key) {
    const Cluster cluster(key);
    if (get(cluster.queued) == 0) return;
    step();
    put(cluster.queued, 0U);
    const Object resource = get(cluster.cachedResource);
    if (resource.replicas == 0) return;
    put(kReconcile, {.next = Call::GetSet,
                     .key = static_cast<std::uint8_t>(key),
                     .wanted = resource.replicas,
                     .reported = resource.ready,
                     .resourceStale = resource.stale,
                     .old = resource.old});
  }

  Result getSet(const Cluster& cluster, Reconcile local) {
    const Object set = get(cluster.cachedSet);
    if (set.replicas == 0) return {{.next = Call::Create, .key = local.key, .wanted = local.wanted, .old = local.old}};
    if (set.old != local.old) return {.requeue = true};
    local.next = Call::List;
    local.argument = set.replicas;
    local.setStale = set.stale;
    local.old = false;
    return {local};
  }

  Result listPods(const Cluster& cluster, Reconcile local) {
    const auto go = [&](Call call, unsigned argument) {
      return Result{{.next = call,
                     .key = local.key,
                     .argument = static_cast<std::uint8_t>(argument),
                     .resourceStale = call == Call::Status && local.resourceStale,
                     .setStale = call == Call::Update && local.setStale}};
    };
    const Pods pods = get(cluster.pods);
    const unsigned replicas = local.argument;
    if (local.wanted < replicas) {
      if (pods[replicas - 1] == Phase::Decommissioned) return go(Call::Update, replicas - 1);
      if (pods[replicas - 1] == Phase::Ready) return go(Call::Decommission, replicas - 1);
      return {.requeue = true};
    }
    for (unsigned ordinal = replicas; !size_.buggy && ordinal-- > 0;) {
      if (pods[ordinal] == Phase::Decommissioned) return go(Call::Restart, ordinal);
    }
    if (local.wanted > replicas) return go(Call::Update, replicas + 1);
    const unsigned ready = pods.count(Phase::Ready, replicas);
    if (ready != local.reported) return go(Call::Status, ready);
    return {.requeue = local.reported != local.wanted};
  }

  /// The last call of a reconcile. Returns whether the key is queued again, by an error or by a pod's event.
  bool write(const Cluster& cluster, Reconcile local) {
    if (local.resourceStale || local.setStale) return true;
    if (local.next == Call::Status) {
      const Object resource = get(cluster.resource);
      require(resource.replicas != 0);
      put(cluster.resource, {.replicas = resource.replicas, .ready = local.argument});
      change(cluster.cachedResource, mapOf(Change::CopyOutdated));
      return false;
    }
    if (local.next == Call::Restart || local.next == Call::Decommission) {
      const Pods pods = get(cluster.pods);
      if (local.next == Call::Restart) {
        put(cluster.pods, pods.with(local.argument, Phase::Absent));
      } else if (pods[local.argument] == Phase::Ready) {
        put(cluster.pods, pods.with(local.argument, Phase::Decommissioned));
      }
      return true;
    }
    const Object set = get(cluster.set);
    if (local.next == Call::Update) {
      require(set.replicas != 0 && (local.argument == set.replicas + 1 || local.argument + 1 == set.replicas));
      put(cluster.set, {.replicas = local.argument, .old = set.old});
    } else if (set.replicas == 0) {
      put(cluster.set, {.replicas = local.wanted, .old = local.old});
    } else {
      return true;
    }
    change(cluster.cachedSet, mapOf(Change::CopyOutdated));
    return false;
  }

  const Size& size_;
  checker::Reader& state_;
  checker::Duty duty_;
  checker::Effects effects_;
};

ScalingOperator::ScalingOperator(Size size) : size_(size) {
  const auto add = [&](const std::string& name, Action action) {
    infos_.push_back({.name = name + " " + std::to_string(action.resource)});
    actions_.push_back(action);
  };
  add("reconcile", {&Turn::reconcile, 0, kOperator});
  add("crash", {&Turn::crash, 0, kInputs});
  for (unsigned key = 0; key < size.resources; ++key) {
    add("watch resource", {&Turn::watchResource, key, kInputs});
    add("watch set", {&Turn::watchSet, key, kBuiltIns});
    add("built-ins", {&Turn::runBuiltIns, key, kBuiltIns});
    add("edit", {&Turn::edit, key, kInputs});
  }
}

checker::Goal ScalingOperator::safety() { return {checker::StepGoal{kAbsurd}}; }

checker::Goal ScalingOperator::liveness() { return {checker::CycleGoal{.observer = checker::Observer{}}}; }

std::vector<Value> ScalingOperator::initial() { return {Value{}, Value{size_.edits}, Value{size_.crashes}}; }

checker::Effects ScalingOperator::fire(checker::Rule rule, checker::Reader& state) {
  const Action& action = actions_[static_cast<std::size_t>(rule)];
  Turn turn(size_, state, action.duty);
  (turn.*action.take)(action.resource);
  return std::move(turn).effects();
}

Value ScalingOperator::apply(Map map, Value value) {
  const auto number = static_cast<unsigned>(map);
  const auto change = static_cast<Change>(number & 0xFFU);
  if (change < Change::ResourceWritten) return std::bit_cast<Value>(changed(std::bit_cast<Object>(value), change));
  return std::bit_cast<Value>(changed(std::bit_cast<Reconcile>(value), change, number >> 8U));
}

/// Names the first resource that has not converged.
std::vector<checker::Subject> ScalingOperator::observe(checker::Observer /*observer*/, checker::Reader& state) {
  for (unsigned key = 0; key < size_.resources; ++key) {
    const Cluster cluster(key);
    const Object resource = get(state, cluster.resource);
    const Object set = get(state, cluster.set);
    const Pods pods = get(state, cluster.pods);
    const unsigned wanted = resource.replicas;
    const bool converged = set.replicas == wanted && !set.old && resource.ready == wanted && pods.end() == wanted &&
                           pods.count(Phase::Ready, wanted) == wanted;
    if (!converged) return {checker::Subject{key}};
  }
  return {};
}

}  // namespace settle::bench
