// What each tap does.

import { newGame, replay, without } from "./play.js";
import { FIELDS, GAMES, readRules, toLink } from "./rules.js";
import { TooLarge, sum } from "./solver.js";
import { Store } from "./store.js";
import { button, drawBoard, drawMoves, drawPad, drawPanel, drawSeats, drawStatus, drawTurns, el } from "./view.js";

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string, children: import("./view.js").Child[]) => void} */
const put = (id, children) => byId(id).replaceChildren(...children.flatMap((child) => child || []));

const openingText = byId("opening").textContent ?? "[]";
const store = new Store(`dicelab advisor 1 ${openingText}`);
const panel = /** @type {HTMLFormElement} */ (byId("panel"));

/** What is under way, and not yet a step. */
const idle = () => ({
  /** @type {number[]} the tiles or fruit tapped so far */
  picked: [],
  /** @type {import("./play.js").Position | null} a position being set up */
  draft: null,
  dice: 0,
});
let hand = idle();

/** @returns {import("./view.js").Scene} */
function scene() {
  const { rules } = store.game;
  const now = replay(store.game);
  const { engine, at, waiting } = now;
  const fits = (/** @type {number[]} */ move) => {
    const rest = without(at.left, move);
    return without(at.left, hand.picked).every((left, i) => left >= rest[i]);
  };
  const options = waiting ? engine.options(at, waiting.roll).filter(({ move }) => fits(move)) : [];
  const dice = hand.dice || waiting?.dice || (engine.over(at) ? 0 : engine.throws(at)[0].dice);
  return { ...now, rules, options, picked: hand.picked, dice };
}

function draw(notice = "") {
  const now = scene();
  const { draft } = hand;
  const focused = document.activeElement?.getAttribute("data-key");
  const kept = store.save() || store.game.steps.length !== 1;
  put("notice", [notice || (!kept && "This browser will not store the game, so a reload would lose it.")]);
  put("title", [GAMES[now.rules.game]]);
  put("menu", [panel.hidden ? "Rules" : "Done"]);
  byId("menu").ariaExpanded = String(!panel.hidden);
  byId("undo").ariaDisabled = String(!store.can(-1) && !hand.picked.length && !draft);
  byId("redo").ariaDisabled = String(!store.can(1));
  byId("table").hidden = !panel.hidden;
  byId("table").className = draft ? "setting" : "";

  const how = now.rules.game === "box" ? "Tap a tile to open or shut it." : "Set the fruit and the raven.";
  const matters = now.options.length === 1 || now.options.some(({ cost }) => cost);
  const advised = !draft && matters ? now.options[0].move : [];
  put("seats", drawSeats(now));
  put("status", draft ? [el("b", {}, "Setting up a position. "), how] : drawStatus(now));
  put("board", drawBoard(now.rules, draft ?? now.at, hand.picked, advised, Boolean(draft)));
  const finish = [button("cancel", {}, "Cancel"), button("begin", { class: "main" }, "Play from here")];
  put("pad", draft ? [el("div", { class: "actions" }, ...finish)] : drawPad(now));
  put("moves", draft ? [] : drawMoves(now));
  put("turns", draft ? [] : drawTurns(now));

  // The focus stays on its button, or else goes to what comes next.
  const places = [`[data-key="${focused}"]`, "#moves button", ".keys button", "#undo"];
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

/** Takes the place of a roll that is still waiting for its move. @param {import("./play.js").Step} step */
function take(step) {
  store.push({ ...store.game, steps: [...store.game.steps.filter(({ move }) => move), step] });
  hand = idle();
}

/** @param {number | string} roll */
function enter(roll) {
  const { engine, at, dice, rules } = scene();
  const [{ move }] = engine.options(at, roll);
  const asks = rules.game === "box" ? move.length : roll === "basket";
  take(asks ? { roll, dice } : { roll, dice, move });
}

/** @param {number} by @param {string} what */
function adjust(by, what) {
  const { draft } = hand;
  const { start } = newGame(store.game.rules);
  if (draft && what === "raven") draft.raven = Math.min(Math.max(draft.raven + by, 1), start.raven);
  else if (draft) draft.left[+what] = Math.min(Math.max(draft.left[+what] + by, 0), start.left[+what]);
}

/** Each may return something to tell the player. @type {Record<string, (detail: string) => string | void>} */
const ACTIONS = {
  roll: (roll) => enter(/^\d+$/.test(roll) ? +roll : roll),
  throw() {
    const { dice, rules } = scene();
    enter(sum(Array.from({ length: dice }, () => 1 + Math.floor(Math.random() * rules.sides))));
  },
  dice(dice) {
    if (scene().waiting) store.push({ ...store.game, steps: store.game.steps.slice(0, -1) });
    hand = { ...idle(), dice: +dice };
  },
  move(move) {
    const { waiting } = scene();
    if (waiting) take({ ...waiting, move: move.split(",").map(Number) });
  },
  piece(index) {
    const { at, waiting, rules } = scene();
    const isBox = rules.game === "box";
    if (hand.draft) return adjust(isBox && !hand.draft.left[+index] ? 1 : -1, index);
    if (!waiting) return "Tap the roll first. To change the board by hand, choose Rules, then Set up a position.";
    if (isBox && hand.picked.includes(+index)) hand.picked = hand.picked.filter((other) => other !== +index);
    else if (without(at.left, hand.picked)[+index]) hand.picked.push(+index);
    const whole = scene().options.find(({ move }) => move.length === hand.picked.length);
    if (whole) take({ ...waiting, move: whole.move });
  },
  less: (what) => adjust(-1, what),
  more: (what) => adjust(1, what),
  set() {
    const { left, raven, scores } = scene().at;
    hand = { ...idle(), draft: { left: [...left], raven: raven || +(store.shown === "orchard"), scores } };
    panel.hidden = true;
  },
  begin() {
    if (hand.draft && `${hand.draft.left},${hand.draft.raven}` !== `${scene().at.left},${scene().at.raven}`) {
      store.push({ rules: store.game.rules, start: hand.draft, steps: [] });
    }
    hand = idle();
  },
  cancel() {
    hand = idle();
  },
  new() {
    store.push(newGame(store.game.rules));
    [hand, panel.hidden] = [idle(), true];
  },
  menu() {
    [hand, panel.hidden] = [idle(), !panel.hidden];
    put("panel", drawPanel(store.game.rules));
  },
  undo: () => (hand.picked.length ? void hand.picked.pop() : travel(hand.draft ? 0 : -1)),
  redo: () => travel(1),
};

/** @param {number} by */
function travel(by) {
  hand = idle();
  store.go(by);
  put("panel", drawPanel(store.game.rules));
}

/** @param {() => string | void} action */
function act(action) {
  try {
    draw(action() || "");
  } catch (error) {
    draw(/** @type {Error} */ (error).message);
  }
}

/** Rules from a link or a notebook. The game in hand goes on if it has the same. @param {Record<string, unknown>} given */
function adopt(given) {
  try {
    const rules = readRules(given);
    store.shown = rules.game;
    if (toLink(rules) === toLink(store.game.rules)) return "";
    const played = store.game.steps.length;
    store.push(newGame(rules));
    return played ? "These are other rules, so this is a new game. Undo brings the last one back." : "";
  } catch (error) {
    store.push(newGame(readRules({ game: store.shown })));
    const what = error instanceof TooLarge ? "" : "The link or its rules are damaged. ";
    return `${what}${/** @type {Error} */ (error).message} This is a new game under the usual rules.`;
  }
}

const followLink = () => adopt(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));

document.addEventListener("click", ({ target }) => {
  const pressed = /** @type {Element} */ (target).closest("button");
  const [name, detail] = (pressed?.dataset.key ?? pressed?.id ?? "").split(":");
  if (name) act(() => ACTIONS[name](detail));
});
document.addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z" && panel.hidden) {
    event.preventDefault();
    act(() => ACTIONS[event.shiftKey ? "redo" : "undo"](""));
  }
});
panel.addEventListener("submit", (event) => event.preventDefault());
panel.addEventListener("change", () =>
  act(() => {
    const given = Object.fromEntries(new FormData(panel));
    if (given.game !== store.shown) {
      store.shown = String(given.game);
      put("panel", drawPanel(store.game.rules));
      return panel.querySelector("select")?.focus();
    }
    const rules = readRules(given);
    for (const [name, { shown }] of Object.entries(FIELDS[rules.game])) {
      panel[name].parentElement.hidden = shown?.(rules) === false;
    }
    store.push(newGame(rules));
  }),
);
addEventListener("hashchange", () => act(() => (travel(0), followLink())));

act(() => {
  const notices = [store.load() ? "" : "The stored game was damaged, so this is a new one."];
  if (location.hash.length > 1) notices.push(followLink());
  else {
    for (const { game, ...rules } of JSON.parse(openingText)) {
      notices.push(adopt({ ...rules, game: game === "Orchard" ? "orchard" : "box" }));
    }
  }
  return notices.filter(Boolean).join(" ");
});
