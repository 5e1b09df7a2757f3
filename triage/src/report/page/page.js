"use strict";

const findings = [...document.querySelectorAll(".finding")];
const filters = document.getElementById("filters");

function applyFilters() {
  const chosen = [...filters.querySelectorAll("select")].filter((select) => select.value);
  const text = filters.elements.text.value.trim().toLowerCase();
  for (const finding of findings) {
    finding.hidden =
      chosen.some((select) => finding.dataset[select.name] !== select.value) ||
      !finding.firstElementChild.textContent.toLowerCase().includes(text);
  }
  const isNarrowed = chosen.length > 0 || text !== "";
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".finding:not([hidden])");
    group.open = isNarrowed;
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  filters.elements.shown.textContent = `${shown} of ${findings.length}`;
}

// Each key is a class in the style sheet. The earliest pattern that matches wins.
const TOKENS = {
  comment: /\/\/.*|\/\*[^]*?\*\//,
  keyword:
    /\b(?:break|case|cbuffer|const|continue|default|do|else|enum|false|for|groupshared|if|in|inout|namespace|out|precise|register|return|(?:row|column)_major|static|struct|switch|template|true|typedef|typename|while)\b/,
  type: /\b(?:void|vector|matrix|\w*Buffer|(?:min16)?(?:bool|u?int|half|float|double)(?:\d\d_t)?(?:[1-4](?:x[1-4])?)?)\b/,
  number: /\b\d[\w.]*/,
  call: /\b\w+(?=\()/,
};
const TOKEN = new RegExp(
  Object.entries(TOKENS).map(([name, pattern]) => `(?<${name}>${pattern.source})`).join("|"),
  "g",
);

// Builds nodes and never markup, so that a shader's text stays text.
function highlight(listing) {
  const source = listing.textContent;
  listing.replaceChildren();
  let end = 0;
  for (const match of source.matchAll(TOKEN)) {
    const token = document.createElement("span");
    token.className = Object.keys(TOKENS).find((name) => match.groups[name]);
    token.textContent = match[0];
    listing.append(source.slice(end, match.index), token);
    end = match.index + match[0].length;
  }
  listing.append(source.slice(end));
}

function openLinkedFinding() {
  const finding = document.querySelector(".finding:target");
  if (!finding) return;
  if (finding.hidden) {
    filters.reset();
    applyFilters();
  }
  finding.open = true;
  finding.closest(".group")?.setAttribute("open", "");
  finding.scrollIntoView();
}

// A button acts on the listing that follows its heading.
const ACTIONS = {
  copy: (text) => navigator.clipboard.writeText(text),
  save(text) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text]));
    link.download = "case.test";
    link.click();
  },
};

document.addEventListener("click", ({ target }) => {
  ACTIONS[target.dataset.action]?.(target.parentElement.nextElementSibling.textContent);
});
for (const finding of findings) {
  finding.addEventListener("toggle", () => finding.querySelectorAll(".hlsl").forEach(highlight), { once: true });
}
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", openLinkedFinding);
applyFilters();
openLinkedFinding();
