// Clicks, drags and pinches on the stage, by mouse, pen or touch.

// A press that moves less than this, in screen pixels, is a click. A finger wobbles more.
const DRAG_PX = { mouse: 5, pen: 8, touch: 12 };
// One notch of a mouse wheel, about 100 units, zooms by a fifth.
const ZOOM_PER_WHEEL_UNIT = 0.002;

const pointOf = (event) => [event.clientX, event.clientY];
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const middle = (points) =>
  [0, 1].map((axis) => points.reduce((sum, each) => sum + each[axis], 0) / points.length);

export class Gestures {
  isEnabled = false;
  #stage;
  #onPick;
  #pointers = new Map();
  // Where the press that may become a pick began, in the window and in the camera's pixels.
  #press = null;

  // `onPick` gets the gesture in the camera's pixels, the picture's number and the event.
  constructor(stage, onPick) {
    this.#stage = stage;
    this.#onPick = onPick;
    const element = stage.element;
    element.onpointerdown = (event) => this.#down(event);
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = (event) => this.#up(event);
    element.onlostpointercapture = (event) => {
      if (event.target === element && this.#pointers.delete(event.pointerId)) this.cancel();
    };
    element.oncontextmenu = (event) => event.target.closest("form") !== null;
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    addEventListener("keydown", (event) => event.key === "Escape" && this.cancel());
  }

  get isPressed() {
    return this.#press !== null;
  }

  cancel() {
    if (!this.#press) return;
    this.#press = null;
    this.#stage.mark(null);
    this.#stage.release();
  }

  #down(event) {
    if (event.target.closest("button, form")) return;
    this.#stage.element.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, pointOf(event));
    if (this.#pointers.size > 1) {
      this.cancel();
    } else if (this.isEnabled && event.button === 0 && this.#stage.isOnPicture(event)) {
      const point = pointOf(event);
      this.#press = { point, pixel: this.#stage.pixelAt(point) };
      this.#stage.hold();
      this.#stage.mark(this.#press.pixel);
    }
  }

  #move(event) {
    if (!this.#pointers.has(event.pointerId)) return;
    const before = [...this.#pointers.values()];
    this.#pointers.set(event.pointerId, pointOf(event));
    if (this.#press) return this.#stage.mark(this.#gesture(event));
    const after = [...this.#pointers.values()];
    const [from, to] = [middle(before), middle(after)];
    if (after.length === 2 && distance(...before)) {
      this.#stage.zoomBy(distance(...after) / distance(...before), from);
    }
    this.#stage.panBy([to[0] - from[0], to[1] - from[1]]);
  }

  #up(event) {
    this.#pointers.delete(event.pointerId);
    if (!this.#press) return;
    const gesture = this.#gesture(event);
    this.#press = null;
    this.#stage.mark(gesture);
    this.#onPick(gesture, this.#stage.shown.number, event);
    this.#stage.release();
  }

  #gesture(event) {
    const press = this.#press;
    const limit = DRAG_PX[event.pointerType] ?? DRAG_PX.mouse;
    if (distance(press.point, pointOf(event)) <= limit) return press.pixel;
    const [[x1, y1], [x2, y2]] = [press.pixel, this.#stage.pixelAt(pointOf(event))];
    return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
  }

  #wheel(event) {
    event.preventDefault();
    this.#stage.zoomBy(Math.exp(-event.deltaY * ZOOM_PER_WHEEL_UNIT), pointOf(event));
  }
}
