
// Each key is a class in the style sheet. The earliest pattern that matches wins.
const HLSL = {
  comment: /\/\/.*|\/\*[^]*?\*\//,
  keyword:
    /\b(?:break|case|cbuffer|const|continue|default|do|else|enum|false|for|groupshared|if|in|inout|namespace|out|precise|register|return|(?:row|column)_major|static|struct|switch|template|true|typedef|typename|while)\b/,
  type: /\b(?:void|vector|matrix|\w*Buffer|(?:min16)?(?:bool|u?int|half|float|double)(?:\d\d_t)?(?:[1-4](?:x[1-4])?)?)\b/,
  number: /\b\d[\w.]*/,
  call: /\b\w+(?=\()/,
};
const DIFF = { added: /^\+.*/, removed: /^-.*/ };

// Builds nodes and never markup, so that a shader's text stays text.
function highlight(listing) {
  const tokens = listing.matches(".diff") ? DIFF : HLSL;
  const patterns = Object.entries(tokens).map(([name, pattern]) => `(?<${name}>${pattern.source})`);
  const source = listing.textContent;
  listing.replaceChildren();
  let end = 0;
  for (const match of source.matchAll(new RegExp(patterns.join("|"), "gm"))) {
    const token = document.createElement("span");
    token.className = Object.keys(tokens).find((name) => match.groups[name]);
    token.textContent = match[0];
    listing.append(source.slice(end, match.index), token);
    end = match.index + match[0].length;
  }
  listing.append(source.slice(end));
}
