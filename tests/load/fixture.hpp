#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "app/load/load.hpp"

namespace settle::test {

inline constexpr const char* widgetCrd = R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.io}
spec:
  group: example.io
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
)";

/// A folder of files that holds crd.yaml, and two operators: `widget`, and `pair` with two controllers.
class Folder {
 public:
  Folder() {
    std::string pattern = std::filesystem::temp_directory_path() / "settle tëst XXXXXX";
    path_ = mkdtemp(pattern.data());
    write("crd.yaml", widgetCrd);
    registry_.add({"widget",
                   "",
                   {{"retry", false}, {"mode", "on", "", {"on", "off"}}, {"ratio", 0.5}, {"size", 1}},
                   [this](const Json& values) {
                     optionsSeen_ = values;
                     return Operator{{{.name = "inner"}}};
                   }});
    registry_.add({"pair", "", {}, [](const Json&) { return Operator{{{.name = "left"}, {.name = "right"}}}; }});
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path write(const std::string& name, const std::string& text) {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << text;
    return path_ / name;
  }

  LoadedScenario load(const std::string& text, LoadOptions options = {}) {
    options.registry = &registry_;
    return loadScenario(write("s.yaml", text), options);
  }

  Scenario scenario(const std::string& text, const std::vector<std::string>& sets = {}) {
    return load(text, {.sets = sets}).cases.at(0).scenario;
  }

  /// The message of the error, without the folder's path.
  std::string error(const std::string& text, const LoadOptions& options = {}) {
    try {
      load(text, options);
    } catch (const InputError& error) {
      const std::string message = error.what();
      return message.starts_with(path_.string()) ? message.substr(path_.string().size() + 1) : message;
    }
    return "no error";
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const Registry& registry() const { return registry_; }
  [[nodiscard]] const Json& optionsSeen() const { return optionsSeen_; }

 private:
  std::filesystem::path path_;
  Registry registry_;
  Json optionsSeen_;
};

/// The scenario's initial objects, each with the uid "uid-NAME".
class InitialView final : public api::View {
 public:
  explicit InitialView(const Scenario& scenario) : scenario_(scenario) {}

  [[nodiscard]] const std::vector<api::Store>& stores() const override { return scenario_.stores; }
  Object get(const Key& key) override {
    const auto found = std::ranges::find(scenario_.objects, key, &InitialObject::key);
    return found == scenario_.objects.end() ? Json() : Json(found->manifest).setAt("metadata.uid", "uid-" + key.name);
  }
  std::vector<Object> list(const std::string& store, const std::string& kind, api::Projection /*unused*/) override {
    std::vector<Object> objects;
    for (const InitialObject& object : scenario_.objects) {
      if (object.key.store == store && object.key.kind == kind) objects.push_back(get(object.key));
    }
    return objects;
  }
  std::string timestamp(const std::string& /*kind*/) override { return "2030-01-01T00:00:00Z"; }

 private:
  const Scenario& scenario_;
};

/// Each object as "store:Kind/name", with blanks between.
inline std::string keysOf(const Scenario& scenario) {
  std::string text;
  for (const InitialObject& object : scenario.objects) {
    text += (text.empty() ? "" : " ") + object.key.store + ":" + object.key.text();
  }
  return text;
}

}  // namespace settle::test
