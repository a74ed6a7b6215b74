// Rules about reading and writing files.
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/diagnosis/word/file_words.h"

namespace skewscope {

Rules file_rules() {
  constexpr RuleOption many_files = {"min_files", 500, "How many files. Fewer are opened in a moment."};
  constexpr RuleOption small_file = {"max_file_mib", 2,
                                     "Their mean size, below which opening one takes longer than reading it."};
  return {
      {"small-files-read", "A scan opens many small files", graded({many_files, small_file}, 3000, 0.1),
       explain_and_word<explain_small_files_read, word_small_files_read>},
      {"small-files-written", "A write makes many small files", graded({many_files, small_file}, 3000, 0.1),
       explain_and_word<explain_small_files_written, word_small_files_written>},
      {"unpruned-scan", "A scan reads a whole table, and a filter drops nearly every row",
       graded_loosely({{"max_kept_share", 0.01,
                        "The share of the rows that the filter keeps. More touch most files in any layout."},
                       {"min_rows", 1e6, "Rows read. Fewer fit one file, which leaves nothing to skip."}}),
       explain_and_word<explain_unpruned_scans, word_unpruned_scan>},
      {"copied-rows", "A MERGE, UPDATE or DELETE copies far more rows than it changes",
       graded_loosely(
           {{"min_data_ratio", 20,
             "Rows copied over rows changed or inserted. Below it, rewriting files is a fair price for quick reads."},
            {"min_rows", 1e5, "Rows copied. Fewer are written in a moment."}}),
       explain_and_word<explain_copied_rows, word_copied_rows>},
  };
}

}  // namespace skewscope
