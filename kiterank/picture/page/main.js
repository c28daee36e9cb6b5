// Ties the list, the search, the drawing and the figures to one selection.

const MOST_UNDRAWN_FOUND = 100;

const graph = JSON.parse(byId("graph").textContent);
graph.pages.forEach((page, index) => Object.assign(page, {index, isDrawn: index < graph.drawn}));
const drawn = graph.pages.slice(0, graph.drawn);
const drawing = new Drawing(drawn, graph.isSmall), view = drawing.view;
const list = new RankedList(byId("list"), drawn), search = byId("search");

function select(page, reveals = true) {
  if (page && !list.choices.includes(page)) filter(search.value = "");
  if (page && reveals) view.reveal(page);
  drawing.highlight({selected: page});
  document.body.classList.toggle("has-selection", Boolean(page));
  showSelected(page, graph);
  list.mark(page);
}

function filter(typed) {
  const matches = typed.trim() ? find(graph.pages, typed.trim()) : null;
  const shown = matches?.filter(page => page.isDrawn), others = matches?.filter(page => !page.isDrawn);
  list.show(matches ? [...shown, ...others.slice(0, MOST_UNDRAWN_FOUND)] : drawn);
  drawing.highlight({matches: shown});
  const among = graph.ranked > graph.drawn ? ` in the top ${graph.drawn}` : "";
  const more = others?.length ? `, ${others.length} not drawn` : "";
  byId("found").value = matches ? `${shown.length} found${among}${more}` : "";
}

function step(event) {
  const to = stepped(event.key, list.choices.indexOf(drawing.selected), list.choices.length);
  if (to === null) return;
  event.preventDefault();
  select(list.choices[to]);
}

function point(spot) {
  const page = spot && drawing.pageAt(spot), tip = byId("tip");
  drawing.point(page);
  byId("drawing").classList.toggle("pointing", Boolean(page));
  tip.hidden = !page;
  if (!page) return;
  tip.textContent = `${page.name}\n${standingOf(page, graph.ranked)}`;
  tip.style.left = `${Math.max(0, Math.min(spot.x + 14, view.width - tip.offsetWidth))}px`;
  tip.style.top = `${spot.y + 18 + tip.offsetHeight < view.height ? spot.y + 18 : spot.y - 10 - tip.offsetHeight}px`;
}

function moved() {
  point(null);
  drawing.update();
}

function clicked(event) {
  const page = graph.pages[event.target.closest(".row")?.dataset.index];
  if (page?.isDrawn) select(page);
  return page?.isDrawn;
}

function clear() {
  const hadFocus = byId("selected").contains(document.activeElement);
  select(null);
  if (hadFocus) list.element.focus();
}

listenForGestures(byId("drawing"), view, {move: moved, point, tap: spot => select(drawing.pageAt(spot), false)});
byId("in").onclick = () => moved(view.zoom(ZOOM_STEP, drawing.selected ? view.project(drawing.selected) : undefined));
byId("out").onclick = () => moved(view.zoom(1 / ZOOM_STEP));
byId("fit").onclick = () => moved(view.fit());
byId("clear").onclick = clear;

list.element.onclick = clicked;
list.element.onkeydown = step;
search.oninput = () => filter(search.value);
search.onkeydown = event => {
  // While Chinese is being typed, these keys only choose the characters.
  if (event.isComposing) return;
  if (event.key === "Enter" && list.choices.length) {
    const next = search.value === search.dataset.entered ? list.choices.indexOf(drawing.selected) + 1 : 0;
    search.dataset.entered = search.value;
    select(list.choices[next % list.choices.length]);
    if (matchMedia("(hover: none)").matches) search.blur();  // A phone's keyboard would cover the answer.
  } else if (event.key !== "Home" && event.key !== "End") step(event);
};

for (const side of [byId("from"), byId("to")]) {
  side.open = matchMedia("(min-width: 760px) and (min-height: 600px)").matches;
  side.onclick = event => {
    if (clicked(event)) byId("standing").firstChild.focus();
  };
  side.onkeydown = event => {
    const rows = [...side.querySelectorAll("button")], at = rows.indexOf(event.target), to = stepped(event.key, at, rows.length);
    if (to === null || at < 0 || to === at) return;  // Past the last, the keys scroll on to those not drawn.
    event.preventDefault();
    rows[to].focus();
  };
}

document.onkeydown = event => {
  if (event.key === "Escape" && !event.isComposing) {
    event.preventDefault();
    if (!search.value) return clear();
    filter(search.value = "");
    list.mark(drawing.selected);
  } else if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
    search.select();
  }
};

new ResizeObserver(([{contentRect: {width, height}}]) => {
  if (!width || !height) return;  // As in print.
  view.resize(width, height);
  drawing.paint();
}).observe(byId("drawing"));
addEventListener("beforeprint", () => drawing.print());
