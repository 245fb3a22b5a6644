// The connection to the server, which it opens again whenever it breaks. See protocol.py.

const CLOSE_CAUSES = { 4000: "finished", 4001: "token", 4002: "full" };
const RETRY_MS = 1000;
// A socket that has been silent for this long is dead, though the browser may not know it.
const GIVE_UP_MS = 20000;
// The server sends at least twice a second.
const SILENT_MS = 2000;
const NEWLINE = 10;

export class Link {
  #socket = null;
  #page;
  #heardAt = performance.now();
  #roundTripMs = 0;
  #cause = "connecting";
  #retry;
  farewell = "";

  // `page` has onUpdate(update), onAnswer(answer), onClose() and readiness().
  constructor(page) {
    this.#page = page;
    addEventListener("hashchange", () => this.#takeTokenFromAddress());
    this.#takeTokenFromAddress();
    setInterval(() => {
      if (this.#socket && performance.now() - this.#heardAt > GIVE_UP_MS) this.#open();
    }, RETRY_MS);
  }

  // One of: up, silent, connecting, lost, finished, token and full.
  get state() {
    if (this.#cause) return this.#cause;
    return performance.now() - this.#heardAt > SILENT_MS + this.#roundTripMs ? "silent" : "up";
  }

  get isOpen() {
    return !this.#cause;
  }

  useToken(token) {
    if (token) sessionStorage.setItem("token", token);
    this.#open();
  }

  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  // It is taken out of the address bar, where a screenshot or a shared screen would show it.
  #takeTokenFromAddress() {
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    history.replaceState(null, "", location.pathname);
    this.useToken(token);
  }

  #open() {
    clearTimeout(this.#retry);
    if (this.#socket) this.#drop(this.#cause || "lost");
    const socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
    this.#socket = socket;
    this.#heardAt = performance.now();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.send({ kind: "hello", token: sessionStorage.getItem("token") ?? "" });
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") this.#page.onAnswer(JSON.parse(data));
      else this.#onUpdate(socket, new Uint8Array(data));
    };
    socket.onclose = ({ code, reason }) => {
      const cause = CLOSE_CAUSES[code] ?? (this.#cause === "finished" ? "finished" : "lost");
      this.farewell = reason || this.farewell;
      this.#drop(cause);
      if (cause !== "token") this.#retry = setTimeout(() => this.#open(), RETRY_MS);
    };
  }

  #drop(cause) {
    const socket = this.#socket;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    this.#socket = null;
    this.#cause = cause;
    this.#page.onClose();
  }

  async #onUpdate(socket, bytes) {
    const end = bytes.indexOf(NEWLINE);
    const update = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    if (update.picture) {
      const jpeg = new Blob([bytes.subarray(end + 1)], { type: "image/jpeg" });
      update.picture.bitmap = await createImageBitmap(jpeg);
    }
    if (socket !== this.#socket) return;
    this.#heardAt = performance.now();
    this.#roundTripMs = 1000 * update.roundTrip;
    this.#cause = "";
    this.#page.onUpdate(update);
    this.send({ kind: "ready", ...this.#page.readiness() });
  }
}
