#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/objects/onlooker.hpp"
#include "model/runtime/call.hpp"
#include "model/world/layout.hpp"

namespace settle::world {

/// The fields that each controller looks at. Its caches and histories keep only those, so copies that differ elsewhere
/// are one state. A map that may have lost members holds a *veil*; a look behind one adds the field, and throws
/// Refined.
class Sights final : private Onlooker {
 public:
  /// Whose copies they are.
  struct Viewer {
    std::uint32_t process = 0;
    /// None for the process's cache, which keeps what its controllers and its handlers look at.
    std::optional<std::uint32_t> controller;
    Collection collection{};
    /// Some handler gets events of the collection.
    bool watched = false;
    /// For a controller: these are the copies that it has from the API server, not from the cache.
    bool live = false;
  };

  explicit Sights(Pool& pool) : pool_(pool) {}

  /// Of an object, which may have veils already.
  Doc veiled(const Viewer& viewer, Doc object);
  /// Of the answer to a get, a list or a write.
  Doc veiledAnswer(const Viewer& viewer, Doc answer, bool list);
  /// For a cache that needs all fields itself, as when it is asked with a field selector.
  void requireWhole(const Viewer& viewer);

  /// Runs a controller's code, and sees what it looks at if that is `observable`.
  template <class Run>
  void watch(bool observable, Run run) {
    const std::uint32_t before = learned_;
    const Looking looking(observable ? this : nullptr);
    // The code may have caught the exception, and may throw one of its own.
    try {
      run();
    } catch (...) {
      restartIfLearned(before);
      throw;
    }
    restartIfLearned(before);
  }

  /// Call these on what leaves a controller. Only an update of the very version that was read can keep its veils.
  void requireUnveiled(const Json& value);
  void requireSendable(const Call& call, bool updatesMayBeVeiled);

  /// Rises when veils come to hide less.
  [[nodiscard]] std::uint32_t revision() const { return learned_; }
  static bool hasVeil(const Json& value);
  /// The body of such an update, with what its veils hide taken from the stored object.
  [[nodiscard]] Json completed(const Json& body, const Json& stored) const;

 private:
  using Id = std::uint32_t;
  /// What a viewer sees at one place in an object. The items of a list share its place, unless they have a `type`.
  struct Sight {
    /// The place of the whole object.
    Id top = 0;
    std::vector<std::string> path;
    /// The same place in the process's cache.
    std::optional<Id> inCache;
    bool whole = false;
    std::map<std::string, Id, std::less<>> members;
    std::map<std::string, Id, std::less<>> itemsByType;
  };

  /// The object that is being veiled.
  struct Origin {
    Json version;
    std::uint32_t veils = 0;
  };

  void seesMember(const Json& object, std::string_view key) override;
  void seesMembers(const Json& object) override;
  void seesAll(const Json& value) override { requireUnveiled(value); }
  void seesCompared(const Json& left, const Json& right) override;

  Id rootOf(const Viewer& viewer);
  Id add(Sight sight);
  Id show(Id place, std::string_view key);
  Id itemOf(Id list, const std::string& type);
  void showWhole(Id place);
  void showAllIn(const Json& value);
  void showIdentityOf(Id place);
  void showCompared(const Json& left, const Json& right);
  void showUnlessFrom(const Json& value, const Json& version, std::vector<std::string>& path);
  void restartIfLearned(std::uint32_t before);
  Json veil(Id place, const Json& value, Origin& origin);
  Json veilObject(Id root, const Json& object);

  Pool& pool_;
  std::deque<Sight> sights_;

  std::map<Ids<4>, Id> roots_;
  std::set<Id> rootsOfCaches_;
  std::uint32_t learned_ = 0;
  Cache<2, Doc> objects_;
  Cache<3, Doc> answers_;
};

}  // namespace settle::world
