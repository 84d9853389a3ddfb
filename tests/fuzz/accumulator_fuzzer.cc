#include <filesystem>
#include <fstream>
#include <string>

#include "axisfold/accumulator.h"
#include "tests/fuzz/fuzz.h"

namespace axisfold {
namespace {

// A saved state of each op and type.
void WriteSeeds(const std::filesystem::path& corpus) {
  const std::string elements(48, '\x3C');
  for (const OpInfo& op : kOps) {
    for (const DTypeInfo& type : kDTypes) {
      StatusOr<Accumulator> seed = Accumulator::Create({op.op, {0}});
      if (!seed.ok()) continue;
      Require(seed->Update({elements.data(), {type.dtype, {3, 2}}}).ok());
      std::ofstream(corpus / (std::string(op.name) + "-" + type.name))
          << *seed->Serialize();
    }
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  StatusOr<Accumulator> loaded = Accumulator::Deserialize(input);
  if (!loaded.ok()) return;
  const StatusOr<std::string> saved = loaded->Serialize();
  Require(saved.ok());
  const StatusOr<Accumulator> again = Accumulator::Deserialize(*saved);
  Require(again.ok() && *again->Serialize() == *saved);

  // These may refuse.
  static_cast<void>(loaded->Merge(*again));
  const StatusOr<ResultSpecs> results = loaded->results();
  if (!results.ok()) return;
  Tensor first;
  Tensor second;
  static_cast<void>(
      loaded->Finish(&first, results->count == 2 ? Output(&second) : Output()));
}

}  // namespace axisfold

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const char* last = (*argv)[*argc - 1];
  if (std::filesystem::is_directory(last)) axisfold::WriteSeeds(last);
  return 0;
}
