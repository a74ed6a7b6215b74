// Rules about work that need not be done, or not so slowly.
#include "analyzer/diagnosis/rules/catalogue.h"

namespace skewscope {

Rules work_rules() {
  return {

  };
}

}  // namespace skewscope
