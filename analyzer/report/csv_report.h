// The report as flat tables, for spreadsheets. docs/report.md lists the columns.
#pragma once

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/report/csv.h"

namespace skewscope {

void write_findings_header(CsvWriter& csv);
void write_finding_rows(CsvWriter& csv, const Application& app, const Analysis& analysis);

void write_stages_header(CsvWriter& csv);
void write_stage_rows(CsvWriter& csv, const Application& app, const Analysis& analysis);

}  // namespace skewscope
