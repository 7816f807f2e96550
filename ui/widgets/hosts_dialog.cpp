#include "ui/widgets/hosts_dialog.h"

#include <QMessageBox>
#include <QPointer>

#include <algorithm>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {

HostsDialog::HostsDialog(HostModel* hosts, QWidget* parent)
    : QDialog(parent),
      hosts_(hosts),
      list_(named(new QListWidget, tr("Hosts"))),
      add_(makeButton(tr("Add"), themeIcon("plus"))),
      remove_(makeButton(tr("Remove"))),
      name_(makeLineEdit(tr("Name"), tr("A word of your choice, such as lab"))),
      test_(makeButton(tr("Test the connection"))),
      install_(makeButton(tr("Install Calotype there…"))),
      report_(new ReportView),
      failure_(new Banner(tr("Host refusal"))) {
  setWindowTitle(tr("Hosts"));
  setAttribute(Qt::WA_DeleteOnClose);
  arrange();
  connect(list_, &QListWidget::currentTextChanged, this,
          [this](const QString& name) { saveThen([this, name] { edit(name); }); });
  connect(add_, &QPushButton::clicked, this, [this] {
    saveThen([this] {
      edit({});
      name_->setFocus();
    });
  });
  connect(remove_, &QPushButton::clicked, this, [this] {
    saved_.name.empty() ? edit(hosts_->names().value(0)) : hosts_->remove(toQt(saved_.name));
  });
  connect(name_, &QLineEdit::textChanged, this, &HostsDialog::refresh);
  connect(test_, &QPushButton::clicked, this,
          [this] { saveThen([this] { hosts_->examine(toQt(saved_.name)); }); });
  connect(install_, &QPushButton::clicked, this, [this] { saveThen([this] { confirmInstall(); }); });

  connect(hosts, &HostModel::hostsChanged, this, [this] {
    const bool isGone = !saved_.name.empty() && !hosts_->names().contains(toQt(saved_.name));
    isGone || typed() == Host{} ? edit(hosts_->names().value(0)) : listHosts();
  });
  connect(
      hosts, &HostModel::failed, this,
      [this](const QString& message) {
        failure_->present(Banner::Tone::Error, asSentence(message));
        listHosts();
      },
      Qt::QueuedConnection);
  const auto isShown = [this](const QString& name) { return !name.isEmpty() && name == toQt(saved_.name); };
  connect(hosts, &HostModel::reportChanged, this, [this, isShown](const QString& name) {
    if (isShown(name)) report_->present(hosts_->report(name));
    refresh();
  });
  connect(hosts, &HostModel::buildPrinted, this, [this, isShown](const QString& name, const QString& line) {
    if (isShown(name)) report_->addBuildOutput(line);
  });
  edit(hosts->names().value(0));
  hosts->reload();
  (saved_.name.empty() ? static_cast<QWidget*>(name_) : list_)->setFocus();
}

void HostsDialog::arrange() {
  list_->setProperty("role", "choices");
  QVBoxLayout* left = makeColumn({list_});
  left->addLayout(makeRow({add_, remove_}));
  QWidget* side = makeHolder(left);
  side->setFixedWidth(190);

  QFormLayout* form = makeForm();
  form->setVerticalSpacing(6);
  addFormRow(form, tr("Name"), name_);
  for (const HostSetting& setting : kHostSettings) {
    QLineEdit* line = settings_.emplace_back(makeLineEdit(setting.label, setting.when_empty));
    line->setToolTip(plainToolTip(setting.help));
    addFormRow(form, setting.label, line);
  }
  QVBoxLayout* right = makeColumn({makeHolder(form), failure_}, 10);
  right->addLayout(makeRow({test_, install_, nullptr}));
  right->addWidget(report_, 1);

  QHBoxLayout* halves = makeRow({side}, 18);
  halves->addLayout(right, 1);
  QPushButton* cancel = makeButton(tr("Cancel"));
  QPushButton* done = makeButton(tr("Done"));
  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  connect(done, &QPushButton::clicked, this, &HostsDialog::accept);
  QVBoxLayout* column = makeColumn({makeLabel(tr("Hosts"), "title")}, 12);
  column->addLayout(halves, 1);
  column->addLayout(makeRow({nullptr, cancel, done}));
  column->setContentsMargins(20, 18, 20, 18);
  setLayout(column);
  for (QPushButton* button : {add_, remove_, test_, install_, cancel}) button->setAutoDefault(false);
  done->setDefault(true);
  resize(820, 680);
}

Host HostsDialog::typed() const {
  Host host{.name = name_->text().trimmed().toStdString()};
  for (int at = 0; at < settings_.size(); ++at)
    host.*kHostSettings.at(at).member = settings_[at]->text().trimmed().toStdString();
  return host;
}

void HostsDialog::saveThen(const std::function<void()>& proceed) {
  failure_->hide();
  const Host host = typed();
  if (host == saved_) {
    proceed();
  } else if (saved_.name.empty() && hosts_->names().contains(toQt(host.name))) {
    emit hosts_->failed(tr("There is a host called %1 already.").arg(toQt(host.name)));
  } else {
    hosts_->save(host, [dialog = QPointer(this), name = toQt(host.name), proceed] {
      if (!dialog) return;
      dialog->edit(name);
      proceed();
    });
  }
}

void HostsDialog::accept() {
  saveThen([this] { QDialog::accept(); });
}

void HostsDialog::confirmInstall() {
  const QString name = toQt(saved_.name);
  auto* question = new QMessageBox(QMessageBox::NoIcon, tr("Install Calotype"),
                                   tr("Install Calotype on %1?").arg(name), QMessageBox::Cancel, this);
  question->setInformativeText(
      tr("Its sources are sent and built there, without the studio. The build downloads LibTorch, about 5 GB "
         "with CUDA, and installs the Debian packages that are missing if your login may."));
  question->setAttribute(Qt::WA_DeleteOnClose);
  const QPushButton* install = question->addButton(tr("Install"), QMessageBox::AcceptRole);
  connect(install, &QPushButton::clicked, this, [this, name] { hosts_->install(name); });
  question->open();
}

void HostsDialog::listHosts() {
  const QSignalBlocker quiet(list_);
  list_->clear();
  list_->addItems(hosts_->names());
  if (saved_.name.empty()) list_->addItem(tr("New host"));
  list_->setCurrentRow(saved_.name.empty() ? list_->count() - 1
                                           : static_cast<int>(hosts_->names().indexOf(toQt(saved_.name))));
}

void HostsDialog::edit(const QString& name) {
  const auto found = std::ranges::find(hosts_->hosts(), name.toStdString(), &Host::name);
  saved_ = found == hosts_->hosts().end() ? Host{} : *found;
  name_->setText(toQt(saved_.name));
  name_->setEnabled(saved_.name.empty());  // mirrors know their host by it
  for (int at = 0; at < settings_.size(); ++at)
    settings_[at]->setText(toQt(saved_.*kHostSettings.at(at).member));
  report_->present(saved_.name.empty() ? MachineReport{} : hosts_->report(name));
  // Not while the list is still handling the click that led here.
  QMetaObject::invokeMethod(this, &HostsDialog::listHosts, Qt::QueuedConnection);
  refresh();
}

void HostsDialog::refresh() {
  const QString name = name_->text().trimmed();
  for (QPushButton* button : {test_, install_})
    button->setEnabled(!name.isEmpty() && !hosts_->report(name).isPending());
  remove_->setEnabled(!hosts_->hosts().empty());
}

}  // namespace calotype::ui
