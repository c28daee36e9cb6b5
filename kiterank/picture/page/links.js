// Links: a loop for a page's link to itself, a plain line for links that go both ways, and else an arrow.

const MOST_THICK = 300, MOST_ARROWS = 3000, MOST_PASSING = 1000;
const CROWD_GREY = "#a4a4a4";  // The darkest that a crowd of links adds up to.

// How far a page extends in a direction. Its label counts, or that would hide an arrow's head.
function reach(spot, right, down) {
  const box = spot.label?.box;
  if (!box) return spot.r;
  const across = [(box.left - spot.x) / right, (box.right - spot.x) / right];
  const along = [(box.top - spot.y) / down, (box.bottom - spot.y) / down];
  const enters = Math.max(Math.min(...across), Math.min(...along)), leaves = Math.min(Math.max(...across), Math.max(...along));
  return enters < leaves && enters > 0 && enters < spot.r + 10 ? leaves : spot.r;
}

function paintLink(pen, start, end, head, avoidsLabel) {
  pen.beginPath();
  if (start === end) {
    const radius = Math.max(4, end.r / 2);
    pen.arc(end.x + 0.8 * end.r, end.y - 0.8 * end.r, radius, 0, 2 * Math.PI);
    return pen.stroke();
  }
  const length = distance(start, end), right = (start.x - end.x) / length, down = (start.y - end.y) / length;
  const point = (back, aside = 0) => [end.x + right * back - down * aside, end.y + down * back + right * aside];
  const clear = avoidsLabel ? reach(end, right, down) : end.r, tip = clear + head + start.r < length ? clear : end.r;
  pen.moveTo(...point(length - start.r));
  pen.lineTo(...point(tip > end.r || !head ? end.r : tip + head));
  pen.stroke();
  if (!head) return;
  pen.beginPath();
  pen.moveTo(...point(tip + 1));
  pen.lineTo(...point(tip + 1 + head, head / 2.8));
  pen.lineTo(...point(tip + 1 + head, -head / 2.8));
  pen.fill();
}

// They are fainter as they crowd.
function* paintLinks(pen, links, spots, strength = 1) {
  // Among many, one that merely passes through the window tells nothing.
  const shown = links.length <= MOST_PASSING ? links : links.filter(it => spots[it.source].inView || spots[it.target].inView);
  const {width, height} = pen.canvas, density = pen.getTransform().a;
  const room = Math.min(1, Math.hypot(width, height) / density / 1000);
  const opacity = clamp(strength * room * 7 / Math.sqrt(shown.length + 1), 0.035, 0.85);
  // A line of one of the screen's own pixels is several times as quick as any other.
  const isThin = shown.length > MOST_THICK, head = shown.length > MOST_ARROWS ? 0 : isThin ? 6 : 9;
  pen.lineWidth = isThin ? 1 / density : Math.max(1, strength);
  pen.globalAlpha = isThin ? Math.min(0.85, opacity * density) : opacity;
  pen.strokeStyle = pen.fillStyle = head ? COLOURS.pale : CROWD_GREY;
  for (const {source, target, isMutual, colour} of shown) {
    if (colour) pen.strokeStyle = pen.fillStyle = colour;
    paintLink(pen, spots[source], spots[target], isMutual ? 0 : head, !isThin);
    yield;
  }
}
