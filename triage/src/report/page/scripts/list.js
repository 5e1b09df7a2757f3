
// Laying out rows is what takes time, so a long list is shown a part at a time.
const ROWS_AT_FIRST = 100;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Which findings are in sight, and which one is open. It knows nothing of the address.
class FindingList {
  #filters = new Map();
  #limit = ROWS_AT_FIRST;
  #byTarget = new Map();
  #groups;
  open = null;
  // Those that pass the filters, in the order of the page.
  matching = [];

  constructor() {
    this.#groups = [...document.querySelectorAll(".group")].map((element) => ({
      element,
      members: [...element.children],
      isUnfolded: false,
    }));
    const all = this.#groups.flatMap((group) => group.members);
    for (const finding of all) {
      for (const alias of finding.dataset.aliases?.split(" ") ?? []) {
        this.#byTarget.set(`finding-${alias}`, finding);
      }
    }
    for (const finding of all) this.#byTarget.set(finding.id, finding);
    this.size = all.length;
  }

  find(target) {
    return this.#byTarget.get(target) ?? null;
  }

  // Every word of `q` must occur, and every other filter must be equal.
  static test(filters) {
    const words = (filters.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const facets = [...filters].filter(([name, value]) => name !== "q" && value);
    return ({ dataset }) =>
      facets.every(([name, value]) => dataset[name] === value) &&
      words.every((word) => dataset.words.includes(word));
  }

  show(filters, open) {
    if (String([...filters]) !== String([...this.#filters])) {
      this.#filters = filters;
      this.#limit = ROWS_AT_FIRST;
      // Whoever searches wants every match.
      for (const group of this.#groups) group.isUnfolded = Boolean(filters.get("q"));
    }
    if (this.open) this.open.open = false;
    this.open = open;
    if (open) {
      const body = open.querySelector(":scope > noscript");
      if (body) {
        // This is the template's own markup, in which every value is escaped.
        body.outerHTML = body.textContent;
        open.querySelectorAll(".hlsl, .diff").forEach(highlight);
      }
      open.open = true;
      // A script ends with the compile, after the files that it writes.
      for (const script of open.querySelectorAll(".commands pre")) script.scrollTop = script.scrollHeight;
    }
    this.#draw();
  }

  // The keyboard goes on from the first new row.
  showMore() {
    const rows = () => document.querySelectorAll(".shown > .finding:not([hidden]) > summary");
    const before = new Set(rows());
    this.#limit *= 2;
    this.#draw();
    [...rows()].find((row) => !before.has(row))?.focus({ preventScroll: true });
  }

  #draw() {
    const passes = FindingList.test(this.#filters);
    let [groups, rows] = [0, 0];
    this.matching = [];
    for (const group of this.#groups) {
      const matching = group.members.filter((finding) => finding === this.open || passes(finding));
      if (matching.length) groups++;
      this.matching.push(...matching);
      group.isUnfolded ||= matching.indexOf(this.open) > 0;
      // The first that matches stands for the group.
      const wanted = group.isUnfolded ? matching : matching.slice(0, 1);
      const shown = wanted.filter((finding) => ++rows <= this.#limit || finding === this.open);
      group.element.classList.toggle("shown", shown.length > 0);
      if (shown.length) this.#drawGroup(group, matching, shown);
    }
    const share = this.matching.length < this.size ? ` of ${this.size.toLocaleString("en")}` : "";
    document.getElementById("count").textContent =
      `${this.matching.length.toLocaleString("en")}${share}, in ${counted(groups, "group")}`;
    document.getElementById("empty").hidden = groups > 0;
    document.getElementById("more").hidden = rows <= this.#limit;
  }

  #drawGroup(group, matching, shown) {
    const isShown = new Set(shown);
    for (const finding of group.members) {
      finding.hidden = !isShown.has(finding);
      finding.classList.toggle("related", finding !== matching[0]);
    }
    if (group.members.length < 2) return;
    if (!group.button) {
      group.button = document.createElement("button");
      group.button.addEventListener("click", () => {
        group.isUnfolded = !group.isUnfolded;
        if (group.isUnfolded) this.#limit += Math.min(group.members.length, ROWS_AT_FIRST);
        if (!group.isUnfolded && this.open?.matches(".related") && group.members.includes(this.open)) {
          this.open.firstElementChild.click();
        }
        this.#draw();
      });
      group.element.prepend(group.button);
    }
    group.button.hidden = matching.length < 2 || shown[0] !== matching[0];
    group.button.textContent = `${group.isUnfolded ? "−" : "+"} ${matching.length - 1} related`;
    group.button.setAttribute("aria-expanded", group.isUnfolded);
  }
}
