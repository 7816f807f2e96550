#include "core/text/cleaning.h"

#include <gmock/gmock.h>

#include "core/base/json.h"
#include "core/text/unicode.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

TEST(Cleaning, GivesThePromptsOfWan) {
  const Json cases = read_json_file(source_path("tests/reference/wan/cases.json"))["tokenizer"];
  ASSERT_EQ(cases.size(), 10);
  for (const Json& one : cases)
    EXPECT_EQ(clean_prompt(one["text"].get<std::string>()), one["cleaned"].get<std::string>());
}

TEST(Cleaning, RepairsCharactersAsFtfyDoes) {
  EXPECT_EQ(clean_prompt("ＬＯＵＤ\u3000ｶﾞ ① ²"), "LOUD ガ ① ²");
  EXPECT_EQ(clean_prompt("\u0149 \uFB05 \u01C6 æ"), "'n \u017Ft d\u017E æ");
  EXPECT_EQ(clean_prompt("\u0093so\u0094\u0085"), "\"so\"…");
  EXPECT_EQ(clean_prompt("\x1b[36;44mblue\x1b[0m"), "blue");
  EXPECT_EQ(clean_prompt("\uFEFFx\vy\x1cz\fe\x01\u0301"), "xyz \u00E9");
  EXPECT_EQ(clean_prompt("\u00A0x\r\n\u2028y\u200B "), "x y\u200B");
}

TEST(Cleaning, DecodesEntitiesAsFtfyAndThenPythonDo) {
  EXPECT_EQ(clean_prompt("&amp;amp;amp;amp;rsquo; ＆lt；"), "' <");
  EXPECT_EQ(clean_prompt("&rsquo;\n<b>\n&rsquo; &amp;amp;amp;"), "' <b> ’ &amp;");
  EXPECT_EQ(clean_prompt("P&EACUTE;REZ &SZLIG; &Euro; &yuml;&apos;"), "PÉREZ SS &Euro; ÿ'");
  EXPECT_EQ(clean_prompt("&notit; &copy2 &euro R&D &#; &#x;"), "¬it; ©2 &euro R&D &#; &#x;");
  EXPECT_EQ(clean_prompt("&#x1F98A;&#65&#128;&#59;&#1;&#xFFFF;"), "🦊A€;");
  EXPECT_EQ(clean_prompt("&#0;&#xD800;&#99999999999999999999;"), "\uFFFD\uFFFD\uFFFD");
}

TEST(Unicode, LowersAndStripsAsPythonDoes) {
  EXPECT_EQ(unicode::lower_case("A ÉẞİǅЖ狐"), "a éßi\u0307ǆж狐");
  EXPECT_EQ(unicode::lower_case("ΟΔΟΣ Σ ΑΣΣ Α.Σ. ΑΣ'Α"), "οδος σ ασς α.ς. ασ'α");
  EXPECT_EQ(unicode::stripped("\x1c\u00A0\n x y\u200B\u3000\u0085"), "x y\u200B");
  EXPECT_EQ(unicode::stripped(" \t"), "");
}

TEST(Unicode, OtherEncodingsAreRefused) {
  for (const auto change : {clean_prompt, unicode::lower_case, unicode::stripped})
    EXPECT_THAT(refusal_of([&] { change("caf\xe9"); }), testing::HasSubstr("not valid UTF-8"));
}

}  // namespace
}  // namespace calotype::test
