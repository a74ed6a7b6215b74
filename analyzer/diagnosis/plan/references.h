// Column references in plan text, such as "customer_id#5L". Their ids are the one part of that text that is exact.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace skewscope {

using ColumnId = std::int64_t;

struct Reference {
  std::size_t start = 0;
  std::size_t end = 0;
  std::string_view name;
  ColumnId id = 0;
  bool is_long = false;  // Spark marks a bigint with an L
};

// The list of plain references with which a scan's text begins.
struct ReferenceList {
  std::vector<Reference> references;
  bool is_whole = false;  // and not cut at "... 3 more fields"
};

ReferenceList first_list_in(std::string_view text);

// Names are printed without quotes and may hold anything, so the awkward ones are learnt where a plan defines them.
// The texts must outlive this.
class ColumnNames {
 public:
  void learn_list(std::string_view text);
  void learn_aliases(std::string_view text);

  std::vector<Reference> references_in(std::string_view text) const;

 private:
  void learn(ColumnId id, std::string_view name);

  boost::unordered_flat_map<ColumnId, std::string_view> awkward_;
};

bool is_word_letter(char letter);
// An operator or keyword that Catalyst prints between spaces.
bool is_syntax_word(std::string_view word);

// Where the "#" of this id stands in the text, or npos.
std::size_t find_id(std::string_view text, ColumnId id, std::size_t from = 0);

// "sum(amount#6L)" becomes "sum(amount)".
std::string without_ids(std::string_view text);

}  // namespace skewscope
