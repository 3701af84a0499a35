// `edits` and `actors`, which describe a write in the same way.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <memory>

#include "app/load/manifests.hpp"
#include "app/load/references.hpp"
#include "app/load/sections.hpp"

namespace settle::load {
namespace {

/// Fails at a key that makes no sense with the verb.
void checkKeys(const Node& entry, const std::string& verb) {
  const std::map<std::string, std::vector<std::string>> verbsOf{
      {"merge", {"patch"}},
      {"json", {"patch"}},
      {"strategic", {"patch"}},
      {"subresource", {"patch", "apply"}},
      {"manager", {"patch", "apply", "create"}},
      {"force", {"apply"}},
      {"propagation", {"delete"}},
      {"gracePeriodSeconds", {"delete"}},
  };
  for (const auto& [key, verbs] : verbsOf) {
    if (!entry[key] || std::ranges::count(verbs, verb) > 0) continue;
    entry[key].fail(fmt::format("'{}' goes with {}, not with {}", key, joined(verbs, " or "), verb));
  }
}

Json deleteOptions(const Node& entry) {
  Json options = Json::object();
  if (std::string policy = entry["propagation"].text(); !policy.empty()) {
    policy[0] = static_cast<char>(std::toupper(policy[0]));
    options.set("propagationPolicy", policy);
  }
  if (entry["gracePeriodSeconds"]) options.set("gracePeriodSeconds", entry["gracePeriodSeconds"].scalar);
  return options;
}

/// One write, with its condition and its ${...} compiled.
class Write {
 public:
  /// `forEach` is the store and kind of `self`, if there is one.
  Write(const Node& entry, const Scope& scope, const std::optional<Key>& forEach, const std::string& manager)
      : where_(entry.where()), forEach_(forEach), home_(forEach ? forEach->store : api::mainStore) {
    const Node& verb = exactlyOne(entry, "an edit", {"patch", "create", "apply", "delete", "evict"});
    checkKeys(entry, verb.key);
    if (entry["store"]) home_ = findStore(scope.stores, entry["store"].text(), entry["store"].where()).name;
    std::vector<std::string> variables;
    if (forEach) variables.emplace_back("self");
    if (entry["when"]) when_ = compileQuery(entry["when"], variables, scope);

    fixed_.subresource = entry["subresource"].text();
    fixed_.fieldManager = entry["manager"] ? entry["manager"].text() : manager;
    fixed_.force = entry["force"].scalar.asBool();
    const Node body = readVerb(entry, verb);
    body_ = compileTemplate(body, variables, scope);
    if (verb.key == "create" || verb.key == "apply") {
      readManifest(verb, scope);
    } else {
      readTarget(verb, variables, scope);
    }
    checkSubresource(entry, scope);

    const std::string part = entry["subresource"] ? " " + fixed_.subresource : "";
    // The text goes into reports, where a Secret's values do not belong.
    const bool showsBody = !body.json().empty() && fixed_.key.kind != "Secret";
    const std::string details = showsBody ? " " + body.json().dump() : "";
    text_ = fmt::format("{}{} {}", verb.key, part, text_);
    longText_ = text_ + details;
    if (!isManifest_) text_ = longText_;
  }

  /// None if `when` is false, or if an owner of what it would create is missing. `self` may be null.
  std::optional<api::Request> request(api::View& view, const Object& self) const {
    const Json variables = forEach_ ? Json::object({{"self", self}}) : Json::object();
    if (when_ && !when_->test(view, variables, home_)) return std::nullopt;
    api::Request request = fixed_;
    request.body = body_(view, variables, home_);
    if (isManifest_) return completeManifest(std::move(request), view);
    if (target_) {
      request.key = findObject(view.stores(), home_, target_(view, variables, home_).asString(), where_);
    } else {
      request.key.ns = self.ns();
      request.key.name = self.name();
    }
    if (request.subresource == "eviction") {
      request.body = Object("Eviction", request.key.ns, request.key.name).set("apiVersion", "policy/v1");
    }
    return request;
  }

  /// The parts of the key that are known before the run.
  [[nodiscard]] const Key& key() const { return fixed_.key; }
  [[nodiscard]] bool isManifest() const { return isManifest_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Has a manifest's body too.
  [[nodiscard]] const std::string& longText() const { return longText_; }

 private:
  /// Returns the body.
  Node readVerb(const Node& entry, const Node& verb) {
    fixed_.verb = verb.key == "patch" || verb.key == "apply" ? api::Verb::Patch : api::Verb::Create;
    if (verb.key == "apply") fixed_.patchType = api::PatchType::Apply;
    if (verb.key == "delete") {
      fixed_.verb = api::Verb::Delete;
      return Node::of(deleteOptions(entry), entry.place);
    }
    if (verb.key == "evict") {
      fixed_.subresource = "eviction";
      return {};
    }
    if (verb.key != "patch") return verb;
    const Node& patch = exactlyOne(entry, "a patch", {"merge", "json", "strategic"});
    if (patch.isScalar() && !patch.text().starts_with("${")) {
      patch.fail(fmt::format("'{}' must be {} or one ${{...}}, not text", patch.key,
                             patch.key == "json" ? "a list" : "a map"));
    }
    if (patch.key == "json") fixed_.patchType = api::PatchType::Json;
    if (patch.key == "strategic") fixed_.patchType = api::PatchType::Strategic;
    return patch;
  }

  void readManifest(const Node& node, const Scope& scope) {
    isManifest_ = true;
    text_ = node.text();
    if (node.isScalar()) return;
    const Object manifest = node.json();
    const std::string& name =
        manifest.name().empty() ? manifest.at("metadata.generateName").asString() : manifest.name();
    if (name.empty() && !node["metadata"].scalar.isString()) node.fail("a manifest needs 'metadata.name', as text");
    Key shown{.store = home_, .kind = manifest.kind(), .ns = manifest.ns()};
    if (!hasPlaceholder(manifest.kind() + manifest["apiVersion"].asString())) {
      shown = fixed_.key = findManifest(scope.stores, home_, manifest, node.where());
    }
    if (hasPlaceholder(fixed_.key.ns)) fixed_.key.ns.clear();
    shown.name = name;
    text_ = referenceTo(shown);
  }

  void readTarget(const Node& node, const std::vector<std::string>& variables, const Scope& scope) {
    text_ = node.text();
    if (text_ == "self") {
      if (!forEach_) node.fail("'self' needs an actor with 'forEach'");
      fixed_.key = *forEach_;
      return;
    }
    target_ = compileTemplate(node, variables, scope);
    const std::string kind = text_.substr(0, text_.find('/'));
    if (!hasPlaceholder(text_)) {
      fixed_.key = findObject(scope.stores, home_, text_, node.where());
      text_ = referenceTo(fixed_.key);
    } else if (!hasPlaceholder(kind)) {
      fixed_.key = findKind(scope.stores, home_, kind, node.where());
    }
  }

  void checkSubresource(const Node& entry, const Scope& scope) const {
    if (fixed_.key.kind.empty()) return;
    if (entry["evict"] && fixed_.key.kind != "Pod") entry["evict"].fail("only a Pod can be evicted");
    if (!entry["subresource"]) return;
    requireKnown(entry["subresource"], fmt::format("subresource of {},", fixed_.key.kind),
                 kindOf(scope.stores, fixed_.key).subresources);
  }

  std::optional<api::Request> completeManifest(api::Request request, api::View& view) const {
    const Json given = request.body;
    Object manifest = withoutServerFields(given);
    request.key = findManifest(view.stores(), home_, manifest, where_);
    const api::Kind& kind = kindOf(view.stores(), request.key);
    const std::string apiVersion = manifest["apiVersion"].asString();
    if (api::storeNamed(view.stores(), request.key.store).catalog.isCluster()) {
      if (apiVersion.empty()) manifest.set("apiVersion", kind.apiVersion());
      if (apiVersion != kind.apiVersion()) request.version = apiVersion.substr(apiVersion.find('/') + 1);
    }
    if (!kind.namespaced) manifest.eraseAt("metadata.namespace");
    for (std::size_t i = 0; i < manifest.metadata()["ownerReferences"].items().size(); ++i) {
      Json& reference = manifest.editAt("metadata.ownerReferences").edit(i);
      const Key ownerKey = findOwner(view.stores(), request.key, reference, where_);
      const Object owner = view.get(ownerKey);
      if (!owner) return std::nullopt;
      reference.set("uid", owner.uid());
      if (reference["apiVersion"].isNull()) reference.set("apiVersion", kindOf(view.stores(), ownerKey).apiVersion());
    }
    request.body = manifest;
    return request;
  }

  Location where_;
  std::optional<Key> forEach_;
  std::string home_;
  std::optional<api::Query> when_;
  api::Request fixed_;
  bool isManifest_ = false;
  /// Empty for a manifest, and for `self`.
  Template target_;
  Template body_;
  std::string text_;
  std::string longText_;
};

/// Traces name an edit by its text, so each one on offer needs its own: the shortest that tells it from the others.
std::vector<std::string> editTexts(const Node& list, const std::vector<std::shared_ptr<const Write>>& writes) {
  const auto textAt = [&](std::size_t i, int detail) {
    const Node& entry = list.children[i];
    std::string text = detail == 0 ? writes[i]->text() : writes[i]->longText();
    if (detail == 2) text += fmt::format(" (edit {})", i + 1);
    if (entry["name"]) text = entry["name"].text();
    std::ranges::replace(text, '\n', ' ');
    return text;
  };
  std::vector<std::string> texts(writes.size());
  std::map<std::string, int> uses;
  // A script offers one edit at a time.
  for (int detail = 0; detail <= (list.key == "anyOf" ? 2 : 1); ++detail) {
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (detail == 0 || uses[texts[i]] > 1) texts[i] = textAt(i, detail);
    }
    uses.clear();
    for (const std::string& text : texts) ++uses[text];
  }
  for (std::size_t i = texts.size(); i-- > 0;) {
    const Node& name = list.children[i]["name"];
    if (name && uses[texts[i]] > 1) name.fail(fmt::format("duplicate edit '{}'", texts[i]));
  }
  return texts;
}

std::vector<Work> plan(const Write& write, const std::string& name, const std::optional<Key>& forEach,
                       api::View& view) {
  std::vector<Work> works;
  for (const Object& self : forEach ? view.list(forEach->store, forEach->kind, nullptr) : std::vector<Object>(1)) {
    std::optional<api::Request> request = write.request(view, self);
    if (!request) continue;
    // A work is known by its words and its key, so a second write to the same object needs other words.
    const bool taken = std::ranges::any_of(works, [&](const Work& work) { return work.request.key == request->key; });
    const Key selfKey{.kind = self.kind(), .ns = self.ns(), .name = self.name()};
    works.push_back({taken ? fmt::format("{} for {}", name, selfKey.text()) : name, std::move(*request)});
  }
  return works;
}

}  // namespace

void readEdits(const Node& file, const Scope& scope, Scenario& scenario) {
  const Node& section = file["edits"];
  Edits& edits = scenario.edits;
  edits.faultsWaitToo = file["start"].text() == "calm";
  edits.afterSettling = edits.faultsWaitToo || file["start"].text() == "settled";
  if (!section["anyOf"] && !section["inOrder"]) return;
  const Node& list = exactlyOne(section, "edits", {"anyOf", "inOrder"});
  edits.inOrder = list.key == "inOrder";
  edits.budget = section["budget"] ? readBound(section["budget"]) : static_cast<unsigned>(list.children.size());

  std::vector<std::shared_ptr<const Write>> writes;
  std::vector<Key> created;
  for (const Node& entry : list.children) {
    writes.push_back(std::make_shared<const Write>(entry, scope, std::nullopt, "kubectl"));
    if (writes.back()->isManifest()) created.push_back(writes.back()->key());
  }
  addNamespaces(created, scenario);
  const std::vector<std::string> texts = editTexts(list, writes);
  for (std::size_t i = 0; i < writes.size(); ++i) {
    edits.list.push_back({texts[i], [write = writes[i]](api::View& view) { return write->request(view, {}); },
                          list.children[i].where()});
  }
}

void readActors(const Node& file, const Scope& scope, Scenario& scenario) {
  std::set<std::string> taken{"user", "clock"};
  for (const Actor& actor : scenario.actors) taken.insert(actor.name);
  for (const Process& process : scenario.processes) {
    for (const Controller& controller : process.program.controllers) taken.insert(controller.name);
  }
  for (const Node& entry : file["actors"].children) {
    const std::string& name = entry["name"].text();
    if (name.empty() || !taken.insert(name).second) {
      entry["name"].fail(fmt::format("duplicate name '{}': an actor needs one that no actor or controller has", name));
    }
    std::string store = entry["store"].text();
    std::optional<Key> forEach;
    if (const Node& kind = entry["forEach"]) {
      if (entry["store"]) findStore(scope.stores, store, entry["store"].where());
      forEach = findKind(scope.stores, store.empty() ? api::mainStore : store, kind.text(), kind.where());
    }
    const auto write = std::make_shared<const Write>(entry, scope, forEach, name);
    if (store.empty()) store = forEach ? forEach->store : write->key().store;
    scenario.actors.push_back({name, store.empty() ? api::mainStore : store,
                               [write, name, forEach](api::View& view) { return plan(*write, name, forEach, view); },
                               entry.where()});
  }
}

}  // namespace settle::load
