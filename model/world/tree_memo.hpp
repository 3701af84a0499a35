#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "model/world/pool.hpp"

namespace settle::world {

/// The results of a function of up to four ids and of the answers that it gets, as a decision tree over its questions.
template <class Question, class Result>
class TreeMemo {
 public:
  using Asked = std::vector<std::pair<Question, Value>>;

  /// `ask` answers a question. `compute` adds those that it asks to its argument.
  template <class Ask, class Compute>
  const Result& get(const Ids<4>& arguments, Ask ask, Compute compute) {
    const std::uint32_t root = roots_.get(arguments, [&] { return newNode(); });
    std::uint32_t at = root;
    while (const std::optional<Question> question = nodes_[at].question) at = follow(at, ask(*question));
    if (nodes_[at].result != nullptr) return *nodes_[at].result;
    Asked asked;
    const Result& result = results_.emplace_back(compute(asked));
    at = root;
    for (const auto& [question, answer] : asked) {
      nodes_[at].question = question;
      at = follow(at, answer);
    }
    nodes_[at].result = &result;
    return result;
  }

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

 private:
  static constexpr std::uint32_t noNode = ~0U;

  struct Node {
    std::optional<Question> question;
    const Result* result = nullptr;
    /// Consecutive states of a run mostly give the same answers.
    Value lastAnswer{};
    std::uint32_t lastChild = noNode;
  };

  std::uint32_t follow(std::uint32_t parent, Value answer) {
    if (nodes_[parent].lastChild == noNode || nodes_[parent].lastAnswer != answer) {
      const std::uint32_t found = children_.get(ids(parent, answer), [&] { return newNode(); });
      nodes_[parent].lastAnswer = answer;
      nodes_[parent].lastChild = found;
    }
    return nodes_[parent].lastChild;
  }

  std::uint32_t newNode() {
    nodes_.emplace_back();
    return indexOf(nodes_.size() - 1);
  }

  IdMap<4> roots_;
  IdMap<2> children_;
  std::vector<Node> nodes_;
  std::deque<Result> results_;
};

}  // namespace settle::world
