// Undo, redo, and keeping games through a reload. Each set of rules has a history of its own, in
// which every change is a new Game. Tabs share what is stored.

import { isSound, newGame, replay } from "./play.js";
import { fromLink, toLink } from "./rules.js";
import { upgrade } from "./upgrade.js";

/** @typedef {{games: import("./play.js").Game[], now: number}} History */

const MOST_STEPS = 300;
// In characters, of which a browser allows a site about five million
const LONGEST_HISTORY = 500_000;
const MOST_STORED = 2_000_000;

/** @param {Map<string, History>} histories */
const asText = (histories) => new Map([...histories].map(([link, history]) => [link, JSON.stringify(history)]));

/** @type {WeakSet<import("./play.js").Game>} The steps that `onTop` has taken from another tab. */
const borrowed = new WeakSet();

/** Our history on top of another tab's, so that Undo takes our steps back, and then reaches theirs. @param {History} ours @param {History} theirs */
function onTop(ours, theirs) {
  const onShow = ours.games[ours.now];
  // Any of their steps that we took before are in their history again.
  const own = ours.games.filter((game) => game === onShow || !borrowed.has(game));
  const under = theirs.games.slice(0, theirs.now + 1).slice(-Math.max(MOST_STEPS - own.length, 1));
  for (const game of under) borrowed.add(game);
  return { games: [...under, ...own], now: under.length + own.indexOf(onShow) };
}

export class Store {
  /** @param {string} opening  Pages that open with other rules keep their games apart. */
  constructor(opening) {
    this.key = `dicelab advisor 2 ${opening}`;
    this.oldKey = `dicelab advisor 1 ${opening}`;
    /** @type {string | null} What was last read or written, to notice another tab's changes. */
    this.text = null;
    /** @type {Map<string, History>} By the link to their rules. The last is the latest used. */
    this.histories = new Map();
    /** @type {Set<string>} The links of those with play that is not stored. No other tab replaces their game. */
    this.unsaved = new Set();
    /** @type {Map<string, string>} Each history as it was last read or written. */
    this.stored = new Map();
    this.failed = false; // the last save
    this.stacked = false; // whether a game of ours lies on top of another tab's, and the player has yet to be told
    /** @type {History} The one on show. */
    this.history = { games: [newGame(fromLink("game=box"))], now: 0 };
  }

  get game() {
    return this.history.games[this.history.now];
  }

  /** @param {import("./play.js").Game} game  under the rules on show */
  push(game) {
    replay(game); // whatever is wrong with it is found before anything changes
    const text = JSON.stringify(game);
    if (text === JSON.stringify(this.game)) return;
    borrowed.delete(this.game); // to play on from a step makes it ours
    const room = Math.min(MOST_STEPS, Math.ceil(LONGEST_HISTORY / text.length));
    const games = [...this.history.games.slice(0, this.history.now + 1), game].slice(-room);
    Object.assign(this.history, { games, now: games.length - 1 });
    this.unsaved.add(toLink(game.rules));
  }

  /** Go on with the game under these rules, or begin one. @param {import("./rules.js").Rules} rules */
  adopt(rules) {
    replay(newGame(rules)); // which refuses rules that are too large
    const kept = this.histories.get(toLink(rules));
    const whole = kept && isSound(kept.games?.[kept.now], rules);
    this.show(whole ? kept : { games: [newGame(rules)], now: 0 });
    return kept && !whole ? "The stored game was damaged, so this is a new one." : "";
  }

  /** The same, for the rules that were last used with this game, or with any. @param {string} game */
  resume(game = "") {
    const links = [...this.histories.keys()].filter((link) => link.startsWith(`game=${game}`));
    return this.adopt(fromLink(links.at(-1) ?? `game=${game || "box"}`));
  }

  /** @param {History} history */
  show(history) {
    this.history = history;
    this.histories.delete(toLink(this.game.rules));
    this.histories.set(toLink(this.game.rules), history);
  }

  /** @param {number} by  -1 for undo, and 1 for redo */
  can(by) {
    return this.history.now + by in this.history.games;
  }

  /** A damaged entry further back is dropped when it is met. @param {number} by */
  go(by) {
    if (!this.can(by)) return;
    if (!isSound(this.history.games[this.history.now + by], this.game.rules)) {
      this.show({ games: [this.game], now: 0 });
      throw new Error("The rest of the stored game was damaged, and has been dropped.");
    }
    this.history.now += by;
    this.unsaved.add(toLink(this.game.rules));
  }

  save() {
    this.show(this.history);
    let text = JSON.stringify([...this.histories]);
    while (text.length > MOST_STORED && this.histories.size > 1) {
      this.histories.delete([...this.histories.keys()][0]);
      text = JSON.stringify([...this.histories]);
    }
    try {
      localStorage.setItem(this.key, text);
      this.text = text;
      this.stored = asText(this.histories);
      this.unsaved.clear();
      this.failed = false;
    } catch {
      this.failed = true;
    }
  }

  /** @returns {"nothing new" | "read" | "damaged"} */
  load() {
    const before = this.text;
    try {
      const stored = localStorage.getItem(this.key);
      this.text = stored ?? localStorage.getItem(this.oldKey);
      if (this.text === before) return "nothing new";
      const parsed = JSON.parse(this.text ?? "");
      const histories = stored ? new Map([...parsed]) : upgrade(parsed);
      for (const link of histories.keys()) fromLink(link); // which refuses nonsense
      const texts = asText(histories);
      for (const [link, own] of this.histories) {
        if (!this.unsaved.has(link)) continue;
        const theirs = histories.get(link);
        const bothPlayed = Array.isArray(theirs?.games) && texts.get(link) !== this.stored.get(link);
        histories.set(link, bothPlayed ? onTop(own, theirs) : own);
        this.stacked ||= bothPlayed;
      }
      this.histories = histories;
      this.stored = texts;
      return "read";
    } catch {
      return this.text === before ? "nothing new" : "damaged"; // if storage is barred, `save` will tell
    }
  }

  /** Take in what other tabs have stored. Whether that changed the game on show. */
  catchUp() {
    const before = this.game;
    if (this.load() === "read" && this.histories.has(toLink(before.rules))) this.adopt(before.rules);
    return JSON.stringify(before) !== JSON.stringify(this.game);
  }
}
