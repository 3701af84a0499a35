#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "model/api/rules.hpp"

namespace settle::api {

inline constexpr std::array containerLists{"initContainers", "containers"};

template <class Change>
void editItems(Json& owner, std::string_view path, Change change) {
  for (std::size_t index = 0; index < owner.at(path).size(); ++index) change(owner.editAt(path).edit(index));
}

template <class Change>
void editContainers(Json& pod, Change change) {
  for (const char* list : containerLists) editItems(pod.edit("spec"), list, change);
}

inline bool hasItemWith(const Json& list, std::string_view field, const Json& value) {
  return std::any_of(list.items().begin(), list.items().end(), [&](const Json& item) { return item[field] == value; });
}

/// The stages of a pod's Strategy.
void admitPod(const Context& context, Object& pod, const Object& old);
void permitPod(const Context& context, Object& pod, const Object& old);
void preparePod(const Context& context, Object& pod, const Object& old);
void preparePodStatus(const Context& context, Object& pod, const Object& old);

}  // namespace settle::api
