#include "model/api/kinds/table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

namespace settle::api {
namespace {

using Type = Schema::Type;

constexpr std::array<std::pair<std::string_view, Type>, 10> scalars{{
    {"string", Type::String},
    {"int", Type::Int32},
    {"long", Type::Int64},
    {"bool", Type::Bool},
    {"bytes", Type::Bytes},
    {"intOrString", Type::IntOrString},
    {"quantity", Type::Quantity},
    {"time", Type::Time},
    {"microTime", Type::MicroTime},
    {"any", Type::Any},
}};

constexpr std::array<std::pair<std::string_view, bool Schema::Field::*>, 4> fieldFlags{{
    {"always", &Schema::Field::always},
    {"required", &Schema::Field::required},
    {"gated", &Schema::Field::gated},
    {"unmodelled", &Schema::Field::unmodelled},
}};

/// Applies a word about ownership, merging or uniqueness. Says whether it was one.
bool shapes(Schema& schema, std::string_view word) {
  const std::string argument(word.substr(word.find('=') + 1));
  if (word == "atomic" || word == "set") {
    schema.atomic = word == "atomic";
  } else if (word.starts_with("key=")) {
    schema.atomic = false;
    schema.keys = split(argument, ',');
    schema.merges = true;
    schema.mergeKey = schema.keys.front();
  } else if (word == "merge" || word == "unmerged") {
    schema.merges = word == "merge";
  } else if (word.starts_with("merge=")) {
    schema.merges = true;
    schema.mergeKey = argument;
  } else if (word == "replace") {
    schema.replaces = true;
  } else if (word.starts_with("unique=")) {
    schema.unique = argument;
  } else {
    return false;
  }
  return true;
}

/// Applies a word about the values that a scalar may take. Says whether it was one.
bool bounds(Schema& schema, std::string_view word) {
  if (word.find('|') != std::string_view::npos) {
    schema.choices = split(word.substr(0, word.size() - (word.ends_with('|') ? 1 : 0)), '|');
    return true;
  }
  const std::size_t dots = word.find("..");
  if (dots == std::string_view::npos) return false;
  schema.least = std::stoll(std::string(word.substr(0, dots)));
  if (dots + 2 < word.size()) schema.most = std::stoll(std::string(word.substr(dots + 2)));
  return true;
}

/// All the tables, read once.
class Tables {
 public:
  Tables() {
    for (const auto& [name, type] : scalars) types_[name] = &pool_.emplace_back(Schema{.type = type});
    for (const auto table : {metaTable, storageTable, containerTable, podTable, workloadTable, jobTable, serviceTable,
                             networkTable, configTable, clusterTable, policyTable, limitTable, addOnTable}) {
      read(table());
    }
  }

  [[nodiscard]] const Schema& type(std::string_view name) const {
    const auto found = types_.find(name);
    if (found == types_.end()) throw std::logic_error("the tables have no type " + std::string(name));
    return *found->second;
  }

  [[nodiscard]] const std::vector<BuiltIn>& kinds() const { return kinds_; }

 private:
  void read(const Table& table) {
    rest_ = table.types;
    for (std::string_view name = next(); !name.empty(); name = next()) {
      const std::string_view opening = next();
      Schema& schema = pool_.emplace_back(opening == "=" ? *readField().schema : readStruct(opening == "atomic"));
      for (const Hook& hook : table.hooks) {
        if (hook.type != name) continue;
        if (hook.check != nullptr) schema.check = hook.check;
        if (hook.complete != nullptr) schema.complete = hook.complete;
      }
      types_[name] = &schema;
    }
    for (const Hook& hook : table.hooks) static_cast<void>(type(hook.type));
    kinds_.insert(kinds_.end(), table.kinds.begin(), table.kinds.end());
  }

  std::string_view next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
    const std::string_view word = rest_.substr(0, std::max<std::size_t>(rest_.find_first_of(" \n;"), 1));
    rest_.remove_prefix(word.size());
    return word;
  }

  Schema readStruct(bool atomic) {
    if (atomic) next();
    Schema schema{.type = Type::Struct, .atomic = atomic};
    for (std::string_view names = next(); names != "}"; names = next()) {
      Schema::Field field = readField();
      if (names.starts_with("...")) {
        const auto& inherited = type(names.substr(3)).fields;
        schema.fields.insert(schema.fields.end(), inherited.begin(), inherited.end());
        continue;
      }
      for (std::string& name : split(names, ',')) schema.fields.emplace_back(field).name = std::move(name);
    }
    std::sort(schema.fields.begin(), schema.fields.end(),
              [](const Schema::Field& left, const Schema::Field& right) { return left.name < right.name; });
    return schema;
  }

  Schema::Field readField() {
    Schema::Field field{.schema = &type("string")};
    for (std::string_view word = next(); word != ";"; word = next()) {
      const auto* const flag =
          std::find_if(fieldFlags.begin(), fieldFlags.end(), [&](const auto& each) { return each.first == word; });
      if (flag != fieldFlags.end()) {
        field.*(flag->second) = true;
      } else if (word.starts_with('=')) {
        const bool text = field.schema->type == Type::String;
        field.fallback = text ? Json(word.substr(1)) : Json::parse(word.substr(1));
      } else if (word.find_first_of("|.=") != std::string_view::npos || !readType(field, word)) {
        field.schema = refined(*field.schema, word);
      }
    }
    return field;
  }

  bool readType(Schema::Field& field, std::string_view word) {
    const bool pointer = word.starts_with('*');
    const bool list = word.starts_with("[]");
    const bool map = word.starts_with("{}");
    if (!pointer && !list && !map && !types_.contains(word)) return false;
    field.pointer = pointer;
    field.schema = &type(word.substr(pointer ? 1 : list || map ? 2 : 0));
    if (list || map) {
      field.schema =
          &pool_.emplace_back(Schema{.type = list ? Type::List : Type::Map, .element = field.schema, .atomic = list});
    }
    return true;
  }

  const Schema* refined(const Schema& base, std::string_view word) {
    Schema& schema = pool_.emplace_back(base);
    if (shapes(schema, word)) return &schema;
    if (schema.element != nullptr) {
      schema.element = refined(*schema.element, word);
    } else if (!bounds(schema, word)) {
      throw std::logic_error("the tables have no word " + std::string(word));
    }
    return &schema;
  }

  SchemaPool pool_;
  std::map<std::string_view, const Schema*> types_;
  std::vector<BuiltIn> kinds_;
  std::string_view rest_;
};

const Tables& tables() {
  static const Tables all;
  return all;
}

}  // namespace

const std::vector<BuiltIn>& builtInKinds() { return tables().kinds(); }

const Schema& builtInType(std::string_view name) { return tables().type(name); }

}  // namespace settle::api
