#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <source_location>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "model/runtime/call.hpp"
#include "model/runtime/kept.hpp"
#include "model/runtime/result.hpp"

namespace settle {

struct DeleteOptions {
  /// "Background", "Foreground", "Orphan", or empty for the kind's default.
  std::string propagation;
  /// Preconditions: delete only if the stored object has this copy's uid, or its resourceVersion.
  bool sameUid = false;
  bool sameVersion = false;
  std::optional<int> gracePeriodSeconds;
};

struct ApplyOptions {
  /// The controller's name if empty.
  std::string manager;
  bool force = false;
  std::string subresource;
};

/// All that a reconcile function can do. Anything may happen between two calls, and the function is run again from its
/// start for each of them, so it must depend on nothing but its key and the answers.
///
/// A write that is given a variable stores the server's answer in it, as controller-runtime does. One that is given a
/// constant or a temporary does not, which saves states.
class Client {
 public:
  using Here = std::source_location;
  class Run;
  explicit Client(Run& run) : run_(&run) {}

  /// The same client, reading from the API server instead of the cache: controller-runtime's APIReader.
  [[nodiscard]] Client live() const;
  /// The same client, for another cluster or an outside system. Outside systems are always read live, and their kinds
  /// are found without this.
  [[nodiscard]] Client in(std::string store) const;

  // NOLINTBEGIN(modernize-use-nodiscard): a model of a controller may ignore an answer, as its original does.
  Answer<Object> get(std::string_view kind, const ObjectName& name, Here here = Here::current()) const;
  /// In every namespace if `ns` is empty.
  Answer<std::vector<Object>> list(std::string_view kind, std::string_view ns = "", std::string_view labelSelector = "",
                                   Here here = Here::current()) const;

  Error create(Object& object, Here here = Here::current()) const;
  Error create(const Object& object, Here here = Here::current()) const;
  Error update(Object& object, Here here = Here::current()) const;
  Error update(const Object& object, Here here = Here::current()) const;
  Error updateStatus(Object& object, Here here = Here::current()) const;
  Error updateStatus(const Object& object, Here here = Here::current()) const;
  /// A JSON merge patch. Put metadata.resourceVersion into it for an optimistic lock.
  Error patch(Object& object, const Json& merge, Here here = Here::current()) const;
  Error patch(const Object& object, const Json& merge, Here here = Here::current()) const;
  Error patchStatus(const Object& object, const Json& merge, Here here = Here::current()) const;
  /// Server-side apply.
  Error apply(const Object& object, const ApplyOptions& options = {}, Here here = Here::current()) const;
  Error remove(const Object& object, const DeleteOptions& options = {}, Here here = Here::current()) const;
  /// Any other request to the API server.
  api::Response send(api::Request request, Here here = Here::current()) const;

  /// Memory that outlives the reconcile and is lost in a crash. What was never remembered is null; null forgets.
  Json recall(std::string_view name, Here here = Here::current()) const;
  void remember(std::string_view name, const Json& value, Here here = Here::current()) const;

  /// Later than every time that is stored. Times compare as strings.
  [[nodiscard]] std::string now() const;
  /// Whether so long has passed since a time from now(), or from an object of a kind named in `readsTimesOf`.
  bool elapsed(const std::string& since, std::chrono::seconds duration, Here here = Here::current()) const;
  /// Any number below `count`: the search tries each.
  int choose(int count, Here here = Here::current()) const;
  /// Whether this replica believes that it holds the lease.
  bool isLeader(Here here = Here::current()) const;
  /// A line for traces.
  void log(std::string line) const;

  /// Calls `function(client, arguments...)`, then forgets its calls and keeps only its result, so that runs which
  /// reached that result by different ways become one state. The function cannot capture, since a change that it made
  /// to anything else would be forgotten too.
  template <class Function, class... Arguments>
  auto phase(Function function, const Arguments&... arguments) const {
    static_assert(std::is_empty_v<Function> || std::is_pointer_v<Function>, "a phase must not capture: pass arguments");
    using Value = std::invoke_result_t<Function, Client&, const Arguments&...>;
    Client inner = *this;
    if constexpr (std::is_void_v<Value>) {
      fold([&] {
        function(inner, arguments...);
        return Json();
      });
    } else {
      return Kept<Value>::load(fold([&] { return Kept<Value>::save(function(inner, arguments...)); }));
    }
  }
  // NOLINTEND(modernize-use-nodiscard)

 private:
  Json fold(const std::function<Json()>& body) const;
  [[nodiscard]] api::Response call(Call::Type type, api::Request request, bool ignoresBody, Here here) const;
  Error write(api::Request request, const Object& object, Object* answer, Here here) const;

  Run* run_;
  std::string store_;
  bool live_ = false;
};

using ReconcileFunction = std::function<Result(Client& client, const ObjectName& key)>;

/// Turns a plain reconcile function into a pure transition.
std::shared_ptr<Reconciler> reconcilerOf(ReconcileFunction function);

/// The time that a reconcile takes for now after these answers; `earlier` is the last one that it took, or empty.
std::string timeAfter(std::span<const Exchange> history, const std::string& earlier);

inline ObjectName nameOf(const Object& object) { return {object.ns(), object.name()}; }

}  // namespace settle
