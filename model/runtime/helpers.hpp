#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "model/runtime/client.hpp"

/// What controllerutil, retry and meta give a Go controller, and the manifests that most operators build.
namespace settle {

/// An object of this kind and name in the owner's namespace, controlled by it.
Object childOf(const Object& owner, std::string_view kind, std::string_view name);
/// The same, with a name that the server makes from the prefix.
Object generatedChildOf(const Object& owner, std::string_view kind, std::string_view prefix);

/// A pod with one container, and the label app=OWNER.
Object podOf(const Object& owner, std::string_view name);
/// A claim of 1Gi, without an owner.
Object claimOf(const ObjectName& name);
/// A StatefulSet whose selector and pods have the label app=NAME. With a claim name, each pod mounts a claim of 1Gi.
Object statefulSetOf(const Object& owner, std::string_view name, std::int64_t replicas, std::string_view claim = "");
/// A Service on one port that selects the label app=APP.
Object serviceOf(const Object& owner, std::string_view name, std::string_view app, int port = 80);

/// The number that ends a StatefulSet pod's or claim's name, or -1.
int ordinalOf(const Object& object);

/// Gets the object that `blank` names and creates or updates it as `mutate` leaves it; no call if nothing changed.
/// It is one phase, so `mutate` must change nothing but its argument.
Error createOrUpdate(Client& client, const Object& blank, const std::function<Error(Object&)>& mutate,
                     Client::Here here = Client::Here::current());
/// Creates the object unless the cache has it.
Error createIfMissing(Client& client, const Object& object, Client::Here here = Client::Here::current());
/// Adds the finalizer with an update, unless the object has it.
Error ensureFinalizer(Client& client, Object object, std::string_view finalizer,
                      Client::Here here = Client::Here::current());
/// Removes the finalizer with an update, if the object has it. An object that is gone is no error.
Error releaseFinalizer(Client& client, Object object, std::string_view finalizer,
                       Client::Here here = Client::Here::current());
/// Tries up to five times while the attempt ends in a Conflict. Each is one phase, and must change nothing outside it.
Error retryOnConflict(Client& client, const std::function<Error(Client&)>& attempt);

/// As meta.SetStatusCondition: the transition time moves only if the status does. Says whether anything changed.
/// With an empty `now` the condition has no time.
bool setCondition(Object& object, std::string_view type, bool status, std::string_view reason = "",
                  const std::string& now = "");

}  // namespace settle
