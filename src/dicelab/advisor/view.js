// Drawing. Each button carries a key, such as "roll:8", which says what it does and keeps its focus.

import { maskOf, range, without } from "./play.js";
import { FIELDS } from "./rules.js";
import { scoreOf } from "./solver.js";
import { COLOURS, diceWords, moveWords, points, result, review, rollWords, whyHopeless, worth } from "./words.js";

/**
 * @typedef {import("./rules.js").Rules} Rules
 * @typedef {ReturnType<typeof import("./play.js").replay>} Scene
 * @typedef {Node | string | false | null} Child
 */

/** Each fruit has a shape of its own, for those who cannot tell the colours. @type {Record<string, string[]>} */
const SHAPES = {
  red: ["#d55e00", "M12 7C5 2 0 9 3 16c2 6 6 7 9 5 3 2 7 1 9-5 3-7-2-14-9-9l2-6h-2z"],
  green: ["#009e73", "M12 1c4 0 3 6 6 10 5 7 0 12-6 12S1 18 6 11c3-4 2-10 6-10z"],
  yellow: ["#f0e442", "M18 1c7 9 2 23-16 20l-1-3c11 0 17-6 14-16z"],
  blue: ["#0072b2", "M7 3a4 4 0 1 0 5 5 4 4 0 1 0 0-1 4 4 0 0 0-5-4zm5 10a5 5 0 1 0 .1 0z"],
  purple: ["#8e5bb5", "M12 1l9 11-9 11-9-11z"],
  orange: ["#e69f00", "M12 2a10 10 0 1 0 .1 0z"],
  pink: ["#ee9fc8", "M2 4h20L12 23z"],
  brown: ["#8a6238", "M4 4h16v16H4z"],
  basket: ["#c99a5b", "M2 11h3c0-12 14-12 14 0h3l-3 11H5zm5 0h10c0-9-10-9-10 0z"],
  raven: ["currentColor", "M0 18l7-6c2-4 5-5 8-5 1-5 6-4 6-2l3 2-4 1c0 6-2 9-6 10v4h-2v-4H5z"],
};

/** Text goes in as text, never as markup. @param {string} tag @param {Record<string, unknown>} attributes @param {Child[]} children */
export function el(tag, attributes, ...children) {
  const made = /^(svg|path)$/.test(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children.flatMap((child) => child || []));
  return made;
}

/** @param {string} key @param {Record<string, unknown>} attributes @param {Child[]} children */
export const button = (key, attributes, ...children) =>
  el("button", { type: "button", "data-key": key, ...attributes }, ...children);

/** @param {string} name */
function shape(name, look = "") {
  const [fill, d] = SHAPES[name];
  const path = el("path", { d, fill, stroke: "#222", "stroke-width": 0.8, "fill-rule": name === "basket" ? "evenodd" : "nonzero" });
  return el("svg", { viewBox: "0 0 24 24", "aria-hidden": true, class: look }, path);
}

/** @param {Scene} scene @returns {Child[]} */
export function drawStatus(scene) {
  const { rules, engine, at, waiting, value } = scene;
  if (engine.over(at)) return [el("b", {}, result(rules, at, engine.won(at)))];
  const prompt = advice(scene);
  if (!value && rules.aim !== "score" && rules.game === "box") {
    const why = engine.value(at) ? "This way, the turn cannot win." : whyHopeless(rules, at);
    return [`${why} ${waiting ? "The moves are in the order of a low score." : prompt}`];
  }
  const label = { score: "Mean score to come", match: `Player ${at.scores.length + 1}’s share of the win` }[rules.aim];
  return [`${label ?? "Chance to win"}: `, el("b", {}, worth(rules, value)), el("br", {}), prompt];
}

/** @param {Scene} scene */
function advice({ rules, waiting, dice, options, picked }) {
  if (!waiting) return rules.game === "box" ? `Throw ${diceWords(dice)}.` : "Throw the die.";
  if (rules.game === "box") return picked.length ? "Tap the rest of the move." : "Tap a move, or the tiles that you shut.";
  const best = options.filter((option) => !option.cost);
  const { length } = options[0].rest;
  const left = picked.length ? `${length === 1 ? "One pick" : `${length} picks`} left. ` : "";
  if (best.length === options.length && best.length > 1) return `${left}Pick from any tree, and tap it.`;
  const named = best.slice(0, 3).map(({ rest }) => moveWords(rules, rest));
  return `${left}Pick ${best.length > 3 ? `${named[0]}, or any marked best` : named.join(", or ")}.`;
}

/** @param {Scene} scene */
export function drawSeats({ rules, engine, at }) {
  if (rules.aim !== "match") return [];
  const scores = engine.over(at) ? [...at.scores, engine.won(at) ? "won" : scoreOf(maskOf(at.left), rules.score)] : at.scores;
  return range(0, rules.players - 1).map((seat) => {
    const name = `${rules.players > 5 ? "P" : "Player "}${seat + 1}`;
    const now = seat === scores.length && !engine.over(at);
    return el("span", now ? { class: "main" } : {}, name, el("b", {}, String(scores[seat] ?? (now ? "now" : "–"))));
  });
}

/** @param {Scene} scene @param {boolean} setting  whether a position is being set up */
export function drawBoard({ rules, at, picked, options }, setting) {
  const matters = options.length === 1 || options.some(({ cost }) => cost);
  const advised = matters ? options[0].rest : [];
  if (rules.game === "box") {
    const tiles = at.left.map((open, i) => {
      const state = picked.includes(i) ? "picked" : open ? "open" : "shut";
      const look = `tile ${state}${advised.includes(i) ? " advised" : ""}`;
      return button(`piece:${i}`, { class: look, "aria-label": `Tile ${i + 1}, ${state}` }, String(i + 1));
    });
    const across = rules.tiles > 10 ? Math.ceil(rules.tiles / 2) : rules.tiles;
    return [el("div", { class: "tiles", style: `--across: ${across}` }, ...tiles)];
  }
  const steps = (/** @type {number | string} */ what, /** @type {string} */ name) =>
    setting &&
    el(
      "div",
      { class: "steps" },
      button(`less:${what}`, { "aria-label": `One ${name} less` }, "−"),
      button(`more:${what}`, { "aria-label": `One ${name} more` }, "+"),
    );
  const drawn = Math.min(rules.fruit, 12);
  const trees = without(at.left, picked).map((left, i) => {
    const fruit = range(1, drawn).map((n) => shape(COLOURS[i], n > left ? "gone" : ""));
    const look = { class: `tree${advised.includes(i) ? " advised" : ""}`, "aria-label": `${COLOURS[i]} tree, ${left} left` };
    const crown = el("span", { class: "crown" }, ...fruit);
    return el("div", {}, button(`piece:${i}`, look, crown, `${left} ${COLOURS[i]}`), steps(i, COLOURS[i]));
  });
  const [wide, size] = drawn > 4 ? [4, 18] : rules.trees > 4 ? [4, 19] : [2, 28];
  const across = rules.trees > 4 ? Math.ceil(rules.trees / 2) : rules.trees;
  const ravens = `${at.raven} raven ${at.raven === 1 ? "roll" : "rolls"} left ${at.raven <= 10 ? "●".repeat(at.raven) : ""}`;
  return [
    el("div", { class: "trees", style: `--across: ${across}; --wide: ${wide}; --size: ${size}px` }, ...trees),
    el("div", { class: "path" }, shape("raven"), el("span", {}, ravens), steps("raven", "raven roll")),
  ];
}

/** @param {Scene} scene @returns {Child[]} */
export function drawPad({ rules, engine, at, waiting, throws, dice }) {
  if (engine.over(at)) return [];
  const choices = [...throws].sort((a, b) => a.dice - b.dice).map(({ dice: own, cost }) => {
    const verdict = cost ? `costs ${points(rules, cost)} points` : "best";
    return button(`dice:${own}`, { "aria-pressed": own === dice }, `${diceWords(own)}: ${verdict}`);
  });
  const keys = engine.rolls(dice).map((roll) => {
    const name = rollWords(rules, roll);
    const look = { "aria-pressed": roll === waiting?.roll, "aria-label": `Rolled ${name}` };
    if (rules.game === "box") return button(`roll:${roll}`, look, name);
    return button(`roll:${roll}`, { ...look, class: "word" }, shape(name), name);
  });
  if (rules.game === "box") keys.push(button("throw", { class: "word" }, "Roll for me"));
  return [
    throws.length > 1 && el("div", { class: "choice" }, ...choices),
    el("p", { id: "asked" }, rules.game === "box" && dice > 1 ? "What total did you throw?" : "What did you throw?"),
    el("div", { class: "keys", role: "group", "aria-labelledby": "asked" }, ...keys),
  ];
}

/** @param {Scene} scene */
export function drawMoves({ rules, options, value: best }) {
  const hopeless = !best && rules.aim !== "score";
  const tied = options.filter((option) => !option.cost).length > 1;
  return options.map(({ move, rest, value, cost }) => {
    const verdict = hopeless ? "" : cost ? `costs ${points(rules, cost)} points` : tied ? "tied best" : "best";
    const share = rules.aim === "score" ? best / value : value / best;
    const fruit = rules.game === "box" ? ["Shut"] : [...new Set(rest)].map((tree) => shape(COLOURS[tree]));
    return button(
      `move:${move}`,
      { class: `move${cost || hopeless ? "" : " best"}`, style: `--share: ${100 * (share || 0)}%` },
      el("b", {}, ...fruit, ` ${moveWords(rules, rest)}`),
      !hopeless && el("span", {}, worth(rules, value)),
      el("small", {}, verdict),
    );
  });
}

/** @param {Scene} scene @returns {Child[]} */
export function drawTurns({ rules, engine, at, turns }) {
  const over = engine.over(at);
  const again = over && button("new", { class: "main" }, "New game");
  if (!turns.length) return [again];
  const row = (/** @type {string} */ tag, /** @type {string[]} */ cells) =>
    el("tr", {}, ...cells.slice(+(rules.aim !== "match")).map((text, i, all) => el(tag, tag === "td" && i === all.length - 1 ? { class: "cost" } : {}, text)));
  const rows = turns.map(({ seat, roll, move, luck, cost, better, betterDice }) => {
    const instead = [betterDice && diceWords(betterDice), better && moveWords(rules, better)].filter(Boolean);
    return row("td", [
      String(seat + 1),
      rollWords(rules, roll),
      (Math.abs(luck) < 1e-12 ? "" : luck > 0 ? "+" : "−") + points(rules, luck),
      moveWords(rules, move),
      cost ? `${points(rules, cost)} (best: ${instead.join(", ")})` : "",
    ]);
  });
  const seats = over ? [...new Set(turns.map((turn) => turn.seat))] : [];
  return [
    ...seats.map((seat) => el("p", { class: "review" }, review(rules, turns.filter((turn) => turn.seat === seat), seat < at.scores.length))),
    el("h2", {}, over ? "The game, in points" : "So far, in points, latest first"),
    el("table", {}, row("th", ["Player", "Roll", "Luck", "Move", "Its cost"]), ...(over ? rows : rows.reverse())),
    again,
  ];
}

/** @param {Rules} rules @param {boolean} stored */
export function drawPanel(rules, stored) {
  /** @type {(name: string, field: Omit<import("./rules.js").Field, "usual">) => Element} */
  const control = (name, { label, least, most, options, shown }) => {
    const value = String(/** @type {any} */ (rules)[name]);
    const choices = Object.entries(options ?? {}).map(([own, words]) =>
      el("option", { value: own, ...(own === value && { selected: "" }) }, words),
    );
    const input = options
      ? el("select", { name }, ...choices)
      : el("input", { name, value, type: "number", inputmode: "numeric", min: least, max: most });
    return el("label", shown?.(rules) === false ? { hidden: "" } : {}, label, input);
  };
  return [
    ...Object.entries(FIELDS[rules.game]).map(([name, field]) => control(name, field)),
    stored && el("p", {}, "Each set of rules keeps its own game, so changing them loses nothing."),
    self === top && el("p", {}, "This page’s address holds the rules, so a link to it shares them."),
    el("div", { class: "actions" }, button("cancel", {}, "Cancel"), button("set", {}, "Set up a position")),
  ];
}
