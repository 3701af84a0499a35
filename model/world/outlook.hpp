#pragma once

#include <cstdint>
#include <map>

#include "model/world/layout.hpp"

namespace settle::world {

/// What runs can still write. An *epoch* counts the end of the bring-up and the edits made, so it never falls. Whatever
/// no run has been seen to write in an epoch or later is taken to stay as it is; a write that belies it throws Refined.
class Outlook {
 public:
  using Epoch = std::uint32_t;

  void noteWrite(Epoch epoch, Collection collection, KeyId object, bool creates);

  bool mayBeCreated(Epoch from, Collection collection, KeyId object);
  /// Or be removed.
  bool mayChange(Epoch from, Collection collection, KeyId object);
  bool mayBeWritten(Epoch from, Collection collection);

 private:
  struct Horizon {
    void note(Epoch epoch);
    bool reaches(Epoch from);

    /// The first epoch after the last write.
    Epoch end = 0;
    /// The earliest that was taken to be after it.
    Epoch reliedOn = ~Epoch{0};
  };
  struct Writes {
    Horizon any;
    std::map<KeyId, Horizon> creations;
    std::map<KeyId, Horizon> changes;
    unsigned objects = 0;
  };

  std::map<Collection, Writes> writes_;
};

}  // namespace settle::world
