// Where in the user's code: each kind of trace, and the lookalikes that are Spark's own.
#include <doctest/doctest.h>

#include "analyzer/diagnosis/measure/user_code.h"
#include "analyzer/model/text.h"
#include "tests/diagnosis/made_run.h"
#include "tests/support/logs.h"

namespace skewscope::test {
namespace {

std::string shown(const std::optional<CodePlace>& place) { return place ? place->file_and_line() : ""; }

std::string site_of_stage(const char* name, const char* stack = "", const char* description = "") {
  return shown(place_of(
      {.name = SharedText(name), .details = SharedText(stack), .description = SharedText(description)}, nullptr));
}

int times_told_how(const Application& app) {
  int times = 0;
  for (const Finding& finding : analyze(app).findings) {
    for (const std::string& line : finding.evidence) times += contains(line, "setJobDescription") ? 1 : 0;
  }
  return times;
}

}  // namespace

TEST_CASE("a stage's call site is the user's file and line") {
  CHECK(site_of_stage("count at /app/jobs.py:163", "py4j.Gateway.invoke(Gateway.java:282)") == "jobs.py:163");
  CHECK(site_of_stage("collect at /app/etl/__main__.py:9") == "etl/__main__.py:9");
  CHECK(site_of_stage("collect at <command-41>:3") == "<command-41>:3");
  CHECK(site_of_stage("save at Table.scala:10",
                      "org.apache.iceberg.Table.save(Table.scala:10)\napp//com.shop.Nightly$.main(Nightly.scala:42)") ==
        "Nightly.scala:42");
  CHECK(site_of_stage("parquet at NativeMethodAccessorImpl.java:0", "", "load orders at job.py:12") == "job.py:12");

  CHECK(site_of_stage("parquet at NativeMethodAccessorImpl.java:0").empty());
  CHECK(site_of_stage("count at /opt/spark/python/pyspark/rdd.py:2316").empty());
  CHECK(
      site_of_stage("collect at CheckpointsEdge.scala:375", "com.databricks.sql.Edge.write(CheckpointsEdge.scala:375)")
          .empty());
  CHECK(site_of_stage("", "", "nightly load at 02:30").empty());
}

TEST_CASE("an error's call site is where it was raised") {
  const auto place = place_in_error(
      "PythonException: Traceback (most recent call last):\n"
      "  File \"/opt/spark/python/lib/pyspark.zip/pyspark/worker.py\", line 830, in main\n    process()\n"
      "  File \"/app/job.py\", line 4, in outer\n    return parse(text)\n"
      "  File \"/app/parse.py\", line 9, in parse\n    return json.loads(text)\n"
      "  File \"/usr/lib/python3.11/json/__init__.py\", line 346, in loads\n    return decode(s)\n"
      "JSONDecodeError: Expecting value\n");
  CHECK(shown(place) == "parse.py:9");
  CHECK(place.value_or(CodePlace()).source == "return json.loads(text)");
  CHECK(
      shown(place_in_error("Traceback (most recent call last):\n  File \"/v/site-packages/shop/udf.py\", line 7, in f\n"
                           "  File \"/v/site-packages/pandas/frame.py\", line 99, in g\nKeyError: 1")) == "udf.py:7");
  CHECK(shown(place_in_error(
            "[DIVIDE_BY_ZERO]\n== DataFrame ==\n\"div\" was called from\ncom.shop.Job$.main(Job.scala:5)\n")) ==
        "Job.scala:5");
  CHECK(shown(place_in_error("SparkException: x\n\tat com.shop.Job.run(Job.java:3)\nCaused by: java.io.IOException\n"
                             "\tat java.base/java.net.Socket.read(Socket.java:1)\n\tat Score.call(Score.java:25)")) ==
        "Score.java:25");
  CHECK(
      shown(place_in_error("java.lang.NullPointerException\n\tat org.apache.spark.Task.run(Task.scala:141)")).empty());
  CHECK_FALSE(
      place_in_error("Traceback (most recent call last):\n  File \"pyarrow/array.pxi\", line 7, in f\nArrowInvalid: 1")
          .has_value());
}

TEST_CASE("a title is what its author would know the query by") {
  CHECK(title_in("query88") == "query88");
  CHECK(title_in("-- daily\nSELECT id\n  FROM orders") == "SELECT id FROM orders");
  CHECK(title_in("import tempfile\ndf = load()\ndf.write.parquet(out)\nprint(1)") == "df.write.parquet(out)");
  CHECK(title_in("clicks\nid = 87\nrunId = c8\nbatch = 4") == "stream clicks");
  for (const char* nothing :
       {"sql at NativeMethodAccessorImpl.java:0", "save at <unknown>:0", "import tempfile\nimport o...",
        "\nfilename = \"/Workspace/Repos/...", "-- This is a system generated query from notebo..."})
    CHECK(title_in(nothing).empty());
}

TEST_CASE("no stage is named after Py4J or a thread pool") {
  for (const char* name : {"healthy", "action-loop", "ansi-cast", "null-key", "rdd-group-by-key"}) {
    for (const StageProfile& stage : analyze(load_run(name)).stages) {
      CHECK_FALSE(stage.label.empty());
      CHECK_FALSE(contains(stage.label, ".java:"));
    }
  }
}

TEST_CASE("where the log has no trace of the code, one finding says how to get it") {
  CHECK(times_told_how(load_run("small-files")) == 1);
  CHECK(times_told_how(load_run("python-exception")) == 0);
  CHECK(times_told_how(load_run("rdd-group-by-key")) == 0);
}

}  // namespace skewscope::test
