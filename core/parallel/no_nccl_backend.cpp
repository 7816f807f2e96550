#include "core/base/error.h"
#include "core/parallel/backends.h"

namespace calotype {

c10::intrusive_ptr<c10d::Backend> make_nccl_backend(const Membership& /*members*/) {
  throw InputError(
      "Training on several GPUs needs NCCL, whose headers this build did not find. Build again with "
      "CALOTYPE_LIBTORCH=wheel scripts/build, or use one GPU.");
}

}  // namespace calotype
