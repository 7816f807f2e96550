// The cells, and the lens and the moment through which every view shows them.
"use strict";

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const comparison = JSON.parse(byId("comparison").textContent);
const cells = [...document.querySelectorAll("script.cell")].map((script) => JSON.parse(script.textContent));
const cellAt = (row, column) => cells[row * comparison.columns.length + column];
const columnTitle = ({name, variant}) => (variant ? `${name} · ${variant}` : name);
const styleOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** Users' text only ever enters the page through here, as text. */
function element(tag, parent, text = "") {
  const made = parent.appendChild(document.createElement(tag));
  made.textContent = text;
  return made;
}

/** x and y are the middle of what is shown, as shares of a picture. */
const lens = {
  zoom: 1, x: 0.5, y: 0.5,
  pan(across, down) {
    const half = 0.5 / this.zoom;
    this.x = clamp(this.x + across / this.zoom, half, 1 - half);
    this.y = clamp(this.y + down / this.zoom, half, 1 - half);
  },
  /** The point that far from the middle of the view stays where it is. */
  magnify(factor, across = 0, down = 0) {
    const before = this.zoom;
    this.zoom = clamp(before * factor, 1, 64);
    this.pan(across * (this.zoom / before - 1), down * (this.zoom / before - 1));
  },
};

/** `share` of each cell's denoising steps are done. */
const moment = {share: 1, strip: "estimate", frame: 0};

function imageOf(cell, kind) {
  cell.images ??= {};
  if (!cell.images[kind]) {
    cell.images[kind] = new Image();
    cell.images[kind].onload = () => redraw();
    cell.images[kind].src = cell[kind];
  }
  return cell.images[kind].naturalWidth > 0 ? cell.images[kind] : null;
}

function nearest(values, wanted) {
  return values.reduce((best, value, at) => (Math.abs(value - wanted) < Math.abs(values[best] - wanted) ? at : best), 0);
}

/** The part of an image that shows a cell at this moment, once that has been decoded. */
function pictureOf(cell) {
  const part = (kind, column, columns, row, rows) => {
    const image = imageOf(cell, kind);
    if (!image) return null;
    const width = image.naturalWidth / columns, height = image.naturalHeight / rows;
    return {image, left: column * width, top: row * height, width, height};
  };
  if (cell.problem) return null;
  if (moment.share < 1 && cell.steps.length > 1) {
    return part(moment.strip, nearest(cell.steps, moment.share * cell.steps.at(-1)), cell.steps.length,
                nearest(cell.strip_rows, moment.frame), cell.strip_rows.length);
  }
  if (cell.clip) return part("clip", 0, 1, Math.min(moment.frame, cell.clip_frames - 1), cell.clip_frames);
  return part("picture", 0, 1, 0, 1);
}

/** Clears a canvas, with a pixel for each of the screen's. */
function cleared(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  return canvas.getContext("2d");
}

/** Draws as large as fits, through the lens, and notes where for the mouse. */
function drawPicture(context, picture) {
  if (!picture) return;
  const {canvas} = context;
  const scale = Math.min(canvas.width / picture.width, canvas.height / picture.height);
  const width = Math.round(scale * picture.width), height = Math.round(scale * picture.height);
  const left = (canvas.width - width) >> 1, top = (canvas.height - height) >> 1;
  canvas.shown = {left, top, width, height};
  context.imageSmoothingEnabled = scale * lens.zoom < 2;
  context.imageSmoothingQuality = "high";
  context.drawImage(picture.image, picture.left + (lens.x - 0.5 / lens.zoom) * picture.width,
                    picture.top + (lens.y - 0.5 / lens.zoom) * picture.height, picture.width / lens.zoom,
                    picture.height / lens.zoom, left, top, width, height);
}

/** Says why, and returns true, if one of these cells has no picture. */
function drawProblem(context, ...pair) {
  const problem = pair.find((cell) => cell.problem)?.problem;
  if (!problem) return false;
  Object.assign(context, {fillStyle: styleOf("--muted"), font: `${14 * devicePixelRatio}px system-ui`, textAlign: "center"});
  context.fillText(problem, context.canvas.width / 2, context.canvas.height / 2, context.canvas.width);
  return true;
}

function drawWipe(canvas, first, second, share) {
  const context = cleared(canvas);
  if (drawProblem(context, first, second)) return;
  drawPicture(context, pictureOf(second));
  if (!canvas.shown) return;
  const {left, top, width, height} = canvas.shown;
  const edge = Math.round(left + share * width);
  context.save();
  context.rect(0, 0, edge, canvas.height);
  context.clip();
  context.clearRect(0, 0, edge, canvas.height);
  drawPicture(context, pictureOf(first));
  context.restore();
  context.fillStyle = styleOf("--accent");
  context.fillRect(edge - devicePixelRatio, top, 2 * devicePixelRatio, height);
}

/** Returns the mean absolute difference, in levels of 255, before the gain. */
function drawDifference(canvas, first, second, gain) {
  const shown = cleared(canvas);
  const pictures = [first, second].map(pictureOf);
  if (drawProblem(shown, first, second) || pictures.includes(null)) return null;
  const {width, height} = pictures[0];
  const image = Object.assign(document.createElement("canvas"), {width, height});
  const context = image.getContext("2d", {willReadFrequently: true});
  for (const one of pictures) {
    context.drawImage(one.image, one.left, one.top, one.width, one.height, 0, 0, width, height);
    context.globalCompositeOperation = "difference";
  }
  const pixels = context.getImageData(0, 0, width, height);
  let sum = 0;
  for (let at = 0; at < pixels.data.length; ++at) {
    if (at % 4 === 3) continue;
    sum += pixels.data[at];
    pixels.data[at] *= gain;
  }
  context.putImageData(pixels, 0, 0);
  drawPicture(shown, {image, left: 0, top: 0, width, height});
  return sum / (3 * width * height);
}

/** How far the mouse is from the middle of a canvas's picture, as shares of it. */
function placeIn(canvas, event) {
  const {left, top, width, height} = canvas.shown, box = canvas.getBoundingClientRect();
  return [((event.clientX - box.left) * devicePixelRatio - left) / width - 0.5,
          ((event.clientY - box.top) * devicePixelRatio - top) / height - 0.5];
}

/** Where the wheel scrolls, it zooms only with Ctrl. `takesDrag` may claim a drag for something else. */
function steerLens(canvas, wheelScrolls, takesDrag = () => null) {
  canvas.addEventListener("wheel", (event) => {
    if (!canvas.shown || (wheelScrolls && !event.ctrlKey)) return;
    event.preventDefault();
    lens.magnify(2 ** (-clamp(event.deltaY, -100, 100) / 200), ...placeIn(canvas, event));
    redraw();
  }, {passive: false});
  canvas.onpointerdown = (press) => {
    if (!canvas.shown || press.button !== 0) return;
    let last = placeIn(canvas, press);
    const drag = takesDrag(last) ?? ((place) => lens.pan(last[0] - place[0], last[1] - place[1]));
    canvas.onpointermove = (event) => {
      const place = placeIn(canvas, event);
      drag(place);
      last = place;
      redraw();
    };
    canvas.onpointermove(press);
    canvas.onlostpointercapture = () => (canvas.onpointermove = null);
    canvas.setPointerCapture(press.pointerId);
  };
}

