#include "ui/data/data_service.h"

#include "ui/models/commands.h"
#include "ui/models/qt_text.h"

namespace calotype::ui {

DataService::~DataService() {
  stop();
  for (QProcess* dying : findChildren<QProcess*>()) dying->waitForFinished();
}

void DataService::launch(const QStringList& arguments) {
  stop();
  conversation_ = std::make_unique<QObject>();
  process_ = new QProcess(this);
  hasAnswered_ = false;
  connect(process_, &QProcess::readyReadStandardOutput, conversation_.get(), [this] { readLines(); });
  connect(process_, &QProcess::finished, conversation_.get(),
          [this](int status, QProcess::ExitStatus ending) {
            readLines();
            if (ending == QProcess::NormalExit && status == 0 && awaited_.empty()) return end({});
            end(failureOfWorker(status, ending, process_->readAllStandardError()));
          });
  // Queued, since it may come before the summary is awaited.
  connect(
      process_, &QProcess::errorOccurred, conversation_.get(),
      [this](QProcess::ProcessError error) {
        if (error != QProcess::FailedToStart) return;
        end(failureToStart(*process_));
      },
      Qt::QueuedConnection);
  startWorker(*process_, arguments);
}

void DataService::stop() {
  conversation_.reset();
  awaited_.clear();
  QProcess* process = std::exchange(process_, nullptr);
  if (process == nullptr) return;
  connect(process, &QProcess::finished, process, &QObject::deleteLater);
  process->state() == QProcess::NotRunning ? process->deleteLater() : process->kill();
}

void DataService::end(const QString& failure) {
  std::exchange(process_, nullptr)->deleteLater();
  const std::deque<Awaited> unanswered = std::exchange(awaited_, {});
  if (failure.isEmpty()) return;
  if (hasAnswered_) {
    for (const Awaited& request : unanswered) request.refused(failure);
  }
  emit failed(failure);
}

bool DataService::send(const Json& request) {
  if (process_ == nullptr || !hasAnswered_) return false;
  process_->write(QByteArray::fromStdString(to_json_text(request) + "\n"));
  return true;
}

void DataService::readLines() {
  while (process_ != nullptr && process_->canReadLine()) {
    const QByteArray line = process_->readLine();
    if (line.startsWith(R"({"progress")")) {
      const Json progress = Json::parse(line.toStdString(), nullptr, false);
      if (!progress.is_object()) continue;
      const Json& now = progress["progress"];
      emit progressed(toQt(now.value("task", "")), now.value("done", qint64{0}),
                      now.value("total", qint64{0}));
    } else if (line.startsWith('{') && !awaited_.empty()) {
      hasAnswered_ = true;
      awaited_.front().take(line);
      awaited_.pop_front();
    }
  }
}

Json DataService::parseAnswer(const QByteArray& line) {
  Json answer = parse_json({line.constData(), static_cast<size_t>(line.size())}, "the answer of calotype");
  if (answer.contains("error")) throw std::runtime_error(answer["error"].get<std::string>());
  return answer;
}

}  // namespace calotype::ui
