#include <gtest/gtest.h>

#include <array>
#include <functional>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/formats/idx.h"
#include "core/formats/weights.h"
#include "tests/archives/archive_builder.h"

// A damaged file is read whole or refused with an InputError. Any other exception fails the test.
namespace calotype::test {
namespace {

constexpr int kMutants = 400;

std::string mutated(std::string bytes, RandomStream& random) {
  constexpr std::array<char, 8> kTelling = {'\0', '\xff', '\x7f', '\x80', '-', '9', '(', '.'};
  for (uint64_t edits = 1 + random.below(3); edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random.below(bytes.size());
    const uint64_t kind = random.below(20);
    if (kind == 0) {
      bytes.resize(at);
    } else if (kind == 1) {
      bytes.insert(at, bytes.substr(random.below(bytes.size()), random.below(16)));
    } else if (kind < 5) {
      bytes.replace(at, 4, 4, '\xff');
    } else {
      bytes[at] = kind < 12 ? kTelling[random.below(kTelling.size())] : static_cast<char>(random.next());
    }
  }
  return bytes;
}

void try_mutants(const std::string& original, const std::function<void(const fs::path&)>& read) {
  const Workspace space;
  read(space.write("file", original));
  int refused = 0;
  for (int seed = 0; seed < kMutants; ++seed) {
    SCOPED_TRACE(seed);
    RandomStream random(seed, "mutation");
    const fs::path file = space.write("file", mutated(original, random));
    if (refusal_of([&] { read(file); }) != "(no error)") ++refused;
  }
  EXPECT_GT(refused, kMutants / 10);
}

void read_every_byte(const fs::path& file) {
  for (const auto& [name, tensor] : read_weights(file)) {
    ASSERT_EQ(tensor.bytes.size(), element_count(tensor.shape).value() * element_size(tensor.dtype));
    hash_bytes(tensor.bytes);
  }
}

TEST(Mutation, Archives) {
  for (const char* name : {"layouts.pt", "legacy.pt", "protocol5.pt", "checkpoint.ckpt"}) {
    SCOPED_TRACE(name);
    try_mutants(read_file(archive_fixture(name)), read_every_byte);
  }
  try_mutants(archive_of(pickled_dict({{"w", pickled_vector(1, 2, 2)}})), read_every_byte);
}

TEST(Mutation, Safetensors) {
  try_mutants(read_file(archive_fixture("expected.safetensors")), read_every_byte);
}

TEST(Mutation, Idx) {
  const auto read = [](const fs::path& file) {
    const IdxArray array = read_idx(file);
    ASSERT_EQ(std::ssize(array.values), element_count(array.shape));
  };
  try_mutants(std::string("\0\0\x08\x02\0\0\0\x02\0\0\0\x03", 12) + "abcdef", read);
  try_mutants(read_file(fashion_mnist() / "t10k-labels-idx1-ubyte.gz"), read);
}

}  // namespace
}  // namespace calotype::test
