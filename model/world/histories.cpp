#include "model/world/histories.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/world/liberties.hpp"
#include "model/world/renumber.hpp"
#include "model/world/stores.hpp"

namespace settle::world {
namespace {

using Type = StandIn::Type;

/// A stand-in of the history, and the state's that it means. That is none if nothing has depended on it so far.
struct Binding {
  StandIn own;
  std::optional<std::uint32_t> meant;
};

std::vector<Binding> bindingsOf(Pool& pool, const Table& local, const StandIn& family) {
  std::vector<Binding> bindings;
  for (const Entry entry : local) {
    const auto own = pool.standIns(entry.key);
    if (own.empty() || !own.front().sameFamily(family)) continue;
    bindings.push_back({own.front()});
    if (entry.doc != Doc{}) bindings.back().meant = pool.standIns(entry.doc).front().ordinal;
  }
  std::sort(bindings.begin(), bindings.end(),
            [](const Binding& left, const Binding& right) { return left.own < right.own; });
  return bindings;
}

/// An even ordinal between two others, of which either may be missing.
std::uint32_t between(std::optional<std::uint32_t> lower, std::optional<std::uint32_t> upper) {
  constexpr std::uint32_t gap = 256;
  if (lower && upper) return ((*lower + *upper) / 2) & ~1U;
  if (lower) return (*lower + gap) & ~1U;
  return upper ? std::min((*upper - gap) & ~1U, StandIn::present) : StandIn::present;
}

bool isNow(const StandIn& own) { return own.type == Type::Time && own.ordinal % 2 == 1; }

BrokenController broken(const Instance& instance, const Location& where, const std::string& cause) {
  return {where, fmt::format("controller {}: {}", instance.controller->name, cause)};
}

}  // namespace

Histories::Histories(Context& context)
    : context_(context),
      nodeField_(context.pool.field("history")),
      keyField_(context.pool.field("key")),
      timerField_(context.pool.field("byTimer")) {}

void Histories::forget() {
  outgoing_ = {};
  advanced_ = {};
}

void Histories::forgetAll() {
  forget();
  children_ = {};
  arrivals_ = {};
}

void Histories::noteLiberties(const Instance& instance, Node& node) const {
  const Node& parent = *node.parent;
  const auto& [call, answer] = node.last;
  node.lists = parent.lists;
  node.firstError = parent.firstError;
  if (!node.firstError && mentionsError(answer.body)) node.firstError = parent.depth;
  if (call == nullptr || call->type != Call::Type::CachedRead || call->detail["verb"] != "list" ||
      answer.body["items"].size() < 2)
    return;
  const auto& stores = context_.scenario.stores;
  const Key listed = api::resolve(stores, instance.replica->process->home, api::Request::fromJson(call->detail).key);
  if (api::storeNamed(stores, listed.store).catalog.isCluster()) node.lists.push_back(parent.depth);
}

Next Histories::run(const Instance& instance, const Node& node) {
  std::vector<Exchange> history(node.depth);
  for (const Node* at = &node; at->parent != nullptr; at = at->parent) history[at->depth - 1] = at->last;
  const Key& key = context_.pool[node.key];
  const Rerun runOn = [&](std::span<const Exchange> answers) {
    Next next;
    context_.sights.watch(instance.replica->observable,
                          [&] { next = instance.controller->reconciler->next({key.ns, key.name}, answers); });
    return next;
  };
  Next next = runOn(history);
  if (const Call* call = std::get_if<Call>(&next.what); call != nullptr && instance.replica->observable) {
    // A webhook sees the body of a stale update too.
    const auto admits = [](const Process& one) {
      return one.program.admission.mutate || one.program.admission.validate;
    };
    context_.sights.requireSendable(*call, std::ranges::none_of(context_.scenario.processes, admits));
  }
  const Faults& faults = context_.scenario.faults;
  const auto mayDependOn = [&](Detail detail, const Fault& fault) {
    return fault.limit != 0U && !context_.details.keeps(detail, instance.controllerId);
  };
  if (mayDependOn(Detail::ListOrder, faults.cacheLag) && dependsOnOrder(history, node.lists, next, runOn)) {
    context_.details.require(Detail::ListOrder, instance.controllerId);
  }
  if (node.firstError && mayDependOn(Detail::ErrorKinds, faults.apiErrors) &&
      tellsErrorsApart(history, *node.firstError, next, runOn)) {
    context_.details.require(Detail::ErrorKinds, instance.controllerId);
  }
  return next;
}

const Histories::Node& Histories::grow(const Instance& instance, const Node* parent, KeyId key, Doc answer,
                                       const Node* foldOf) {
  Pool& pool = context_.pool;
  const bool folded = foldOf != nullptr;
  const std::uint32_t way = folded ? 1 + (context_.reduce ? 0 : foldOf->id) : 0;
  return *children_.get(ids(instance.controllerId, parent != nullptr ? parent->id + 1 : 0, key, answer, way), [&] {
    Node node{.parent = parent, .key = key};
    if (parent != nullptr) {
      node.depth = parent->depth + 1;
      node.last = {folded ? nullptr : &std::get<Call>(parent->next.what), responseOf(pool, answer)};
      std::set<StandIn> all(parent->standIns.begin(), parent->standIns.end());
      for (const Doc doc : {answer, folded ? Doc{} : pool.doc(node.last.call->detail)}) {
        all.insert(pool.standIns(doc).begin(), pool.standIns(doc).end());
      }
      node.standIns.assign(all.begin(), all.end());
      noteLiberties(instance, node);
    }
    try {
      node.next = run(instance, node);
    } catch (const BrokenController& error) {
      throw broken(instance, error.where(), error.cause());
    }
    for (const auto& [value, seed] : node.next.drawn) pool.alias(value, standInsOf(seed).at(0));
    if (const Call* call = std::get_if<Call>(&node.next.what)) {
      callsReached_.emplace(call->where.file, call->where.line);
      if (node.depth >= mostCalls) {
        throw broken(
            instance, call->where,
            fmt::format("one reconcile makes more than {} calls, the last being {}", mostCalls, call->detail.dump()));
      }
    }
    node.id = indexOf(nodes_.size());
    return &nodes_.emplace_back(std::move(node));
  });
}

const Histories::Arrival& Histories::arrive(const Instance& instance, const Node* parent, KeyId key, Doc answer) {
  return arrivals_.get(ids(instance.controllerId, parent != nullptr ? parent->id + 1 : 0, key, answer), [&] {
    Arrival arrival{&grow(instance, parent, key, answer, nullptr)};
    for (;;) {
      const Next& next = arrival.node->next;
      arrival.log.insert(arrival.log.end(), next.log.begin(), next.log.end());
      const Fold* fold = std::get_if<Fold>(&next.what);
      if (fold == nullptr) return arrival;
      const Node* start = arrival.node;
      for (std::size_t calls = 0; calls < fold->calls; ++calls) start = start->parent;
      arrival.node = &grow(instance, start, key, answerOf(context_.pool, {.body = fold->value}), arrival.node);
    }
  });
}

Histories::Position Histories::positionAt(const Arrival& arrival, Table local) {
  Pool& pool = context_.pool;
  const Node& node = *arrival.node;
  if (std::holds_alternative<Finish>(node.next.what)) return {Value{}, &node, &arrival.log};
  std::erase_if(local, [&](Entry entry) {
    const auto own = pool.standIns(entry.key);
    return !own.empty() && !std::binary_search(node.standIns.begin(), node.standIns.end(), own.front());
  });
  put(local, {nodeField_, pool.doc(node.id)});
  return {pool.table(local), &node, &arrival.log};
}

Histories::Position Histories::begin(const Instance& instance, KeyId key, bool byTimer) {
  Table local;
  // The name is here too because a generated one must count as in use.
  const Key& name = context_.pool[key];
  put(local, {keyField_, context_.pool.doc(Json::array({name.ns, name.name}))});
  if (byTimer) put(local, {timerField_});
  return positionAt(arrive(instance, nullptr, key, Doc{}), std::move(local));
}

const Histories::Node& Histories::nodeOf(const Table& local) const {
  return nodes_[static_cast<std::size_t>(context_.pool[find(local, nodeField_)->doc].asInt())];
}

std::optional<KeyId> Histories::keyOf(Draft& draft, Part reconcile) {
  const auto name = draft.pick(reconcile, keyField_);
  if (!name) return std::nullopt;
  Pool& pool = context_.pool;
  return pool.key({.ns = pool[*name][0].asString(), .name = pool[*name][1].asString()});
}

KeyId Histories::bindingKey(const StandIn& own) {
  return bindingKeys_.get(ids(own.type, own.family, own.ordinal), [&] { return context_.pool.field(own.text()); });
}

Doc Histories::textDoc(const StandIn& standIn) {
  return textDocs_.get(ids(standIn.type, standIn.family, standIn.ordinal),
                       [&] { return context_.pool.doc(standIn.text()); });
}

// What a reconcile sees once and never sends back cannot matter to it, however stale it gets.
bool Histories::tracks(const Instance& instance, const StandIn& standIn) const {
  return !context_.reduce ||
         context_.details.keeps(Detail::Bindings, instance.controllerId, standIn.type, context_.layout.homeOf(standIn));
}

void Histories::track(const Instance& instance, const StandIn& standIn) {
  if (!context_.reduce) return;
  context_.details.require(Detail::Bindings, instance.controllerId, standIn.type, context_.layout.homeOf(standIn));
}

std::uint32_t Histories::ownOrdinal(const Instance& instance, const Table& local, const Table& earlier,
                                    const StandIn& standIn) {
  const std::vector<Binding> seenBefore = bindingsOf(context_.pool, earlier, standIn);
  if (!seenBefore.empty()) track(instance, standIn);
  for (const Binding& binding : seenBefore) {
    if (standIn.type == Type::Version && standIn.ordinal < StandIn::present && binding.meant == standIn.ordinal) {
      context_.details.require(Detail::VersionOrder, context_.layout.homeOf(standIn));
    }
  }
  std::optional<std::uint32_t> same;
  std::optional<std::uint32_t> lower;
  std::optional<std::uint32_t> upper;
  const std::vector<Binding> bindings = bindingsOf(context_.pool, local, standIn);
  for (const auto& [own, meant] : bindings) {
    if (meant == standIn.ordinal) same = own.ordinal;
    // Untracked ones come from this same answer, in rising order.
    if (!meant || *meant < standIn.ordinal) lower = own.ordinal;
    if (meant && *meant > standIn.ordinal && !upper) upper = own.ordinal;
  }
  if (same) return *same;
  const std::uint32_t ordinal = between(lower, upper);
  if ((lower && ordinal <= *lower) || ordinal >= StandIn::ordinalLimit) {
    throw broken(instance, {}, "one reconcile sees too many different versions or times to keep their order");
  }
  return ordinal;
}

/// Gives the answer in the history's own stand-ins, and binds those that are new to it.
Doc Histories::bind(const Instance& instance, Table& local, Doc answer) {
  const Table earlier = local;
  Renaming renaming;
  for (const StandIn& standIn : context_.pool.standIns(answer)) {
    if (!context_.layout.isKnown(standIn)) continue;
    const StandIn own = standIn.fixed() ? standIn : standIn.at(ownOrdinal(instance, local, earlier, standIn));
    put(local, {bindingKey(own), standIn.fixed() || tracks(instance, standIn) ? textDoc(standIn) : Doc{}});
    if (own != standIn) renaming.emplace_back(standIn, own.ordinal);
  }
  return context_.maps.rename(renaming, answer);
}

const Histories::Position& Histories::advance(const Instance& instance, Value local, Doc answer) {
  return advanced_.get(ids(local, answer), [&] {
    Table table = context_.pool[local];
    const Node& node = nodeOf(table);
    const Doc own = bind(instance, table, answer);
    return positionAt(arrive(instance, &node, node.key, own), std::move(table));
  });
}

const Histories::Outgoing& Histories::outgoing(const Instance& instance, Value local) {
  return outgoing_.get(ids(local), [&] {
    Pool& pool = context_.pool;
    Table table = pool[local];
    Outgoing result{.node = &nodeOf(table), .byTimer = find(table, timerField_) != nullptr};
    const Doc detail = pool.doc(result.call().detail);
    Renaming renaming;
    std::uint32_t newest = StandIn::present;
    for (const StandIn& own : pool.standIns(detail)) {
      if (own.fixed() || !context_.layout.isKnown(own)) continue;
      track(instance, own);
      // A "now" joins the stored times when it is first sent. If a later one has gone before it, they are one time.
      const auto bindings = bindingsOf(pool, pool[local], own);
      const auto bound = std::find_if(bindings.begin(), bindings.end(), [&](const Binding& binding) {
        return binding.own == own || (isNow(own) && binding.own > own);
      });
      if (bound == bindings.end() && !isNow(own)) {
        throw broken(
            instance, result.call().where,
            "it sends a resourceVersion, generation or time that it computed; they can only be copied and compared");
      }
      const std::uint32_t meant = bound != bindings.end() ? bound->meant.value_or(0) : ++newest;
      put(table, {bindingKey(own), textDoc(own.at(meant))});
      renaming.emplace_back(own, meant);
    }
    result.detail = context_.maps.rename(renaming, detail);
    result.local = pool.table(table);
    return result;
  });
}

std::vector<Location> Histories::callsReached() const {
  std::vector<Location> all;
  all.reserve(callsReached_.size());
  for (const auto& [file, line] : callsReached_) all.push_back({file, line});
  return all;
}

}  // namespace settle::world
