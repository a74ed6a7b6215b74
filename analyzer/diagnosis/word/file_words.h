// The findings about reading and writing files, as sentences.
#pragma once

#include "analyzer/diagnosis/explain/copied_rows.h"
#include "analyzer/diagnosis/explain/small_files.h"
#include "analyzer/diagnosis/explain/unpruned_scan.h"
#include "analyzer/diagnosis/finding.h"

namespace skewscope {

void word_small_files_read(const Run& run, const Found<SmallFiles>& found, Finding& finding);
void word_small_files_written(const Run& run, const Found<SmallFiles>& found, Finding& finding);
void word_unpruned_scan(const Run& run, const Found<UnprunedScan>& found, Finding& finding);
void word_copied_rows(const Run& run, const Found<CopiedRows>& found, Finding& finding);

}  // namespace skewscope
