
// Laying out rows is what takes time, so a long list is shown a part at a time.
const GROUPS_AT_A_TIME = 100;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Which findings are in sight, and which one is open. It knows nothing of the address.
class FindingList {
  #filters = new Map();
  #limit = GROUPS_AT_A_TIME;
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
      this.#limit = GROUPS_AT_A_TIME;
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
        open.querySelectorAll(".hlsl").forEach(highlight);
      }
      open.open = true;
    }
    this.#draw();
  }

  showMore() {
    this.#limit *= 2;
    this.#draw();
  }

  #draw() {
    const passes = FindingList.test(this.#filters);
    let groups = 0;
    this.matching = [];
    for (const group of this.#groups) {
      const matching = group.members.filter((finding) => finding === this.open || passes(finding));
      if (matching.length) groups++;
      this.matching.push(...matching);
      group.isUnfolded ||= matching.indexOf(this.open) > 0;
      const isShown = matching.length > 0 && (groups <= this.#limit || matching.includes(this.open));
      group.element.classList.toggle("shown", isShown);
      if (isShown) this.#drawGroup(group, matching);
    }
    const share = this.matching.length < this.size ? ` of ${this.size.toLocaleString("en")}` : "";
    document.getElementById("count").textContent =
      `${this.matching.length.toLocaleString("en")}${share}, in ${counted(groups, "group")}`;
    document.getElementById("empty").hidden = groups > 0;
    document.getElementById("more").hidden = groups <= this.#limit;
  }

  // The first that matches stands for the group.
  #drawGroup(group, matching) {
    const shown = new Set(group.isUnfolded ? matching : matching.slice(0, 1));
    for (const finding of group.members) {
      finding.hidden = !shown.has(finding);
      finding.classList.toggle("related", finding !== matching[0]);
    }
    if (group.members.length < 2) return;
    if (!group.button) {
      group.button = document.createElement("button");
      group.button.addEventListener("click", () => {
        group.isUnfolded = !group.isUnfolded;
        if (!group.isUnfolded && this.open?.matches(".related") && group.members.includes(this.open)) {
          this.open.firstElementChild.click();
        }
        this.#draw();
      });
      group.element.prepend(group.button);
    }
    group.button.hidden = matching.length < 2;
    group.button.textContent = `${group.isUnfolded ? "−" : "+"} ${matching.length - 1} related`;
    group.button.setAttribute("aria-expanded", group.isUnfolded);
  }
}
