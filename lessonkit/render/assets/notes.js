// One note serves every claim. It says what was measured, and leads to the code behind each name.
(() => {
  if (document.documentElement.classList.contains("lk-scripted")) return;
  document.documentElement.classList.add("lk-scripted");

  const GAP = 6;
  const EDGE = 8;
  const note = Object.assign(document.createElement("span"), { className: "lk-note", id: "lk-note", role: "tooltip", popover: "manual" });
  let shown = null;
  let pinned = false; // it was asked for, and not merely passed over
  let pressed = false; // so the focus that follows is part of a click or a tap
  let leaving = 0;

  /** Below the claim if it fits, or else on the roomier side. It never covers the claim or leaves the screen. */
  function place() {
    const [box, last] = [shown.getBoundingClientRect(), [...shown.getClientRects()].at(-1)];
    if (!last || box.bottom < 0 || box.top > innerHeight) return pinned && last ? undefined : hide();
    const [above, below] = [box.top - GAP - EDGE, innerHeight - box.bottom - GAP - EDGE];
    note.style.maxHeight = "";
    const goesBelow = note.offsetHeight <= below || below >= above;
    note.style.maxHeight = `${goesBelow ? below : above}px`;
    note.style.top = `${goesBelow ? box.bottom + GAP : box.top - GAP - note.offsetHeight}px`;
    note.style.left = `${Math.max(EDGE, Math.min(last.left, document.documentElement.clientWidth - note.offsetWidth - EDGE))}px`;
    note.tabIndex = note.scrollHeight > note.clientHeight ? 0 : -1;
  }

  function show(claim, pin) {
    hide();
    const title = claim.matches(".lk-true") ? "✓ Checked when this page was built" : claim.matches(".lk-false") ? "This claim fails" : "Not checked yet";
    note.innerHTML = `<strong>${title}</strong>${claim.dataset.note}`; // which the build has escaped
    (claim.closest("a") ?? claim).after(note); // so that Tab goes on to its links
    note.showPopover?.();
    [shown, pinned] = [claim, pin];
    claim.setAttribute("aria-describedby", note.id);
    place();
  }

  function hide() {
    clearTimeout(leaving);
    const claim = shown;
    if (note.contains(document.activeElement)) claim.focus({ preventScroll: true });
    claim?.removeAttribute("aria-describedby");
    shown = null;
    note.remove();
  }

  const claimOf = (target) => target.closest?.(".lk-claim");
  const toggle = (claim) => (claim === shown && pinned ? hide() : show(claim, true));

  addEventListener("pointerover", ({ target, pointerType }) => {
    if (pointerType !== "mouse") return;
    const claim = claimOf(target);
    clearTimeout(leaving);
    if (claim && claim !== shown) leaving = setTimeout(() => show(claim, false), shown ? 200 : 0); // it may be on its way to the note
    else if (shown && !pinned && !claim && !note.contains(target)) leaving = setTimeout(hide, 300);
  });
  addEventListener("mousedown", () => (pressed = true));
  addEventListener("mouseup", () => (pressed = false));
  addEventListener("focusin", ({ target }) => {
    if (pressed || target === shown || note.contains(target)) return;
    target.matches?.(".lk-claim") ? show(target, true) : hide();
  });
  addEventListener("click", ({ target }) => {
    const link = note.contains(target) && target.closest("a");
    if (link) setTimeout(() => (hide(), reveal(link.hash, link.textContent)));
    else if (claimOf(target)) toggle(claimOf(target));
    else if (!note.contains(target)) hide();
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") hide();
    if (!["Enter", " "].includes(event.key) || !event.target.matches?.(".lk-claim")) return;
    event.preventDefault();
    event.target === shown ? hide() : show(event.target, true);
  });
  for (const type of ["scroll", "resize"]) addEventListener(type, () => shown && place(), { passive: true });

  /** Unfold a block, and mark where it makes a name. */
  function reveal(hash, name) {
    const block = /^#code-\d+$/.test(hash) && document.querySelector(hash);
    if (!block) return;
    for (let box = block.querySelector(".lk-folded") ?? block; (box = box?.closest("details")); box = box.parentElement) box.open = true;
    document.querySelector(".lk-made")?.classList.remove("lk-made");
    const mentions = [...block.querySelectorAll("pre > code span")].filter((token) => token.textContent === name);
    const made = mentions.find((token) => token.nextElementSibling?.textContent === "=" && token.nextSibling.textContent === " ") ?? mentions[0];
    made?.classList.add("lk-made");
    const code = block.querySelector("pre > code") ?? block;
    code.tabIndex = 0;
    code.focus({ preventScroll: true });
    (made ?? code).scrollIntoView({ block: made ? "center" : "nearest" });
  }

  const enter = () => (hide(), reveal(location.hash));
  addEventListener("hashchange", () => document.querySelector(":target .lk-made") || reveal(location.hash));
  window.document$ ? window.document$.subscribe(enter) : enter();
})();
