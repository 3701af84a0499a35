#include "model/world/outlook.hpp"

#include <algorithm>
#include <utility>

#include "model/world/details.hpp"

namespace settle::world {
namespace {

/// Runs that write more objects of one kind, as when a counter names them, must not start over for each.
constexpr unsigned mostObjectsApart = 24;

}  // namespace

void Outlook::Horizon::note(Epoch epoch) {
  end = std::max(end, epoch + 1);
  if (reliedOn >= end) return;
  reliedOn = end;
  throw Refined{};
}

bool Outlook::Horizon::reaches(Epoch from) {
  if (from >= end) reliedOn = std::min(reliedOn, from);
  return from < end;
}

void Outlook::noteWrite(Epoch epoch, Collection collection, KeyId object, bool creates) {
  Writes& writes = writes_[collection];
  writes.any.note(epoch);
  if (writes.objects >= mostObjectsApart) return;
  Horizon& horizon = (creates ? writes.creations : writes.changes)[object];
  if (horizon.end == 0 && ++writes.objects == mostObjectsApart) throw Refined{};
  horizon.note(epoch);
}

bool Outlook::mayBeCreated(Epoch from, Collection collection, KeyId object) {
  Writes& writes = writes_[collection];
  return (writes.objects >= mostObjectsApart ? writes.any : writes.creations[object]).reaches(from);
}

bool Outlook::mayChange(Epoch from, Collection collection, KeyId object) {
  Writes& writes = writes_[collection];
  return (writes.objects >= mostObjectsApart ? writes.any : writes.changes[object]).reaches(from);
}

bool Outlook::mayBeWritten(Epoch from, Collection collection) { return writes_[collection].any.reaches(from); }

}  // namespace settle::world
