#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/objects/onlooker.hpp"
#include "model/world/layout.hpp"
#include "model/world/maps.hpp"

namespace settle::world {

class Draft;
struct Context;

/// Symmetry between pods with generated names. While nothing can tell those names apart, the pods take them in the
/// order of their contents, so states that differ only in which pod has which name are one.
class Lookalikes final : public Onlooker {
 public:
  explicit Lookalikes(Context& context);

  // Each of these may end the renaming of some pods, and throws Refined if states have relied on it.

  /// Somebody may treat objects of this kind by their names, or by their order.
  void singleOut(std::string_view kind);
  void giveUp() { keep(Families().set()); }
  /// Somebody asks for the object by its name.
  void noteNamed(const Key& key);
  /// An object gets a generated name.
  void noteSuffix(const Key& created, const StandIn& suffix);
  /// An object is stored with this content.
  void noteContent(KeyId key, Doc content);

  /// For what an expression looks at. Null if no look can make a difference.
  Onlooker* onlooker();
  void seesMember(const Json& object, std::string_view key) override;
  void seesMembers(const Json& object) override;
  void seesAll(const Json& value) override;
  void seesCompared(const Json& left, const Json& right) override;

  /// Whether a write to the object may make pods change their names.
  bool concerns(KeyId key);
  /// For the end of such a step.
  void arrange(Draft& draft);
  /// The same as a write, for a state outside a step.
  checker::Write arranging();
  [[nodiscard]] bool hasRenamed() const { return (renamed_ & ~kept_).any(); }

  /// While this is set, steps leave the names as they are.
  bool paused = false;

 private:
  /// Of name suffixes.
  using Families = std::bitset<StandIn::suffixFamilies>;

  void keep(Families families);
  static Families familiesIn(const Json& name);
  Part pods();
  Op arrangeOp();
  /// None unless it is a pod of the main store whose name ends in one.
  std::optional<StandIn> suffixOf(KeyId key);
  Entry renamed(Entry pod, const StandIn& suffix);
  void putInOrder(Table& pods);

  Context& context_;
  /// Those whose pods keep their names.
  Families kept_;
  Families renamed_;
  /// A new one whenever its earlier results are void.
  std::optional<Op> arrange_;
  Cache<1, std::optional<StandIn>> suffixes_;
  Cache<3, Entry> renamedPods_;
  Cache<2, std::string> likenesses_;
};

}  // namespace settle::world
