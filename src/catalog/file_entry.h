#pragma once

#include <string>

#include "catalog/transaction.h"

// Loose files as a row of `sandur_tables`.
namespace sandur::catalog {

TableRow RowOfFiles(const TableName& name, const FileSourceSpec& files);
FileSourceSpec FilesOfRow(const TableRow& row);

}  // namespace sandur::catalog
