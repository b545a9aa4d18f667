// What the page says.

import { maskOf } from "./play.js";
import { FIELDS } from "./rules.js";
import { scoreOf, sum, tilesOf } from "./solver.js";

/**
 * @typedef {import("./rules.js").Rules} Rules
 * @typedef {import("./play.js").Position} Position
 */

export const COLOURS = ["red", "green", "yellow", "blue", "purple", "orange", "pink", "brown"];

/** Only a certainty is 0% or 100%. @param {number} chance */
export function percent(chance) {
  if (chance <= 0 || chance >= 1 - 1e-14) return chance > 0 ? "100%" : "0%";
  if (chance >= 0.99995) return "over 99.99%";
  return chance < 0.00005 ? "under 0.01%" : `${(100 * chance).toFixed(2)}%`;
}

/** A value, as a chance or as a mean score. @param {Rules} rules @param {number} value */
export function worth(rules, value) {
  return rules.aim === "score" ? Math.abs(value).toFixed(2) : percent(value);
}

/** A difference of two values, without its sign. @param {Rules} rules @param {number} change */
export function points(rules, change) {
  const size = Math.abs(change) * (rules.aim === "score" ? 1 : 100);
  return size > 1e-10 && size < 0.005 ? "<0.01" : size.toFixed(2);
}

/** @param {number} dice */
export const diceWords = (dice) => (dice === 1 ? "one die" : `${dice} dice`);

/** @param {Rules} rules @param {number | string} roll */
export function rollWords(rules, roll) {
  return rules.game === "orchard" && typeof roll === "number" ? COLOURS[roll] : String(roll);
}

/** @param {Rules} rules @param {number[]} move */
export function moveWords(rules, move) {
  if (rules.game === "box") return move.map((index) => index + 1).join("+") || "stuck";
  const times = (/** @type {number} */ tree) => move.filter((other) => other === tree).length;
  return [...new Set(move)].map((t) => (times(t) > 1 ? `${times(t)} ` : "") + COLOURS[t]).join(" + ") || "nothing";
}

/** The rules in force, in a line. @param {Rules} rules */
export function rulesWords(rules) {
  const count = (/** @type {number} */ n, /** @type {string} */ thing) => `${n} ${thing}${n === 1 ? "" : "s"}`;
  if (rules.game === "orchard") {
    const { trees, fruit, raven, picks } = rules;
    return `${count(trees, "tree")} of ${fruit}, ${count(raven, "raven roll")}, ${picks} for a basket`;
  }
  const { one_die, score } = FIELDS.box;
  return [
    count(rules.tiles, "tile"),
    diceWords(rules.dice) + (rules.sides === 6 ? "" : ` of ${rules.sides} sides`),
    rules.one_die !== "never" && `${rules.one_die_optional ? "may throw " : ""}one die ${one_die.options?.[rules.one_die]}`,
    rules.max_tiles_per_move && `at most ${count(rules.max_tiles_per_move, "tile")} a move`,
    rules.max_score_to_win && `won at ${rules.max_score_to_win} or less`,
    { win: !rules.max_score_to_win && "shut them all", score: "for a low score", match: `a match of ${rules.players}` }[rules.aim],
    rules.aim !== "win" && rules.score !== "sum" && `tiles score ${score.options?.[rules.score]}`,
  ].filter(Boolean).join(", ");
}

/** Why there is no chance left. @param {Rules} rules @param {Position} at */
export function whyHopeless(rules, at) {
  if (rules.aim === "match") return `A score of ${Math.min(...at.scores)} can no longer be matched.`;
  const tiles = tilesOf(maskOf(at.left));
  const top = rules.dice * rules.sides;
  const high = tiles.filter((tile) => tile > top);
  let why = "no run of rolls adds up to these tiles";
  if (sum(high) > rules.max_score_to_win) why = `the dice make ${top} at most, and tile ${high.at(-1)} is open`;
  else if (tiles[0] < rules.dice && (sum(tiles) < rules.dice || rules.max_tiles_per_move === 1)) {
    why = `${rules.dice} dice cannot make ${tiles[0]}`;
  }
  return `The box cannot be shut: ${why}.`;
}

/** @param {Rules} rules @param {Position} at @param {boolean} won */
export function result(rules, at, won) {
  if (rules.game === "orchard") return won ? "All the fruit is picked: you win!" : "The raven has arrived.";
  const score = scoreOf(maskOf(at.left), rules.aim === "win" ? "sum" : rules.score);
  if (rules.aim !== "match") return won ? "You win the box!" : `Stuck, with a score of ${score}.`;
  if (won) return `Player ${at.scores.length + 1} wins the box, and the match!`;
  const scores = [...at.scores, score];
  const best = Math.min(...scores);
  const winners = scores.flatMap((own, seat) => (own === best ? [seat + 1] : []));
  const who = winners.length > 1 ? `Players ${winners.slice(0, -1).join(", ")} and ${winners.at(-1)} share the win` : `Player ${winners[0]} wins`;
  return `${who}, with ${best}.`;
}

/** Luck against skill, for one player's turns. @param {Rules} rules @param {import("./play.js").Turn[]} turns @param {boolean} othersFollowed */
export function review(rules, turns, othersFollowed) {
  const who = rules.aim === "match" ? `Player ${turns[0].seat + 1}` : "You";
  const from = turns[0].setUp ? "This counts from the set-up." : "";
  if (!turns[0].before && rules.aim !== "score") {
    return `${from} ${who} had no chance from ${from ? "there" : "the start"}, so no move could matter.`.trim();
  }
  const luck = sum(turns.map((turn) => turn.luck));
  const cost = sum(turns.map((turn) => turn.cost));
  // For a low score, what is good takes points off.
  const isLow = rules.aim === "score";
  const size = `${points(rules, luck)} points`;
  const good = isLow ? `Good luck took ${size} off.` : `Good luck gave ${size}.`;
  const bad = `Bad luck ${isLow ? "added" : "cost"} ${size}.`;
  return [
    from,
    `${who} began at ${worth(rules, turns[0].before)}.`,
    luck >= 0 ? good : bad,
    cost ? `The moves ${isLow ? "added" : "cost"} ${points(rules, cost)}.` : `Every move ${turns[0].setUp ? "since " : ""}was best.`,
    othersFollowed ? `The turn ended at ${worth(rules, turns[turns.length - 1].after)}, and the later players settled the rest.` : "",
  ].join(" ").trim();
}
