// The views and their controls.
let view = "grid";
let isRedrawDue = false;
let vote = null;  // {columns, rounds: [{row, isSwapped}], winners: [0, 1 or null], hasEnded}
let clipClock = null;
const inSight = new Set();  // of the grid's canvases
const chosen = (id) => byId(id).selectedIndex;
const chosenPair = () => ["column-a", "column-b"].map((id) => cellAt(chosen("row"), chosen(id)));
const rowTitle = ({title, seed}) => `${title} · seed ${seed}`;
const isVoting = () => view === "vote" && vote !== null && !vote.hasEnded;
const longestTrajectory = cells.reduce((most, {steps = []}) => (steps.length > most.length ? steps : most), []);
const longestClip = cells.reduce((most, cell) => (cell.clip_frames > most.clip_frames ? cell : most), {clip_frames: 0});

function redraw() {
  if (!isRedrawDue) requestAnimationFrame(draw);
  isRedrawDue = true;
}

function draw() {
  isRedrawDue = false;
  for (const button of byId("views").children) {
    button.setAttribute("aria-pressed", button.dataset.view === view);
    byId(`${button.dataset.view}-view`).hidden = button.dataset.view !== view;
  }
  const showsPictures = view !== "weights" && (view !== "vote" || isVoting());
  byId("pair").hidden = view === "grid" || view === "weights" || isVoting();
  byId("row-field").hidden = view === "vote";
  byId("lens").hidden = byId("time").hidden = !showsPictures;
  byId("zoom").textContent = `${Number(lens.zoom.toFixed(1))}×`;
  document.body.classList.toggle("zoomed", lens.zoom > 1);
  showMoment();
  if (view === "grid") drawGrid();
  if (view === "wipe") drawWipe(byId("wipe"), ...chosenPair(), byId("wipe-place").value / 100);
  if (view === "difference") {
    const mean = drawDifference(byId("difference"), ...chosenPair(), Number(byId("gain").value));
    byId("difference-mean").textContent = mean === null ? "" : `Mean difference ${mean.toFixed(2)} of 255`;
  }
  if (view === "vote") drawVote();
  if (view === "weights") drawWeights();
}

function showMoment() {
  const total = longestTrajectory.at(-1), step = longestTrajectory[byId("step").value];
  Object.assign(moment, {share: total ? step / total : 1, strip: byId("strip").value, frame: Number(byId("frame").value)});
  const isOneLength = cells.every(({steps = []}) => steps.length === 0 || steps.at(-1) === total);
  byId("step-text").textContent = moment.share === 1 ? "Finished"
      : isOneLength ? `Step ${step} of ${total}` : `${Math.round(100 * moment.share)}% of the steps`;
  byId("frame-text").textContent = `Frame ${moment.frame + 1} of ${longestClip.clip_frames}`;
}

function setPlaying(isPlaying) {
  clearInterval(clipClock);
  clipClock = !isPlaying ? null : setInterval(() => {
    byId("frame").value = (Number(byId("frame").value) + 1) % longestClip.clip_frames;
    if (!byId("time").hidden) redraw();
  }, 1000 / clamp(longestClip.frame_rate || 8, 0.1, 60));
  byId("play").textContent = isPlaying ? "Pause" : "Play";
}

function buildGrid() {
  const watcher = new IntersectionObserver((changes) => {
    for (const {target, isIntersecting} of changes) inSight[isIntersecting ? "add" : "delete"](target);
    redraw();
  });
  const heads = element("tr", element("thead", byId("grid")));
  element("th", heads);
  for (const {name, variant} of comparison.columns) element("small", element("th", heads, name), variant);
  const body = element("tbody", byId("grid"));
  comparison.rows.forEach((subject, row) => {
    const line = element("tr", body), head = element("th", line);
    element("span", head, subject.title).title = subject.title;
    element("small", head, `seed ${subject.seed}`);
    comparison.columns.forEach((model, column) => {
      const cell = cellAt(row, column), place = element("td", line);
      if (cell.problem) return element("p", place, cell.problem);
      const canvas = Object.assign(element("canvas", place), {cell, role: "img"});
      canvas.ariaLabel = `${rowTitle(subject)}, by ${columnTitle(model)}`;
      canvas.ondblclick = () => {
        byId("row").selectedIndex = row;
        if (column !== chosen("column-a")) byId("column-b").selectedIndex = column;
        show("wipe");
      };
      steerLens(canvas, true);
      watcher.observe(canvas);
      if (cell.mp4) Object.assign(element("a", place, "MP4"), {href: cell.mp4, download: `row${row + 1}-column${column + 1}.mp4`});
    });
  });
}

function drawGrid() {
  const sample = cells.find((cell) => !cell.problem), image = sample && imageOf(sample, "picture");
  const shape = image ? image.naturalWidth / image.naturalHeight : 1, room = byId("grid-view");
  const fitting = Math.min((room.offsetWidth - 200) / comparison.columns.length - 6,
                           shape * ((room.offsetHeight - 80) / Math.min(comparison.rows.length, 3) - 6));
  const width = Math.floor(Math.max(110, fitting));
  room.style.setProperty("--cell-width", `${width}px`);
  room.style.setProperty("--cell-height", `${Math.round(width / shape)}px`);
  for (const canvas of inSight) drawPicture(cleared(canvas), pictureOf(canvas.cell));
}

function rowsToVoteOn() {
  const columns = [chosen("column-a"), chosen("column-b")];
  if (columns[0] === columns[1]) return [];
  return [...comparison.rows.keys()].filter((row) => columns.every((column) => !cellAt(row, column).problem));
}

function startVote() {
  const rounds = rowsToVoteOn().map((row) => ({row, isSwapped: Math.random() < 0.5, order: Math.random()}));
  rounds.sort((first, second) => first.order - second.order);
  vote = {columns: [chosen("column-a"), chosen("column-b")], rounds, winners: [], hasEnded: false};
}

/** 0 for the left, 1 for the right and null for neither. */
function castVote(side) {
  if (!isVoting()) return;
  vote.winners.push(side === null ? null : side ^ vote.rounds[vote.winners.length].isSwapped);
  vote.hasEnded = vote.winners.length === vote.rounds.length;
}

/** The two-sided sign test: how often a coin gives a lead at least so large. */
function chanceOfLead(first, second) {
  let logTerm = -(first + second) * Math.LN2, sum = 0;
  for (let wins = 0; wins <= Math.min(first, second); ++wins) {
    sum += Math.exp(logTerm);
    logTerm += Math.log((first + second - wins) / (wins + 1));
  }
  return Math.min(1, 2 * sum);
}

function tallyText() {
  if (vote === null) {
    return rowsToVoteOn().length === 0 ? "Choose two different columns that have pictures of the same rows."
        : "Choose two columns. Their rows come in a random order, on random sides and without names.";
  }
  const wins = [0, 1, null].map((side) => vote.winners.filter((winner) => winner === side).length);
  const lines = vote.columns.map((column, side) => `${columnTitle(comparison.columns[column])}: ${wins[side]}`);
  lines.push(`No difference: ${wins[2]}`);
  if (wins[0] !== wins[1]) lines.push(`A coin gives such a lead ${percent(chanceOfLead(wins[0], wins[1]))} of the time.`);
  return lines.join("\n");
}

function drawVote() {
  byId("vote-rest").hidden = isVoting();
  for (const id of ["vote-question", "vote-stage", "vote-buttons"]) byId(id).hidden = !isVoting();
  byId("vote-start").disabled = rowsToVoteOn().length === 0;
  const say = (id, text) => byId(id).textContent === text || (byId(id).textContent = text);
  say("tally", isVoting() ? "" : tallyText());
  if (!isVoting()) return;
  const {row, isSwapped} = vote.rounds[vote.winners.length];
  say("vote-question", `${vote.winners.length + 1} of ${vote.rounds.length}: ${comparison.rows[row].title}`);
  ["vote-left", "vote-right"].forEach((id, side) =>
      drawPicture(cleared(byId(id)), pictureOf(cellAt(row, vote.columns[side ^ isSwapped]))));
}

function show(name) {
  view = name;
  redraw();
}

const actions = {
  "zoom-in": () => lens.magnify(Math.SQRT2),
  "zoom-out": () => lens.magnify(Math.SQRT1_2),
  "zoom-fit": () => lens.magnify(0),
  "play": () => setPlaying(clipClock === null),
  "vote-start": startVote,
  "for-left": () => castVote(0),
  "for-right": () => castVote(1),
  "for-neither": () => castVote(null),
  "vote-undo": () => vote.winners.pop(),
  "vote-end": () => (vote.hasEnded = true),
};
const lensKeys = {"+": "zoom-in", "=": "zoom-in", "-": "zoom-out", "0": "zoom-fit"};
const voteKeys = {ArrowLeft: "for-left", ArrowRight: "for-right", ArrowDown: "for-neither", Backspace: "vote-undo", Escape: "vote-end"};
const panKeys = {ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0], ArrowUp: [0, -0.2], ArrowDown: [0, 0.2]};

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.tagName === "SELECT") return;
  const votes = isVoting() && event.target.tagName !== "INPUT" && !event.repeat;
  const action = lensKeys[event.key] ?? (votes ? voteKeys[event.key] : undefined);
  if (event.shiftKey && panKeys[event.key]) lens.pan(...panKeys[event.key]);
  else if (action) actions[action]();
  else return;
  event.preventDefault();
  redraw();
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = () => (action(), redraw());
for (const button of byId("views").children) button.onclick = () => show(button.dataset.view);
document.oninput = window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
byId("frame").oninput = () => setPlaying(false);

for (const id of ["column-a", "column-b"]) {
  for (const column of comparison.columns) element("option", byId(id), columnTitle(column));
}
for (const row of comparison.rows) element("option", byId("row"), rowTitle(row));
byId("column-b").selectedIndex = comparison.columns.length - 1;
byId("step").max = Math.max(0, longestTrajectory.length - 1);
byId("step").value = byId("step").max;
byId("frame").max = Math.max(0, longestClip.clip_frames - 1);
byId("trajectory").hidden = longestTrajectory.length < 2;
byId("player").hidden = longestClip.clip_frames < 2;
setPlaying(longestClip.clip_frames > 1 && !matchMedia("(prefers-reduced-motion: reduce)").matches);
for (const id of ["difference", "vote-left", "vote-right"]) steerLens(byId(id), false);
// Zoomed in, only a drag that starts on the wipe's edge moves it.
steerLens(byId("wipe"), false, ([across]) => {
  const isOnEdge = Math.abs(across + 0.5 - byId("wipe-place").value / 100) < 0.03;
  return lens.zoom === 1 || isOnEdge ? ([to]) => (byId("wipe-place").value = 100 * (to + 0.5)) : null;
});
buildGrid();
draw();
