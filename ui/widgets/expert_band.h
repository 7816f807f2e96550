#pragma once

#include <QWidget>

#include <vector>

#include "ui/models/expert_spans.h"

namespace calotype::ui {

/// Lies along a slider over the denoising steps, and shows which expert takes which of them.
class ExpertBand : public QWidget {
  Q_OBJECT

 public:
  ExpertBand();

  /// With no spans it hides.
  void setSpans(const std::vector<ExpertSpan>& spans);
  /// For each recorded frame, the colour's name of the expert that goes on from it.
  QStringList frameColors() const;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::vector<ExpertSpan> spans_;
};

}  // namespace calotype::ui
