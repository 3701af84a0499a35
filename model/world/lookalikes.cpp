#include "model/world/lookalikes.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "model/runtime/pod_address.hpp"
#include "model/world/draft.hpp"

namespace settle::world {
namespace {

constexpr const char* podKind = "Pod";

bool isMainPod(const Key& key) { return key.kind == podKind && key.store == api::mainStore; }

}  // namespace

Lookalikes::Lookalikes(Context& context) : context_(context) {
  for (const BuiltinProperty& builtin : context.scenario.builtins) {
    for (const Key& excepted : builtin.except) kept_ |= familiesIn(excepted.name);
  }
}

Lookalikes::Families Lookalikes::familiesIn(const Json& name) {
  Families families;
  for (const StandIn& one : standInsOf(name)) {
    if (one.type == StandIn::Type::NameSuffix) families.set(one.family);
  }
  return families;
}

void Lookalikes::keep(Families families) {
  // A run that is being told must keep its steps.
  if (context_.veils != Veils::On) return;
  const bool reliedOn = (families & renamed_ & ~kept_).any();
  kept_ |= families;
  if (!reliedOn) return;
  arrange_.reset();
  throw Refined{};
}

void Lookalikes::singleOut(std::string_view kind) {
  if (kind == podKind) giveUp();
}

void Lookalikes::noteNamed(const Key& key) { keep(familiesIn(key.name)); }

Onlooker* Lookalikes::onlooker() { return context_.veils == Veils::On && !kept_.all() ? this : nullptr; }

void Lookalikes::seesMember(const Json& object, std::string_view key) {
  if (key == "name" || key == "uid" || key == "resourceVersion" || key == "generation")
    keep(familiesIn(object["name"]));
  if (key == "podIP" || key == "podIPs") giveUp();
}

void Lookalikes::seesMembers(const Json& object) {
  for (const auto& member : object.members()) seesMember(object, member.first);
}

void Lookalikes::seesAll(const Json& value) {
  seesMembers(value);
  for (const Json& item : value.items()) seesAll(item);
  for (const auto& member : value.members()) seesAll(member.second);
}

void Lookalikes::seesCompared(const Json& left, const Json& right) {
  seesAll(left);
  seesAll(right);
}

// Pods can close up their suffixes only if no other object draws from the same family.
void Lookalikes::noteSuffix(const Key& created, const StandIn& suffix) {
  if (!isMainPod(created)) keep(Families().set(suffix.family));
}

// A Job lists the uids of the pods that it has yet to count, and managedFields has a pod's address in a key.
void Lookalikes::noteContent(KeyId key, Doc content) {
  const bool hasFieldOwners = context_.pool[content]["metadata"].contains("managedFields");
  for (const StandIn& one : context_.pool.standIns(content)) {
    const std::optional<KeyId> object = context_.layout.objectOf(one);
    if (!object || (object == key && !hasFieldOwners)) continue;
    if (const auto suffix = suffixOf(*object)) keep(Families().set(suffix->family));
  }
}

std::optional<StandIn> Lookalikes::suffixOf(KeyId key) {
  return suffixes_.get(ids(key), [&]() -> std::optional<StandIn> {
    const Key& pod = context_.pool[key];
    for (const StandIn& one : context_.pool.standIns(key)) {
      if (one.type == StandIn::Type::NameSuffix && isMainPod(pod) && pod.name.ends_with(one.text())) return one;
    }
    return std::nullopt;
  });
}

bool Lookalikes::concerns(KeyId key) {
  if (context_.veils != Veils::On) return false;
  const auto suffix = suffixOf(key);
  return suffix && !kept_[suffix->family];
}

Part Lookalikes::pods() { return context_.layout[context_.layout.collection(api::mainStore, podKind)].part; }

checker::Write Lookalikes::arranging() {
  return {context_.layout.claimSlot(pods()), context_.maps.then({}, arrangeOp())};
}

void Lookalikes::arrange(Draft& draft) {
  if (!paused) draft.change(pods(), arrangeOp());
}

Op Lookalikes::arrangeOp() {
  if (!arrange_) arrange_ = context_.maps.custom([this](Table& table) { putInOrder(table); });
  return *arrange_;
}

/// The pod as it would be had it got this suffix.
Entry Lookalikes::renamed(Entry pod, const StandIn& suffix) {
  return renamedPods_.get(ids(pod.key, pod.doc, suffix.ordinal), [&] {
    Pool& pool = context_.pool;
    const Key& old = pool[pod.key];
    Key key = old;
    const std::string text = suffix.text();
    key.name.replace(key.name.size() - text.size(), text.size(), text);
    const KeyId id = pool.key(key);
    Json content = rewriteStandIns(pool[pod.doc], [&](const StandIn& one) {
      if (one == suffixOf(pod.key)) return suffix.text();
      if (context_.layout.objectOf(one) != pod.key) return one.text();
      return context_.layout.standInFor(one.type, id).at(one.ordinal).text();
    });
    if (content.at("status.podIP") == Json(podAddress(old.ns, old.name))) {
      const std::string address = podAddress(key.ns, key.name);
      content.setAt("status.podIP", address).setAt("status.podIPs.0.ip", address);
    }
    return Entry{id, pool.doc(content)};
  });
}

// Texts keep their order when stand-ins are renumbered, which ids and hashes would not.
void Lookalikes::putInOrder(Table& pods) {
  struct Ranked {
    StandIn suffix;
    const std::string* likeness;
    Entry pod;
  };
  std::vector<Ranked> ranked;
  std::erase_if(pods, [&](Entry pod) {
    const auto suffix = suffixOf(pod.key);
    if (!suffix || kept_[suffix->family]) return false;
    const std::string& likeness =
        likenesses_.get(ids(pod.key, pod.doc), [&] { return context_.pool[renamed(pod, suffix->at(0)).doc].dump(); });
    ranked.push_back({*suffix, &likeness, pod});
    return true;
  });
  std::ranges::sort(ranked, {},
                    [](const Ranked& one) { return std::tie(one.suffix.family, *one.likeness, one.suffix.ordinal); });
  std::array<std::uint32_t, StandIn::suffixFamilies> taken{};
  for (const Ranked& one : ranked) {
    const StandIn suffix = one.suffix.at(taken.at(one.suffix.family)++);
    if (suffix != one.suffix) renamed_.set(suffix.family);
    put(pods, renamed(one.pod, suffix));
  }
}

}  // namespace settle::world
