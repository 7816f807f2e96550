#pragma once

#include <QProcess>

#include "core/base/json.h"

namespace calotype::ui {

/// One `calotype serve` at a time. It ends with this object, and with the studio however that ends.
class ModelWorker : public QObject {
  Q_OBJECT

 public:
  ~ModelWorker() override;

  /// Ends the one before.
  void start(const QStringList& arguments);
  /// Nothing more is heard of it.
  void stop();
  /// Empty while none runs.
  QStringList arguments() const { return process_ != nullptr ? process_->arguments() : QStringList(); }
  qint64 processId() const { return process_ != nullptr ? process_->processId() : 0; }
  /// It may still be loading.
  void send(const Json& request);

 signals:
  void heard(const calotype::Json& message);
  /// A line of its standard error, such as a download's progress.
  void remarked(const QString& line);
  /// Without having been stopped.
  void ended(const QString& why);

 private:
  void readMessages();
  void readRemarks();
  void end(const QString& why);

  QProcess* process_ = nullptr;
  QByteArray printed_;  ///< the end of its standard error
};

}  // namespace calotype::ui
