// Draws the page's Plotly, Altair and Bokeh charts. Each chart asks for this script, and each library is loaded once.
(() => {
  const loading = (window.lessonkitScripts ??= new Map());
  function load(address) {
    const src = new URL(address, location.href).href;
    if (!loading.has(src)) {
      const script = Object.assign(document.createElement("script"), { src });
      loading.set(src, new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror }))));
    }
    return loading.get(src);
  }

  const draw = {
    async plotly(place, { data, layout, frames, config }) {
      await Plotly.newPlot(place, { data, layout, frames, config: { ...config, responsive: true, displaylogo: false } });
    },
    vl_convert: (place, spec) => vegaEmbed(place, spec, { actions: false, renderer: "svg" }),
    bokeh(place, code) {
      place.append(place.parentElement.previousElementSibling); // Bokeh has put its own place just above
      new Function(code)();
    },
  };

  for (const figure of document.querySelectorAll(".lk-chart:not(.lk-drawn)")) {
    figure.classList.add("lk-drawn");
    const place = figure.appendChild(document.createElement("div"));
    (async () => {
      for (const address of figure.dataset.scripts.split(" ")) await load(address);
      await draw[figure.dataset.library](place, JSON.parse(figure.querySelector("script").textContent));
    })().catch(() => (place.textContent = `This chart could not be drawn. ${figure.ariaLabel}`));
  }
})();
