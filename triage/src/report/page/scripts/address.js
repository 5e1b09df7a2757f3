
// The address holds all that a reader would send to another: `#TARGET&FILTER=VALUE&…`. The target
// is a section or `finding-ID`. It is all in the fragment, which works wherever the file lies.

function parseAddress(hash) {
  const pairs = [...new URLSearchParams(hash.replace(/^#/, ""))];
  const hasTarget = pairs.length > 0 && !hash.split("&")[0].includes("=");
  return { target: hasTarget ? pairs.shift()[0] : "", filters: new Map(pairs) };
}

function formatAddress({ target, filters }) {
  const chosen = new URLSearchParams([...filters].filter(([, value]) => value));
  return `#${encodeURIComponent(target)}${chosen.size ? `&${chosen}` : ""}`;
}
