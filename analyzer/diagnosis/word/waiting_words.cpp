#include "analyzer/diagnosis/word/waiting_words.h"

#include <fmt/core.h>

#include "analyzer/diagnosis/prose.h"
#include "analyzer/diagnosis/word/findings.h"

namespace skewscope {
namespace {

std::string executor_wait_title(const Run& run, const Found<ExecutorWait>& found) {
  const ExecutorWait& wait = found.facts;
  if (wait.when == ExecutorWait::When::never_came)
    return fmt::format("Stage {} waited {} for executors, and none {}.", wait.stage_id, human_time(found.lost_ms),
                       run.app().completed ? "came" : "has come");
  return fmt::format("{} waited {} for {}executors, {} of the run.",
                     wait.stages > 1 ? counted(wait.stages, "stage") : fmt::format("Stage {}", wait.stage_id),
                     human_time(found.lost_ms), wait.with_few_ms > wait.without_any_ms ? "more " : "",
                     human_share(share_of(found.lost_ms, run.duration_ms())));
}

// The values that say what was asked of the cluster manager.
std::string request_line(const SparkSettings& settings) {
  std::vector<std::string> asked;
  for (const std::string_view key :
       {"spark.executor.instances", "spark.executor.cores", "spark.executor.memory",
        "spark.executor.resource.gpu.amount", "spark.dynamicAllocation.maxExecutors", "spark.yarn.queue"}) {
    if (!settings.text(key).empty()) asked.push_back(named(fmt::format("{}={}", key, settings.text(key))));
  }
  return fmt::format("The application asked with {}.", human_list(asked, asked.size()));
}

std::string_view where_requests_wait(const SparkSettings& settings) {
  const std::string_view master = settings.text("spark.master");
  if (settings.is_databricks()) return "The cluster's event log says why nodes did not start. A pool keeps some ready.";
  if (master.starts_with("yarn"))
    return "YARN's scheduler page shows whether the queue was full, or no node had room for a container of this size.";
  if (master.starts_with("k8s"))
    return "The events of the pending executor pods say what held them: a quota, no node of this size, or an image.";
  return "The cluster manager shows whether other applications held the cores, or no worker had room for an executor "
         "of this size.";
}

Fix queue_fix(const Run& run, const QueuedTasks& queue) {
  if (queue.reason == QueuedTasks::Reason::locality)
    return settings_fix("locality-wait", "Let tasks start wherever a core is free",
                        "They then read their data over the network, which is seldom slower than the wait.",
                        queue_settings(run, queue));
  if (queue.reason == QueuedTasks::Reason::gpu_share)
    return settings_fix("gpu-share", "Let more tasks share each GPU",
                        "Lower `spark.task.resource.gpu.amount`, if the tasks fit in the GPU's memory together. If "
                        "they do not, give executors fewer cores.",
                        queue_settings(run, queue));
  return {.kind = "inspect-scheduler",
          .title = "Look in the driver's log for why tasks were not launched",
          .explanation =
              "Usual causes are a driver that is busy or collecting garbage, executors that were excluded or were "
              "being released, and a barrier stage that needs all its slots at once."};
}

}  // namespace

void word_executor_wait(const Run& run, const Found<ExecutorWait>& found, Finding& finding) {
  const ExecutorWait& wait = found.facts;
  finding.title = executor_wait_title(run, found);
  finding.explanation = sentences(
      {"Tasks were ready, and the executors to run them were not there. The job's code is not at fault.",
       wait.was_released ? "Dynamic allocation had given idle executors back, and had to ask for them again." : ""});
  if (wait.without_any_ms > 0)
    finding.evidence.push_back(fmt::format("For {} there was no executor at all.", human_time(wait.without_any_ms)));
  if (wait.with_few_ms > 0)
    finding.evidence.push_back(
        fmt::format("About {} was lost while tasks queued for at most half the slots that they later ran on.",
                    human_time(wait.with_few_ms)));
  if (wait.executors > 0)
    finding.evidence.push_back(
        fmt::format("Stage {} ended with {}.", wait.stage_id, counted(wait.executors, "executor")));
  if (wait.last_gone != nullptr && !wait.last_gone->remove_reason.empty())
    finding.evidence.push_back(fmt::format("The last to go before that was executor {}: {}.", named(wait.last_gone->id),
                                           named(wait.last_gone->remove_reason)));
  finding.evidence.push_back(request_line(run.settings()));
  if (Settings settings = allocation_settings(run, wait); !settings.empty())
    finding.fixes.push_back(settings_fix(
        "keep-executors",
        wait.was_released ? "Keep the executors between stages" : "Ask for the executors at the start",
        "Dynamic allocation asks only once tasks are waiting, and a few at a time. Executors that are held cost money "
        "while they are idle.",
        std::move(settings)));
  finding.fixes.push_back({.kind = "find-capacity",
                           .title = "Find out what held the executors back",
                           .explanation = std::string(where_requests_wait(run.settings()))});
}

void word_queued_tasks(const Run& run, const Found<QueuedTasks>& found, Finding& finding) {
  const RunStage& stage = found.worst();
  const QueuedTasks& queue = found.facts;
  finding.title =
      fmt::format("{} ran {} at a time on average, with cores for {}, while more waited to start.",
                  stage_subject(stage), counted(stage.parallelism(), "task"), human_count(queue.core_slots));
  finding.evidence = {fmt::format("Its tasks ran on {} of {}, and {} of the {} on a single one.",
                                  human_count(queue.used_executors), counted(queue.executors, "executor"),
                                  human_count(queue.busiest_tasks), human_count(real(stage.main->tasks.size())))};
  if (queue.reason == QueuedTasks::Reason::locality) {
    finding.explanation =
        "Spark keeps a task waiting for a core near its data for `spark.locality.wait`, and each local launch can "
        "start that wait again. So data on a few executors keeps all the tasks there.";
    finding.evidence.push_back(fmt::format("{} ran near their data.", counted(queue.local_tasks, "task")));
  } else if (queue.reason == QueuedTasks::Reason::gpu_share) {
    finding.explanation = fmt::format(
        "Each task asks for a share of a GPU, by `spark.task.resource.gpu.amount` or its resource profile, and the "
        "GPUs allow only {} at once.",
        counted(queue.slots, "task"));
  } else {
    finding.explanation =
        "Neither locality nor GPUs explain it, and the event log does not record the scheduler's reasons.";
  }
  finding.fixes = {queue_fix(run, queue)};
  if (queue.reason == QueuedTasks::Reason::locality) finding.fixes.front().saving_ms = finding.lost_ms;
}

void word_idle_cores(const Run& run, const Found<SmallerCluster>& found, Finding& finding) {
  const SmallerCluster& cluster = found.facts;
  finding.title = fmt::format("Tasks used {} of the cluster's core time.", human_share(cluster.used_share));
  finding.explanation = "This costs money, not time.";
  finding.evidence = {fmt::format("On half of its {}, the run would take about {} in place of {}.",
                                  counted(cluster.slots, "slot"), human_time(cluster.half_ms),
                                  human_time(run.duration_ms()))};
  finding.fixes = {{.kind = "fewer-executors",
                    .title = "Halve the executors",
                    .explanation = cluster.scales ? "Lower the most that the cluster may scale to."
                                                  : fmt::format("Or turn on `{}`.", setting::dynamic_allocation)}};
}

}  // namespace skewscope
