#include <algorithm>
#include <set>

#include "command/show_create_table.h"
#include "command/table_text.h"
#include "contract/difference.h"
#include "core/text.h"

namespace sandur::contract {
namespace {

constexpr const char* kDistributionMode = "write.distribution-mode";

bool RestrictsWrites(const std::string& key, const std::string& value) {
  const std::string setting = ToLower(key + "=" + value);
  return setting == "delta.appendonly=true" || setting == "sandur.schema.automerge=false" ||
         setting == "sandur.storeassignmentpolicy=strict";
}

class TableComparer {
 public:
  TableComparer(const TableState& table, const TableDefinition& wanted, const Matches& matches,
                const Contract& contract)
      : table_(table), old_(table.definition), wanted_(wanted), contract_(contract) {
    for (const auto& [field, old] : matches) successors_[old->id] = field->id;
  }

  std::vector<Difference> Compare() && {
    CompareProperties();
    CompareComments();
    CompareChecks();
    ComparePartitioning();
    CompareOrders();
    CompareIdentifiers();
    return std::move(found_);
  }

 private:
  // The id in `wanted_` of one of the table's fields.
  FieldId Successor(FieldId id) const {
    const auto found = successors_.find(id);
    return found == successors_.end() ? kNoFieldId : found->second;
  }

  void CompareProperties() {
    const Properties shown = command::ShownProperties(table_);
    for (const auto& [key, value] : contract_.definition.properties) {
      if (GetText(shown, key) != value && !command::IsBookkeeping(key))
        found_.push_back(SetProperty(key, value));
    }
    for (const std::string& key : contract_.unset_properties) {
      if (!old_.properties.contains(key)) continue;
      found_.push_back({Phase::kProperties,
                        rule::kChangeProperty,
                        Format("the property `{}` is removed", key),
                        {Format("UNSET TBLPROPERTIES ({})", QuoteString(key))}});
    }
  }

  void CompareComments() {
    const std::string comment = wanted_.comment.value_or("");
    if (comment == old_.comment.value_or("")) return;
    found_.push_back(
        {Phase::kProperties,
         rule::kChangeComment,
         comment.empty() ? "the table loses its comment" : "the table gets a new comment",
         {comment.empty() ? "UNSET TBLPROPERTIES ('comment')"
                          : Format("SET TBLPROPERTIES ('comment' = {})", QuoteString(comment))}});
  }

  // A constraint holds the names and types of its columns fixed.
  bool BlocksChanges(const CheckConstraint& check) const {
    try {
      return std::ranges::any_of(
          analyzer::ReferencedFields(old_.schema, check.sql), [&](FieldId id) {
            const Field* field = wanted_.schema.Find(Successor(id));
            const Field& old = *old_.schema.Find(id);
            return field == nullptr || !EqualsIgnoreCase(field->name, old.name) ||
                   !SameType(field->type, old.type);
          });
    } catch (const Error&) {
      return false;  // Another engine's function. If it does block a change, staging says so.
    }
  }

  void AddCheck(Rule rule, const CheckConstraint& check, bool named, std::string message) {
    found_.push_back({.phase = Phase::kTighten,
                      .rule = rule,
                      .message = std::move(message),
                      .actions = {Format(
                          "ADD {}CHECK ({})",
                          named ? Format("CONSTRAINT {} ", QuoteName(check.name)) : "", check.sql)},
                      .item = check.name});
  }

  void DropCheck(Rule rule, const CheckConstraint& check, std::string_view fate) {
    found_.push_back({.phase = Phase::kRelease,
                      .rule = rule,
                      .message = Format("the constraint `{}` ({}) {}", check.name, check.sql, fate),
                      .actions = {"DROP CONSTRAINT " + QuoteName(check.name)},
                      .item = check.name});
  }

  void CompareChecks() {
    std::vector<CheckConstraint> rest = old_.checks;
    std::vector<CheckConstraint> checks = contract_.definition.checks;
    // Those with names choose first, and are added before a made-up name could take theirs.
    const auto is_named = [&](const CheckConstraint& check) {
      return !contract_.unnamed_checks.contains(check.name);
    };
    std::ranges::stable_partition(checks, is_named);
    for (const CheckConstraint& check : checks) {
      const auto old = std::ranges::find_if(rest, [&](const CheckConstraint& candidate) {
        return (!is_named(check) || EqualsIgnoreCase(candidate.name, check.name)) &&
               SameExpression(candidate.sql, check.sql);
      });
      if (old == rest.end()) {
        AddCheck(rule::kAddConstraint, check, is_named(check),
                 Format("every row, old and new, must satisfy {}", check.sql));
        continue;
      }
      if (!old->is_invariant && BlocksChanges(*old)) {
        DropCheck(rule::kRenewConstraint, *old, "is lifted while its columns change");
        AddCheck(rule::kRenewConstraint, *old, true,
                 Format("the constraint `{}` is put back", old->name));
      }
      rest.erase(old);
    }
    for (const CheckConstraint& old : rest) {
      if (!old.is_invariant) DropCheck(rule::kDropConstraint, old, "is no longer promised");
    }
  }

  void ComparePartitioning() {
    // The contract's own fields have only the names that it gave them.
    std::vector<PartitionField> added = command::ActivePartitionFields(contract_.definition);
    for (PartitionField& field : added)
      field.source_id =
          wanted_.schema.Resolve(PathOf(contract_.definition.schema.ChainOf(field.source_id))).id;
    for (const PartitionField& old : command::ActivePartitionFields(old_)) {
      const auto same = [&](const PartitionField& field) {
        return field.source_id == Successor(old.source_id) && field.transform == old.transform;
      };
      if (std::erase_if(added, same) > 0) continue;
      const std::string term = command::TransformSql(old_.schema, old.source_id, old.transform);
      found_.push_back({Phase::kRelease,
                        rule::kChangePartitioning,
                        "new rows are no longer partitioned by " + term,
                        {"DROP PARTITION FIELD " + term}});
    }
    for (const PartitionField& field : added) {
      const std::string term =
          command::TransformSql(wanted_.schema, field.source_id, field.transform);
      found_.push_back({Phase::kLayout,
                        rule::kChangePartitioning,
                        "new rows are partitioned by " + term,
                        {Format("ADD PARTITION FIELD {}{}", term,
                                field.name.empty() ? "" : " AS " + QuoteName(field.name))}});
    }
  }

  void CompareOrders() {
    std::vector<SortField> old = old_.sort_order;
    for (SortField& key : old) key.source_id = Successor(key.source_id);
    if (old == wanted_.sort_order) return;
    Difference order{Phase::kLayout,
                     rule::kChangeWriteOrder,
                     "new rows are sorted by " + command::SortOrderSql(wanted_),
                     {command::WriteOrderAction(wanted_)}};
    if (wanted_.sort_order.empty()) {
      order.message = "new rows are no longer sorted";
      // WRITE UNORDERED also resets the distribution.
      const std::string mode = GetText(wanted_.properties, kDistributionMode).value_or("none");
      if (mode != "none") order.actions.append_range(SetProperty(kDistributionMode, mode).actions);
    }
    found_.push_back(std::move(order));
  }

  void CompareIdentifiers() {
    std::set<FieldId> old;
    for (const FieldId id : old_.identifier_fields) old.insert(Successor(id));
    if (old == std::set(wanted_.identifier_fields.begin(), wanted_.identifier_fields.end())) return;
    if (const std::string names = command::IdentifierFieldsSql(old_); !names.empty()) {
      found_.push_back({Phase::kRelease,
                        rule::kChangeIdentifier,
                        "rows are no longer identified by " + names,
                        {"DROP IDENTIFIER FIELDS " + names}});
    }
    if (const std::string names = command::IdentifierFieldsSql(wanted_); !names.empty()) {
      found_.push_back({Phase::kIdentify,
                        rule::kChangeIdentifier,
                        "rows are identified by " + names,
                        {"SET IDENTIFIER FIELDS " + names}});
    }
  }

  const TableState& table_;
  const TableDefinition& old_;
  const TableDefinition& wanted_;
  const Contract& contract_;
  std::map<FieldId, FieldId> successors_;
  std::vector<Difference> found_;
};

}  // namespace

Difference SetProperty(const std::string& key, const std::string& value) {
  return {.phase = Phase::kProperties,
          .rule = RestrictsWrites(key, value) ? rule::kRestrictWrites : rule::kChangeProperty,
          .message = Format("the property `{}` becomes {}", key, QuoteString(value)),
          .actions = {Format("SET TBLPROPERTIES ({})", command::PairsSql({{key, value}}))},
          .item = key};
}

std::vector<Difference> CompareTables(const TableState& table, const TableDefinition& wanted,
                                      const Matches& matches, const Contract& contract) {
  return TableComparer(table, wanted, matches, contract).Compare();
}

}  // namespace sandur::contract
