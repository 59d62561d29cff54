// Small comforts. Every page reads in full without them.
(() => {
  if (window.lessonkitComforts) return; // a host with no plugins loads this with each page
  window.lessonkitComforts = true;
  const all = (selector) => document.querySelectorAll(selector);

  // What scrolls sideways must be reachable by keyboard.
  const SCROLLERS = ".lk-table, .lk-rich, .lk-figure, div.lk-maths, .lk-output pre, .highlight pre > code, .md-typeset__scrollwrap";
  function reachScrollers() {
    for (const box of all(SCROLLERS)) {
      if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight + 4) box.tabIndex = 0;
    }
  }

  // Printing waits for no download. So once a page has arrived, its figures are fetched before they are scrolled to.
  function fetchFigures() {
    for (const image of all(".lk-figure img")) {
      if (getComputedStyle(image).display !== "none") Object.assign(image, { fetchPriority: "low", loading: "eager" });
    }
  }

  addEventListener("beforeprint", () => {
    for (const figure of all(".lk-figure:has(.lk-dark)")) {
      const [light, dark] = figure.querySelectorAll("img");
      figure.classList.toggle("lk-only-dark", !light.naturalWidth && dark.naturalWidth > 0);
      light.loading = "eager";
    }
  });

  const enter = () => (reachScrollers(), document.readyState === "complete" && fetchFigures());
  addEventListener("load", enter);
  for (const type of ["resize", "toggle"]) addEventListener(type, reachScrollers, true);
  window.document$?.subscribe(enter);

  // A site that was not told its address has relative links in its notebooks. Here the address is known.
  async function withAddresses(url) {
    const notebook = await (await fetch(url)).json();
    const { links, setup, site } = notebook.metadata.lessonkit;
    for (const cell of notebook.cells.filter(({ cell_type }) => cell_type === "markdown")) {
      cell.source = cell.source.replace(/(?<=\]\()[^\s)#?]+/g, (path) => (Object.hasOwn(links, path) ? new URL(links[path], url) : path));
    }
    if (setup) notebook.cells[0].source = setup.replaceAll("{site}", new URL(site, url));
    delete notebook.metadata.lessonkit;
    return new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
  }

  addEventListener("click", async (event) => {
    const link = event.target.closest?.("a.lk-notebook");
    if (!link || !location.protocol.startsWith("http")) return;
    event.preventDefault();
    event.stopPropagation(); // or Material's instant navigation would take it for a page
    const href = await withAddresses(link.href).then(URL.createObjectURL, () => link.href);
    Object.assign(document.createElement("a"), { href, download: decodeURIComponent(link.pathname.split("/").at(-1)) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }, true);
})();
