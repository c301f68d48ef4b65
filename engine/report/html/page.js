const form = document.querySelector("form");
const findings = [...document.querySelectorAll("article")];

/** @param {HTMLFormElement} filters */
function filter(filters) {
  const { text, ...choices } = Object.fromEntries(new FormData(filters));
  for (const finding of findings) {
    const isChosen = Object.entries(choices).every(([key, value]) => !value || finding.dataset[key] === value);
    finding.hidden = !isChosen || !finding.textContent.toLowerCase().includes(String(text).toLowerCase());
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  filters.querySelector("output")?.replaceChildren(`${shown} of ${findings.length}`);
}

form?.addEventListener("input", () => filter(form));
form?.addEventListener("submit", (event) => event.preventDefault());
