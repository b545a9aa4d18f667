// Drawing. Each button carries a key, such as "roll:8", which says what it does and keeps its focus.

import { maskOf, range, without } from "./play.js";
import { FIELDS, GAMES } from "./rules.js";
import { scoreOf } from "./solver.js";
import { COLOURS, diceWords, moveWords, points, result, review, rollWords, whyHopeless, worth } from "./words.js";

/**
 * @typedef {import("./rules.js").Rules} Rules
 * @typedef {import("./play.js").Position} Position
 * @typedef {import("./play.js").Option} Option
 * @typedef {ReturnType<typeof import("./play.js").replay> &
 *   {rules: Rules, options: Option[], picked: number[], dice: number}} Scene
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
export function drawStatus({ rules, engine, at, waiting, options }) {
  if (engine.over(at)) return [el("b", {}, result(rules, at, engine.won(at)))];
  const value = waiting ? engine.options(at, waiting.roll)[0].value : engine.value(at);
  const prompt = !waiting ? "Tap what was rolled." : advice(rules, options);
  if (!value && rules.aim !== "score" && rules.game === "box") {
    const why = waiting && engine.value(at) ? "After this roll the turn cannot win." : whyHopeless(rules, at);
    return [`${why} ${waiting ? "The moves are in the order of a low score." : prompt}`];
  }
  const label = { score: "Mean score to come", match: `Player ${at.scores.length + 1}’s share of the win` }[rules.aim];
  return [`${label ?? "Chance to win"}: `, el("b", {}, worth(rules, value)), el("br", {}), prompt];
}

/** @param {Rules} rules @param {Option[]} options */
function advice(rules, options) {
  if (!options.length) return "Those make no move. Tap them again.";
  if (rules.game === "box") return "Tap a move, or the tiles that you shut.";
  const best = options.filter((option) => !option.cost);
  if (best.length === options.length && best.length > 1) return "Pick from any tree, and tap it.";
  const named = best.slice(0, 3).map((option) => moveWords(rules, option.move));
  return `Pick ${best.length > 3 ? `${named[0]}, or any marked best` : named.join(", or ")}.`;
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

/** @param {Rules} rules @param {Position} at @param {number[]} picked @param {number[]} advised @param {boolean} setting */
export function drawBoard(rules, at, picked, advised, setting) {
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
export function drawPad({ rules, engine, at, waiting, dice }) {
  if (engine.over(at)) return [];
  const throws = engine.throws(at).sort((a, b) => a.dice - b.dice);
  const choices = throws.map(({ dice: own, cost }) => {
    const verdict = cost ? `costs ${points(rules, cost)}` : "best";
    return button(`dice:${own}`, { "aria-pressed": own === dice }, `${diceWords(own)}: ${verdict}`);
  });
  const keys = engine.rolls(dice).map((roll) => {
    const name = rollWords(rules, roll);
    const look = { "aria-pressed": roll === waiting?.roll, "aria-label": `Rolled ${name}` };
    if (rules.game === "box") return button(`roll:${roll}`, look, name);
    return button(`roll:${roll}`, { ...look, class: "word" }, shape(name), name);
  });
  if (rules.game === "box") keys.push(button("throw", { class: "word" }, "Roll for me"));
  return [throws.length > 1 && el("div", { class: "choice" }, ...choices), el("div", { class: "keys" }, ...keys)];
}

/** @param {Scene} scene */
export function drawMoves({ rules, engine, at, waiting, options }) {
  const all = waiting ? engine.options(at, waiting.roll) : [];
  return options.map(({ move, value, cost }) => {
    const hopeless = !all[0].value && rules.aim !== "score";
    const tied = all.filter((option) => !option.cost).length > 1;
    const verdict = hopeless ? "" : cost ? `costs ${points(rules, cost)}` : tied ? "tied best" : "best";
    const share = rules.aim === "score" ? all[0].value / value : value / all[0].value;
    const fruit = rules.game === "box" ? ["Shut"] : [...new Set(move)].map((tree) => shape(COLOURS[tree]));
    return button(
      `move:${move}`,
      { class: `move${cost || hopeless ? "" : " best"}`, style: `--share: ${100 * (share || 0)}%` },
      el("b", {}, ...fruit, ` ${moveWords(rules, move)}`),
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
  const rows = turns.map(({ seat, step, luck, cost, better, betterDice }) => {
    const instead = [betterDice && diceWords(betterDice), better && moveWords(rules, better)].filter(Boolean);
    return row("td", [
      String(seat + 1),
      rollWords(rules, step.roll),
      (Math.abs(luck) < 1e-12 ? "" : luck > 0 ? "+" : "−") + points(rules, luck),
      moveWords(rules, step.move ?? []),
      cost ? `${points(rules, cost)} (best: ${instead.join(", ")})` : "",
    ]);
  });
  const seats = over ? [...new Set(turns.map((turn) => turn.seat))] : [];
  return [
    ...seats.map((seat) => el("p", { class: "review" }, review(rules, turns.filter((turn) => turn.seat === seat)))),
    el("h2", {}, over ? "The game, in points" : "So far, latest first"),
    el("table", {}, row("th", ["Player", "Roll", "Luck", "Move", "Its cost"]), ...(over ? rows : rows.reverse())),
    again,
  ];
}

/** @param {Rules} rules */
export function drawPanel(rules) {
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
    control("game", { label: "Game", options: GAMES }),
    ...Object.entries(FIELDS[rules.game]).map(([name, field]) => control(name, field)),
    el("p", {}, "Changing a rule starts a new game, and Undo brings the old one back. This page’s address holds the rules, so a link to it shares them."),
    el("div", { class: "actions" }, button("set", {}, "Set up a position"), button("new", {}, "New game")),
  ];
}
