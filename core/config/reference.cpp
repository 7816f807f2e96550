#include "core/config/reference.h"

#include "core/base/text.h"
#include "core/config/loader.h"
#include "core/config/yaml_text.h"

namespace calotype {
namespace {

std::string reference_row(const Field& field, const std::string& name) {
  const std::string unset = field.required ? "required" : "unset";
  const std::string fallback =
      field.default_value.is_null() ? unset : cat("`", to_yaml_value(field.default_value), "`");
  std::string row = cat("| `", name, "`", field.fixed ? " (fixed)" : "", " | ", fallback, " | ",
                        field.allowed(), " | ", field.help, " |\n");
  for (const Field& member : field.members) row += reference_row(member, cat(name, "[].", member.key));
  return row;
}

}  // namespace

std::string config_reference(const Catalog& catalog) {
  std::string page =
      "# Config reference\n\n"
      "Generated from the schema by `calotype reference > docs/config-reference.md`. [Configs](config.md) "
      "has the\n"
      "syntax. A key marked (fixed) cannot change once a run has a checkpoint. Defaults are those of the "
      "family's\n"
      "smallest preset; a run's `config.yaml` lists the values that it used.\n";
  for (const FamilySpec& family : catalog.families) {
    const Schema schema =
        read_config({cat("model: {family: ", family.name, "}"), "./"}, catalog).settings.schema();
    page += cat("\n## ", family.title, "\n");
    for (const Section& section : schema.sections) {
      page += cat("\n### `", section.name, "`\n\n| Key | Default | Allowed | Meaning |\n|---|---|---|---|\n");
      for (const Field* field : schema.fields_of(section.name)) page += reference_row(*field, field->name());
    }
  }
  return page;
}

}  // namespace calotype
