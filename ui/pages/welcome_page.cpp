#include "ui/pages/welcome_page.h"

#include "core/base/paths.h"
#include "ui/models/background.h"
#include "ui/widgets/device_box.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/tile.h"

namespace calotype::ui {
namespace {

constexpr int kTileColumns = 3;

QWidget* makeTileGrid(const QList<QWidget*>& tiles, int columns = kTileColumns) {
  auto* grid = new QGridLayout;
  grid->setContentsMargins({});
  grid->setSpacing(10);
  for (int at = 0; at < tiles.size(); ++at) grid->addWidget(tiles[at], at / columns, at % columns);
  for (int at = 0; at < columns; ++at) grid->setColumnStretch(at, 1);
  return makeHolder(grid);
}

}  // namespace

WelcomePage::WelcomePage(DeviceModel* devices, const QList<QAction*>& openers)
    : devices_(devices), failure_(new Banner(tr("Launch failure"))), offers_(makeColumn()) {
  failure_->addCloseButton();
  QVBoxLayout* column = makeColumn(
      {makeLabel(tr("Train a generator"), "display"),
       makeParagraph(tr("Choose a goal for a folder of your own pictures or clips, or drop the folder here."),
                     "muted")});
  column->addSpacing(4);
  column->addWidget(failure_);
  column->addLayout(offers_);

  auto* sheet = new QWidget;
  sheet->setLayout(column);
  sheet->setMaximumWidth(980);
  QHBoxLayout* centred = makeRow({nullptr, nullptr}, 0);
  centred->insertWidget(1, sheet, 100);
  QVBoxLayout* page = makeColumn({}, 0);  // from the top, so that choosing a family does not move the tabs
  page->setContentsMargins(32, 24, 32, 20);
  page->addLayout(centred);
  page->addStretch(1);
  auto* content = new QWidget;
  content->setLayout(page);
  setLayout(makeColumn({makeScrollArea(content)}));

  const auto explain = [this](const QString& message) { failure_->present(Banner::Tone::Error, message); };
  connect(&launcher_, &Launcher::launched, this, &WelcomePage::launched);
  connect(&launcher_, &Launcher::failed, this, explain);
  // The tiles are made in the order in which Tab should reach them.
  inBackground(
      this, [] { return std::pair(readGoals(recipes_folder()), findRecipes(recipes_folder())); },
      [this, openers](const auto& found) {
        showGoals(found.first);
        showRecipes(found.second);
        showOpeners(openers);
      },
      [this, openers, explain](const QString& message) {
        explain(message);
        showOpeners(openers);
      });
}

void WelcomePage::showGoals(const std::vector<Goal>& goals) {
  QList<QWidget*> tiles;
  for (const Goal& goal : goals) {
    auto* tile = new Tile(themeIcon(goal.icon, "accent"), goal.title, goal.description);
    connect(tile, &Tile::clicked, this, [this, key = goal.key] { emit goalChosen(key); });
    tiles << tile;
  }
  if (tiles.isEmpty()) return;
  offers_->addWidget(makeTileGrid(tiles, static_cast<int>(tiles.size())));
  offers_->addSpacing(2);
}

void WelcomePage::showOpeners(const QList<QAction*>& openers) {
  QList<QWidget*> tiles;
  for (QAction* action : openers) {
    auto* tile = new Tile(action->icon(), action->iconText(), action->toolTip());
    connect(tile, &Tile::clicked, action, &QAction::trigger);
    tiles << tile;
  }
  offers_->addSpacing(10);
  offers_->addWidget(makeLabel(tr("YOUR OWN FILES"), "caption"));
  offers_->addWidget(makeTileGrid(tiles));
}

void WelcomePage::showRecipes(const std::vector<Recipe>& recipes) {
  if (recipes.empty())
    failure_->present(Banner::Tone::Info, tr("There are no recipes in %1.").arg(toQt(recipes_folder())));
  QStringList groups;
  QHash<QString, QList<QWidget*>> tiles;
  for (const Recipe& recipe : recipes) {
    if (recipe.isQuickStart) {
      offers_->addWidget(makeQuickStart(recipe));
      continue;
    }
    auto* tile = new Tile(themeIcon("settings"), recipe.title, recipe.description);
    connect(tile, &Tile::clicked, this, [this, file = recipe.file] { emit editAsked(file); });
    if (!groups.contains(recipe.group)) groups << recipe.group;
    tiles[recipe.group] << tile;
  }
  if (groups.isEmpty()) return;

  QTabBar* tabs = makeSegments(tr("Recipes of"), groups);
  offers_->addSpacing(6);
  offers_->addLayout(makeRow({makeLabel(tr("RECIPES"), "caption"), tabs, nullptr}, 14));
  for (int at = 0; at < groups.size(); ++at) {
    QWidget* grid = makeTileGrid(tiles[groups[at]]);
    offers_->addWidget(grid);
    grid->setVisible(at == 0);
    connect(tabs, &QTabBar::currentChanged, grid, [grid, at](int tab) { grid->setVisible(tab == at); });
  }
}

QWidget* WelcomePage::makeQuickStart(const Recipe& recipe) {
  QPushButton* train = makeButton(tr("Train the quick start"), themeIcon("play", "onAccent"), "primary");
  QPushButton* edit = makeButton(tr("Edit first"), themeIcon("settings"));
  QPushButton* options = makeButton(tr("Launch options…"), themeIcon("server"));
  connect(options, &QPushButton::clicked, this, [this, file = recipe.file] { emit optionsAsked(file); });
  auto* device = new DeviceBox(devices_);
  connect(edit, &QPushButton::clicked, this, [this, file = recipe.file] { emit editAsked(file); });
  connect(train, &QPushButton::clicked, this, [this, device, file = recipe.file] {
    failure_->hide();
    launcher_.trainFile(file, device->arguments());
  });
  connect(&launcher_, &Launcher::busyChanged, train, [train, text = train->text()](bool busy) {
    train->setMinimumWidth(train->width());
    train->setEnabled(!busy);
    train->setText(busy ? tr("Starting…") : text);
  });

  QVBoxLayout* words =
      makeColumn({makeParagraph(recipe.title, "title"), makeParagraph(recipe.description, "muted")}, 6);
  words->addSpacing(6);
  words->addLayout(makeRow({train, device, edit, options, nullptr}));
  words->insertStretch(0);
  words->addStretch();
  QHBoxLayout* row = makeRow({makeIconView(themeIcon("emergence", "accent"), 96)}, 24);
  row->setContentsMargins(24, 16, 24, 16);
  row->addLayout(words, 1);
  QFrame* card = makeFrame("card");
  card->setLayout(row);
  return card;
}

}  // namespace calotype::ui
