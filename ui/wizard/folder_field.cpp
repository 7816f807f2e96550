#include "ui/wizard/folder_field.h"

#include <QDragEnterEvent>
#include <QMimeData>

#include "ui/models/qt_text.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/file_questions.h"

namespace calotype::ui {
namespace {

QString folderIn(const QMimeData* data) {
  const QList<QUrl> urls = data->urls();
  if (urls.isEmpty() || !urls.front().isLocalFile()) return {};
  const QUrl first = urls.front().adjusted(QUrl::StripTrailingSlash);
  return urls.size() == 1 ? first.toLocalFile() : toQt(toPath(first.toLocalFile()).parent_path());
}

class FolderDropFilter : public QObject {
 public:
  using QObject::QObject;

  std::function<void(const QString&)> dropped;
  std::function<void(bool)> hovering;

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() == QEvent::DragLeave && hovering) hovering(false);
    const bool isDrop = event->type() == QEvent::Drop;
    if (!isDrop && event->type() != QEvent::DragEnter && event->type() != QEvent::DragMove) return false;
    auto* drag = static_cast<QDropEvent*>(event);
    const QString folder = folderIn(drag->mimeData());
    if (folder.isEmpty()) return false;
    // Told that it was a move, a file manager would remove the folder.
    drag->setDropAction(Qt::CopyAction);
    drag->setAccepted(drag->dropAction() != Qt::MoveAction);
    if (hovering) hovering(!isDrop);
    if (isDrop) dropped(folder);
    return true;
  }
};

}  // namespace

void acceptDroppedFolders(QWidget* target, std::function<void(const QString&)> dropped,
                          std::function<void(bool)> hovering) {
  auto* filter = new FolderDropFilter(target);
  filter->dropped = std::move(dropped);
  filter->hovering = std::move(hovering);
  for (QLineEdit* line : target->findChildren<QLineEdit*>()) line->setAcceptDrops(false);
  target->setAcceptDrops(true);
  target->installEventFilter(filter);
}

FolderField::FolderField() : line_(makeLineEdit(tr("Folder"), tr("Drop a folder here, or type its path"))) {
  setProperty("role", "drop");
  QPushButton* button = named(makeButton(tr("Browse…")), tr("Browse for the folder"));
  QHBoxLayout* row = makeRow({button}, 6);
  row->insertWidget(0, line_, 1);
  setLayout(makeColumn(
      {makeHolder(row), makeParagraph(tr("Pictures or clips. A caption is a .txt of the same name, and a "
                                         "subfolder is a class. Both are optional."),
                                      "help")},
      6));
  layout()->setContentsMargins(8, 8, 8, 8);
  connect(line_, &QLineEdit::textChanged, this, &FolderField::changed);
  connect(button, &QPushButton::clicked, this, &FolderField::browse);
}

QString FolderField::folder() const {
  const QString typed = line_->text();
  if (typed.trimmed().isEmpty()) return {};
  return typed.startsWith("file://") ? QUrl(typed).toLocalFile() : typed;
}

void FolderField::browse() {
  askForPath(this, {.kind = FileQuestion::Kind::Folder, .title = tr("Choose a folder of pictures or clips")},
             [this](const QString& path) { setFolder(path); });
}

}  // namespace calotype::ui
