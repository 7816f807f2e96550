#include "core/families/grn/published.h"
#include "core/formats/torch_archive.h"
#include "core/nn/torch_archive_writer.h"
#include "tests/grn/fixture.h"

namespace calotype::test {
namespace {

ModelDescription described_without_config(const Workspace& workspace, const std::string& file,
                                          const std::string& name) {
  fs::copy_file(grn_reference("model") / file, workspace / name);
  return open_model(workspace / name, WhichWeights::Best, all_families()).description;
}

TEST(GrnLayouts, ShapesAndNamesTellWhatTheConfigDoes) {
  const Workspace workspace;
  for (const std::string file : {"GRN_ind_B_ep599.pth", "GRN_T2V_2B_FSA.pth"})
    EXPECT_EQ(described_without_config(workspace, file, file).network, open_grn(file).description.network);
  const ModelDescription bits = described_without_config(workspace, "GRN_bit_B_ep599.pth", "GRN_bit_L.pth");
  EXPECT_EQ(bits.network["digits"], 12);
  EXPECT_EQ(bits.autoencoder["path"], "bytedance-research/GRN/HBQ_image_tokenizer_16dim_M4.ckpt");

  const ModelDescription older = described_without_config(workspace, kGrnTextFile, "GRN_T2I_2B.pth");
  EXPECT_EQ(older.network["attention"], "prefix");
  EXPECT_EQ(older.autoencoder["path"], "bytedance-research/GRN/HBQ_tokenizer_64dim_M4.ckpt");
  EXPECT_EQ(older.text_encoder["path"], "bytedance-research/GRN");
  EXPECT_EQ(older.frames, 1);
}

TEST(GrnLayouts, ATrainingCheckpointGivesItsAverage) {
  const Workspace workspace;
  const StoredTensors averaged = open_grn(kGrnTextFile).weights.at(kPredictor);
  StoredTensors live = averaged;
  live["head.proj.bias"] = store_tensor(at::zeros({24}));
  write_torch_checkpoint(workspace / "global_step_3.pth",
                         {{"trainer.gpt_fsdp", live}, {"trainer.gpt_ema_fsdp", averaged}}, {{"g_it", 3}});
  EXPECT_EQ(hash_stored(grn::read_published(workspace / "global_step_3.pth").weights), hash_stored(averaged));
  const TorchArchive archive = read_torch_archive(workspace / "global_step_3.pth");
  EXPECT_EQ(hash_stored(archive.groups.at("trainer.gpt_fsdp")), hash_stored(live));
  EXPECT_EQ(archive.values["g_it"], 3);
  EXPECT_LT(fs::file_size(workspace / "global_step_3.pth"),
            fs::file_size(grn_reference("model") / kGrnTextFile) * 3 / 2);
}

TEST(GrnLayouts, AFolderOfSeveralNetworksAndABadConfigAreRefused) {
  EXPECT_THAT(refusal_of([] { open_grn(""); }),
              HasSubstr("has several networks. Add the name of one to the path: GRN_T2V"));
  const Workspace workspace;
  fs::copy_file(grn_reference("model") / kGrnTextFile, workspace / "a.pth");
  for (const char* entry : {R"({"hbq_round": 0})", R"({"attention": 3})", R"({"num_heads": 5})", "[1]"}) {
    workspace.write("grn_config.json", cat(R"({"a.pth": )", entry, "}"));
    EXPECT_THAT(refusal_of([&] { grn::read_published(workspace / "a.pth"); }), HasSubstr("grn_config.json"))
        << entry;
  }
}

}  // namespace
}  // namespace calotype::test
