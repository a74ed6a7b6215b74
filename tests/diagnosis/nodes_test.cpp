// The names and texts that Spark, its sources and its accelerators give to plan nodes.
#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "analyzer/diagnosis/plan/tables.h"
#include "analyzer/model/operators.h"

namespace skewscope::test {
namespace {

struct PrintedTable {
  std::string node_name;
  std::string text;
  Table table;
};

void check_printed_tables(const std::vector<PrintedTable>& cases, Table (*parse)(const PlanNode&)) {
  for (const PrintedTable& printed : cases) {
    CAPTURE(printed.text);
    const Table table = parse({.name = printed.node_name, .text = printed.text});
    CHECK(table.name == printed.table.name);
    CHECK(table.catalog_name == printed.table.catalog_name);
    CHECK(table.path == printed.table.path);
    CHECK(table.format == printed.table.format);
    // A log may cut a text anywhere.
    for (std::size_t size = 0; size < printed.text.size(); ++size) {
      const std::string cut = printed.text.substr(0, size);
      REQUIRE_NOTHROW(parse({.name = printed.node_name, .text = cut}));
      REQUIRE_NOTHROW(parse({.name = cut, .text = cut}));
    }
  }
}

PrintedTable printed_as(const std::string& node_name, const std::string& rest, Table table) {
  return {node_name, node_name + rest, std::move(table)};
}

}  // namespace

TEST_CASE("nodes are known by their whole names, in every engine") {
  using enum NodeKind;
  const std::vector<std::pair<NodeKind, std::vector<std::string>>> kinds = {
      {plumbing,
       {"WholeStageCodegen (2)", "WholeStageCodegenTransformer (1)", "InputIteratorTransformer", "ColumnarToRow",
        "VeloxColumnarToRowExec", "RowToVeloxColumnar", "VeloxResizeBatches", "CometNativeColumnarToRow",
        "CometSparkColumnarToColumnar", "CometSinkPlaceHolder", "GpuShuffleCoalesce", "GpuCoalesceBatches",
        "HostColumnarToGpu", "PhotonRowToColumnar", "PhotonWriteStage", "PhotonUnionShuffleMapStage",
        "TableCacheQueryStage", "EventTimeWatermark", "WriteFilesExecTransformer"}},
      {scan,
       {"Scan", "Scan parquet ", "Scan hive sales.orders", "BatchScan lake.db.orders", "MicroBatchScan", "Range",
        "InMemoryTableScan", "CometNativeScan parquet ", "CometScan [native_iceberg_compat] parquet ",
        "CometIcebergNativeScan", "ScanTransformer orc sales.orders", "FileSourceScanExecTransformer parquet ",
        "BatchScanExecTransformer", "NativeScan hive sales.orders", "GpuScan parquet ", "PhotonJsonScan json "}},
      {filter, {"FilterExecTransformer", "CometFilter", "GpuFilter", "PhotonFilter"}},
      {project, {"ProjectExecTransformer", "CometProject"}},
      {sort, {"Sort", "SortExecTransformer", "GpuSort"}},
      {exchange,
       {"Exchange", "ColumnarExchange", "ColumnarExchangeAdaptor", "CometExchange", "CometColumnarExchange",
        "GpuColumnarExchange", "DeltaOptimizedWriter"}},
      {shuffle_reader, {"AQEShuffleRead", "GpuCustomShuffleReader"}},
      {broadcast, {"ColumnarBroadcastExchange", "CometBroadcastExchange"}},
      {shuffle_join,
       {"SortMergeJoin(skew=true)", "ShuffledHashJoinExecTransformer(skew=true)", "CometHashJoin",
        "VeloxShuffledHashJoinExecTransformer", "GpuShuffledSymmetricHashJoin", "GpuShuffledAsymmetricHashJoin"}},
      {broadcast_join, {"CHBroadcastHashJoinExecTransformer", "CometBroadcastHashJoin"}},
      {nested_loop_join, {"VeloxBroadcastNestedLoopJoinExecTransformer", "CartesianProductExecTransformer"}},
      {aggregate,
       {"SortAggregate", "RegularHashAggregateExecTransformer", "FlushableHashAggregateExecTransformer",
        "CometHashAggregate", "PhotonGroupingAggWithRollup", "MergingSessions"}},
      {grouped_function,
       {"FlatMapGroupsInPandas", "FlatMapCoGroupsInArrow", "AggregateInPandas", "ArrowAggregatePython", "MapGroups",
        "CoGroup"}},
      {row_function,
       {"BatchEvalPython", "ArrowEvalPython", "ArrowEvalPythonUDTF", "MapInPandas", "PythonMapInArrow", "MapInArrow",
        "MapPartitions", "MapElements", "DeserializeToObject", "SerializeFromObject", "AppendColumns",
        "GpuArrowEvalPython"}},
      {stateful,
       {"StateStoreSave", "StateStoreRestore", "SessionWindowStateStoreSave", "StreamingSymmetricHashJoin",
        "StreamingDeduplicateWithinWatermark", "FlatMapGroupsWithState", "FlatMapGroupsInPandasWithState",
        "TransformWithState", "TransformWithStateInPySpark"}},
      {window,
       {"Window", "WindowInPandas", "ArrowWindowPython", "RunningWindowFunction", "WindowExecTransformer",
        "CometWindowExec", "GpuBatchedBoundedWindow"}},
      {group_limit,
       {"WindowGroupLimit", "WindowGroupLimitExecTransformer", "GpuWindowGroupLimit",
        "CHAggregateGroupLimitExecTransformer"}},
      {expand, {"Expand", "ExpandExecTransformer", "PhotonExpand"}},
      {sample, {"Sample", "CometSample"}},
      {limit, {"GlobalLimit", "StreamingGlobalLimit", "TakeOrderedAndProjectExecTransformer", "PhotonTopK", "GpuTopN"}},
      {subquery, {"SubqueryAdaptiveBroadcast", "ColumnarSubqueryBroadcast", "PhotonMetadataSubquery"}},
      {write,
       {"Execute InsertIntoHadoopFsRelationCommand", "Execute InsertIntoHiveTable", "Execute SaveIntoDataSourceCommand",
        "Execute WriteIntoDeltaCommand", "Execute MergeIntoCommandEdge", "AppendDataExecV1",
        "OverwritePartitionsDynamic", "ReplaceData", "WriteDelta", "AtomicReplaceTableAsSelect",
        "VeloxIcebergAppendData", "GpuNoopOverwriteByExpression"}},
      {other,
       {"", "Execute ", "Gpu", "Exec", "LocalLimit", "MergeRows", "Execute CreateViewCommand", "SortOfNew",
        "GenerateSomething"}},
  };
  for (const auto& known : kinds) {
    for (const std::string& name : known.second) {
      CAPTURE(name);
      CHECK(kind_of({.name = name}) == known.first);
    }
  }
}

TEST_CASE("other engines' metrics have Spark's meanings") {
  CHECK(meaning_of("Number of rows produced") == SqlMetric::output_rows);
  CHECK(meaning_of("output rows") == SqlMetric::output_rows);
  CHECK(meaning_of("bytes written for spilling of hash build") == SqlMetric::spill_bytes);
  CHECK(meaning_of("number of result data files") == SqlMetric::files_read);
  CHECK(meaning_of("number of hash probe output rows") == SqlMetric::other);
  CHECK(meaning_of("time of sort") == SqlMetric::other);
}

TEST_CASE("scans of files") {
  const auto listing = [](const std::string& location) {
    return "[id#1L] Batched: true, Format: Parquet, Location: " + location + ", PartitionFilters: []";
  };
  const std::string orders = listing("InMemoryFileIndex(1 paths)[s3://lake/orders]");
  const Table by_path{"orders", "", "s3://lake/orders", "parquet"};
  const Table by_name{"orders", "sales.orders", "s3://lake/orders", "parquet"};
  check_printed_tables(
      {
          printed_as("CometNativeScan parquet ", orders, by_path),
          printed_as("CometScan [native_iceberg_compat] parquet spark_catalog.sales.orders", orders, by_name),
          printed_as("FileSourceScanExecTransformer parquet sales.orders", orders + " NativeFilters: []", by_name),
          printed_as("PhotonScan parquet sales.orders", orders, by_name),
          {"GpuScan parquet ", "GpuFileGpuScan parquet " + orders, by_path},
          printed_as("Scan avro ", listing("InMemoryFileIndex[s3://lake/a, s3://lake/b]"), {"a", "", "", "avro"}),
          printed_as("Scan orc ", listing("InMemoryFileIndex[s3://lake/ord..."), {"ord...", "", "", "orc"}),
          printed_as("BatchScan csv file:/my out",
                     "[a[0]#3L] CSVScan DataFilters: [], Format: csv, Location: InMemoryFileIndex(1 paths)"
                     "[file:/my out], PartitionFilters: []",
                     {"my out", "", "file:/my out", "csv"}),
          printed_as("BatchScanExecTransformer",
                     "[id#1L] ParquetScan DataFilters: [], Location: InMemoryFileIndex[s3://lake/orders], "
                     "PartitionFilters: []",
                     by_path),
          printed_as("Scan parquet sales.orders", listing("PreparedDeltaFileIndex(1 paths)[s3://lake/o]"),
                     {"orders", "sales.orders", "s3://lake/o", "delta"}),
          // Only the files that a MERGE touches, so neither name would read the same rows.
          printed_as("Scan parquet sales.orders", listing("TahoeBatchFileIndex(1 paths)[s3://lake/o]"),
                     {"orders", "", "", "delta"}),
          printed_as("Scan json ", listing("DeltaLogFileIndex(1 paths)[s3://lake/o/_delta_log/00.json]"),
                     {"Delta log", "", "", "json"}),
      },
      parse_scan);
}

TEST_CASE("scans of Hive, Iceberg, JDBC, Kafka and others") {
  const Table hive{"orders", "sales.orders", "", "hive"};
  const Table iceberg{"orders", "lake.db.orders", "", "iceberg"};
  const Table part_of_iceberg{"orders", "", "", "iceberg"};
  const std::string offsets = ", start=EarliestOffsetRangeLimit, end=LatestOffsetRangeLimit) ";
  check_printed_tables(
      {
          printed_as("Scan hive spark_catalog.sales.orders", " [id#97], HiveTableRelation [`spark_catalog`", hive),
          printed_as("NativeScan hive sales.orders", " [id#97]", hive),
          printed_as("HiveTableScan", " [id#13], HiveTableRelation `sales`.`orders`, OrcSerde, [id#13]", hive),

          printed_as("BatchScan lake.db.orders", "[id#7] lake.db.orders (branch=null) [filters=, groupedBy=]", iceberg),
          printed_as("BatchScan", "[id#7, ... 3 more fields] lake.db.orders [filters=id > 1]", iceberg),
          printed_as("BatchScan lake.db.orders", "[] IcebergScan(table=lake.db.orders, schemaId=0, branch=null, f",
                     iceberg),
          printed_as("CometIcebergNativeScan",
                     " [id#1], /w/orders/metadata/v1.metadata.json, lake.db.orders (branch=null) [filters=], 4",
                     iceberg),
          printed_as("BatchScan", "[id#7] s3://lake/orders [filters=]", {"orders", "", "s3://lake/orders", "iceberg"}),
          printed_as("BatchScan lake.db.orders", "[id#7] lake.db.orders (branch=audit) [filters=]", part_of_iceberg),
          printed_as("BatchScan lake.db.orders", "[id#7] IcebergCopyOnWriteScan(table=lake.db.orders, schemaId=0",
                     part_of_iceberg),

          printed_as("Scan JDBCRelation(APP.ORDERS) [numPartitions=1] ", "[id#5L]", {"APP.ORDERS", "", "", "jdbc"}),
          printed_as("Scan JDBCRelation((select * from ORDERS) SPARK_GEN_SUBQ_0) [numPartitions=1] ", "[id#5L]",
                     {"a JDBC query", "", "", "jdbc"}),
          printed_as("Scan org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCScan$$anon$1@49953171 ", "[id#5L]",
                     {"a JDBC table", "", "", "jdbc"}),
          printed_as("Scan JDBC v1 Relation from v2 scan pg.app.orders", "[id#5L]", {"pg.app.orders", "", "", "jdbc"}),

          printed_as("MicroBatchScan", "[key#7] class org.apache.spark.sql.kafka010.KafkaSourceProvider$KafkaScan",
                     {"Kafka", "", "", "kafka"}),
          printed_as("Scan KafkaRelation(strategy=Subscribe[web.clicks]" + offsets, "[key#7]",
                     {"web.clicks", "", "", "kafka"}),
          printed_as("Scan KafkaRelation(strategy=SubscribePattern[log-[a-c]]" + offsets, "[key#7]",
                     {"log-[a-c]", "", "", "kafka"}),
          printed_as("Scan KafkaRelation(strategy=Assign[ad-clicks-0, ad-clicks-1]" + offsets, "[key#7]",
                     {"ad-clicks", "", "", "kafka"}),

          printed_as("MicroBatchScan",
                     "[value#1L] class org.apache.spark.sql.execution.streaming.sources.RateStreamTable$$anon$1",
                     {"RateStreamTable"}),
          printed_as("BatchScan textlines", "[line#1] class org.example.LineScan", {"textlines"}),
          printed_as("Scan org.example.ShopRelation@1a2b ", "[id#1]", {"ShopRelation"}),
          printed_as("Scan ExistingRDD Delta Table State #9 - s3://lake/o/_delta_log", "[txn#3]", {"Delta log"}),
          printed_as("Scan ExistingRDD", "[id#1]", {"RDD"}),
          printed_as("Scan In-memory table Ranges", " [id#1]", {"cached data"}),
          printed_as("LocalTableScan", " [id#1]", {"local data"}),
      },
      parse_scan);
}

TEST_CASE("the targets of writes") {
  const std::string files = "Execute InsertIntoHadoopFsRelationCommand";
  const std::string refresh = "org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$$Lambda$2293/14@46";
  const Table iceberg{"orders", "lake.db.orders", "", "iceberg"};
  check_printed_tables(
      {
          printed_as(files, " file:/my out, v2, false, CSV, [path=/my out, v2], ErrorIfExists, [id, Text, k]",
                     {"my out, v2", "", "file:/my out, v2", "csv"}),
          printed_as(files, " file:/w/h, [day=1], false, [day#2], ORC, [], Append, `spark_catalog`.`db`.`t`, x, [id]",
                     {"t", "db.t", "file:/w/h", "orc"}),
          printed_as(files, " InsertIntoHadoopFsRelationCommand file:/out, false, Parquet, Map(path -> /out), Append",
                     {"out", "", "file:/out", "parquet"}),
          printed_as("Execute CreateDataSourceTableAsSelectCommand", "", {}),
          printed_as("Execute CreateDataSourceTableAsSelectCommand", " `db`.`a.b`, Overwrite, [id]", {"a.b"}),
          printed_as("Execute InsertIntoHiveTable", " `spark_catalog`.`db`.`t`, LazySimpleSerDe, false, false, [id]",
                     {"t", "db.t", "", "hive"}),
          printed_as("Execute CreateHiveTableAsSelectCommand", " [Database:db, TableName: t, InsertIntoHiveTable]",
                     {"t", "", "", "hive"}),
          printed_as("Execute InsertIntoHiveDirCommand", " false, Storage(Location: /out/dir, Serde Library: x), true",
                     {"dir", "", "/out/dir", "hive"}),

          printed_as("Execute WriteIntoDeltaCommand", " OutputSpec(s3://lake/orders,Map(),List(id#1))",
                     {"orders", "", "s3://lake/orders", "delta"}),
          printed_as("Execute MergeIntoCommand", "", {.format = "delta"}),
          printed_as("AppendDataExecV1",
                     " [num_affected_rows#1L], DeltaTableV2(org.apache.spark.sql.SparkSession@1,s3://lake/7f,"
                     "Some(CatalogTable(\nCatalog: main\nDatabase: sales\nTable: orders\n",
                     {"orders", "", "s3://lake/7f", "delta"}),
          printed_as(
              "AtomicReplaceTableAsSelect",
              " [num_affected_rows#2L, num_inserted_rows#3L], com.example.Catalog@4a, sales.orders, Project [a#1]",
              {"orders"}),

          printed_as("AppendData", " " + refresh + ", IcebergWrite(table=lake.db.orders, format=PARQUET)", iceberg),
          printed_as("ReplaceData", " IcebergWrite(table=lake.db.orders, format=PARQUET)", iceberg),
          printed_as("WriteDelta", " org.apache.iceberg.spark.source.SparkPositionDeltaWrite@5d",
                     {.format = "iceberg"}),
          printed_as("AppendDataExecV1", " JDBCTable(APP.ORDERS,StructType()), Project [id#0L]",
                     {"APP.ORDERS", "", "", "jdbc"}),
          printed_as("CreateTableAsSelect",
                     " org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog@26, APP.O2, Project [a#1]",
                     {"O2", "", "", "jdbc"}),
          printed_as("WriteToDataSourceV2",
                     " MicroBatchWrite[epoch: 0, writer: org.apache.spark.sql.kafka010.KafkaStreamingWrite@19]",
                     {"Kafka", "", "", "kafka"}),
          printed_as("OverwriteByExpression", " NoopWrite", {}),
      },
      parse_write);
}

TEST_CASE("the executions of a Delta MERGE") {
  const auto described = [](const char* text) { return is_delta_merge({.description = SharedText(text)}); };
  CHECK(described("MERGE operation - scanning files for matches"));
  CHECK(described("nightly - MERGE operation - writing new files for only inserts"));
  CHECK_FALSE(described("MERGE INTO lake.db.orders t USING changes s ON t.id = s.id"));  // could be Iceberg's
  CHECK_FALSE(described("before the MERGE operation - load"));

  const auto called_from = [](const char* stack) { return is_delta_merge({.details = SharedText(stack)}); };
  CHECK(called_from("io.delta.tables.DeltaMergeBuilder.execute(DeltaMergeBuilder.scala:266)"));
  CHECK_FALSE(called_from("com.databricks.sql.transaction.tahoe.files.TransactionalWriteEdge.writeFiles"));

  const auto planned_as = [](std::vector<PlanNode> nodes) { return is_delta_merge({.plans = {{std::move(nodes)}}}); };
  const PlanNode marks{.name = "Project", .text = "Project [id#1, UDF() AS _source_row_present_#9]"};
  const PlanNode touched{.name = "Scan parquet ", .text = "FileScan parquet [id#2] Location: TahoeBatchFileIndex[/t]"};
  CHECK(planned_as({{.name = "Execute MergeIntoCommandEdge"}}));
  CHECK(planned_as({marks, touched}));
  CHECK_FALSE(planned_as({marks}));    // Iceberg once used the same column
  CHECK_FALSE(planned_as({touched}));  // an UPDATE, or a stream
}

}  // namespace skewscope::test
