#include "model/world/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "model/world/renumber.hpp"

namespace settle::world {
namespace {

std::string verbOf(const api::Request& request, const Change& change) {
  if (change.before == Doc{} || (request.verb == api::Verb::Create && request.subresource.empty())) return "create";
  const bool deletes = request.verb == api::Verb::Delete || request.verb == api::Verb::DeleteCollection ||
                       request.subresource == "eviction";
  return deletes ? "delete" : "update";
}

bool isAbout(const Key& kind, const Key& object) { return kind.store == object.store && kind.kind == object.kind; }

bool isTransition(const Property& property) { return property.form == Property::Form::Transition; }

}  // namespace

Judge::Judge(Context& context, Stores& stores)
    : context_(context),
      stores_(stores),
      past_(context.layout.part("past")),
      makers_(context.layout.part("makers of objects")) {
  const auto& all = context.scenario.properties;
  constexpr unsigned most = std::numeric_limits<checker::Marks>::digits - mark::firstFree;
  if (std::count_if(all.begin(), all.end(), isTransition) > most) {
    throw InputError(context.scenario.where, fmt::format("a scenario can have at most {} transition properties", most));
  }
}

std::uint32_t Judge::numberOf(const Property& property) const {
  return indexOf(&property - context_.scenario.properties.data());
}

checker::Marks Judge::markOf(const Property& property) const {
  const auto earlier = std::count_if(context_.scenario.properties.data(), &property, isTransition);
  return checker::Marks{1} << (mark::firstFree + static_cast<unsigned>(earlier));
}

Json Judge::withPast(Draft& draft, const api::Query& query, Json variables) {
  if (!query.program().uses("past")) return variables;
  for (const Memo& memo : context_.scenario.past) {
    const auto held = draft.pick(past_, context_.pool.field(memo.name));
    variables.edit("past").set(memo.name, held ? context_.pool[*held] : memo.initial);
  }
  return variables;
}

void Judge::noteMaker(Draft& draft, const Writer& writer, const Change& change) {
  if (!context_.judges("nothing-outlives-its-owner", context_.pool[change.key])) return;
  if (change.removed) draft.change(makers_, Op::erase(change.key));
  if (change.before != Doc{} || writer.instance == nullptr) return;
  const Key maker = objectOf(context_, *writer.instance, writer.reconciling);
  draft.change(makers_,
               Op::put(change.key, context_.pool.doc(Json::array({maker.store, maker.kind, maker.ns, maker.name}))));
}

Table Judge::leftovers(Draft& draft) {
  Pool& pool = context_.pool;
  DraftView view(draft, stores_);
  Table left;
  for (const Entry made : pool.byName(draft.table(makers_))) {
    const Json& parts = pool[made.doc];
    const Key maker{parts[0].asString(), parts[1].asString(), parts[2].asString(), parts[3].asString()};
    if (!view.get(maker)) left.push_back({made.key, pool.doc(textOf(maker))});
  }
  return left;
}

void Judge::witness(Draft& draft, const Writer& writer, const api::Request& request, const Change& change) {
  noteMaker(draft, writer, change);
  Pool& pool = context_.pool;
  const Key& key = pool[change.key];
  const std::string verb = verbOf(request, change);
  const bool attempt = change.before == change.stored();
  const auto requestDoc = [&] {
    return pool.doc(
        Json::object({{"actor", writer.instance != nullptr ? writer.instance->controller->name : writer.name},
                      {"verb", verb},
                      {"subresource", request.subresource},
                      {"leading", writer.instance != nullptr && writer.instance->replica->believesItLeads(draft)}}));
  };
  const auto variables = [&](const api::Query& query, Doc asked) {
    return withPast(
        draft, query,
        Json::object({{"self", pool[change.after]}, {"oldSelf", pool[change.before]}, {"request", pool[asked]}}));
  };
  DraftView view(draft, stores_);
  for (const Property& property : context_.scenario.properties) {
    if (!isTransition(property) || !property.forEach || !isAbout(*property.forEach, key)) continue;
    if (std::find(property.verbs.begin(), property.verbs.end(), attempt ? "attempt" : verb) == property.verbs.end())
      continue;
    const Doc asked = requestDoc();
    if (truths_.get(ids(numberOf(property), asked, change.before, change.after), draft,
                    [&] { return property.query.test(view, variables(property.query, asked), key.store); })) {
      continue;
    }
    draft.outcome.marks |= markOf(property);
    if (draft.story == nullptr) continue;
    draft.story->causes[property.name] = {
        fmt::format("The last step, in which {} {}s {}, is not allowed.", writer.name, verb, textOf(key)), textOf(key),
        property.query.explain(view, variables(property.query, asked), key.store)};
  }
  Table remembered;
  for (const Memo& memo : context_.scenario.past) {
    if (attempt || !isAbout(memo.on, key)) continue;
    context_.lookalikes.singleOut(key.kind);
    const Doc asked = requestDoc();
    const KeyId name = pool.field(memo.name);
    put(remembered, {name, nextMemos_.get(ids(name, asked, change.before, change.after), draft, [&] {
                       return pool.doc(memo.next.evaluate(view, variables(memo.next, asked), key.store));
                     })});
  }
  for (const auto [name, value] : remembered) {
    guardContent(context_, value);
    draft.noteGrowth(context_.growth.measure(name, draft.pick(past_, name).value_or(Doc{}), value));
    const auto& past = context_.scenario.past;
    const bool initial = std::any_of(past.begin(), past.end(), [&, name = name, value = value](const Memo& memo) {
      return memo.name == pool[name].name && memo.initial == pool[value];
    });
    draft.change(past_, initial ? Op::erase(name) : Op::put(name, value));
  }
}

std::optional<Judge::Failure> Judge::failureOf(Draft& draft, const Property& property) {
  DraftView view(draft, stores_);
  const Key kind = property.forEach.value_or(Key{api::mainStore});
  for (const Object& self :
       property.forEach ? view.listImpartially(kind.store, kind.kind, nullptr) : std::vector<Object>(1)) {
    Failure failure{withPast(draft, property.query, self ? Json::object({{"self", self}}) : Json::object())};
    try {
      if (property.query.test(view, failure.variables, kind.store)) continue;
    } catch (const api::QueryLimitError&) {
      throw;
    } catch (const InputError& error) {
      failure.error = error;
    }
    if (self) failure.object = textOf({kind.store, kind.kind, self.ns(), self.name()});
    return failure;
  }
  return std::nullopt;
}

bool Judge::isTrue(Draft& draft, const Property& property) {
  return truths_.get({numberOf(property)}, draft, [&] { return !failureOf(draft, property); });
}

Cause Judge::explain(Draft& draft, const Property& property) {
  const auto failure = failureOf(draft, property);
  if (!failure) return {};
  const bool always = property.form == Property::Form::Always;
  if (failure->error && always) throw InputError(*failure->error);
  DraftView view(draft, stores_);
  const std::string about = failure->object.empty() ? "" : " for " + failure->object;
  return {
      always ? fmt::format("It is false{} after the last step.", about)
             : fmt::format("It never becomes true for good{}.", about),
      failure->object,
      property.query.explain(view, failure->variables, property.forEach ? property.forEach->store : api::mainStore)};
}

}  // namespace settle::world
