// What each tap does.

import { newGame, replay } from "./play.js";
import { FIELDS, fromLink, readRules, toLink } from "./rules.js";
import { TooLarge, sum } from "./solver.js";
import { Store } from "./store.js";
import { button, drawBoard, drawMoves, drawPad, drawPanel, drawSeats, drawStatus, drawTurns, el } from "./view.js";
import { rulesWords } from "./words.js";

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string, children: import("./view.js").Child[]) => void} */
const put = (id, children) => byId(id).replaceChildren(...children.flatMap((child) => child || []));

const openingText = byId("opening").textContent ?? "[]";
const store = new Store(openingText);
const panel = /** @type {HTMLFormElement} */ (byId("panel"));
const chooser = /** @type {HTMLSelectElement} */ (byId("game"));

/** @type {import("./play.js").Position | null} A position that is being set up. */
let draft = null;

/** @type {import("./play.js").Game | null} What was last drawn. */
let shown = null;

const shownGame = () => store.game.rules.game;
const canRedo = () => store.can(1) && !draft && panel.hidden;

/** @param {string} notice */
function draw(notice) {
  shown = store.game;
  const now = replay(shown);
  const focused = document.activeElement?.getAttribute("data-key");
  const warning = store.failed ? "This browser is not storing your play, so a reload would lose it." : "";
  put("notice", [`${notice} ${warning}`.trim()]);
  put("menu", panel.hidden ? [el("b", {}, "Rules: "), rulesWords(now.rules)] : ["Done"]);
  chooser.value = now.rules.game;
  byId("menu").ariaExpanded = String(!panel.hidden);
  byId("undo").ariaDisabled = String(!store.can(-1) && !draft && panel.hidden);
  byId("redo").ariaDisabled = String(!canRedo());
  byId("table").hidden = !panel.hidden;
  byId("table").className = draft ? "setting" : "";

  // These two stand where there will be only words, so that a double tap does no harm.
  const finish = [button("cancel", {}, "Cancel"), button("begin", { class: "main" }, "Play from here")];
  const how = now.rules.game === "box" ? "Tap a tile to open or shut it." : "Set the fruit and the raven.";
  put("seats", drawSeats(now));
  put("status", draft ? [el("span", { class: "actions" }, ...finish)] : drawStatus(now));
  put("board", draft ? drawBoard({ ...now, at: draft, picked: [], options: [] }, true) : drawBoard(now, false));
  put("pad", draft ? [el("p", {}, el("b", {}, "Setting up a position. "), how)] : drawPad(now));
  put("moves", draft ? [] : drawMoves(now));
  put("turns", draft ? [] : drawTurns(now));

  // The focus stays on its button, or else goes to what comes next.
  const places = [`[data-key="${focused}"]`, "#moves button", ".keys button", "#board .steps button", "#turns button", "#board button"];
  if (focused?.startsWith("roll") && now.waiting) places.shift();
  if (focused) {
    const candidates = places.map((place) => /** @type {HTMLElement | null} */ (document.querySelector(place)));
    candidates.find((one) => one?.offsetParent)?.focus({ preventScroll: true });
  }
  try {
    history.replaceState(null, "", `${location.href.split("#")[0]}#${toLink(now.rules)}`);
  } catch {
    // A frame in a notebook has no address of its own.
  }
}

/** The finished steps, and then these in place of any roll that is waiting. @param {import("./play.js").Step[]} more @param {import("./play.js").Hand} [hand] */
function take(more, hand) {
  const { rules, start, steps } = store.game;
  store.push({ rules, start, steps: [...steps.filter(({ move, set }) => move || set), ...more], hand });
}

/** Why a roll must wait, if the last one has not been played in full. */
function unfinished() {
  const { rules, waiting, picked, options } = replay(store.game);
  if (!waiting) return "";
  if (rules.game === "box" && !picked.length) return `The ${waiting.roll} has not been played. Tap a move, or Undo.`;
  if (rules.game === "box") return "The move is not finished. Tap the rest of it, or Undo.";
  const { length } = options[0].rest;
  return `${length === 1 ? "One pick is" : `${length} picks are`} left from the basket. Tap a tree, or Undo.`;
}

/** @param {number | string} roll */
function enter(roll) {
  const { engine, at, dice, rules } = replay(store.game);
  const [{ move }] = engine.options(at, roll);
  const asks = rules.game === "box" ? move.length : roll === "basket";
  take([asks ? { roll, dice } : { roll, dice, move }]);
}

/** A tile or a tree is tapped, as part of a move. @param {number} index */
function pick(index) {
  const { waiting, rules, picked, options } = replay(store.game);
  if (!waiting) return "Tap the roll first. To change the board by hand, choose Rules, then Set up a position.";
  if (rules.game === "box" && picked.includes(index)) {
    return take([waiting], { picked: picked.filter((other) => other !== index) });
  }
  const fitting = options.find(({ rest }) => rest.includes(index));
  if (!fitting) return rules.game === "box" ? `Tile ${index + 1} is in no move that is left.` : "That tree is bare.";
  if (fitting.rest.length === 1) return take([{ ...waiting, move: fitting.move }]);
  take([waiting], { picked: [...picked, index] });
}

/** @param {number} by @param {string} what */
function adjust(by, what) {
  const { start } = newGame(store.game.rules);
  if (draft && what === "raven") draft.raven = Math.min(Math.max(draft.raven + by, 1), start.raven);
  else if (draft) draft.left[+what] = Math.min(Math.max(draft.left[+what] + by, 0), start.left[+what]);
}

/** Back to the table, with nothing changed. */
function leave() {
  [draft, panel.hidden] = [null, true];
}

/** The same, but with the rules in the panel. If they are refused, it stays open. */
function applyRules() {
  const typed = { game: shownGame(), ...Object.fromEntries(new FormData(panel)) };
  const notice = panel.hidden ? "" : store.adopt(readRules(typed));
  leave();
  return notice;
}

/** Each may return something to tell the player. @type {Record<string, (detail: string) => string | void>} */
const ACTIONS = {
  roll: (roll) => unfinished() || enter(/^\d+$/.test(roll) ? +roll : roll),
  throw() {
    const { dice, rules } = replay(store.game);
    return unfinished() || enter(sum(Array.from({ length: dice }, () => 1 + Math.floor(Math.random() * rules.sides))));
  },
  dice: (dice) => (+dice === replay(store.game).dice ? undefined : unfinished() || take([], { dice: +dice })),
  move: (move) => take([{ ...replay(store.game).waiting, move: move.split(",").map(Number) }]),
  piece: (index) => (draft ? adjust(shownGame() === "box" && !draft.left[+index] ? 1 : -1, index) : pick(+index)),
  less: (what) => adjust(-1, what),
  more: (what) => adjust(1, what),
  set() {
    applyRules();
    const { left, raven, scores } = replay(store.game).at;
    draft = { left: [...left], raven: raven || +(shownGame() === "orchard"), scores };
  },
  begin() {
    const { at } = replay(store.game);
    if (draft && (at.stuck || `${draft.left},${draft.raven}` !== `${at.left},${at.raven}`)) take([{ set: draft }]);
    leave();
  },
  cancel: leave,
  new() {
    applyRules();
    store.push(newGame(store.game.rules));
  },
  menu() {
    if (!panel.hidden) return applyRules();
    [draft, panel.hidden] = [null, false];
    put("panel", drawPanel(store.game.rules, !store.failed));
  },
  undo: () => (draft || !panel.hidden ? leave() : store.go(-1)),
  redo: () => (canRedo() ? store.go(1) : undefined),
};

/** Carry out an action, store the result, and draw it. @param {() => string | void} action */
function act(action) {
  let notice;
  try {
    notice = action();
  } catch (error) {
    notice = /** @type {Error} */ (error).message;
  }
  store.save();
  const { rules } = store.game;
  const changed = shown?.rules.game === rules.game && toLink(shown.rules) !== toLink(rules);
  if (changed && shown?.steps.length && !store.failed) {
    notice ||= "The rules have changed. Your game under the other rules is kept, and comes back with them.";
  }
  if (store.stacked) {
    notice = `${notice || ""} Another tab has played under these rules too. Its game is kept under this one, and Undo goes back to it after your own steps.`;
    store.stacked = false;
  }
  draw(notice || "");
}

/** Whether another tab has played on in the game on show, which is then brought up to date. */
function overtaken() {
  if (!store.catchUp()) return false;
  draft = null;
  draw("This game has gone on in another tab, and now stands here.");
  return true;
}

/** Rules from a link or a notebook. @param {() => import("./rules.js").Rules} read */
function adopt(read) {
  try {
    const notice = store.adopt(read());
    leave();
    return notice;
  } catch (error) {
    const what = error instanceof TooLarge ? "" : "The link or its rules are damaged. ";
    return `${what}${/** @type {Error} */ (error).message} The game stays as it was.`;
  }
}

const followLink = () => (location.hash ? adopt(() => fromLink(location.hash.slice(1))) : "");

/** @param {string} name @param {string} detail */
const tap = (name, detail = "") => overtaken() || act(() => ACTIONS[name](detail));

document.addEventListener("click", ({ target }) => {
  const pressed = /** @type {Element} */ (target).closest("button");
  const [name, detail] = (pressed?.dataset.key ?? pressed?.id ?? "").split(":");
  if (name) tap(name, detail);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && (draft || !panel.hidden)) {
    tap("cancel");
    byId("menu").focus();
  } else if (event.key === "Enter" && event.target instanceof HTMLInputElement) {
    event.preventDefault();
    tap("menu");
  } else if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && panel.hidden) {
    event.preventDefault();
    tap(event.shiftKey ? "redo" : "undo");
  }
});
chooser.addEventListener("change", () => {
  const game = chooser.value;
  store.catchUp();
  leave();
  act(() => store.resume(game));
});
panel.addEventListener("change", () => {
  const typed = /** @type {any} */ (Object.fromEntries(new FormData(panel)));
  for (const [name, field] of Object.entries(FIELDS[shownGame()])) {
    panel[name].parentElement.hidden = field.shown?.(typed) === false;
  }
});

// If a page reads storage, or listens to it, before Chromium has registered the page, then it gets
// an empty store that drops every write. Reading the cookies makes the page wait until it is
// registered. We use no cookies, but this read must come before any use of storage.
try {
  void document.cookie;
} catch {
  // A sandboxed frame has neither cookies nor storage.
}
addEventListener("hashchange", () => (store.catchUp(), act(followLink)));
addEventListener("storage", overtaken);
addEventListener("pageshow", overtaken);

const found = store.load();
const notices = [found === "damaged" ? "The stored game was damaged, so this is a new one." : ""];
if (found === "read") notices.push(store.resume());
act(() => {
  for (const { game, ...rules } of found === "read" ? [] : JSON.parse(openingText)) {
    notices.push(adopt(() => readRules({ ...rules, game: game === "Orchard" ? "orchard" : "box" })));
  }
  const { first } = byId("opening").dataset;
  if (first && found !== "read") notices.push(adopt(() => fromLink(first)));
  return [...notices, followLink()].filter(Boolean).join(" ");
});
