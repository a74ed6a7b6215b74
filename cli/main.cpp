// The command line. CLI11 stays in this file; each subcommand has a file and a plain struct of options.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "analyzer/error.h"
#include "cli/analyze.h"
#include "cli/backup.h"
#include "cli/compare.h"
#include "cli/exit_status.h"
#include "cli/explain.h"
#include "cli/mcp.h"
#include "cli/serve.h"

namespace skewscope {
namespace {

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  command.set_version_flag("--version", "skewscope " SKEWSCOPE_VERSION);
  return command;
}

CLI::App& add_analyze(CLI::App& app, AnalyzeOptions& options) {
  CLI::App& command = add_command(app, "analyze", "Diagnose event logs and print the report");
  command.add_option("PATH", options.paths, "A log, rolling folder, archive or folder of those; - for standard input")
      ->required();
  command.add_option("--format", options.format, "How to print the report")
      ->check(CLI::IsMember(report_formats()))
      ->capture_default_str();
  command.add_option("--config", options.config, "A TOML file that changes thresholds or switches rules off")
      ->type_name("FILE");
  command.add_option("--fail-on", options.fail_on, "Exit with 1 on: info, warning, critical, skew, failed or a rule")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("CONDITION");
  command.add_flag("--all", options.all, "Print every finding, fix and stage (text and markdown)");
  command.add_option("--language", options.language, "Which code to print for fixes (text and markdown)")
      ->check(CLI::IsMember({"pyspark", "sql", "scala"}))
      ->capture_default_str();
  command.add_option("--threads", options.threads, "Parsing threads (default: one per core)")
      ->check(CLI::Range(1, 256));
  return command;
}

CLI::App& add_compare(CLI::App& app, CompareOptions& options) {
  CLI::App& command = add_command(app, "compare", "Print what differs between two runs");
  command.add_option("BEFORE", options.before, "The first run's log")->required();
  command.add_option("AFTER", options.after, "The second run's log")->required();
  command.add_option("--format", options.format, "How to print the comparison")
      ->check(CLI::IsMember({"text", "json", "markdown"}))
      ->capture_default_str();
  command.add_option("--config", options.config, "A TOML file that changes thresholds or switches rules off")
      ->type_name("FILE");
  command.add_option("--fail-on", options.fail_on, "Exit with 1 when the second run has one of these")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"regression", "new-finding"}));
  return command;
}

CLI::App& add_backup(CLI::App& app, BackupOptions& options) {
  CLI::App& command = add_command(app, "backup", "Copy the service's database, even while it runs");
  command.add_option("DESTINATION", options.destination, "The new file")->required();
  command.add_option("--db", options.db, "The database (default: skewscope.db)")
      ->type_name("FILE")
      ->envname("SKEWSCOPE_DB");
  command.add_option("--config", options.config, "The settings file that names the database")
      ->type_name("FILE")
      ->envname("SKEWSCOPE_CONFIG");
  return command;
}

CLI::App& add_serve(CLI::App& app, ServeOptions& options) {
  CLI::App& command = add_command(app, "serve", "Keep a history of runs, with web pages and a REST API");
  command.add_option("--db", options.db, "The SQLite database, created if missing (default: skewscope.db)")
      ->type_name("FILE")
      ->envname("SKEWSCOPE_DB");
  command.add_option("--host", options.host, "The IP address to listen on (default: 127.0.0.1)")
      ->type_name("ADDRESS")
      ->envname("SKEWSCOPE_HOST");
  command.add_option("--port", options.port, "The port to listen on; 0 for any free one (default: 8080)")
      ->type_name("N")
      ->envname("SKEWSCOPE_PORT");
  command.add_option("--watch", options.watch, "Import the logs that are in a directory, and those that arrive")
      ->type_name("DIR");
  command.add_option("--webhook", options.webhook, "POST every alert to this address, as JSON")
      ->type_name("URL")
      ->envname("SKEWSCOPE_WEBHOOK");
  command.add_option("--config", options.config, "The settings file, in TOML. Flags override it")
      ->type_name("FILE")
      ->envname("SKEWSCOPE_CONFIG");
  return command;
}

CLI::App& add_mcp(CLI::App& app, McpOptions& options) {
  CLI::App& command = add_command(app, "mcp", "Offer runs to an assistant, by MCP on standard input and output");
  command.add_option("PATH", options.paths, "Logs to offer, instead of a database's runs");
  command.add_option("--db", options.db, "The service's database, which may be in use (default: skewscope.db)")
      ->type_name("FILE")
      ->envname("SKEWSCOPE_DB");
  command.add_option("--config", options.config, "The service's settings file")
      ->type_name("FILE")
      ->envname("SKEWSCOPE_CONFIG");
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Finds why a Spark job was slow, from its event log.", "skewscope");
  app.set_version_flag("--version", "skewscope " SKEWSCOPE_VERSION);
  app.require_subcommand(1);
  AnalyzeOptions analyze_options;
  const CLI::App& analyze = add_analyze(app, analyze_options);
  std::string rule;
  CLI::App& explain = add_command(app, "explain", "Print a rule's page, or list the rules");
  explain.add_option("RULE", rule, "A rule's id, as in a finding");
  CompareOptions compare_options;
  const CLI::App& compare = add_compare(app, compare_options);
  ServeOptions serve_options;
  const CLI::App& serve = add_serve(app, serve_options);
  BackupOptions backup_options;
  const CLI::App& backup = add_backup(app, backup_options);

  McpOptions mcp_options;
  const CLI::App& mcp = add_mcp(app, mcp_options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_ok : exit_bad_input;
  }
  if (analyze.parsed()) return run_analyze(analyze_options);
  if (explain.parsed()) return run_explain(rule);
  if (compare.parsed()) return run_compare(compare_options);
  if (serve.parsed()) return run_serve(serve_options);
  if (backup.parsed()) return run_backup(backup_options);
  if (mcp.parsed()) return run_mcp(mcp_options);
  return exit_bad_input;
}

}  // namespace

}  // namespace skewscope

int main(int argc, char** argv) {
  std::string problem;
  try {
    return skewscope::run(argc, argv);
  } catch (const skewscope::Error& error) {
    problem = error.sentence();
  } catch (const std::exception& error) {
    problem = error.what();
  }
  std::ignore = std::fputs(("skewscope: " + problem + "\n").c_str(), stderr);
  return skewscope::exit_bad_input;
}
