#include "analyzer/model/stream_names.h"

#include <fmt/core.h>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

std::string_view name_or_short_id(std::string_view name, std::string_view id) {
  return name.empty() ? before(id, "-") : name;
}

}  // namespace

// "name\nid = ...\nrunId = ...\nbatch = 12". Spark 2 writes <br/> for each line break.
std::optional<DescribedBatch> described_batch(std::string_view description) {
  constexpr std::string_view line_ends = "\n<";
  const std::size_t run_at = description.find("runId = ");
  const std::size_t id_at = run_at == std::string_view::npos ? run_at : description.rfind("id = ", run_at);
  if (id_at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = description.substr(id_at);
  const auto value_of = [&](std::string_view key) { return before(after(rest, key), line_ends); };
  const std::string_view id = value_of("id = ");
  const DescribedBatch described{name_or_short_id(before(description.substr(0, id_at), line_ends), id), id,
                                 value_of("runId = "), before(value_of("batch = "), " ")};
  return described.batch.empty() ? std::nullopt : std::optional(described);
}

std::string with_batch(std::string_view description, std::string_view label) {
  const auto described = described_batch(description);
  if (!described) return std::string(label);
  const std::string title = fmt::format("stream {}, batch {}", described->name, described->batch);
  // A batch that ran no stage has only its stream for a label.
  return title.starts_with(label) ? title : fmt::format("{}: {}", title, label);
}

std::string_view kafka_topics(const StreamSource& source) {
  if (!source.description.starts_with("Kafka")) return {};
  const std::string_view strategy = after(source.description, "[");
  const std::string_view listed = after(strategy, "[");
  const std::string_view topics = listed.substr(0, listed.rfind("]]"));
  if (!strategy.starts_with("Assign[")) return topics;
  const std::string_view first_partition = before(topics, ",");
  return first_partition.substr(0, first_partition.rfind('-'));
}

std::string_view name_of(const StreamSource& source) {
  if (const std::string_view topics = kafka_topics(source); !topics.empty()) return topics;
  const std::string_view inside = before(after(source.description, "["), "]");
  return contains(inside, "/") ? inside : before(source.description, "[");
}

std::string_view name_of(const StreamingQuery& stream) { return name_or_short_id(stream.name, stream.id); }

}  // namespace skewscope
