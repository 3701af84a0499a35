#include "app/serve/presenter.hpp"

#include <algorithm>

#include "model/api/schema.hpp"

namespace settle::live {
namespace {

Json metaObject(std::string_view kind, const Json& metadata) {
  return Json::object({{"apiVersion", "meta.k8s.io/v1"}, {"kind", kind}, {"metadata", metadata}});
}

Json metadataOf(const Json& object) { return metaObject("PartialObjectMetadata", object["metadata"]); }

}  // namespace

Presenter::Presenter(const Target& target, const HttpRequest& http)
    : custom_(target.kind->custom), includeObject_(http.parameter("includeObject")) {
  for (const std::string& choice : api::split(http.accept, ',')) {
    const auto has = [&](std::string_view part) { return choice.find(part) != std::string::npos; };
    if ((!has("application/json") && !has("/*")) || has("v=v1beta1")) continue;
    if (has("as=PartialObjectMetadata")) form_ = Form::Metadata;
    if (has("as=Table")) {
      if (target.request.subresource == "scale") continue;
      form_ = Form::Table;
      columns_ = columnsOf(target);
    }
    return;
  }
  if (!http.accept.empty()) throw Rejection(406, "NotAcceptable", "only application/json is served");
}

Json Presenter::one(const Object& object) const {
  if (form_ == Form::Table) {
    return table(Json::array({object}).items(), Json::object({{"resourceVersion", object.resourceVersion()}}));
  }
  return form_ == Form::Metadata ? metadataOf(object) : Json(object);
}

Json Presenter::list(Json list) const {
  if (form_ == Form::Table) return table(list["items"].items(), list["metadata"]);
  if (form_ == Form::Whole && custom_) return list;
  std::vector<Json> items;
  for (Json item : list["items"].items()) {
    // The items of a built-in kind's list do not repeat its type.
    items.push_back(form_ == Form::Metadata ? metadataOf(item) : item.erase("apiVersion").erase("kind"));
  }
  if (form_ == Form::Metadata) list = metaObject("PartialObjectMetadataList", list["metadata"]);
  return list.set("items", Json::arrayOf(std::move(items)));
}

Json Presenter::table(std::span<const Json> objects, const Json& metadata) const {
  Json definitions;
  for (const Column& column : columns_) {
    definitions.push(Json::object({{"name", column.name},
                                   {"type", column.type},
                                   {"format", definitions.empty() ? "name" : ""},
                                   {"description", ""},
                                   {"priority", column.priority}}));
  }
  Json rows = Json::array();
  for (const Json& object : objects) {
    Json row;
    for (const Column& column : columns_) row.edit("cells").push(column.cell(object));
    if (includeObject_ != "None") row.set("object", includeObject_ == "Object" ? object : metadataOf(object));
    rows.push(std::move(row));
  }
  return metaObject("Table", metadata).set("columnDefinitions", definitions).set("rows", std::move(rows));
}

}  // namespace settle::live
