// Rules about streams.
#include "analyzer/diagnosis/rules/catalogue.h"

namespace skewscope {

Rules stream_rules() {
  return {

  };
}

}  // namespace skewscope
