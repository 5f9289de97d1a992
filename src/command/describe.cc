#include <algorithm>

#include "analyzer/types.h"
#include "command/definitions.h"
#include "command/listing.h"
#include "command/table_text.h"
#include "command/view.h"
#include "core/text.h"

namespace sandur::command {
namespace {

Row Line(std::string name, std::string type = "", Value comment = std::string()) {
  return {Value(std::move(name)), Value(std::move(type)), std::move(comment)};
}

Row ColumnLine(std::string name, const Field& field) {
  // Only queries have intervals, and only the analyzer knows their units.
  const std::string type_name =
      analyzer::IsInterval(field.type) ? analyzer::TypeName(field.type) : ToString(field.type);
  return Line(std::move(name), type_name, OrNull(field.comment));
}

Outcome Description(const std::vector<Row>& rows) {
  return Listing({TextColumn("col_name"), TextColumn("data_type"), TextColumn("comment")}, rows);
}

std::vector<Row> ColumnLines(const std::vector<Field>& fields) {
  std::vector<Row> rows;
  rows.reserve(fields.size());
  for (const Field& field : fields) rows.push_back(ColumnLine(field.name, field));
  return rows;
}

void AddPartitioning(const TableDefinition& definition, std::vector<Row>& rows) {
  const std::vector<PartitionField> fields = ActivePartitionFields(definition);
  if (fields.empty()) return;
  const Schema& schema = definition.schema;
  const bool by_columns = std::ranges::all_of(fields, [&](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::kIdentity &&
           schema.Find(field.source_id) != nullptr;
  });
  if (by_columns) {
    rows.insert(rows.end(),
                {Line("# Partition Information"), Line("# col_name", "data_type", "comment")});
    for (const PartitionField& field : fields)
      rows.push_back(ColumnLine(ColumnSql(schema, field.source_id), *schema.Find(field.source_id)));
    return;
  }
  rows.insert(rows.end(), {Line(""), Line("# Partitioning")});
  for (size_t i = 0; i < fields.size(); ++i) {
    rows.push_back(
        Line(Format("Part {}", i), TransformSql(schema, fields[i].source_id, fields[i].transform)));
  }
}

// Spark keeps the owner as a property, but lists it apart from them.
Properties WithoutOwner(Properties properties) {
  properties.erase("owner");
  return properties;
}

void AddDetails(const Target& target, const TableState& table, std::vector<Row>& rows) {
  std::vector<std::string> properties;
  for (const auto& [key, value] : WithoutOwner(ShownProperties(table)))
    properties.push_back(Format("{}={}", key, value));
  rows.insert(rows.end(),
              {Line(""), Line("# Detailed Table Information"), Line("Name", target.Display()),
               Line("Type", target.external ? "EXTERNAL" : "MANAGED")});
  if (table.definition.comment) rows.push_back(Line("Comment", *table.definition.comment));
  rows.insert(rows.end(), {Line("Location", table.location), Line("Provider", table.format)});
  if (const auto owner = GetText(table.definition.properties, "owner"))
    rows.push_back(Line("Owner", *owner));
  rows.push_back(Line("Table Properties", Format("[{}]", Join(properties, ","))));

  std::vector<Row> defaults = {Line(""), Line("# Column Default Values")};
  const size_t heading = defaults.size();
  for (const Field& field : table.definition.schema.fields) {
    if (const std::optional<std::string> sql = DefaultSql(field))
      defaults.push_back(Line(field.name, ToString(field.type), *sql));
  }
  if (defaults.size() > heading) rows.insert(rows.end(), defaults.begin(), defaults.end());
}

Outcome DescribeColumn(const Schema& schema, const sql::Name& name) {
  const Field& field = ResolveColumn(schema, name);
  return Listing({TextColumn("info_name"), TextColumn("info_value")},
                 {{Value("col_name"), Value(Join(PathOf(schema.ChainOf(field.id)), "."))},
                  {Value("data_type"), Value(ToString(field.type))},
                  {Value("comment"), Value(field.comment.value_or("NULL"))}});
}

}  // namespace

Outcome Run(Transaction& transaction, const sql::DescribeTable& statement) {
  if (const ViewPtr view = transaction.workspace().FindView(statement.table.parts)) {
    return statement.column ? DescribeColumn(Schema::Numbered(view->columns), *statement.column)
                            : Description(ColumnLines(view->columns));
  }
  const Target target = FindTarget(transaction.workspace(), statement.table);
  const TableState table = StateOf(transaction, target);
  if (statement.column) return DescribeColumn(table.definition.schema, *statement.column);
  std::vector<Row> rows = ColumnLines(table.definition.schema.fields);
  AddPartitioning(table.definition, rows);
  if (statement.extended) AddDetails(target, table, rows);
  return Description(rows);
}

Outcome Run(Transaction& transaction, const sql::DescribeQuery& statement) {
  return Description(
      ColumnLines(analyzer::AnalyzeQuery(transaction.environment(), *statement.query).output));
}

Outcome Run(Transaction& transaction, const sql::DescribeMapping& statement) {
  const SnapshotPtr table = transaction.Load(statement.table).snapshot;
  using WriteIds = FileConventions::WriteIds;
  const WriteIds stored_ids = table->state().conventions.write_ids;
  std::vector<Row> rows;
  WalkFields(table->schema().fields, [&](const FieldChain& chain) {
    const Field& field = *chain.back();
    const bool in_struct =
        chain.size() == 1 || chain[chain.size() - 2]->type.kind == TypeKind::kStruct;
    const bool has_id =
        stored_ids == WriteIds::kAll || (stored_ids == WriteIds::kStructFields && in_struct);
    rows.push_back({Value(Join(PathOf(chain), ".")), has_id ? Value(int64_t{field.id}) : Value(),
                    Value(field.StoredName()), Value(ToString(field.type)), Value(field.nullable)});
  });
  return Listing(
      {TextColumn("name"), ColumnOfKind("field_id", TypeKind::kInt), TextColumn("physical_name"),
       TextColumn("data_type"), ColumnOfKind("nullable", TypeKind::kBoolean)},
      rows);
}

Outcome Run(Transaction& transaction, const sql::DescribeDetail& statement) {
  const auto [target, snapshot] = transaction.Load(statement.table);
  const TableState& table = snapshot->state();
  const std::vector<DataFile> files = snapshot->PlanFiles(Predicate::Constant(true));
  uint64_t bytes = 0;
  for (const DataFile& file : files) bytes += file.size_bytes;
  std::vector<std::string> partitioning;
  for (const PartitionField& field : ActivePartitionFields(table.definition)) {
    partitioning.push_back(
        field.transform.ToSql(Join(PathOf(snapshot->schema().ChainOf(field.source_id)), ".")));
  }
  const auto timestamp = [](std::optional<int64_t> ms) { return ms ? Value(*ms * 1000) : Value(); };
  const Type text = Type::Of(TypeKind::kString);
  return Listing(
      {TextColumn("format"),
       TextColumn("id"),
       TextColumn("name"),
       TextColumn("description"),
       TextColumn("location"),
       ColumnOfKind("createdAt", TypeKind::kTimestamp),
       ColumnOfKind("lastModified", TypeKind::kTimestamp),
       {.name = "partitionColumns", .type = Type::Array(text)},
       {.name = "clusteringColumns", .type = Type::Array(text)},
       ColumnOfKind("numFiles", TypeKind::kLong),
       ColumnOfKind("sizeInBytes", TypeKind::kLong),
       {.name = "properties", .type = Type::Map(text, text)},
       ColumnOfKind("minReaderVersion", TypeKind::kInt),
       ColumnOfKind("minWriterVersion", TypeKind::kInt),
       {.name = "tableFeatures", .type = Type::Array(text)}},
      {{Value(table.format), Value(table.id), target.name ? Value(target.Display()) : Value(),
        OrNull(table.definition.comment), Value(table.location), timestamp(table.created_ms),
        timestamp(table.modified_ms), partitioning, table.clustering_columns,
        Value(std::ssize(files)), Value(static_cast<int64_t>(bytes)), table.definition.properties,
        Value(int64_t{table.min_reader_version}), Value(int64_t{table.min_writer_version}),
        table.features}});
}

Outcome Run(Transaction& transaction, const sql::ShowColumns& statement) {
  if (const ViewPtr view = transaction.workspace().FindView(statement.table.parts))
    return NameListing("col_name", NamesOf(view->columns));
  const TableState table =
      StateOf(transaction, FindTarget(transaction.workspace(), statement.table));
  return NameListing("col_name", NamesOf(table.definition.schema.fields));
}

Outcome Run(Transaction& transaction, const sql::ShowTableProperties& statement) {
  const Target target = FindTarget(transaction.workspace(), statement.table);
  const Properties properties = ShownProperties(StateOf(transaction, target));
  if (!statement.key) return PropertyListing(WithoutOwner(properties));
  const std::string missing =
      Format("Table {} does not have property: {}", target.Display(), *statement.key);
  return PropertyListing({{*statement.key, GetText(properties, *statement.key).value_or(missing)}});
}

}  // namespace sandur::command
