#include "model/world/details.hpp"

namespace settle::world {

void Details::noteWrite(Detail detail, KeyId about, Collection collection) {
  constexpr unsigned many = 24;
  if (!kept_.insert({indexOf(detail), indexOf(about)}).second) return;
  if (++written_[collection] == many) require(Detail::ManyWritten, collection);
  if (reliedOn_.contains(ids(detail, about))) throw Refined{};
}

}  // namespace settle::world
