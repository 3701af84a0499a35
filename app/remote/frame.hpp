#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/objects/json.hpp"

/// Real code cannot be asked what it does with a time, a version or a random number. So it runs in several frames,
/// which give the stand-ins of one history different real values. What it does alike in all of them is its transition.
namespace settle::remote {

/// A time's ordinal. `unorderedTime` has 0, and so is the oldest.
using Moment = std::uint32_t;

/// What is known of how many seconds ago a stored time was, when the reconcile began.
struct AgeBounds {
  std::int64_t least = 1;
  std::optional<std::int64_t> most;
};
using Past = std::map<Moment, AgeBounds>;
using Ages = std::map<Moment, std::int64_t>;

/// All that a frame is free to pick.
struct Setting {
  /// Stored times are as old as their bounds allow, instead of as young.
  bool old = false;
  /// The clock starts decades later.
  bool later = false;
  /// Versions, generations and uids have other numbers.
  bool shifted = false;
  /// For random values that no Call::Type::Seed has fixed.
  std::uint64_t seed = 0;
  /// One time that is at least so old.
  std::optional<std::pair<Moment, std::int64_t>> aged;

  /// In seconds since 1970.
  [[nodiscard]] std::int64_t origin() const;
  /// Later times are younger, by a second at least.
  [[nodiscard]] Ages ages(const Past& past) const;
};

struct Frame {
  Setting setting;
  std::map<Moment, std::int64_t> seconds;

  /// With real times. Versions keep their numbers, as in a Conduct.
  [[nodiscard]] Json withTimes(const Json& value) const;
  /// As the operator is to see it.
  [[nodiscard]] Json realise(const Json& value) const;
  /// Frames with the same signature do the same to a value with these moments.
  [[nodiscard]] std::vector<std::int64_t> signature(const std::vector<Moment>& moments) const;
};

/// What the operator did at a stop, with the times of its frame.
struct Conduct {
  /// Without what may differ freely: the text of an error, the length of a delay.
  Json call;
  /// The real times in `call`, in the order of a walk.
  std::vector<std::int64_t> times;
  Json whole;

  /// Takes back the frame's shift, and the fractions of its seconds.
  static Conduct of(const Json& call, bool shifted);
};

struct Outcome {
  const Conduct* conduct = nullptr;
  std::int64_t clock = 0;
  Frame frame;
};

/// A "now" that a call is the first to send. It is the call's time at `index`, less `offset` seconds.
struct Now {
  Moment moment = 0;
  std::size_t index = 0;
  std::int64_t offset = 0;
};

struct Unified {
  Json call;
  std::vector<Now> nows;
};

/// The one call, in stand-ins, that both outcomes are; none if they differ in more than their frames explain. A time
/// that lies some seconds from a stand-in keeps that offset in its fraction. New nows come after `latest`.
std::optional<Unified> unify(const Outcome& first, const Outcome& second, Moment latest);

/// Those in the value, sorted.
std::vector<Moment> momentsOf(const Json& value);
std::string textOf(Moment moment);

}  // namespace settle::remote
