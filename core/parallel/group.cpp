#include "core/parallel/group.h"

#include "core/base/stopwatch.h"
#include "core/parallel/backends.h"

namespace calotype {

Group::Group(std::shared_ptr<c10d::Backend> backend, std::shared_ptr<CollectiveWatch> watch)
    : backend_(std::move(backend)),
      watch_(std::move(watch)),
      piece_{backend_->getRank(), backend_->getSize()} {}

template <class Start>
Pending Group::begin(Tensors held, const Start& start) const {
  TORCH_CHECK(backend_, "a group of one has no collectives");
  if (watch_->on_start) watch_->on_start();
  const c10::intrusive_ptr<c10d::Work> work = start(held);
  return [work, held, watch = watch_] {
    const Stopwatch wait;
    work->wait();
    watch->seconds_waited += wait.seconds();
  };
}

Pending Group::sum(const Tensor& tensor) const {
  return begin({tensor}, [&](Tensors& held) { return backend_->allreduce(held); });
}

Pending Group::gather(Tensor pieces, Tensor own) const {
  return begin({std::move(pieces), std::move(own)},
               [&](Tensors& held) { return backend_->_allgather_base(held[0], held[1]); });
}

Pending Group::sum_pieces(Tensor own, Tensor pieces) const {
  return begin({std::move(own), std::move(pieces)},
               [&](Tensors& held) { return backend_->_reduce_scatter_base(held[0], held[1]); });
}

Pending Group::broadcast_from_first(const Tensor& tensor) const {
  return begin({tensor}, [&](Tensors& held) { return backend_->broadcast(held); });
}

}  // namespace calotype
