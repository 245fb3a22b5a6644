// The picture with its boxes, at the operator's zoom.

import { STATES, percent } from "./words.js";

const MAX_ZOOM = 8;
// A label is moved below a box in the top of the picture, and leftwards from one at the right.
const TOP_SHARE = 0.1;
const RIGHT_SHARE = 0.75;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Stage {
  element = document.querySelector("#stage");
  // The picture on the screen, as the server described it, and when the last one arrived.
  shown = null;
  arrivedAt = -Infinity;
  #frame = document.querySelector("#picture");
  #canvas = document.querySelector("canvas");
  #mark = document.querySelector("#gesture");
  #unzoom = document.querySelector("#unzoom");
  #waiting = null;
  #isHeld = false;
  #zoom = 1;
  // The middle of the stage, as a share of the picture's width and height.
  #centre = [0.5, 0.5];
  #screenSize = [0, 0];

  constructor() {
    new ResizeObserver(() => this.#layOut()).observe(this.element);
    this.#unzoom.onclick = () => this.zoomBy(1 / MAX_ZOOM, [0, 0]);
  }

  // How many of the screen's own pixels the picture's longer side takes.
  get side() {
    const size = this.shown ? this.#screenSize : [this.element.clientWidth];
    return Math.ceil(Math.max(...size, 1) * devicePixelRatio);
  }

  show(picture) {
    this.arrivedAt = performance.now();
    this.#waiting?.bitmap.close();
    this.#waiting = picture;
    if (!this.#isHeld) this.#draw();
  }

  get isForgotten() {
    return this.shown?.number === 0;
  }

  // The server has let go of the picture, because the link broke or the page was hidden.
  forget() {
    if (this.shown) this.shown.number = 0;
    this.mark(null);
  }

  // The picture stands still from the press to the release, so a gesture has one frame.
  hold() {
    this.#isHeld = true;
  }

  release() {
    this.#isHeld = false;
    if (this.#waiting) this.#draw();
  }

  // The camera's pixel under a point of the window, or the nearest to it.
  pixelAt([x, y]) {
    const { left, top, width, height } = this.#frame.getBoundingClientRect();
    return [
      clamp(((x - left) / width) * this.shown.width, 0, this.shown.width - 0.01),
      clamp(((y - top) / height) * this.shown.height, 0, this.shown.height - 0.01),
    ];
  }

  isOnPicture(event) {
    return this.shown !== null && this.#frame.contains(event.target);
  }

  // Shows a click or a rough box, until this is called without one.
  mark(gesture) {
    this.#mark.hidden = !gesture;
    if (!gesture) return;
    this.#mark.className = gesture.length === 2 ? "click" : "";
    this.#place(this.#mark, gesture);
  }

  // What is at the point of the window stays there.
  zoomBy(factor, point) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const offset = [point[0] - left - width / 2, point[1] - top - height / 2];
    const zoom = clamp(this.#zoom * factor, 1, MAX_ZOOM);
    const share = 1 - this.#zoom / zoom;
    this.#zoom = zoom;
    this.panBy(offset.map((each) => -each * share));
  }

  panBy(shift) {
    if (!this.shown) return;
    this.#centre = this.#centre.map((each, axis) => each - shift[axis] / this.#screenSize[axis]);
    this.#layOut();
  }

  #draw() {
    const before = this.shown;
    const { bitmap, width, height, targets } = (this.shown = this.#waiting);
    this.#waiting = null;
    if (this.#canvas.width !== bitmap.width) this.#canvas.width = bitmap.width;
    if (this.#canvas.height !== bitmap.height) this.#canvas.height = bitmap.height;
    this.#canvas.getContext("2d", { alpha: false }).drawImage(bitmap, 0, 0);
    bitmap.close();
    document.querySelector("#boxes").replaceChildren(...targets.map((each) => this.#box(each)));
    if (before?.width !== width || before?.height !== height) this.#layOut();
  }

  #box({ id, primary, state, confidence, box }) {
    const element = document.createElement("div");
    const { name, tone } = STATES[state];
    Object.assign(element.dataset, { id, state, tone });
    element.className = primary ? "box primary" : "box";
    element.classList.toggle("high", box[1] < TOP_SHARE * this.shown.height);
    element.classList.toggle("right", box[0] > RIGHT_SHARE * this.shown.width);
    const label = element.appendChild(document.createElement("span"));
    const detail = document.createElement("small");
    detail.textContent = ` · ${state === "TRACKING" ? percent(confidence) : name}`;
    label.append(id, detail);
    this.#place(element, box);
    return element;
  }

  #place(element, box) {
    ["left", "top", "width", "height"].forEach((name, index) => {
      const whole = index % 2 ? this.shown.height : this.shown.width;
      element.style[name] = index < box.length ? `${(100 * box[index]) / whole}%` : "";
    });
  }

  #layOut() {
    if (!this.shown) return;
    const room = [this.element.clientWidth, this.element.clientHeight];
    const size = [this.shown.width, this.shown.height];
    const scale = this.#zoom * Math.min(room[0] / size[0], room[1] / size[1]);
    if (!scale) return;
    this.#screenSize = size.map((each) => each * scale);
    [["left", "width"], ["top", "height"]].forEach(([start, extent], axis) => {
      const length = this.#screenSize[axis];
      const margin = Math.min(room[axis] / length / 2, 0.5);
      this.#centre[axis] = clamp(this.#centre[axis], margin, 1 - margin);
      this.#frame.style[start] = `${room[axis] / 2 - this.#centre[axis] * length}px`;
      this.#frame.style[extent] = `${length}px`;
    });
    this.#frame.hidden = false;
    this.#unzoom.hidden = this.#zoom === 1;
    this.#unzoom.textContent = `${this.#zoom.toFixed(1)}× · Show all`;
  }
}
