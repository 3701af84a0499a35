#include "model/world/stores.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/world/renumber.hpp"

namespace settle::world {
namespace {

using Type = StandIn::Type;
constexpr std::uint32_t fresh = StandIn::present + 1;
/// Fixed uids below this are those of users' objects.
constexpr std::uint32_t firstControllerUid = 1000;

bool differOnlyInTimes(Json before, Json after) {
  for (Json* object : {&before, &after}) object->edit("metadata").erase("resourceVersion");
  // Some outside systems give an identical write a new version.
  if (before == after) return true;
  for (Json* object : {&before, &after}) object->edit("metadata").erase("generation").erase("managedFields");
  return before != after && withoutTimes(before) == withoutTimes(after);
}

Object storedObject(Draft& draft, const Key& key) {
  Context& context = draft.context;
  const Part part = context.layout[context.layout.collection(key.store, key.kind)].part;
  return context.pool[draft.pick(part, context.pool.key(key)).value_or(Doc{})];
}

}  // namespace

Object DraftView::get(const Key& key) {
  draft_.context.lookalikes.noteNamed(key);
  return storedObject(draft_, key);
}

std::vector<Object> DraftView::list(const std::string& store, const std::string& kind, api::Projection projection) {
  draft_.context.lookalikes.singleOut(kind);
  return listImpartially(store, kind, projection);
}

std::vector<Object> DraftView::listImpartially(const std::string& store, const std::string& kind,
                                               api::Projection projection) {
  Context& context = draft_.context;
  const Part part = context.layout[context.layout.collection(store, kind)].part;
  std::vector<Object> objects;
  for (const Entry entry : context.pool.byName(draft_.table(part, context.maps.project(projection)))) {
    objects.emplace_back(context.pool[entry.doc]);
  }
  return objects;
}

/// Collects one request's changes, and hands out stand-ins for the counters.
class Stores::DraftStorage final : public api::Storage {
 public:
  DraftStorage(Draft& draft, const Stores& stores, const api::Request& request, UserTurn turn)
      : draft_(draft), context_(draft.context), stores_(stores), view_(draft, stores), request_(request), turn_(turn) {}

  Object get(const Key& key) override {
    const Change* change = changeOf(key);
    return change != nullptr ? Object(context_.pool[change->stored()]) : storedObject(draft_, key);
  }

  std::vector<Object> list(const std::string& kind, const std::string& ns) override {
    std::vector<Object> objects;
    for (Object& object : view_.list(request_.key.store, kind, nullptr)) {
      if (!ns.empty() && object.ns() != ns) continue;
      if (const Change* change = changeOf({request_.key.store, kind, object.ns(), object.name()})) {
        object = context_.pool[change->stored()];
      }
      if (object) objects.push_back(std::move(object));
    }
    return objects;
  }

  Object put(const Key& key, Object object) override { return record(key, std::move(object), false); }
  Object erase(const Key& key, Object last) override { return record(key, std::move(last), true); }

  std::function<bool(const Json&)> allocated() override {
    const Table& services = draft_.table(context_.layout[collectionOf({request_.key.store, "Service"})].part);
    return [this, &services](const Json& value) {
      Pool& pool = context_.pool;
      return std::ranges::any_of(services, [&, sought = pool.doc(value)](Entry service) {
        const std::vector<Doc>& held = stores_.allocations_.get(ids(service.doc), [&] {
          std::vector<Doc> all;
          for (const Json& one : api::allocationsOf(pool[service.doc])) all.push_back(pool.doc(one));
          return all;
        });
        return std::ranges::count(held, sought) > 0;
      });
    };
  }

  std::string newUid(const Key& key) override {
    const StandIn fixed = standIn(Type::FixedUid, key);
    if (turn_) return fixed.at(*turn_).text();
    if (!context_.details.keeps(Detail::FixedUids, collectionOf(key))) return standIn(Type::Uid, key).at(fresh).text();
    const std::uint32_t ordinal = unusedOrdinal(draft_, fixed, firstControllerUid);
    handled.growth = {fmt::format("objects named after the uid of {} pile up", textOf(key)),
                      ordinal - firstControllerUid};
    return fixed.at(ordinal).text();
  }

  std::string newNameSuffix(const std::string& prefix) override {
    const StandIn family{Type::NameSuffix, StandIn::familyOf(Type::NameSuffix, prefix)};
    context_.lookalikes.noteSuffix(request_.key, family);
    const std::uint32_t ordinal = unusedOrdinal(draft_, family, 0);
    handled.growth = {fmt::format("{} objects with metadata.generateName '{}' pile up", request_.key.kind, prefix),
                      ordinal};
    return family.at(ordinal).text();
  }

  // Edits are few and an object is deleted once, so only other writers can raise a generation for ever.
  std::int64_t nextGeneration(const Key& key, std::int64_t current) override {
    if (current == 0) return 1;
    if (!turn_ && request_.verb != api::Verb::Delete && request_.subresource != "eviction") {
      context_.details.require(Detail::EndlessGenerations, collectionOf(key));
    }
    if (!context_.details.keeps(Detail::EndlessGenerations, collectionOf(key))) return current + 1;
    return std::stoll(standIn(Type::Generation, key).at(fresh).text());
  }

  std::string timestamp(const std::string& kind, std::int64_t /*secondsFromNow*/) override {
    return stores_.timestamp(kind);
  }

  bool tracksFields(const std::string& kind, bool applying) override {
    const Collection collection = context_.layout.collection(request_.key.store, kind);
    if (applying) context_.details.require(Detail::FieldOwners, collection);
    return context_.details.keeps(Detail::FieldOwners, collection);
  }

  std::optional<api::Response> mutate(const api::Request& request, Object& object, const Object& old) override {
    return admit(&Admission::mutate, request, object, old);
  }
  std::optional<api::Response> validate(const api::Request& request, const Object& object, const Object& old) override {
    return admit(&Admission::validate, request, object, old);
  }

  Handled handled;

 private:
  template <class Hook, class AnyObject>
  std::optional<api::Response> admit(Hook hook, const api::Request& request, AnyObject& object, const Object& old) {
    for (const Process& process : context_.scenario.processes) {
      const auto& webhook = process.program.admission.*hook;
      if (!webhook || process.home != request_.key.store) continue;
      const auto read = [&](const api::Request& query) {
        context_.lookalikes.noteNamed(query.key);
        return api::handle(api::storeNamed(context_.scenario.stores, process.home).catalog, *this, query);
      };
      if (process.program.admission.seesPods) context_.lookalikes.singleOut(request.key.kind);
      if (auto refusal = webhook(request, object, old, read)) return refusal;
    }
    return std::nullopt;
  }

  Collection collectionOf(const Key& key) { return context_.layout.collection(key.store, key.kind); }
  StandIn standIn(Type type, const Key& key) { return context_.layout.standInFor(type, context_.pool.key(key)); }

  /// The initial objects get their places in time at once, to spare renumbering them all for each.
  [[nodiscard]] StandIn creationTime(const Key& key) const {
    if (turn_ != 0U) return serverTime;
    const auto later = stores_.laterObjects_.find(key);
    return serverTime.at(StandIn::present - indexOf(later != stores_.laterObjects_.end()
                                                        ? later->second
                                                        : context_.scenario.objects.size()));
  }

  Change* changeOf(const Key& key) {
    const KeyId id = context_.pool.key(key);
    const auto found = std::find_if(handled.changes.begin(), handled.changes.end(),
                                    [&](const Change& change) { return change.key == id; });
    return found == handled.changes.end() ? nullptr : &*found;
  }

  Object record(const Key& key, Object object, bool removed) {
    const Object before = storedObject(draft_, key);
    const StandIn version = standIn(Type::Version, key).at(fresh);
    object.setAt("metadata.resourceVersion", version.text());
    for (std::size_t index = 0; index < object.metadata()["managedFields"].size(); ++index) {
      object.editAt("metadata.managedFields").edit(index).erase("time");
    }
    // "The oldest wins" is a common rule among custom resources, and users make too few for their order to cost much.
    if (!before && turn_ && context_.layout[collectionOf(key)].kind->custom) {
      object.setAt("metadata.creationTimestamp", creationTime(key).text());
    }
    const Change change{.collection = collectionOf(key),
                        .key = context_.pool.key(key),
                        .before = context_.pool.doc(before),
                        .after = context_.pool.doc(object),
                        .removed = removed,
                        .onlyTimes = before && !removed && differOnlyInTimes(before, object)};
    guardName(context_, change.key);
    guardContent(context_, change.after, version);
    context_.lookalikes.noteContent(change.key, change.after);
    Change* earlier = changeOf(key);
    (earlier != nullptr ? *earlier : handled.changes.emplace_back()) = change;
    return object;
  }

  Draft& draft_;
  Context& context_;
  const Stores& stores_;
  DraftView view_;
  const api::Request& request_;
  UserTurn turn_;
};

Stores::Stores(Context& context) : context_(context) {
  const Scenario& scenario = context.scenario;
  orderedTimes_.insert(scenario.orderedTimes.begin(), scenario.orderedTimes.end());
  for (const Process& process : scenario.processes) {
    orderedTimes_.insert(process.program.readsTimesOf.begin(), process.program.readsTimesOf.end());
  }
  std::size_t later = scenario.objects.size();
  for (const InitialObject& object : scenario.objects) laterObjects_[object.key] = --later;
  for (const api::Store& store : scenario.stores) outages_.push_back(context.layout.part("outage of " + store.name));
}

Doc Stores::intern(api::Request request, const std::string& home, const std::string& fieldManager) {
  const bool named = request.verb != api::Verb::List && request.verb != api::Verb::DeleteCollection;
  const std::string name = request.key.name;
  // Even a create with a generated name, or a get of the empty name, is about one object in one namespace.
  if (named) request.key.name = "?";
  request.key = api::resolve(context_.scenario.stores, home, request.key);
  request.key.name = name;
  if (request.writes() && request.fieldManager.empty()) request.fieldManager = fieldManager;
  return context_.pool.doc(request.toJson());
}

const Stores::Prepared& Stores::operator[](Doc request) {
  return prepared_.get(ids(request), [&] {
    Prepared prepared{api::Request::fromJson(context_.pool[request])};
    const Key& key = prepared.request.key;
    prepared.collection = context_.layout.collection(key.store, key.kind);
    prepared.key = context_.pool.key(key);
    prepared.veiled = prepared.request.verb == api::Verb::Update && Sights::hasVeil(prepared.request.body);
    return prepared;
  });
}

// If the copy is current, the stored object has what its veils hide. If not, that cannot matter to a Conflict.
api::Response Stores::handleVeiled(DraftStorage& storage, const Prepared& prepared) {
  api::Request request = prepared.request;
  const Object stored = storage.get(request.key);
  request.body = context_.sights.completed(request.body, stored);
  api::Response response = api::handle(context_.layout[prepared.collection].store->catalog, storage, request);
  const bool current = stored && stored.resourceVersion() == Object(request.body).resourceVersion();
  const Json& reason = response.body["reason"];
  if (!current && reason != "Conflict" && reason != "NotFound") context_.sights.requireUnveiled(prepared.request.body);
  return response;
}

const Stores::Handled& Stores::handle(Draft& draft, Doc request, UserTurn turn) {
  const Prepared& prepared = (*this)[request];
  return handled_.get(
      {indexOf(request), turn ? *turn + 1 : 0, prepared.veiled ? context_.sights.revision() : 0}, draft, [&] {
        DraftStorage storage(draft, *this, prepared.request, turn);
        const api::Response response =
            prepared.veiled
                ? handleVeiled(storage, prepared)
                : api::handle(context_.layout[prepared.collection].store->catalog, storage, prepared.request);
        // The initial objects have a place in a file, which their maker adds.
        if (response.unmodelled() && turn != 0U) {
          throw InputError({context_.scenario.where.file},
                           fmt::format("{} of {}: {}", api::nameOf(prepared.request.verb), textOf(prepared.request.key),
                                       response.body["message"].asString()));
        }
        storage.handled.answer = answerOf(context_.pool, response);
        storage.handled.ok = response.ok();
        for (const Change& change : storage.handled.changes) {
          constexpr std::size_t enough = 2000;
          auto& seen = versionsSeen_[change.collection];
          if (seen.size() < enough) seen.push_back({change.key, change.after});
        }
        return std::move(storage.handled);
      });
}

std::string Stores::timestamp(const std::string& kind) const {
  return orderedTimes_.contains(kind) ? serverTime.text() : std::string(unorderedTime);
}

Part Stores::outage(const api::Store& store) const {
  return outages_[static_cast<std::size_t>(&store - context_.scenario.stores.data())];
}

}  // namespace settle::world
