#include "core/text/entities.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "core/base/text.h"
#include "core/text/pattern.h"
#include "core/text/unicode.h"

namespace calotype {
namespace {

/// U+00A0 to U+00FF.
constexpr std::string_view kLatin1Entities =
    "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 "
    "sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc "
    "Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve "
    "Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute "
    "acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde "
    "ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml";
/// Name=hexadecimal. Like Latin-1's, these are understood without their semicolon.
constexpr std::string_view kOldEntities =
    "quot=22 amp=26 lt=3c gt=3e QUOT=22 AMP=26 LT=3c GT=3e COPY=a9 REG=ae";
constexpr std::string_view kLaterEntities =
    "apos=27 OElig=152 oelig=153 Scaron=160 scaron=161 Yuml=178 fnof=192 circ=2c6 tilde=2dc Alpha=391 "
    "Beta=392 Gamma=393 Delta=394 Epsilon=395 Zeta=396 Eta=397 Theta=398 Iota=399 Kappa=39a Lambda=39b "
    "Mu=39c Nu=39d Xi=39e Omicron=39f Pi=3a0 Rho=3a1 Sigma=3a3 Tau=3a4 Upsilon=3a5 Phi=3a6 Chi=3a7 "
    "Psi=3a8 Omega=3a9 alpha=3b1 beta=3b2 gamma=3b3 delta=3b4 epsilon=3b5 zeta=3b6 eta=3b7 theta=3b8 "
    "iota=3b9 kappa=3ba lambda=3bb mu=3bc nu=3bd xi=3be omicron=3bf pi=3c0 rho=3c1 sigmaf=3c2 sigma=3c3 "
    "tau=3c4 upsilon=3c5 phi=3c6 chi=3c7 psi=3c8 omega=3c9 thetasym=3d1 upsih=3d2 piv=3d6 ensp=2002 "
    "emsp=2003 thinsp=2009 zwnj=200c zwj=200d lrm=200e rlm=200f ndash=2013 mdash=2014 lsquo=2018 "
    "rsquo=2019 sbquo=201a ldquo=201c rdquo=201d bdquo=201e dagger=2020 Dagger=2021 bull=2022 hellip=2026 "
    "permil=2030 prime=2032 Prime=2033 lsaquo=2039 rsaquo=203a oline=203e frasl=2044 euro=20ac image=2111 "
    "weierp=2118 real=211c trade=2122 alefsym=2135 larr=2190 uarr=2191 rarr=2192 darr=2193 harr=2194 "
    "crarr=21b5 lArr=21d0 uArr=21d1 rArr=21d2 dArr=21d3 hArr=21d4 forall=2200 part=2202 exist=2203 "
    "empty=2205 nabla=2207 isin=2208 notin=2209 ni=220b prod=220f sum=2211 minus=2212 lowast=2217 "
    "radic=221a prop=221d infin=221e ang=2220 and=2227 or=2228 cap=2229 cup=222a int=222b there4=2234 "
    "sim=223c cong=2245 asymp=2248 ne=2260 equiv=2261 le=2264 ge=2265 sub=2282 sup=2283 nsub=2284 "
    "sube=2286 supe=2287 oplus=2295 otimes=2297 perp=22a5 sdot=22c5 lceil=2308 rceil=2309 lfloor=230a "
    "rfloor=230b loz=25ca spades=2660 clubs=2663 hearts=2665 diams=2666 lang=27e8 rang=27e9 TRADE=2122";

/// The largest value, if there are too many digits.
char32_t entity_number(std::string_view digits, int base) {
  uint32_t number = UINT32_MAX;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  return number;
}

/// By what may follow the ampersand: "eacute;" and "eacute", but only "euro;".
const std::map<std::string, char32_t, std::less<>>& named_entities() {
  static const auto entities = [] {
    std::map<std::string, char32_t, std::less<>> all;
    char32_t latin = 0xa0;
    for (const std::string& name : split(kLatin1Entities, ' ')) all[name] = all[name + ";"] = latin++;
    for (const std::string_view list : {kOldEntities, kLaterEntities}) {
      for (const std::string& entry : split(list, ' ')) {
        const std::vector<std::string> sides = split(entry, '=');
        const char32_t character = entity_number(sides[1], 16);
        all[sides[0] + ";"] = character;
        if (list == kOldEntities) all[sides[0]] = character;
      }
    }
    return all;
  }();
  return entities;
}

/// "&#233;", or "&#xE9" and the like.
std::string decode_numeric_entity(std::string_view entity) {
  const bool is_hexadecimal = entity[2] == 'x' || entity[2] == 'X';
  const char32_t code = entity_number(entity.substr(is_hexadecimal ? 3 : 2), is_hexadecimal ? 16 : 10);
  if (code == 0 || (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff) return "\uFFFD";
  const bool is_control = code <= 0x08 || code == 0x0b || (code >= 0x0e && code <= 0x1f) || code == 0x7f;
  const bool is_noncharacter = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffeU) == 0xfffeU;
  return is_control || is_noncharacter ? "" : unicode::to_utf8(from_windows_1252(code));
}

/// The longest name with which it starts counts: "&notit;" is "¬it;".
std::string decode_named_entity(std::string_view entity) {
  for (size_t size = entity.size() - 1; size > 1; --size) {
    if (const auto found = named_entities().find(entity.substr(1, size)); found != named_entities().end())
      return unicode::to_utf8(found->second).append(entity.substr(1 + size));
  }
  return std::string(entity);
}

std::string decode_clear_entity(std::string_view entity) {
  if (entity[1] == '#') {
    const std::string decoded = decode_entities(entity);
    return decoded.find(';') == std::string::npos ? decoded : std::string(entity);
  }
  const std::string_view name = entity.substr(1);
  if (const auto found = named_entities().find(name); found != named_entities().end())
    return unicode::to_utf8(found->second);
  const auto small = named_entities().find(lower_ascii(name));
  const bool is_in_capitals = std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  if (!is_in_capitals || small == named_entities().end()) return std::string(entity);
  return name == "SZLIG;" ? "SS" : unicode::to_utf8(unicode::capital_of(small->second));
}

}  // namespace

std::string decode_entities(std::string_view text) {
  static const Pattern entities("&(#[0-9]+|#[xX][0-9a-fA-F]+|[0-9A-Za-z]{1,32});?", Pattern::Syntax::Regex,
                                "The decoding of entities");
  return entities.replaced(text, [](std::string_view entity) {
    return entity[1] == '#' ? decode_numeric_entity(entity) : decode_named_entity(entity);
  });
}

std::string decode_clear_entities(std::string_view text) {
  static const Pattern entities("&#?[0-9A-Za-z]{1,24};", Pattern::Syntax::Regex, "The decoding of entities");
  return entities.replaced(text, decode_clear_entity);
}

char32_t from_windows_1252(char32_t character) {
  constexpr std::u32string_view kMeanings =
      U"\u20AC\u0081\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039\u0152\u008D\u017D\u008F"
      U"\u0090\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC\u2122\u0161\u203A\u0153\u009D\u017E\u0178";
  return character >= 0x80 && character < 0xa0 ? kMeanings[character - 0x80] : character;
}

}  // namespace calotype
