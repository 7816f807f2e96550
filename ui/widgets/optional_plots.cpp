#include "ui/widgets/optional_plots.h"

#include "ui/models/qt_text.h"

namespace calotype::ui {

std::vector<OptionalPlot> optionalPlots() {
  using enum OptionalPlot::Place;
  const auto tr = [](const char* text) { return QObject::tr(text); };
  const auto positive = [&](const char* name, const char* title, MeanKind mean = MeanKind::Arithmetic) {
    return MetricSpec{name, tr(title), formatNumber, true, true, mean};
  };
  const auto linear = [&](const char* name, const char* title, QString (*format)(double) = formatNumber) {
    return MetricSpec{
        .name = name, .title = tr(title), .format = format, .isNoisy = true, .fitsValues = true};
  };
  return {
      {positive("mse", "MSE"), tr("Mean squared error")},
      {{"logits", tr("Logits"), formatNumber, true}, tr("The discriminator's scores")},

      {linear("accuracy", "Accuracy", formatPercent), tr("The share of digits guessed right")},
      {linear("pack_fill", "Pack usage", formatPercent), tr("The share of a pack's tokens that samples fill"),
       BesideGradient, "accuracy"},

      {linear("loss_consistency", "Consistency"), tr("The consistency term of the generator's loss")},
      {linear("loss_adversarial", "Adversarial"), tr("The generator's loss against the discriminator")},
      {positive("tangent_norm", "Tangent norm", MeanKind::Geometric),
       tr("The tangent's length before it is normalised"), BesideGradient},

      {positive("l1", "L1"), tr("The reconstruction's mean absolute error")},
      {positive("perceptual", "Perceptual"), tr("The reconstruction's perceptual distance")},
      {linear("discriminator", "Discriminator"), tr("The discriminator's own loss")},
      {linear("psnr", "PSNR"), tr("The reconstruction's peak signal-to-noise ratio, in dB"), BesideGradient},
  };
}

}  // namespace calotype::ui
