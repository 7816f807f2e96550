// Captions and tables as editors and spreadsheets save them give what clean ones give, or a clear refusal.
#include "core/base/text.h"

#include "core/data/sources/text_decoding.h"
#include "tests/sources/dataset_folder.h"

namespace calotype::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string utf16(std::u16string_view text, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

using Captions = DatasetFolder;

TEST_F(Captions, EveryEncodingAndLineEndingReadsAlike) {
  add_pictures({"a.png"});
  for (const std::string& bytes :
       {"a café’s cat"s, "a\u00a0café’s cat\0\0\n"s, "a café’s cat\r\n"s,
        "\xef\xbb\xbf  a café’s cat \rsecond"s, "\n\na cafe\u0301’s cat\n"s, "a caf\xe9\x92s cat\r\n\x1a"s,
        utf16(u"\ufeffa café’s cat\r\n"), utf16(u"\ufeffa café’s cat", true), utf16(u"a café’s cat\r\n"),
        utf16(u"a café’s cat", true)}) {
    write("a.txt", bytes);
    EXPECT_EQ(captions()["a.png"], "a café’s cat") << testing::PrintToString(bytes);
  }
}

TEST_F(Captions, AnotherLegacyEncodingCanBeNamed) {
  add_pictures({"a.png"});
  write("a.txt", "\x94\x4c");
  options.text_encoding = "shift_jis";
  EXPECT_EQ(captions()["a.png"], "猫");
  EXPECT_EQ(scan().findings.legacy_texts, 1);
  options.text_encoding = "klingon";
  EXPECT_THAT(refusal(), HasSubstr("data.text_encoding"));
}

TEST_F(Captions, SeveralLinesFollowTheSetting) {
  add_pictures({"a.png"});
  write("a.txt", "one\r\n\r\ntwo\r\n");
  EXPECT_EQ(captions()["a.png"], "one");
  options.caption_lines = CaptionLines::Join;
  EXPECT_EQ(captions()["a.png"], "one two");
  options.caption_lines = CaptionLines::Random;
  EXPECT_EQ(captions()["a.png"], "one\ntwo");
}

TEST_F(Captions, APictureWithAnUnreadableCaptionIsReported) {
  add_pictures({"binary.png", "empty.png", "long.png", "rich.png"});
  write("binary.txt", png_of(gradient(4, 4)));
  write("empty.txt", "");
  write("long.txt", std::string(kLongestCaption + 1, 'a'));
  write("rich.txt", "{\\rtf1\\ansi a cat}");
  EXPECT_THAT(captions(), ElementsAre(Pair("empty.png", "")));
  EXPECT_THAT(skipped(), ElementsAre(Pair("binary.png", HasSubstr("its caption binary.txt")),
                                     Pair("long.png", HasSubstr("over the limit of 1.0 MB")),
                                     Pair("rich.png", HasSubstr("plain text"))));
}

class Tables : public DatasetFolder {
 protected:
  Tables() { add_pictures({"a.png", "sub/é b.png"}); }

  const ByName clean = {{"a.png", "red, \"round\"; ripe"}, {"sub/é b.png", "café"}};
};

TEST_F(Tables, SpreadsheetFormsReadLikeTheCleanOne) {
  const std::string quoted = R"("red, ""round""; ripe")";
  for (const std::string& bytes :
       {"file_name,text\na.png," + quoted + "\nsub/é b.png,café\n",
        "\xef\xbb\xbf"
        "file_name;text\r\na.png;" +
            quoted + "\r\nsub\\é b.png;café",
        "sep=;\nMy pictures, 2024;;\n;;\nFile Name;TEXT;\n;;\na.png;" + quoted +
            ";\n\n./sub/é b.png;café;\n;;\n",
        "file_name\tcaption\ra.png\tred, \"round\"; ripe\rsub/\xe9 b.png\tcaf\xe9\r"s,
        utf16(u"\ufefftext\tfile_name\r\nred, \"round\"; ripe\ta.png\r\ncafé\tsub/é b.png\r\n"),
        ",file_name , text\n0, A.PNG , " + quoted + " \n1,\"sub/e\u0301 b.png\",\"café\"",
        "Image\nimage_file_name|prompt\na.png|red, \"round\"; ripe\nsub/é b.png|café\n"s}) {
    write("metadata.csv", bytes);
    EXPECT_EQ(captions(), clean) << bytes;
    EXPECT_THAT(skipped(), testing::IsEmpty()) << bytes;
  }
}

TEST_F(Tables, JsonFormsReadLikeTheCleanOne) {
  const std::string first = R"({"file_name": "a.png", "text": "red, \"round\"; ripe"})";
  const std::string second = R"({"Caption": ["caf\u00e9", "second"], "FILE_NAME": "sub\\é b.png", "n": NaN})";
  for (const std::string& bytes :
       {cat(first, "\n", second), cat("\xef\xbb\xbf", first, "\r\n\r\n", second, "\r\n"),
        cat("[", first, ",\n", second, "]")}) {
    write("Metadata.JSONL", bytes);
    EXPECT_EQ(captions(), clean) << bytes;
  }
}

TEST_F(Tables, WhatIsAmbiguousIsRefusedWithItsLine) {
  const auto refusal_for = [&](const std::string& bytes) {
    write("metadata.csv", bytes);
    return refusal();
  };
  EXPECT_THAT(refusal_for("file_name,text\n\na.png,red, ripe\n"),
              HasSubstr("metadata.csv:3: this row has 3 cells"));
  EXPECT_THAT(refusal_for("file_name,text\na.png,\"red\nsub/é b.png,café\n"),
              HasSubstr("metadata.csv:2: a quotation"));
  EXPECT_THAT(refusal_for("a.png,red\n"), HasSubstr("no header row"));
  EXPECT_THAT(refusal_for("PK\3\4"), HasSubstr("Save it as CSV"));
  EXPECT_THAT(refusal_for("file_name,Beschreibung\na.png,ein Apfel\n"),
              AllOf(HasSubstr("'Beschreibung'"), HasSubstr("data.caption_column")));
  options.caption_column = "beschreibung";
  EXPECT_EQ(captions()["a.png"], "ein Apfel");
  write("metadata.jsonl", "{\"file_name\": \"a.png\"}\n{oops\n");
  EXPECT_THAT(refusal(), HasSubstr("has both"));
  fs::remove(root / "metadata.csv");
  EXPECT_THAT(refusal(), HasSubstr("metadata.jsonl:2"));
}

TEST_F(Tables, RowsAndFilesThatDoNotMatchAreReported) {
  write("metadata.csv", "file_name,text\na.png,\"A\" for apple\ngone.png,x\n../out.png,x\n,lost\n");
  EXPECT_THAT(captions(), ElementsAre(Pair("a.png", "\"A\" for apple")));
  EXPECT_THAT(skipped(), ElementsAre(Pair("../out.png", HasSubstr("leads out")),
                                     Pair("gone.png", HasSubstr("line 3 of metadata.csv")),
                                     Pair("metadata.csv", "line 5 names no file"),
                                     Pair("sub/é b.png", "metadata.csv does not list it")));
}

TEST_F(Tables, LabelsAreNumbersOrNames) {
  write("metadata.csv", "file_name,label\na.png,2\nsub/é b.png,0.0\n");
  EXPECT_THAT(scan().index.class_names, ElementsAre("0", "1", "2"));
  EXPECT_EQ(scan().index.samples[0].label, 2);
  write("metadata.csv", "file_name,Class\na.png,pear\nsub/é b.png,apple\n");
  EXPECT_THAT(classes(), ElementsAre(Pair("a.png", "pear"), Pair("sub/é b.png", "apple")));
}

TEST_F(Tables, AListMayLeadAnywhere) {
  const std::string absolute = root / "a.png";
  options.sources = {
      {workspace.write("lists/mine.jsonl", R"({"image_path": ")" + absolute +
                                               R"(", "caption": "one"})"
                                               "\n"
                                               R"({"image_path": "gone.png", "caption": "two"})")}};
  EXPECT_THAT(captions(), ElementsAre(Pair(absolute, "one")));
  EXPECT_THAT(skipped(), ElementsAre(Pair("gone.png", "it does not exist")));
}

}  // namespace
}  // namespace calotype::test
