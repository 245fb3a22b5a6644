// The lists beside the picture: targets, warnings and figures.

import { STATES, percent, sentence, setText } from "./words.js";

const list = document.querySelector("#targets");
const template = document.querySelector("#target").content.firstElementChild;

// Rows are changed in place, because a click on a button that is being replaced would be lost.
export function showTargets(targets, onRemove) {
  const rows = new Map([...list.children].map((row) => [Number(row.dataset.id), row]));
  for (const { id, primary, state, confidence, recoveries } of targets) {
    const row = rows.get(id) ?? list.appendChild(template.cloneNode(true));
    const part = (selector) => row.querySelector(selector);
    const { name, tone, note } = STATES[state];
    const hasConfidence = state === "TRACKING" || state === "COASTING";
    const isFoundAgain = recoveries > 0 && state === "TRACKING";
    rows.delete(id);
    Object.assign(row.dataset, { id, state, tone });
    row.classList.toggle("primary", primary);
    setText(part(".id"), String(id));
    setText(part(".state"), name);
    setText(part(".confidence"), hasConfidence ? percent(confidence) : "");
    setText(part(".note"), isFoundAgain ? "Found again: check it" : note);
    part(".bar span").style.width = percent(hasConfidence ? confidence : 0);
    part(".remove").setAttribute("aria-label", `Remove target ${id}`);
    part(".remove").disabled = !onRemove;
    part(".remove").onclick = () => onRemove(id);
  }
  for (const row of rows.values()) row.remove();
}

// Each warning is a text and a tone.
export function showWarnings(warnings) {
  fill("#warnings", warnings.map(([text, tone]) => ["li", sentence(text), tone]));
}

export function showFigures(figures) {
  fill("#figures", Object.entries(figures).flatMap(([name, text]) => [["dt", name], ["dd", text]]));
}

function fill(selector, items) {
  const parent = document.querySelector(selector);
  while (parent.children.length > items.length) parent.lastChild.remove();
  items.forEach(([tag, text, tone], index) => {
    const child = parent.children[index] ?? parent.appendChild(document.createElement(tag));
    setText(child, text);
    if (tone) child.dataset.tone = tone;
  });
}
