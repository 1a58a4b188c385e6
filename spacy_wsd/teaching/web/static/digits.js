// The keys that pick a sense: one digit, or with more than nine senses two for each.

/** A digit that no other follows within this many milliseconds is forgotten. */
const PATIENCE = 1500;

export const digitsOf = (index, nSenses) => String(index + 1).padStart(String(nSenses).length, "0");

/** Some buttons, by their keys. No key begins another, so none needs Enter. */
export class Choices extends Map {
  #typed = "";
  #counts = false;
  #timer;

  /**
   * Handle a key that chooses, or begins to, and tell whether it was one.
   * If the first digit came too soon to count, the second one is dropped with it.
   */
  press(key, isReady) {
    const keys = (/^\d$/.test(key) ? this.#typed : "") + key;
    const isBegun = !this.has(keys) && [...this.keys()].some((each) => each.startsWith(keys));
    if (keys.length === 1) this.#counts = isReady;
    this.#show(isBegun ? keys : "");
    clearTimeout(this.#timer);
    if (isBegun) this.#timer = setTimeout(() => this.#show(""), PATIENCE);
    if (this.#counts) this.get(keys)?.click();
    return isBegun || this.has(keys);
  }

  #show(typed) {
    this.#typed = typed;
    for (const [each, element] of this)
      element.classList.toggle("begun", this.#counts && !!typed && each.startsWith(typed));
  }
}
