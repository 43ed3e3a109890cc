#include "iceberg/table_shape.hpp"

#include <algorithm>

#include "floodmark/strings.hpp"
#include "iceberg/expiry.hpp"
#include "iceberg/partition_option.hpp"
#include "lake/decimal_sink.hpp"

namespace floodmark::iceberg {
namespace {

constexpr const char* kDraftProperty = "floodmark.draft";

// Most engines find a column in any letter case, and then fail on the whole table.
void refuse_names_alike(const Schema& columns, const std::string& table) {
  std::map<std::string, std::string> seen;
  for (const Column& column : columns) {
    const auto [other, is_new] = seen.emplace(to_lower(column.name), column.name);
    if (is_new) continue;
    throw Error(ErrorClass::configuration,
                "the columns " + enclose(other->second) + " and " + enclose(column.name) + " of " +
                    table + " would differ only in letter case",
                "Rename one with columns." + enclose(column.name) + " = { name = \"...\" }.");
  }
}

// The id under which `known` has a value, or else the next free one, under which it then has it.
// A catalog does the same with a schema or a partition spec that is added.
template <typename IsSame>
std::pair<int, bool> find_or_add(std::map<int, Json>& known, const Json& value, IsSame is_same) {
  for (const auto& [id, other] : known) {
    if (is_same(other)) return {id, false};
  }
  const int id = known.empty() ? 0 : known.rbegin()->first + 1;
  known[id] = value;
  return {id, true};
}

// Changes a copy of a table's metadata, and notes the updates that make the catalog do the same.
class Reshaping {
 public:
  explicit Reshaping(const Metadata& before)
      : before_(&before), after_(before), fields_(before.schemas.at(before.schema_id)["fields"]) {}

  // Leaves only these columns. One keeps its id if its earlier files could still be read.
  void start_over(const Schema& columns) {
    const Json old = std::exchange(fields_, Json::array());
    for (const Column& column : columns) {
      const auto same = std::ranges::find(before_->fields, column.name,
                                          [](const Field& field) { return field.column.name; });
      if (same == before_->fields.end() ||
          !is_promotion(same->iceberg_type, iceberg_type_of(column.type))) {
        add(column);
        continue;
      }
      fields_.push_back(old[same - before_->fields.begin()]);
      fields_.back()["required"] = false;
      set_type(fields_.back(), column);
    }
  }

  void add(const Column& column) {
    fields_.push_back(
        {{"id", ++after_.last_column_id}, {"name", column.name}, {"required", false}});
    set_type(fields_.back(), column);
  }

  bool has(const std::string& name) const { return place_of(name).has_value(); }
  void rename(const std::string& from, const std::string& to) { field(from)["name"] = to; }

  void make_optional(const std::string& name) { field(name)["required"] = false; }

  void widen(const Column& wider) {
    Json& json = field(wider.name);
    const Field present = Field::from(json, after_.properties);
    // A column of another kind than the job's stays as it is, and each value is fitted to it.
    const bool is_ours_to_change =
        wider.native_type == kInferredType || wider.native_type == lake::kChosenDecimal;
    if (!present.is_primitive || present.column.type.holds(wider.type) ||
        !(is_ours_to_change || wider.type.holds(present.column.type))) {
      return;
    }
    if (!is_promotion(present.iceberg_type, iceberg_type_of(wider.type))) {
      json["id"] = ++after_.last_column_id;
      former_ids_[after_.last_column_id] = present.id;
    }
    set_type(json, wider);
  }

  // After the last change to the columns.
  void set_schema() {
    const Json& old = before_->schemas.at(before_->schema_id);
    if (fields_ != old.at("fields")) {
      Json schema{{"type", "struct"}, {"fields", fields_}};
      schema["identifier-field-ids"] = identifiers_among(old.value("identifier-field-ids", Json()));
      const auto [id, is_new] = find_or_add(after_.schemas, schema, [&](const Json& other) {
        return other.at("fields") == fields_ &&
               other.value("identifier-field-ids", Json::array()) == schema["identifier-field-ids"];
      });
      after_.schemas[id]["schema-id"] = after_.schema_id = id;
      if (is_new) {
        update("add-schema",
               {{"schema", after_.schemas[id]}, {"last-column-id", after_.last_column_id}});
      }
      update("set-current-schema", {{"schema-id", is_new ? -1 : id}});
    }
    after_.interpret();
  }

  // After set_schema().
  void set_partitions(const Names& partition_by) {
    const Json fields = partition_fields(partition_by, after_);
    const auto [id, is_new] =
        find_or_add(after_.spec_fields, fields, [&](const Json& other) { return other == fields; });
    if (is_new) update("add-spec", {{"spec", {{"spec-id", id}, {"fields", fields}}}});
    if (id != std::exchange(after_.spec_id, id)) {
      update("set-default-spec", {{"spec-id", is_new ? -1 : id}});
    }
    after_.interpret();
  }

  // Other engines cannot use a table once a column of its partitions is gone, even of earlier ones.
  void require_partition_columns() const {
    for (const auto& [spec_id, parts] : after_.spec_fields) {
      for (const Json& part : parts) {
        const int id = part.at("source-id").get<int>();
        const auto source = std::ranges::find(before_->fields, id, &Field::id);
        if (source == before_->fields.end() ||
            std::ranges::count(after_.fields, id, &Field::id) > 0)
          continue;
        const std::string column = enclose(source->column.name);
        throw Error(
            ErrorClass::configuration,
            after_.name + (spec_id == after_.spec_id ? " is" : " was once") + " partitioned by " +
                column + ", so it must keep that column as " + source->iceberg_type,
            "Keep that type with columns." + column + ".type, or let the job write a new table.");
      }
    }
  }

  void remove_property(const std::string& key) { after_.properties.erase(key); }
  const Metadata& metadata() const { return after_; }

  TableShape finish() {
    Properties set;
    Names removed;
    for (const auto& [key, value] : after_.properties) {
      if (before_->property(key) != value) set[key] = value;
    }
    for (const auto& [key, value] : before_->properties) {
      if (!after_.properties.contains(key)) removed.push_back(key);
    }
    if (!set.empty()) update("set-properties", {{"updates", set}});
    if (!removed.empty()) update("remove-properties", {{"removals", removed}});
    for (Field& field : after_.fields) {
      if (former_ids_.contains(field.id)) field.former_id = former_ids_[field.id];
    }
    return {std::make_shared<Metadata>(std::move(after_)), std::move(updates_),
            !former_ids_.empty()};
  }

 private:
  Names names() const {
    Names names;
    for (const Json& field : fields_) names.push_back(field.at("name").get<std::string>());
    return names;
  }
  std::optional<size_t> place_of(const std::string& name) const { return find_name(names(), name); }

  Json& field(const std::string& name) {
    if (const auto place = place_of(name)) return fields_[*place];
    throw Error(ErrorClass::configuration, after_.name + " has no column " + enclose(name),
                suggest_name(names(), name));
  }

  void set_type(Json& field, const Column& column) {
    const std::string type = iceberg_type_of(column.type);
    // Catalogs differ in the spaces that they put into a decimal.
    const std::string old = field.value("type", "");
    if (!is_promotion(old, type) || !is_promotion(type, old)) field["type"] = type;
    const std::string key = type_note_key(field.at("id").get<int>());
    after_.properties[key] = type_note(column);
    if (after_.properties[key].empty()) after_.properties.erase(key);
  }

  // Iceberg allows only required fields to identify a row.
  Json identifiers_among(const Json& ids) const {
    const auto still_holds = [&](const Json& id) {
      return std::ranges::any_of(fields_, [&](const Json& field) {
        return field.at("id") == id && field.value("required", false);
      });
    };
    return ids.is_array() && std::ranges::all_of(ids, still_holds) ? ids : Json::array();
  }

  void update(const char* action, Json members) {
    members["action"] = action;
    updates_.push_back(std::move(members));
  }

  const Metadata* before_;
  Metadata after_;
  Json fields_;  // of the schema to be
  std::map<int, int> former_ids_;
  Json updates_ = Json::array();
};

void follow_job_columns(Reshaping& table, const WriteRequest& request, const SinkOptions& options) {
  const Schema added = select_columns(request.columns, request.added_columns, "the job");
  for (const auto& [from, to] : options.renamed_columns) {
    const auto place = find_name(names_of(added), to);
    if (!place || table.has(to) || !table.has(from) || find_name(names_of(request.columns), from)) {
      continue;
    }
    table.rename(from, added[*place].name);
    table.widen(added[*place]);
  }
  for (const Column& wider : select_columns(request.columns, request.widened_columns, "the job")) {
    table.widen(wider);
  }
  for (const Column& column : added) {
    if (!table.has(column.name)) table.add(column);
  }
  for (const std::string& name : request.dropped_columns) {
    if (table.has(name)) table.make_optional(name);
  }
}

}  // namespace

Json draft_request(const Schema& columns, const SinkOptions& options, const std::string& name) {
  refuse_names_alike(columns, name);
  const Metadata nothing{.name = name,
                         .last_partition_id = kBeforeFirstPartitionId,
                         .schemas = {{0, {{"fields", Json::array()}}}}};
  Reshaping table(nothing);
  table.start_over(columns);
  table.set_schema();
  const Metadata& draft = table.metadata();

  Properties properties = options.table_properties;
  properties.insert({{kDraftProperty, "true"},
                     {kMostSnapshotsProperty, "100"},
                     {"write.metadata.delete-after-commit.enabled", "true"}});
  for (const std::string command : {"delete", "update", "merge"}) {
    if (options.position_deletes) properties.emplace("write." + command + ".mode", "merge-on-read");
  }
  const Json partitions = partition_fields(columns.empty() ? Names() : options.partition_by, draft);
  return {{"schema",
           {{"type", "struct"},
            {"schema-id", 0},
            {"fields", draft.schemas.at(draft.schema_id).at("fields")}}},
          {"partition-spec", {{"spec-id", 0}, {"fields", partitions}}},
          {"properties", properties}};
}

bool is_draft(const Table& table) {
  return table.metadata().properties.contains(kDraftProperty) && !table.has_data_files();
}

TableShape shape_table(const Table& table, const WriteRequest& request,
                       const SinkOptions& options) {
  if (request.columns.empty()) return {table.view().metadata};
  refuse_names_alike(request.columns, table.name());
  Reshaping shape(table.metadata());
  const bool is_new = is_draft(table);
  if (is_new || request.recreates) {
    shape.start_over(request.columns);
  } else {
    follow_job_columns(shape, request, options);
  }
  shape.set_schema();
  if (is_new || (request.recreates && !options.partition_by.empty())) {
    shape.set_partitions(options.partition_by);
  }
  shape.require_partition_columns();
  shape.remove_property(kDraftProperty);
  return shape.finish();
}

}  // namespace floodmark::iceberg
