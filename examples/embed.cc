// Sandur inside a C++20 program.
//   ./dev build example_embed && build/bin/example_embed "$(mktemp -d)"

#include <sandur/schema_builder.h>
#include <sandur/session.h>

#include <iostream>

namespace {

void Run(const std::string& warehouse) {
  sandur::Session session({.warehouse = warehouse});

  sandur::SchemaBuilder schema;
  schema.Add({.name = "id", .type = "bigint", .nullable = false})
      .Add({.name = "name", .type = "string", .comment = "as the customer spells it"});
  session.Write(schema.EmptyStream(), sandur::WriteTarget::Table("customers"),
                sandur::WriteMode::kErrorIfExists, {.format = "delta"});

  // A parameter is always a value, whatever it holds.
  session.Sql("INSERT INTO customers VALUES (1, ?), (2, ?)", {.positional = {"Ada", "O'Neil"}});
  const sandur::Result update = session.Sql(
      "UPDATE customers SET name = upper(name) WHERE id = :id", {.named = {{"id", int64_t{2}}}});
  std::cout << "Updated " << update.summary()->rows_updated << " row in version "
            << *update.summary()->version << "\n";

  // Rows come and go as Arrow C streams, which any Arrow library can make and read.
  session.Write(session.Sql("SELECT * FROM customers").TakeRows(),
                sandur::WriteTarget::Table("archive"), sandur::WriteMode::kAppend,
                {.format = "iceberg"});
  session.Sql("SELECT * FROM archive ORDER BY id").Print(std::cout, sandur::OutputFormat::kCsv);

  try {
    session.Sql("INSERT INTO customers VALUES (NULL, 'Nobody')");
  } catch (const sandur::Error& error) {
    if (error.code() != sandur::errc::kNotNullConstraintViolation) throw;
    std::cout << "A customer without an id was refused\n";
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: example_embed WAREHOUSE\n";
    return 2;
  }
  try {
    Run(argv[1]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
