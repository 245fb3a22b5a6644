// Wires the link, the stage and the panel together.

import { Gestures } from "./gestures.js";
import { Link } from "./link.js";
import { showFigures, showTargets, showWarnings } from "./panel.js";
import { Stage } from "./stage.js";
import { sentence, setText } from "./words.js";

const TOAST_MS = { good: 1800, bad: 6000 };
// Figures that changed with every picture could not be read.
const REFRESH_MS = 200;
// During an alarm, a picture that has not been replaced for this long is greyed out.
const STALE_MS = 1000;
const SLOW_LINK_S = 0.7;
const CARRIES_ON = "The tracker may still be following its targets.";
const LINK_ALARMS = {
  silent: { title: "Link interrupted", detail: `Nothing is arriving. ${CARRIES_ON}` },
  lost: { title: "Link lost", detail: `Reconnecting. ${CARRIES_ON}` },
  full: { title: "Too many viewers", detail: "Close the page somewhere else." },
  token: {
    title: "Token needed",
    detail: "Open the whole address that the console printed, or enter its token.",
    tone: "warning",
  },
};

const find = (selector) => document.querySelector(selector);
const isTouch = matchMedia("(pointer: coarse)").matches;
let status = { targets: [], actions: [], warnings: [], figures: {}, roundTrip: 0 };
let isAdding = false;
let unanswered = 0;
let toastTimer;

const stage = new Stage();
const gestures = new Gestures(stage, (gesture, picture, event) => {
  command({ kind: isAdding || event.shiftKey ? "add" : "pick", gesture, picture });
});
const link = new Link({
  readiness() {
    if (document.hidden) stage.forget();
    return { shown: stage.shown?.number ?? 0, side: document.hidden ? 0 : stage.side };
  },
  onUpdate(update) {
    status = update;
    if (update.picture) stage.show(update.picture);
  },
  onAnswer({ ok, text }) {
    unanswered -= 1;
    if (!unanswered && !gestures.isPressed) stage.mark(null);
    toast(text, ok ? "good" : "bad");
  },
  onClose() {
    if (unanswered && link.state !== "finished") {
      toast("The link broke before the tracker answered", "bad");
    }
    unanswered = 0;
    gestures.cancel();
    stage.forget();
  },
});

function command(message) {
  unanswered += 1;
  link.send(message);
}

function toast(text, tone) {
  const element = find("#toast");
  Object.assign(element, { hidden: false, textContent: sentence(text) });
  element.dataset.tone = tone;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), TOAST_MS[tone]);
}

function currentAlarm() {
  if (link.state === "finished") return { title: "Finished", detail: link.farewell, tone: "good" };
  const alarm = link.state === "up" ? status.alarm : LINK_ALARMS[link.state];
  return alarm ? { tone: "bad", ...alarm } : null;
}

function currentWarnings() {
  if (link.state !== "up") return [];
  const warnings = [...status.warnings];
  if (status.roundTrip > SLOW_LINK_S) {
    warnings.push("The link is slow, so the picture is behind. Picks apply to the one you see.");
  }
  if (status.targets.length && !status.targets.some((each) => each.primary)) {
    warnings.push("There is no primary target. Pick one with Follow.");
  }
  return warnings;
}

function render() {
  const alarm = currentAlarm();
  const can = (action) => link.isOpen && status.actions.includes(action);
  const warnings = currentWarnings();
  renderAlarm(alarm);
  renderHeader(alarm, warnings);
  renderControls(can);
  // With an alarm, "Tracking" would be old news.
  const known = (each) => (alarm && each.state !== "LOST" ? { ...each, state: "UNKNOWN" } : each);
  const onRemove = can("remove") ? (id) => command({ kind: "remove", id }) : null;
  showTargets(link.state === "finished" ? [] : status.targets.map(known), onRemove);
  renderHealth(alarm, warnings);
}

function renderAlarm(alarm) {
  const isStale = alarm !== null && performance.now() - stage.arrivedAt > STALE_MS;
  stage.element.classList.toggle("alarmed", alarm?.tone === "bad");
  stage.element.classList.toggle("stale", isStale || stage.isForgotten);
  find("#waiting").hidden = alarm !== null || stage.shown !== null;
  find("#login").hidden = link.state !== "token";
  find("#alarm").hidden = !alarm;
  find("#alarm").dataset.tone = alarm?.tone;
  setText(find("#alarm strong"), alarm?.title ?? "");
  setText(find("#alarm p"), sentence(alarm?.detail ?? ""));
}

// On a phone the warnings may be scrolled out of sight, so the header tells of them.
function renderHeader(alarm, warnings) {
  const usual = warnings.length ? `${status.activity} · see Health` : status.activity;
  const activity = alarm?.title ?? usual ?? "Connecting";
  const tone = warnings.length ? "warning" : "good";
  setText(find("#activity"), activity);
  find("#activity").dataset.tone = alarm?.tone ?? (link.isOpen ? tone : "quiet");
  const title = `${activity} · ParallelTracker`;
  if (document.title !== title) document.title = title;
}

function renderControls(can) {
  if (link.isOpen && !can("add")) isAdding = false;
  gestures.isEnabled = can("pick");
  stage.element.classList.toggle("pickable", can("pick"));
  find("#follow").disabled = !can("pick");
  find("#add").disabled = !can("add");
  find("#follow").setAttribute("aria-pressed", !isAdding);
  find("#add").setAttribute("aria-pressed", isAdding);
  find("#clear").disabled = !(can("clear") && status.targets.length);
  find("#start").hidden = !can("start");
  find("#start").disabled = !status.targets.length;
  const outcome = isAdding ? "to follow it as well" : "to make it the primary target";
  const how = `${isTouch ? "Tap" : "Click"} an object, or drag around it, ${outcome}.`;
  const then = can("start") ? "Then press Start." : `${isTouch ? "Pinch" : "Scroll"} to zoom.`;
  setText(find("#hint"), can("pick") ? `${how} ${then}` : "Targets cannot be picked now.");
}

function renderHealth(alarm, warnings) {
  const isUp = link.state === "up";
  const lines = warnings.map((text) => [text, "warning"]);
  if (alarm) lines.unshift([alarm.title, alarm.tone]);
  showWarnings(lines.length || !isUp ? lines : [["All is well", "good"]]);
  const delay = `${Math.round(100 * status.roundTrip) * 10} ms`;
  showFigures(isUp ? { ...status.figures, "Link, there and back": delay } : {});
}

for (const [selector, adds] of [["#follow", false], ["#add", true]]) {
  find(selector).onclick = () => {
    isAdding = adds;
    render();
  };
}
find("#clear").onclick = () => command({ kind: "clear" });
find("#start").onclick = () => command({ kind: "start" });
find("#login").onsubmit = (event) => {
  event.preventDefault();
  link.useToken(find("#login input").value.trim());
};
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target === document.body && !find("#start").hidden) {
    find("#start").click();
  }
});
setInterval(render, REFRESH_MS);
render();
