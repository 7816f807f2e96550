#include "ui/playground/drawing_list.h"

#include "ui/models/qt_text.h"

namespace calotype::ui {

int DrawingList::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(drawings_.size());
}

QVariant DrawingList::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Drawing& drawing = at(index.row());
  const QStringList words = {drawing.caption, drawing.model.title, drawing.details};
  switch (role) {
    case Qt::DecorationRole:
      return drawing.thumbnail;
    case Qt::AccessibleTextRole:
      return words.join(", ");
    case Qt::ToolTipRole:
      return plainToolTip(words.join('\n'));
    default:
      return {};
  }
}

QModelIndex DrawingList::indexOf(int id) const {
  const auto found = std::ranges::find(drawings_, id, &Drawing::id);
  return found == drawings_.end() ? QModelIndex() : index(static_cast<int>(found - drawings_.begin()));
}

void DrawingList::prepend(Drawing drawing) {
  beginInsertRows({}, 0, 0);
  drawings_.push_front(std::move(drawing));
  endInsertRows();
}

void DrawingList::change(int id, const std::function<void(Drawing&)>& edit) {
  const QModelIndex place = indexOf(id);
  if (!place.isValid()) return;
  edit(drawings_[place.row()]);
  emit dataChanged(place, place);
}

void DrawingList::remove(int id) {
  const QModelIndex place = indexOf(id);
  if (!place.isValid()) return;
  beginRemoveRows({}, place.row(), place.row());
  drawings_.erase(drawings_.begin() + place.row());
  endRemoveRows();
}

}  // namespace calotype::ui
