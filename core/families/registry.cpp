#include "core/families/registry.h"

#include "core/families/catalog.h"
#include "core/families/family_list.h"

namespace calotype {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a namespace
#define CALOTYPE_DECLARE_FAMILY(name) \
  namespace name {                    \
  const Family& family();             \
  }
#define CALOTYPE_LIST_FAMILY(name) {#name, &name::family()},
// NOLINTEND(bugprone-macro-parentheses)

CALOTYPE_FOR_EACH_FAMILY(CALOTYPE_DECLARE_FAMILY)

namespace {

const Family& family_named(const std::string& name) {
  static const std::map<std::string, const Family*> families = {
      CALOTYPE_FOR_EACH_FAMILY(CALOTYPE_LIST_FAMILY)};
  return *families.at(name);
}

}  // namespace

const Families& all_families() {
  static const Families families{downloading_catalog(), family_named};
  return families;
}

}  // namespace calotype
