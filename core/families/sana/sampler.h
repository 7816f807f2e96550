#pragma once

#include "core/families/sana/transformer.h"
#include "core/train/model.h"

namespace calotype::sana {

struct SamplerOptions {
  int64_t steps = 20;
  double guidance = 4.5;
  double shift = 3;           ///< a teacher's
  double middle_angle = 1.3;  ///< a student's, between two steps
  int64_t seed = 0;
};

/// steps + 1 noise levels, falling from just below 1 to 0.
std::vector<double> teacher_levels(int64_t steps, double shift);
/// steps + 1 angles, falling to 0.
std::vector<double> student_angles(int64_t steps, double middle_angle);

/// Both return latents of `shape`, [B, C, h, w], in fp32. All noise comes from one CPU generator, so the two
/// start alike. The observer may be empty.
///
/// Second-order multistep DPM-Solver++ (Lu et al., arXiv 2211.01095). `unguided` is one row, which is needed
/// for guidance above 1.
Tensor sample_teacher(const Transformer& teacher, const Shape& shape, const Text& text, const Text& unguided,
                      const SamplerOptions& options, Pass& pass, const SampleObserver& observer);
/// Each step estimates the clean latents, and mixes them with fresh noise.
Tensor sample_student(const Transformer& student, const Shape& shape, const Text& text,
                      const SamplerOptions& options, Pass& pass, const SampleObserver& observer);

}  // namespace calotype::sana
