// Rules about work that failed or was done twice.
#include "analyzer/diagnosis/rules/catalogue.h"
#include "analyzer/diagnosis/word/failure_words.h"

namespace skewscope {

Rules failure_rules() {
  return {
      {"failed-stage",
       "A stage, query or stream failed, or the run was stopped",
       {},
       explain_and_word<explain_failed_work, word_failed_work>},
      {"lost-executor", "Executors were lost or excluded, and their work was done again",
       graded_loosely(
           {{"min_redone_share", 0.01,
             "The repeated work's share of the run's busy time, from which a loss warns however short it was."}}),
       explain_and_word<explain_lost_executors, word_lost_executors>},
      {"retry-waste", "Tasks failed and were retried", graded_loosely({}),
       explain_and_word<explain_retry_waste, word_retry_waste>},
      {"speculation-waste",
       "Speculative copies used cores and won nothing",
       {{"min_task_share", 0.05, "The lost copies' share of all task time."}},
       explain_and_word<explain_speculation_waste, word_speculation_waste>},
  };
}

}  // namespace skewscope
