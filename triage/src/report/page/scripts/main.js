
// Before any row is parsed, so that none is laid out until the list says so.
document.documentElement.className = "scripted";

// A button acts on the text of the listing that it is in.
const ACTIONS = {
  async copy(listing, button) {
    const text = listing.querySelector("pre");
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(text);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  },
  save(listing) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([listing.querySelector("pre").textContent]));
    link.download = listing.dataset.name;
    link.click();
  },
};

addEventListener("DOMContentLoaded", () => {
  const list = new FindingList();
  const form = document.getElementById("filters");
  const controls = [...form.elements];
  const chosenFilters = () => new Map(controls.map(({ name, value }) => [name, value]));
  // One step back undoes a whole run of typing, or of `j` and `k`.
  let lastGesture = null;

  function show({ target, filters }) {
    for (const control of controls) {
      const value = filters.get(control.name) ?? "";
      // An address may be older than the page. Its filter then matches nothing, in plain sight.
      if (control.options && ![...control.options].some((option) => option.value === value)) {
        control.add(new Option(value, value));
      }
      if (control.value !== value) control.value = value;
      control.classList.toggle("chosen", value !== "");
    }
    list.show(chosenFilters(), list.find(target));
    document.getElementById("clear").hidden = controls.every((control) => !control.value);
    const missing = document.getElementById("missing");
    missing.hidden = !target.startsWith("finding-") || list.open !== null;
    missing.textContent = missing.hidden ? "" : `This page has no finding ${target.replace("finding-", "")}.`;
  }

  function go(state, gesture = null) {
    const address = formatAddress(state);
    show(state);
    const isSameStep = address === location.hash || (gesture !== null && gesture === lastGesture);
    history[isSameStep ? "replaceState" : "pushState"]({ visited: true }, "", address);
    lastGesture = gesture;
  }

  function reveal(target) {
    const element = list.open ?? document.getElementById(target.startsWith("finding-") ? "findings" : target);
    if (!element) return;
    element.scrollIntoView();
    if (!list.open) element.tabIndex = -1;
    (list.open?.firstElementChild ?? element).focus({ preventScroll: true });
  }

  function arrive() {
    const state = parseAddress(location.hash);
    lastGesture = null;
    show(state);
    // Where the reader has been before, the browser knows how far the page was scrolled.
    if (!history.state?.visited) reveal(state.target || (state.filters.size ? "findings" : ""));
    history.replaceState({ visited: true }, "");
  }

  // A link without filters keeps those that are set, unless they leave out its finding.
  function follow(link) {
    const { target, filters } = parseAddress(link.hash);
    const finding = list.find(target);
    const keeps = !filters.size && (!finding || FindingList.test(chosenFilters())(finding));
    go({ target, filters: keeps ? chosenFilters() : filters });
    reveal(target);
  }

  function toggle(finding) {
    // Closing a finding above this one must not move it from under the pointer.
    const top = finding.getBoundingClientRect().top;
    go({ target: finding.open ? "findings" : finding.id, filters: chosenFilters() });
    scrollBy(0, finding.getBoundingClientRect().top - top);
  }

  function step(by) {
    const from = list.matching.indexOf(list.open ?? document.activeElement.closest(".finding"));
    const finding = list.matching[from < 0 ? 0 : from + by];
    if (!finding) return;
    go({ target: finding.id, filters: chosenFilters() }, "stepping");
    reveal(finding.id);
  }

  const KEYS = new Map([
    ["/", () => form.elements.q.select()],
    ["j", () => step(1)],
    ["k", () => step(-1)],
    ["Escape", () => {
      const finding = list.open;
      if (!finding) return;
      toggle(finding);
      finding.firstElementChild.focus();
    }],
  ]);

  document.addEventListener("click", (event) => {
    const [link, row, button] = ["a[href^='#']", ".finding > summary", "[data-action]"].map((selector) =>
      event.target.closest(selector),
    );
    // With a modifier, the link is for another tab.
    const isFollowed = link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    if (isFollowed || row) event.preventDefault();
    if (isFollowed) follow(link);
    else if (row) toggle(row.parentElement);
    else if (button) ACTIONS[button.dataset.action](button.closest(".listing"), button);
  });
  document.addEventListener("keydown", (event) => {
    const isForControl = event.target.matches("input, select");
    if (!KEYS.has(event.key) || isForControl || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS.get(event.key)();
  });
  form.addEventListener("input", ({ target }) => {
    go({ target: "findings", filters: chosenFilters() }, target === form.elements.q ? "typing" : null);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    step(1);
  });
  document.getElementById("more").addEventListener("click", () => list.showMore());
  addEventListener("popstate", arrive);
  arrive();
});
