// The drawing, from the bottom up: all links, one page's links, all circles, and the pages that have a label.

const COLOURS = Object.fromEntries(["ink", "pale", "from", "to"].map(
  name => [name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`)]));
const LIT = 1.3, DIMMED = 0.3;  // Strengths of links.
const PRINTED_WIDTH = 700, WIDEST_PRINTED = 1000, PRINTED_DENSITY = 3;

// The highest ranks lie on top.
function* paintCircles(pen, pages, spots) {
  for (const {x, y, r, page, inView, isFaded, rim} of pages.map(page => spots[page.index]).reverse()) {
    if (!inView) continue;
    pen.globalAlpha = isFaded ? 0.3 : 1;
    pen.beginPath();
    pen.arc(x, y, r, 0, 2 * Math.PI);
    pen.fillStyle = page.colour;
    pen.fill();
    pen.strokeStyle = COLOURS.ink;
    pen.lineWidth = rim ?? Math.min(0.7, r / 5);
    pen.stroke();
    yield;
  }
}

function paintLabelled(pen, spots, selected) {
  const labelled = spots.filter(spot => spot.label || spot.page === selected);
  Array.from(paintCircles(pen, labelled.map(spot => spot.page), spots));
  for (const spot of labelled) if (spot.label) paintLabel(pen, spot, spot.page === selected);
}

class Drawing {
  constructor(pages, isSmall) {
    Object.assign(this, {pages, isSmall, view: new View(pages), spots: [], isDue: false});
    // A pair that goes both ways is one. Those among the highest ranks come first.
    this.links = pages.flatMap(page => this.linksOf(page).filter(link => Math.max(link.source, link.target) === page.index));
    this.linkLayer = new Layer(byId("all-links"), paintLinks);
    this.litLayer = new Layer(byId("lit-links"), (pen, links, spots) => paintLinks(pen, links, spots, LIT));
    this.circleLayer = new Layer(byId("circles"), paintCircles);
    this.highlight({selected: null, matches: null});
  }

  linksOf({index, from, to}, colours = {}) {
    const [sources, targets] = [from, to].map(side => new Set(side.pages.filter(it => it < this.pages.length)));
    return [
      ...[...sources].filter(it => !targets.has(it)).map(source => ({source, target: index, colour: colours.from})),
      ...[...targets].map(target => {
        const isMutual = sources.has(target);
        return {source: index, target, isMutual, colour: isMutual ? colours.ink : colours.to};
      }),
    ];
  }

  // Takes `selected` or `matches`. The selected page and its neighbours stand out, or else the matches.
  highlight(changes) {
    const {selected, matches, pages} = Object.assign(this, changes);
    const near = selected ? [...selected.from.pages, ...selected.to.pages].sort((a, b) => a - b) : [];
    this.found = selected ? [] : matches ?? [];
    const leading = new Set([selected, ...this.found, ...near.map(index => pages[index])].filter(Boolean));
    this.inOrder = [...new Set([...leading, ...pages])];
    this.unfaded = selected || matches ? leading.size : pages.length;
    this.litLinks = selected ? this.linksOf(selected, COLOURS) : [];
    this.pointed = null;
    this.update();
  }

  // Pointing at a page lights its links, unless one is selected.
  point(page) {
    if (page === this.pointed || this.selected) return;
    this.pointed = page;
    this.litLinks = page ? this.linksOf(page, COLOURS) : [];
    if (!this.isDue) this.litLayer.update(this.litLinks, this.spots, this.view.copy());
  }

  update() {
    if (!this.isDue) requestAnimationFrame(() => this.paint());
    this.isDue = true;
  }

  paint() {
    this.isDue = false;
    if (!this.view.width) return;  // It has not been laid out yet.
    const view = this.view.copy(), spots = this.spots = this.arrange(view);
    paintLabelled(penFor(byId("labelled"), view), spots, this.selected);
    this.circleLayer.update(this.inOrder, spots, view);
    this.litLayer.update(this.litLinks, spots, view);
    this.linkLayer.update(this.links, spots, view);
  }

  // What is in view, on a canvas of the paper's width.
  print() {
    const view = this.view.copy(), {left, right, top, bottom} = view.bounds;
    const shape = view.isFitted ? (bottom - top + 160) / (right - left + 130) : view.height / view.width;
    // A small graph is laid out wider, and so printed smaller, to give every label its room.
    const width = this.isSmall && view.isFitted ? clamp(right - left + 130, PRINTED_WIDTH, WIDEST_PRINTED) : PRINTED_WIDTH;
    view.scale *= width / view.width;
    view.resize(width, Math.round(width * clamp(shape, 0.3, 1)));
    const canvas = byId("printed"), pen = penFor(canvas, view, PRINTED_DENSITY), spots = this.arrange(view);
    canvas.style.width = `${PRINTED_WIDTH}px`;
    Array.from(paintLinks(pen, this.links, spots, this.selected ? DIMMED : 1));
    if (this.selected) Array.from(paintLinks(pen, this.litLinks, spots, LIT));
    Array.from(paintCircles(pen, this.inOrder, spots));
    paintLabelled(pen, spots, this.selected);
  }

  // Each page's spot in a view.
  arrange(view) {
    const spots = this.pages.map(page => view.spotOf(page)), inOrder = this.inOrder.map(page => spots[page.index]);
    for (const spot of inOrder.slice(this.unfaded)) spot.isFaded = true;
    for (const page of this.found) spots[page.index].rim = 1.5;
    if (this.selected) spots[this.selected.index].rim = 3;
    placeLabels(inOrder.filter(spot => spot.inView), view, this.selected, this.isSmall);
    return spots;
  }

  // The page under a pointer: by its circle if that is named, else by its label, else the nearest within reach.
  pageAt(pointer) {
    const shown = this.spots.filter(spot => spot.inView), gap = spot => distance(spot, pointer) - spot.r;
    const near = shown.filter(spot => gap(spot) < pointer.slack).sort((a, b) => gap(a) - gap(b));
    const touched = boxAt(pointer.x, pointer.y, 0, 0);
    const named = near.find(spot => spot.label && gap(spot) < 0) ?? shown.find(it => it.label?.box && overlap(touched, it.label.box));
    return (named ?? near[0])?.page ?? null;
  }
}
