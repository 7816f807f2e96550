#pragma once

#include <QProcess>

#include <deque>

#include "core/base/json.h"
#include "ui/models/background.h"

namespace calotype::ui {

/// A `calotype ... --serve`, which answers each line of JSON with one, in order. An answer goes through
/// `read` on another thread, and its result to `done` on this one.
class DataService : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;
  ~DataService() override;

  /// Ends the command before. The first answer is the summary.
  template <class Read, class Done>
  void start(const QStringList& arguments, const Read& read, const Done& done) {
    launch(arguments);
    expect(read, done, [this](const QString& message) { emit failed(message); });
  }
  template <class Read, class Done>
  void ask(const Json& request, const Read& read, const Done& done, const FailureHandler& refused) {
    if (send(request)) {
      expect(read, done, refused);
    } else {
      refused(tr("The dataset is not open. Read it again (F5)."));
    }
  }
  /// No answer comes after this.
  void stop();

 signals:
  /// `total` is 0 while it is unknown.
  void progressed(const QString& task, qint64 done, qint64 total);
  /// The command has ended, and not well.
  void failed(const QString& message);

 private:
  struct Awaited {
    std::function<void(const QByteArray& line)> take;
    FailureHandler refused;
  };

  template <class Read, class Done>
  void expect(const Read& read, const Done& done, const FailureHandler& refused) {
    const auto take = [=, this](const QByteArray& line) {
      inBackground(conversation_.get(), [read, line] { return read(parseAnswer(line)); }, done, refused);
    };
    awaited_.push_back({take, refused});
  }
  /// Throws if it is a refusal.
  static Json parseAnswer(const QByteArray& line);
  void launch(const QStringList& arguments);
  bool send(const Json& request);
  void readLines();
  void end(const QString& failure);

  QProcess* process_ = nullptr;
  std::unique_ptr<QObject> conversation_;  ///< answers that are being read go with it
  std::deque<Awaited> awaited_;
  bool hasAnswered_ = false;
};

}  // namespace calotype::ui
