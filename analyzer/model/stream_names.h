// What Spark's texts about a streaming query say, and the names that people know it by.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/model/stream.h"

namespace skewscope {

// The key under which a stream's Kafka scan has its topics. Spark prints them only with the stream's progress.
constexpr std::string_view topics_metadata = "Topics";

struct DescribedBatch {
  std::string_view name;  // of its stream, as name_of() gives it
  std::string_view id;
  std::string_view run_id;
  std::string_view batch;
};

// From the description that Spark gives a batch's queries and jobs. Nothing for any other description.
std::optional<DescribedBatch> described_batch(std::string_view description);

// "stream clicks, batch 12: scan orders" for a query with a batch's description; otherwise the label as it is.
std::string with_batch(std::string_view description, std::string_view label);

// "clicks, views" from "KafkaV2[Subscribe[clicks, views]]"; empty for another source.
std::string_view kafka_topics(const StreamSource& source);

// Its topics, its path, or else its kind.
std::string_view name_of(const StreamSource& source);
// Without a name of its own, the start of its id.
std::string_view name_of(const StreamingQuery& stream);

}  // namespace skewscope
