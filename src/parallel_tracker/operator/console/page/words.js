// How states and figures are put to the operator.

export const STATES = {
  TRACKING: { name: "Tracking", tone: "good", note: "In view" },
  COASTING: { name: "Coasting", tone: "warning", note: "Hidden: the box is a guess" },
  LOST: { name: "Lost", tone: "bad", note: "Box is its last known place" },
  UNKNOWN: { name: "Unknown", tone: "quiet", note: "No news of it" },
};

export const percent = (share) => `${Math.round(100 * share)}%`;

// The server's messages are written to follow "error: ", so they start in lower case.
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// Writing the same text again would make a screen reader repeat it.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
