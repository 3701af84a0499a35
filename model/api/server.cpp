#include "model/api/server.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/api/refusal.hpp"
#include "model/api/typed.hpp"
#include "model/api/verbs.hpp"
#include "model/objects/selector.hpp"

namespace settle::api {
namespace {

const Version* versionOf(const Kind& kind, const Request& request) {
  const auto& all = kind.rules->versions;
  if (request.version.empty() && request.verb == Verb::Create) {
    const auto named = std::ranges::find(all, request.body["apiVersion"].asString(), &Version::apiVersion);
    if (named != all.end()) return &*named;
  }
  const auto found = std::find_if(all.begin(), all.end(), [&](const Version& version) {
    return request.version.empty() || version.name == request.version;
  });
  return found == all.end() ? nullptr : &*found;
}

/// A request's label and field selectors.
class Filter {
 public:
  Filter(const Kind& kind, const Request& request) : labels_(Selector::parse(request.labelSelector)) {
    const Version* version = versionOf(kind, request);
    const std::string& text = request.fieldSelector;
    std::string term;
    // https://github.com/kubernetes/apimachinery/blob/v0.34.3/pkg/fields/selector.go
    for (std::size_t index = 0; index <= text.size(); ++index) {
      if (index < text.size() && text[index] != ',') {
        term += text[text[index] == '\\' && index + 1 < text.size() ? ++index : index];
      } else if (!term.empty()) {
        add(version != nullptr ? *version : kind.rules->versions.front(), std::exchange(term, {}));
      }
    }
  }

  [[nodiscard]] bool admits(const Object& object) const {
    return labels_.matches(object.labels()) && std::all_of(terms_.begin(), terms_.end(), [&](const Term& term) {
             const Json& value = object.at(term.path).isNull() ? term.zero : object.at(term.path);
             return ((value.isString() ? value.asString() : value.dump()) == term.value) == term.equal;
           });
  }

 private:
  struct Term {
    std::string path;
    std::string value;
    bool equal = true;
    Json zero = "";
  };

  void add(const Version& version, const std::string& text) {
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos) throw SelectorError(fmt::format("the field selector '{}' has no '='", text));
    const bool equal = sign == 0 || text[sign - 1] != '!';
    const std::string label = text.substr(0, equal ? sign : sign - 1);
    Term term{label, text.substr(sign + (equal && text[sign + 1] == '=' ? 2 : 1)), equal};
    if (label != "metadata.name" && label != "metadata.namespace") {
      const auto found = std::find_if(version.selectable.begin(), version.selectable.end(),
                                      [&](const Selectable& each) { return each.label == label; });
      if (found == version.selectable.end()) throw SelectorError("field label not supported: " + label);
      term.path = found->path;
      const Schema* schema = version.schema;
      for (const std::string& name : split(term.path, '.')) schema = schema->member(name);
      if (!schema->constraints) term.zero = zeroOf(*schema);
    }
    terms_.push_back(std::move(term));
  }

  Selector labels_;
  std::vector<Term> terms_;
};

Response list(const Context& context) {
  const Filter filter(context.kind, context.request);
  std::vector<Json> items;
  for (Object& stored : context.storage.list(context.kind.id, context.key.ns)) {
    Object object = context.served(std::move(stored));
    if (filter.admits(object)) items.push_back(std::move(object));
  }
  return {200, Json::object({{"apiVersion", context.version.apiVersion},
                             {"kind", context.kind.name + "List"},
                             {"metadata", Json::object()},
                             {"items", Json::arrayOf(std::move(items))}})};
}

Refusal notAllowed(const Context& context) {
  const std::string& subresource = context.request.subresource;
  return {405, "MethodNotAllowed",
          fmt::format("{}{}{} does not allow {}", resourceOf(context.kind), subresource.empty() ? "" : "/", subresource,
                      nameOf(context.request.verb))};
}

Response removeCollection(const Context& context) {
  if (context.is("Namespace") || (context.kind.namespaced && context.key.ns.empty())) throw notAllowed(context);
  validateDeleteOptions(context.request.body);
  Response listed = list(context);
  // Each delete is first tried as a dry run, so that a refusal leaves all the objects alone.
  for (const bool dryRun : {true, context.request.dryRun}) {
    Request request = context.request;
    request.verb = Verb::Delete;
    request.dryRun = dryRun;
    for (const Object object : listed.body["items"].items()) {
      request.key.name = object.name();
      Context one{context.catalog, context.storage, request, context.kind, context.version, context.key};
      one.key.name = object.name();
      remove(one, object, request.body);
    }
  }
  return listed;
}

/// Refuses a subresource that the kind lacks, and a verb that the subresource lacks.
void checkSubresource(const Context& context) {
  const std::string& name = context.request.subresource;
  const Verb verb = context.request.verb;
  const auto& all = context.kind.subresources;
  const bool exists = name == "status"  ? context.version.hasStatus || !context.catalog.isCluster()
                      : name == "scale" ? context.version.scaling.has_value()
                                        : std::find(all.begin(), all.end(), name) != all.end();
  if (!exists) {
    const Json known =
        Json::array({"attach", "ephemeralcontainers", "exec", "log", "portforward", "proxy", "resize", "token"});
    const std::string resource = resourceOf(context.kind) + "/" + name;
    if (!context.kind.custom && has(known, name)) throw unmodelled("the subresource " + resource);
    throw Refusal(404, "NotFound", "the server has no resource " + resource, detailsOf(context.kind, context.key.name));
  }
  const bool allowed = name == "eviction" || name == "binding" ? verb == Verb::Create
                       : name == "finalize" ? verb == Verb::Update
                                            : verb == Verb::Get || verb == Verb::Update || verb == Verb::Patch;
  if (!allowed) throw notAllowed(context);
}

Response dispatch(Context& context) {
  const Request& request = context.request;
  if (!request.subresource.empty()) checkSubresource(context);
  if (request.subresource == "scale") return scale(context);
  if (request.subresource == "eviction") return evict(context);
  if (request.subresource == "binding") return bind(context);
  switch (request.verb) {
    case Verb::Get: {
      const Object object = context.read();
      return object ? Response{200, object} : notFound(context.kind, context.key.name);
    }
    case Verb::List:
      return list(context);
    case Verb::Create:
      return create(context);
    case Verb::Update:
    case Verb::Patch:
      return update(context);
    case Verb::Delete:
      validateDeleteOptions(request.body);
      return remove(context, context.existing(), request.body);
    case Verb::DeleteCollection:
      break;
  }
  return removeCollection(context);
}

Key keyOf(const Kind& kind, const Request& request) {
  Key key = request.key;
  key.kind = kind.id;
  const bool collection = request.verb == Verb::List || request.verb == Verb::DeleteCollection;
  if (key.ns.empty() && request.verb == Verb::Create) key.ns = request.body.at("metadata.namespace").asString();
  if (key.ns.empty() && !collection) key.ns = "default";
  if (!kind.namespaced) key.ns.clear();
  return key;
}

}  // namespace

Response handle(const Catalog& catalog, Storage& storage, const Request& request) {
  const Kind* kind = catalog.find(request.key.kind);
  const Version* version = kind != nullptr ? versionOf(*kind, request) : nullptr;
  if (version == nullptr) {
    return Response::failure(404, "NotFound",
                             fmt::format("the kind {}{}{} is neither modelled nor defined by a CRD", request.key.kind,
                                         request.version.empty() ? "" : " in version ", request.version));
  }
  if (kind->rules->convertsByWebhook && version != kind->rules->versions.data()) {
    return unmodelled(fmt::format("conversion webhooks: use {} as {}", kind->id, kind->apiVersion())).response();
  }
  try {
    Context context{catalog, storage, request, *kind, *version, keyOf(*kind, request)};
    return dispatch(context);
  } catch (const Refusal& refusal) {
    return refusal.response();
  } catch (const DecodeError& error) {
    if (error.unmodelled()) return unmodelled(fmt::format("this {}: {}", kind->name, error.text())).response();
    return badRequest(fmt::format("cannot be read as a {}: {}", kind->name, error.text())).response();
  } catch (const SelectorError& error) {
    return badRequest(error.what()).response();
  }
}

bool selects(const Kind& kind, const Request& request, const Object& object) {
  return (request.labelSelector.empty() && request.fieldSelector.empty()) || Filter(kind, request).admits(object);
}

}  // namespace settle::api
