#include "ui/compare/compare_request.h"

#include <QRegularExpression>

namespace calotype::ui {

QStringList CompareRequest::arguments() const {
  QStringList words = {"compare"};
  // Joined to its flag, a value cannot be taken for another.
  const auto add = [&](const QString& flag, const QStringList& values) {
    for (const QString& value : values) {
      if (!value.isEmpty()) words << flag + '=' + value;
    }
  };
  const auto listed = [](const QString& typed) { return typed.split(QRegularExpression("[,;\\s]+")); };
  for (const auto& [model, title] : models) {
    words << (model.startsWith('-') ? "./" + model : model);
    add("--title", {title.isEmpty() ? model : title});
  }
  if (withBase) words << "--base";
  add(subjectsAreClasses ? "--label" : "--prompt", subjects);
  add("--image", {image});
  add("--seed", listed(seeds));
  add("--weights", weights);
  add("--lora-strength", listed(strengths));
  add("--guidance", listed(guidances));
  add("--steps", listed(steps));
  add("--negative", {negative});
  if (width > 0) add("--width", {QString::number(width)});
  if (height > 0) add("--height", {QString::number(height)});
  add("--trajectory-frames", {QString::number(trajectoryFrames)});
  return words;
}

QVariantMap CompareRequest::toState() const {
  QStringList paths;
  QStringList titles;
  for (const auto& [model, title] : models) {
    paths << model;
    titles << title;
  }
  return {{"models", paths},
          {"titles", titles},
          {"base", int{withBase}},
          {"classes", int{subjectsAreClasses}},
          {"subjects", subjects},
          {"image", image},
          {"weights", weights},
          {"seeds", seeds},
          {"strengths", strengths},
          {"guidances", guidances},
          {"steps", steps},
          {"negative", negative},
          {"width", width},
          {"height", height},
          {"trajectoryFrames", trajectoryFrames}};
}

CompareRequest CompareRequest::fromState(const QVariantMap& state) {
  ModelChoices models;
  for (const QString& model : state["models"].toStringList())
    models << ModelChoice{model, state["titles"].toStringList().value(models.size())};
  return {.models = models,
          .withBase = state["base"].toInt() != 0,
          .subjectsAreClasses = state["classes"].toInt() != 0,
          .subjects = state["subjects"].toStringList(),
          .image = state["image"].toString(),
          .weights = state["weights"].toStringList(),
          .seeds = state["seeds"].toString(),
          .strengths = state["strengths"].toString(),
          .guidances = state["guidances"].toString(),
          .steps = state["steps"].toString(),
          .negative = state["negative"].toString(),
          .width = state["width"].toInt(),
          .height = state["height"].toInt(),
          .trajectoryFrames = state.value("trajectoryFrames", kUsualTrajectoryFrames).toInt()};
}

}  // namespace calotype::ui
