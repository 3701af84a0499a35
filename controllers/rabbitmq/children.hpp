#pragma once

#include <string>
#include <vector>

#include "model/runtime/registry.hpp"

/// Anvil's RabbitMQ controller follows the official operator, so both make the same objects.
namespace settle::rabbitmq {

struct ChildOptions {
  /// What follows the cluster's name in the client Service's.
  std::string clientSuffix;
  /// Whether to make more than the two Services and the StatefulSet.
  bool all = true;

  static ChildOptions from(const Json& with);
  /// The given options, after those that `from` reads.
  static std::vector<OperatorType::Option> describedWith(const std::vector<OperatorType::Option>& others);
};

/// In the order in which they are reconciled. The StatefulSet is the last.
std::vector<Object> childrenOf(const Object& cluster, const ChildOptions& options);

/// Copies what the controller manages from the desired child to the one that it found.
void copyManagedFields(Object& found, const Object& desired);

OperatorType anvilController();
OperatorType clusterOperator();

}  // namespace settle::rabbitmq
