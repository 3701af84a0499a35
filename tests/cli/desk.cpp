#include "tests/cli/desk.hpp"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "app/cli/command_line.hpp"
#include "app/starter/website.hpp"
#include "controllers/bundled.hpp"
#include "model/objects/base64.hpp"
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"

namespace settle::test {
namespace {

namespace fs = std::filesystem;

Error keep(Client& client, const std::string& name, const std::string& value) {
  return createOrUpdate(client, Object("ConfigMap", "default", name), [&](Object& config) {
    config.setAt("data.value", value);
    return Error();
  });
}

Result reconcile(Client& client, const ObjectName& key, const std::string& quirk) {
  const auto [site, err] = client.get("Website", key);
  if (err) return ignoreNotFound(err);
  const std::string& greeting = site.at("spec.greeting").asString();
  if (quirk == "fight") return keep(client, "shared", key.name);
  if (quirk == "deaf") return keep(client, key.name, site.label("tier"));
  if (quirk == "fail") return Error("cannot say " + greeting);
  if (quirk == "lost") return client.get("Gadget", key).error;
  if (quirk == "signal") std::raise(greeting == "term" ? SIGTERM : SIGINT);
  while (quirk == "hang") std::this_thread::sleep_for(std::chrono::seconds(1));
  if (quirk == "noexcept")
    return keep(client, key.name, [&site = site]() noexcept { return site.label("tier") + site.uid(); }());
  if (quirk == "leak") {
    const auto [secret, failed] = client.get("Secret", {key.ns, "login"});
    if (failed) return failed;
    const std::string password = decodeBase64(secret.at("data.password").asString()).value_or("");
    client.log("connecting with " + password);
    if (auto unkept = keep(client, key.name, "db://admin:" + password + "@host")) return unkept;
    return Error("the password " + password + " was refused");
  }
  if (greeting == "never") return client.remove(site);
  return keep(client, key.name, greeting);
}

Operator quirky(const Json& options) {
  const std::string& quirk = options["quirk"].asString();
  Builder builder("quirky");
  builder.forKind("Website", quirk == "deaf" ? Predicate(generationChanged) : Predicate());
  if (quirk == "fight") {
    builder.watches("ConfigMap", [](const Object&, EventContext&) {
      return std::vector<ObjectName>{{"default", "home"}, {"default", "shop"}};
    });
  }
  return builder.complete([quirk](Client& client, const ObjectName& key) { return reconcile(client, key, quirk); });
}

}  // namespace

Registry testRegistry() {
  Registry registry = bundledControllers();
  registry.add(websiteOperator());
  registry.add({"quirky", "Goes wrong on request.", {{"quirk", "none", "How."}}, quirky});
  return registry;
}

Desk::Desk() : folder_(fs::temp_directory_path() / ("settle test " + std::to_string(std::random_device()()))) {
  fs::create_directories(folder_);
}

Desk::~Desk() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Ran Desk::run(std::vector<std::string> arguments, const std::string& input) {
  std::istringstream in(input);
  std::ostringstream out;
  std::ostringstream err;
  const Console console{in,
                        out,
                        err,
                        terminal,
                        terminal,
                        [&](const char* name) { return environment[name]; },
                        [&] { return &interrupt; }};
  const int exit = runCommandLine(std::move(arguments), testRegistry(), console);
  UNSCOPED_INFO(out.str() << err.str());
  return {exit, out.str(), err.str()};
}

std::string Desk::write(const std::string& name, const std::string& content) {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name) << content;
  return path(name);
}

std::string Desk::read(const std::string& name) const {
  const std::ifstream in(folder_ / name);
  REQUIRE(in.good());
  std::ostringstream content;
  content << in.rdbuf();
  return content.str();
}

std::vector<std::string> Desk::files(const std::string& name) const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(folder_ / name)) {
    if (!entry.is_directory()) names.push_back(fs::relative(entry.path(), folder_ / name).string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string Desk::quirky(const std::string& quirk, const std::string& more) {
  fs::copy_file("app/starter/scenarios/crd.yaml", folder_ / "crd.yaml", fs::copy_options::skip_existing);
  return write(quirk + ".yaml", "controllers: [{use: quirky, with: {quirk: " + quirk + R"(}}]
objects:
  - crd.yaml
  - {apiVersion: example.com/v1, kind: Website, metadata: {name: home}, spec: {greeting: hello}}
)" + more);
}

void checkInOrder(const std::string& text, const std::vector<std::string>& parts) {
  std::size_t at = 0;
  for (const std::string& part : parts) {
    INFO("'" << part << "' should come next in:\n" << text);
    at = text.find(part, at);
    REQUIRE(at != std::string::npos);
    at += part.size();
  }
}

}  // namespace settle::test
