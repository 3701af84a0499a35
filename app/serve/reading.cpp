#include "app/serve/reading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <sstream>

#include "model/objects/selector.hpp"

namespace settle::live {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto bookmarkInterval = std::chrono::seconds(10);

/// The objects that a list or watch is about. api::selects reads its selectors anew for each object, so the usual ones
/// are tried here first.
class Selection {
 public:
  /// Throws for a bad selector, even if there is no object to try it on.
  explicit Selection(const Target& target)
      : kind_(target.kind), fields_(target.request), labels_(Selector::parse(target.request.labelSelector)) {
    constexpr std::string_view byName = "metadata.name=";
    const std::string& text = fields_.fieldSelector;
    fields_.labelSelector.clear();
    api::selects(*kind_, fields_, Object(Json::object()));
    if (text.starts_with(byName) && text.find_first_of("=,\\", byName.size()) == std::string::npos) {
      name_ = text.substr(byName.size());
    }
  }

  [[nodiscard]] bool has(const Object& object) const {
    return object && (name_.empty() || object.name() == name_) &&
           (fields_.key.ns.empty() || object.ns() == fields_.key.ns) && labels_.matches(object.labels()) &&
           api::selects(*kind_, fields_, object);
  }

 private:
  std::shared_ptr<const api::Kind> kind_;
  api::Request fields_;
  Selector labels_;
  std::string name_;
};

Object inVersionOf(const Target& target, Object object) {
  if (target.kind->versions.size() > 1) object.set("apiVersion", target.apiVersion());
  return object;
}

/// Zero if the client leaves it to the server.
std::uint64_t versionAskedFor(const HttpRequest& http) {
  const std::int64_t version = http.number("resourceVersion").value_or(0);
  if (version < 0) throw badRequest("resourceVersion must not be negative");
  return static_cast<std::uint64_t>(version);
}

Rejection expired(std::uint64_t version) {
  return {410, "Expired", fmt::format("too old resource version: {}", version)};
}

void requireReached(std::uint64_t version, const Store& store) {
  if (version <= store.version()) return;
  throw Rejection(504, "Timeout", fmt::format("Too large resource version: {}, current: {}", version, store.version()));
}

/// Where a list goes on: the `continue` token.
struct Position {
  std::uint64_t version = 0;
  std::int64_t remaining = 0;
  ObjectName last;

  [[nodiscard]] std::string token() const { return fmt::format("{}_{}_{}_{}", version, remaining, last.ns, last.name); }

  static Position of(const std::string& token) {
    Position position;
    std::istringstream text(token);
    (text >> position.version).ignore();
    (text >> position.remaining).ignore();
    std::getline(std::getline(text, position.last.ns, '_'), position.last.name);
    if (!text || position.token() != token) throw badRequest("continue key is not valid");
    return position;
  }
};

Position startOf(const Target& target, const HttpRequest& http, const Store& store) {
  const std::string token = http.parameter("continue");
  const std::string match = http.parameter("resourceVersionMatch");
  const std::uint64_t asked = versionAskedFor(http);
  if (http.query.contains("sendInitialEvents")) throw invalidOptions("sendInitialEvents is forbidden for list");
  if (!match.empty() && (http.parameter("resourceVersion").empty() || !token.empty() ||
                         (match != "NotOlderThan" && (match != "Exact" || asked == 0)))) {
    throw invalidOptions("resourceVersionMatch must be Exact or NotOlderThan, with a resourceVersion and no continue");
  }
  if (!token.empty() && asked != 0) throw badRequest("specifying resource version is not allowed when using continue");
  Position start{store.version(), 0, {target.request.key.ns, ""}};
  if (!token.empty()) start = Position::of(token);
  requireReached(std::max(asked, start.version), store);
  if (match == "Exact" || (match.empty() && asked != 0 && http.number("limit") > 0)) start.version = asked;
  return start;
}

class Watcher {
 public:
  Watcher(Stores& stores, Target target, const HttpRequest& http, Presenter presenter)
      : stores_(&stores),
        target_(std::move(target)),
        selection_(target_),
        presenter_(std::move(presenter)),
        version_(versionAskedFor(http)),
        bookmarks_(http.flag("allowWatchBookmarks")) {
    const bool saysHowToStart = http.query.contains("sendInitialEvents");
    if (http.parameter("resourceVersionMatch") != (saysHowToStart ? "NotOlderThan" : "")) {
      throw invalidOptions("in a watch, sendInitialEvents and resourceVersionMatch=NotOlderThan go together");
    }
    if (const std::int64_t seconds = http.number("timeoutSeconds").value_or(0); seconds > 0) {
      end_ = Clock::now() + std::chrono::seconds(std::min<std::int64_t>(seconds, 1'000'000'000));
    }
    const bool initial = saysHowToStart ? http.flag("sendInitialEvents") : version_ == 0;
    auto lock = stores.lock();
    if (initial) requireReached(version_, store());
    if (initial || version_ == 0) version_ = store().version();
    if (!initial) return;
    const std::vector<Object> objects = store().list(target_.kind->id, target_.request.key.ns);
    lock.unlock();
    for (const Object& object : objects) report({.after = object});
    if (saysHowToStart && bookmarks_) {
      event("BOOKMARK", presenter_.one(bookmark().setAnnotation("k8s.io/initial-events-end", "true")));
    }
  }

  std::optional<std::string> operator()() {
    if (output_.empty() && (ended_ || Clock::now() >= end_)) return std::nullopt;
    if (output_.empty()) {
      for (const Change& change : awaitChanges()) report(change);
    }
    if (bookmarks_ && !ended_ && Clock::now() >= nextBookmark_) {
      event("BOOKMARK", presenter_.one(bookmark()));
      nextBookmark_ = Clock::now() + bookmarkInterval;
    }
    return std::exchange(output_, {});
  }

 private:
  Store& store() { return (*stores_)[target_.request.key.store]; }

  std::vector<Change> awaitChanges() {
    auto lock = stores_->lock();
    Collection& collection = store().collection(target_.kind->id);
    if (!stores_->closed() && collection.remembers(version_) && !collection.hasChangesAfter(version_)) {
      collection.changed().wait_until(lock, std::min(end_, Clock::now() + std::chrono::seconds(1)));
    }
    if (!collection.remembers(version_)) {
      event("ERROR", expired(version_).status());
      ended_ = true;
      return {};
    }
    // As in Kubernetes, a watch ends when its kind is defined anew or removed.
    ended_ =
        stores_->closed() || stores_->catalog(target_.request.key.store).find(target_.kind->id) != target_.kind.get();
    return collection.changesAfter(std::exchange(version_, std::max(version_, store().version())));
  }

  void report(const Change& change) {
    const bool was = selection_.has(change.before);
    const bool is = !change.removed && selection_.has(change.after);
    if (!was && !is) return;
    Object object = change.after;
    // An object that stops matching is shown as it last matched.
    if (!is && !change.removed) {
      object = change.before;
      object.setAt("metadata.resourceVersion", change.after.resourceVersion());
    }
    const char* arrival = was ? "MODIFIED" : "ADDED";
    event(is ? arrival : "DELETED", presenter_.one(inVersionOf(target_, object)));
  }

  [[nodiscard]] Object bookmark() const {
    Object object(target_.kind->name, {}, {});
    return object.set("apiVersion", target_.apiVersion()).setAt("metadata.resourceVersion", std::to_string(version_));
  }

  void event(std::string_view type, const Json& object) {
    output_ += fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object.dump());
  }

  Stores* stores_;
  Target target_;
  Selection selection_;
  Presenter presenter_;
  /// All changes up to this one have been reported.
  std::uint64_t version_;
  bool bookmarks_;
  bool ended_ = false;
  Clock::time_point end_ = Clock::time_point::max();
  Clock::time_point nextBookmark_ = Clock::now() + bookmarkInterval;
  std::string output_;
};

}  // namespace

HttpReply list(Stores& stores, const Target& target, const HttpRequest& http, const Presenter& presenter) {
  const Selection selection(target);
  const api::Request& request = target.request;
  const std::int64_t limit = http.number("limit").value_or(0);
  const bool counts = request.labelSelector.empty() && request.fieldSelector.empty();
  auto lock = stores.lock();
  Store& store = stores[request.key.store];
  const Position start = startOf(target, http, store);
  const Collection& collection = store.collection(request.key.kind);
  if (!collection.remembers(start.version)) throw expired(start.version);
  std::vector<Object> page;
  std::int64_t beyond = 0;
  collection.visitAt(start.version, start.last, [&](const Object& object) {
    if (!request.key.ns.empty() && object.ns() != request.key.ns) return false;
    // Only the first page counts what remains. The token carries the count on.
    if (limit > 0 && std::ssize(page) == limit) return ++beyond > 0 && counts && start.remaining == 0;
    if (selection.has(object)) page.push_back(object);
    return true;
  });
  // The API server gives the stored objects the version and the defaults that it now serves.
  api::Response response = store.listOnly(stores.catalog(request.key.store), request, page);
  lock.unlock();
  if (!response.ok()) return {response.code, response.body.dump()};

  Json& metadata = response.body.edit("metadata").set("resourceVersion", std::to_string(start.version));
  if (beyond > 0) {
    const std::int64_t remaining = start.remaining > limit ? start.remaining - limit : beyond;
    metadata.set("continue", Position{start.version, remaining, {page.back().ns(), page.back().name()}}.token());
    if (counts) metadata.set("remainingItemCount", remaining);
  }
  return {200, presenter.list(std::move(response.body)).dump()};
}

HttpReply watch(Stores& stores, const Target& target, const HttpRequest& http, const Presenter& presenter) {
  return {.stream = Watcher(stores, target, http, presenter)};
}

}  // namespace settle::live
