#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/api/query.hpp"
#include "model/runtime/actor.hpp"
#include "model/runtime/operator.hpp"

namespace settle {

/// An object that is there from the start, with the status that its manifest gives it.
struct InitialObject {
  Key key;
  Object manifest;
  Location where;
};

struct Process {
  std::string name;
  /// The store that its calls mean when they name none.
  std::string home = api::mainStore;
  Operator program;
  unsigned replicas = 1;
};

/// Something that a user may do.
struct Edit {
  /// Says what it does, on one line: `patch Widget/a {"spec":{"size":2}}`. Traces name the edit by it.
  std::string text;
  /// The request, with a complete key, or none if the edit's `when` is false. Throws InputError.
  std::function<std::optional<api::Request>(api::View&)> request;
  Location where;
};

struct Edits {
  std::vector<Edit> list;
  bool inOrder = false;
  unsigned budget = 0;
  /// Edits begin once the bring-up has come to rest.
  bool afterSettling = false;
  /// So do faults.
  bool faultsWaitToo = false;
};

struct Fault {
  /// None for any number.
  std::optional<unsigned> limit;
  /// Each narrows the fault unless it is empty. `controllers` holds names of controllers or of processes.
  std::vector<std::string> stores;
  std::vector<std::string> kinds;
  std::vector<std::string> controllers;
};

struct Faults {
  Fault crashes;
  Fault apiErrors;
  Fault cacheLag;
  Fault lateWrites{.limit = 0};
  Fault staleRestarts{.limit = 0};
  /// A running process lists again from an API server that lags: its cache goes back, its memory stays.
  Fault staleRelists{.limit = 0};
  /// A store refuses every call, and its actors stand still, until it comes back.
  Fault outages{.limit = 0};
  /// The leader's lease passes to another replica while the leader still runs.
  Fault leaseLosses{.limit = 0};
};

struct Property {
  enum class Form : std::uint8_t { Always, Transition, EventuallyAlways, Reachable };
  std::string name;
  Form form = Form::Always;
  /// A store and a kind. A transition property always has one.
  std::optional<Key> forEach;
  /// Has `self` with forEach; a transition's also has `oldSelf` and `request`.
  api::Query query;
  /// Of create, update and delete. A patch is an update, an apply may be a create, and a delete that only marks the
  /// object as terminating is a delete.
  std::vector<std::string> verbs;
};

/// A value that properties can read as `past.NAME`: what must be remembered of earlier states.
struct Memo {
  std::string name;
  Json initial;
  /// After each write to an object of this store and kind, `next` gives the new value. It has the variables of a
  /// transition property.
  Key on;
  api::Query next;
};

struct BuiltinProperty {
  std::string name;
  bool enabled = true;
  /// Objects that it does not judge. An empty name stands for the whole kind.
  std::vector<Key> except;
  std::string reason;
};

/// The built-in properties, each with its default setting.
std::vector<BuiltinProperty> defaultBuiltins();

struct Limits {
  std::optional<std::uint64_t> states;
  std::optional<std::uint64_t> memoryBytes;
  std::optional<std::chrono::milliseconds> timeout;
};

/// One variant of a scenario file, ready to run.
struct Scenario {
  std::vector<api::Store> stores;
  /// In an order in which they can be created: namespaces and owners first. An owner reference's uid is filled in
  /// from the object of that kind and name.
  std::vector<InitialObject> objects;
  std::vector<Process> processes;
  std::vector<Actor> actors;
  /// The built-in ones that the scenario turns off.
  std::vector<std::string> disabledActors;
  Edits edits;
  Faults faults;
  std::vector<Property> properties;
  std::vector<Memo> past;
  std::vector<BuiltinProperty> builtins = defaultBuiltins();
  std::chrono::milliseconds longTimers = std::chrono::minutes(5);
  /// Kinds whose server-written times keep their order, besides those that the operators ask for.
  std::vector<std::string> orderedTimes;
  Limits limits;
  Location where;
};

}  // namespace settle
