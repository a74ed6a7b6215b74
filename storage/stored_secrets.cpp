#include "storage/stored_secrets.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "analyzer/model/text.h"
#include "storage/pipelines.h"
#include "storage/run_index.h"

namespace skewscope {
namespace {

// Tells whether it changed the text.
using TextEdit = std::function<bool(std::string&)>;

struct TextColumn {
  std::string_view table;
  std::string_view name;
};

// The pipeline is last, because the others are found by it.
constexpr auto quoting_columns = std::to_array<TextColumn>({
    {"deliveries", "subject"},
    {"deliveries", "body"},
    {"deliveries", "error"},
    {"incidents", "headline"},
    {"incidents", "summary"},
    {"incidents", "context"},
    {"incidents", "advice"},
    {"incidents", "finding"},
    {"incidents", "step"},
    {"incidents", "step_key"},
    {"incidents", "pipeline"},
    {"censuses", "pipeline"},
});

// String by string, so that it stays JSON, and escapes hide no secret.
bool edit_json_strings(Connection& db, std::string& json, const TextEdit& edit) {
  bool changed = false;
  for (std::size_t start = json.find('"'); start != std::string::npos;) {
    std::size_t end = start + 1;
    while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2U : 1U;
    std::string literal = json.substr(start, end + 1 - start);
    std::string text = *db.first<std::string>("SELECT json_extract(?, '$')", literal);
    if (edit(text)) {
      literal = *db.first<std::string>("SELECT json_quote(?)", text);
      json.replace(start, end + 1 - start, literal);
      changed = true;
    }
    start = json.find('"', start + literal.size());
  }
  return changed;
}

bool edit_stored_text(Connection& db, std::string& text, const TextEdit& edit) {
  const bool is_json =
      (text.starts_with('{') || text.starts_with('[')) && *db.first<bool>("SELECT json_valid(?)", text);
  return is_json ? edit_json_strings(db, text, edit) : edit(text);
}

// Where a key's text changes, the row may become another's twin, and then takes its place.
template <class... Parameters>
void edit_column(Connection& db, TextColumn column, const TextEdit& edit, std::string_view clauses,
                 const Parameters&... parameters) {
  std::vector<std::pair<std::int64_t, std::string>> edited;
  for (Rows rows = db.query(
           fmt::format("SELECT rowid, coalesce({}, '') FROM {} {}", column.name, column.table, clauses), parameters...);
       rows.next();) {
    auto row = read_pair<std::int64_t, std::string>(rows);
    if (edit_stored_text(db, row.second, edit)) edited.push_back(std::move(row));
  }
  for (const auto& [row_id, text] : edited)
    db.run(fmt::format("UPDATE OR REPLACE {} SET {} = ? WHERE rowid = ?", column.table, column.name), text, row_id);
}

// Of two incidents that become one, the one that is firing, or else the later, is edited last and so stays.
std::string_view editing_order(TextColumn column) {
  return column.table == "incidents" ? " ORDER BY firing, last_seen_ms" : "";
}

void edit_quotes_of_pipeline(Connection& db, const std::string& pipeline, const TextEdit& edit) {
  for (const TextColumn column : quoting_columns) {
    const std::string where = column.table == "deliveries"
                                  ? "WHERE incident_id IN (SELECT incident_id FROM incidents WHERE pipeline = ?)"
                                  : "WHERE pipeline = ?";
    edit_column(db, column, edit, where + std::string(editing_order(column)), pipeline);
  }
}

bool redact_by_patterns(std::string& text) { return Redactor().redact(text); }

void redact_import_records(Connection& db) {
  db.run(
      "UPDATE import_applications SET name = runs.name FROM runs WHERE runs.app_id = import_applications.app_id"
      " AND runs.attempt_id = import_applications.attempt_id AND instr(runs.name, ?)",
      redacted_mark);
  for (const TextColumn column :
       {TextColumn{"import_applications", "name"}, {"import_refusals", "message"}, {"imports", "error"}})
    edit_column(db, column, redact_by_patterns, "");
}

}  // namespace

bool is_redaction_current(Connection& db) {
  return *db.first<bool>("SELECT revision >= ? FROM redaction", redaction_revision);
}

void StoredTextRedaction::follow_run(Connection& db, const RunRow& before, const RunRow& after,
                                     const Redactor& redactor) {
  // A pipeline's name is a run's without its numbers, so patterns may no longer find the secret in it.
  const bool is_renamed = before.name != after.name && !before.pipeline.empty() && !latest_run_of(db, before.pipeline);
  Redactor& last = last_by_pipeline_[before.pipeline];
  if (!is_renamed && last == redactor) return;
  last = redactor;
  edit_quotes_of_pipeline(db, before.pipeline, [&](std::string& text) {
    const std::string old_text = text;
    if (is_renamed && (text == before.pipeline || !contains(after.pipeline, before.pipeline)))
      boost::replace_all(text, before.pipeline, after.pipeline);
    redactor.redact(text);
    return text != old_text;
  });
}

void redact_unreadable_run(Connection& db, std::int64_t run_id) {
  unindex_run(db, run_id);
  for (const std::string_view table : {"run_outlines", "findings", "uneven_stages"})
    db.run(fmt::format("DELETE FROM {} WHERE run_id = ?", table), run_id);
  db.run("UPDATE runs SET verdict = '', pipeline = '', family = NULL WHERE run_id = ?", run_id);
  edit_column(db, {"runs", "name"}, redact_by_patterns, "WHERE run_id = ?", run_id);
}

void finish_redaction(Database& database) {
  database.write([](Connection& db) {
    for (const TextColumn column : quoting_columns) edit_column(db, column, redact_by_patterns, editing_order(column));
    redact_import_records(db);
    rebuild_search_index(db);
  });
  database.erase_old_pages();
  database.write([](Connection& db) { db.run("UPDATE redaction SET revision = ?", redaction_revision); });
}

}  // namespace skewscope
