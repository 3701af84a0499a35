#include "model/api/query.hpp"

#include <map>
#include <string>

#include "tests/support/catch.hpp"

namespace settle::api {
namespace {

class FixedView : public View {
 public:
  FixedView() {
    add({mainStore, "Pod", "default", "a"})
        .setAt("status.conditions", Json::parse(R"([{"type": "Ready", "status": "True"}])"));
    add({mainStore, "Pod", "db", "b"});
    add({"zk", "Znode", "", "/brokers/1"});
    add({"edge", "Pod", "default", "far"});
  }

  [[nodiscard]] const std::vector<Store>& stores() const override { return stores_; }
  Object get(const Key& key) override { return objects_.contains(key) ? objects_.at(key) : Object(); }
  std::vector<Object> list(const std::string& store, const std::string& kind, Projection /*projection*/) override {
    std::vector<Object> found;
    for (const auto& [key, object] : objects_) {
      if (key.store == store && key.kind == kind) found.push_back(object);
    }
    return found;
  }
  std::string timestamp(const std::string& /*kind*/) override { return {}; }

 private:
  Object& add(const Key& key) { return objects_[key] = Object(key.kind, key.ns, key.name); }

  std::vector<Store> stores_{
      {mainStore, Catalog::cluster()}, {"zk", Catalog::outside({"Znode"}, false)}, {"edge", Catalog::cluster()}};
  std::map<Key, Object> objects_;
};

bool test(const std::string& source, const std::string& home = mainStore) {
  FixedView view;
  return Query(source, {"s.yaml", 7}, {"self"}, view.stores()).test(view, Json::object({{"self", "Nod"}}), home);
}

TEST_CASE("queries read every store") {
  CHECK(test("objects('Pod').map(p, p.metadata.name) == ['b', 'a']"));
  CHECK(test("exists('Pod', 'a') && exists('Pod', 'db/b') && !exists('Pod', 'b') && !exists('Pod', '')"));
  CHECK(test("object('Znode', '/brokers/1').kind == 'Znode' && exists('edge:Pod', 'far')"));
  CHECK(test("exists('Pod', 'far') && exists('main:Pod', 'a')", "edge"));
  CHECK(test("condition(object('Pod', 'a'), 'Ready').status == 'True'"));
  CHECK(
      test("condition(object('Pod', 'db/b'), 'Ready') == {'type': 'Ready', 'status': 'Unknown', 'reason': '', "
           "'message': ''}"));
  CHECK(test("object('Pod', 'gone').spec.ok || true"));
  CHECK(test("!isDown('edge')"));
  CHECK_THROWS_AS(test("true || isDown('egde')"), InputError);
}

TEST_CASE("a query's errors give the file, the cause and the place") {
  CHECK_THROWS_WITH(test("true && object('Pod', 'db/c').ok"),
                    "s.yaml:7: there is no Pod/db/c\n"
                    "    true && object('Pod', 'db/c').ok\n"
                    "            ^^^^^^");
  CHECK_THROWS_WITH(
      test("true || objects('pods') == []"),
      "s.yaml:7: unknown kind 'pods': it is not modelled, and no CRD or store of the scenario defines it; "
      "did you mean 'Pod'?\n"
      "    true || objects('pods') == []\n"
      "                    ^^^^^^");
  CHECK_THROWS_WITH(test("self"),
                    "s.yaml:7: the expression must be true or false, but is a string\n    self\n    ^^^^");
  CHECK_THROWS_AS(test("exists(self, 'a')"), InputError);
  CHECK_THROWS_AS(test("lists.range(9000).all(n, lists.range(9000) != [])"), QueryLimitError);
}

}  // namespace
}  // namespace settle::api
