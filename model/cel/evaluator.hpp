#pragma once

#include <optional>
#include <vector>

#include "model/cel/context.hpp"
#include "model/cel/program.hpp"
#include "model/cel/syntax.hpp"

namespace settle::cel {

/// Walks a resolved tree. Errors come back as values; only LimitError and the host's own exceptions are thrown.
class Evaluator {
 public:
  Evaluator(Context& context, const Bindings& bindings, std::size_t localCount)
      : context_(context), bindings_(bindings), locals_(localCount) {}

  Value evaluate(const Node& node);

  /// How many times a node that binds variables runs its body over this value. Nothing for a value of the wrong type.
  static std::optional<std::size_t> rounds(const Node& node, const Value& range);
  /// Sets the node's variables for one of those rounds.
  void bind(const Node& node, const Value& range, std::size_t round);
  /// The node's filter or body in that round. It fails if it is not of the type that the node needs.
  Value evaluatePart(const Node& node, const Node& part);
  [[nodiscard]] const Value& local(std::size_t slot) const { return locals_[slot]; }

 private:
  Value compute(const Node& node);
  Value evaluateAs(Type type, const Node& node);
  Value variable(const Node& node);
  Value access(const Node& node);
  std::optional<Value> lookUp(const Node& node, const Value& owner, const Value& key);
  Value collection(const Node& node);
  template <class Operand>
  Value logic(bool decisive, std::size_t count, Operand operand);
  Value alternative(const Node& node);
  Value call(const Node& node);
  Value hostCall(const Node& node);
  Value scope(const Node& node);
  Value gather(const Node& node, const Value& range, std::size_t count);
  Value assemble(const Node& node, std::vector<Entry> results);

  Context& context_;
  const Bindings& bindings_;
  std::vector<Value> locals_;
};

}  // namespace settle::cel
