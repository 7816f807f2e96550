#include "ui/widgets/banner.h"

#include <array>

#include "ui/models/qt_text.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr std::array kToneNames = {"info", "warning", "error"};
constexpr std::array kToneColors = {"accent", "warning", "danger"};
constexpr int kMostBannerLines = 4;
constexpr int kMostBannerLetters = 500;

}  // namespace

Banner::Banner(const QString& name) : label_(makeParagraph()), row_(makeRow({}, 10)) {
  setAccessibleName(name);
  setLayout(row_);
  row_->setContentsMargins(12, 6, 8, 6);
  for (size_t tone = 0; tone < kToneNames.size(); ++tone) {
    icons_ << makeIconView(themeIcon(kToneNames[tone], kToneColors[tone]), 16);
    row_->addWidget(icons_.back());
  }
  label_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label_->setContentsMargins(0, 4, 0, 4);
  row_->addWidget(label_, 1);
  hide();
}

void Banner::present(Tone tone, const QString& message) {
  message_ = message;
  const QString start = message.section('\n', 0, kMostBannerLines - 1).left(kMostBannerLetters);
  label_->setText(start == message ? message : start + "…");
  label_->setToolTip(start == message ? QString() : plainToolTip(message));
  setAccessibleDescription(message);
  setStyleProperty(this, "role", kToneNames.at(static_cast<size_t>(tone)));
  for (int icon = 0; icon < icons_.size(); ++icon) icons_[icon]->setVisible(icon == static_cast<int>(tone));
  setVisible(!message.isEmpty());
}

void Banner::addButton(QWidget* button) {
  row_->addWidget(button);
}

void Banner::addCloseButton() {
  QToolButton* close = makeIconButton(tr("Dismiss"), themeIcon("close"));
  connect(close, &QToolButton::clicked, this, &QWidget::hide);
  addButton(close);
}

}  // namespace calotype::ui
