#pragma once

#include <QImage>
#include <QPixmap>
#include <QWidget>

namespace calotype::ui {

/// Captioned pictures, as large as they all fit, of which one is current. Small ones are enlarged with sharp
/// pixels. Mouse and arrow keys choose; with no focus policy it only shows.
class PictureGrid : public QWidget {
  Q_OBJECT

 public:
  explicit PictureGrid(const QString& name);

  void setPictures(const QList<QImage>& pictures, const QStringList& captions = {});
  /// Shows others of the same shapes in their places, as when clips move on a frame.
  void replacePictures(const QList<QImage>& pictures);
  /// Keeps rows of so many pictures. With 0, rows are as long as fits best.
  void keepColumns(int columns);
  /// Underlines each picture in the theme's colour of that name.
  void setUnderlines(const QStringList& colors);
  const QList<QImage>& pictures() const { return pictures_; }
  int current() const { return current_; }
  void setCurrent(int index);
  QRect pictureRect(int index) const;
  /// What is drawn of a caption in that many pixels.
  QString fittedCaption(int index, int width) const;
  /// Kept rows of "subject · variant" have titles above and beside them, in place of captions, where that
  /// leaves the pictures larger. Empty otherwise.
  const QStringList& columnTitles() const { return columnTitles_; }

 signals:
  void chosen(int index);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void arrange();
  void arrangeAsTableIfLarger(const QSize& shape, int widthToBeat);
  void paintTitles(QPainter& painter) const;
  int indexAt(const QPoint& position) const;
  void choose(int index);

  QList<QImage> pictures_;
  QStringList captions_;
  QStringList columnTitles_;
  QStringList rowTitles_;
  QStringList underlines_;
  QList<QPixmap> scaled_;  ///< at the size last painted
  int current_ = 0;
  int columns_ = 1;
  int keptColumns_ = 0;
  int rowsInBlock_ = 1;  ///< the rows of a long table go on in blocks, side by side
  int blockWidth_ = 0;
  int rowTitleWidth_ = 0;
  int captionHeight_ = 0;
  QSize cell_;   ///< a picture
  QSize pitch_;  ///< with its caption and gap
  QPoint origin_;
};

}  // namespace calotype::ui
