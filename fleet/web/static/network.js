// The roads' shapes. Points are Web Mercator pixels at zoom 0, less `origin`.

import { L, map } from "./map.js";

export const widthAt = (zoom) => Math.min(8, Math.max(1, 2.4 * 1.5 ** (zoom - 14)));

/** From this zoom on, a road's two directions are drawn side by side. */
export const SIDE_BY_SIDE_ZOOM = 16;

export class Network {
  constructor(fields) {
    Object.assign(this, fields);
    const { offsets, points } = this;
    this.size = offsets.length - 1;
    const boxes = (this.boxes = new Float32Array(4 * this.size));
    for (let row = 0; row < this.size; row++) {
      let left = Infinity,
        top = Infinity,
        right = -Infinity,
        bottom = -Infinity;
      for (let at = 2 * offsets[row]; at < 2 * offsets[row + 1]; at += 2) {
        left = Math.min(left, points[at]);
        right = Math.max(right, points[at]);
        top = Math.min(top, points[at + 1]);
        bottom = Math.max(bottom, points[at + 1]);
      }
      boxes[4 * row] = left;
      boxes[4 * row + 1] = top;
      boxes[4 * row + 2] = right;
      boxes[4 * row + 3] = bottom;
    }
  }

  /** The rows that may touch a box, which is in the world's pixels at that zoom. */
  within(corner, width, height, zoom) {
    const { boxes, size, origin } = this;
    const scale = 2 ** zoom;
    const [left, top] = [corner.x / scale - origin[0], corner.y / scale - origin[1]];
    const [right, bottom] = [left + width / scale, top + height / scale];
    const rows = [];
    for (let row = 0, at = 0; row < size; row++, at += 4) {
      if (boxes[at] < right && boxes[at + 2] > left && boxes[at + 1] < bottom && boxes[at + 3] > top) rows.push(row);
    }
    return rows;
  }

  /** Gives `pen` a segment's line in pixels from `corner`. Each direction lies to its own right. */
  trace(row, pen, corner, zoom) {
    const { offsets, points, origin } = this;
    const scale = 2 ** zoom;
    const [x, y] = [origin[0] * scale - corner.x, origin[1] * scale - corner.y];
    const [first, last] = [2 * offsets[row], 2 * offsets[row + 1] - 2];
    const aside = zoom >= SIDE_BY_SIDE_ZOOM && this.twin[row] ? widthAt(zoom) / 2 + 0.5 : 0;
    for (let at = first; at <= last; at += 2) {
      let px = x + points[at] * scale,
        py = y + points[at + 1] * scale;
      if (aside) {
        const before = Math.max(at - 2, first),
          after = Math.min(at + 2, last);
        const dx = points[after] - points[before],
          dy = points[after + 1] - points[before + 1];
        const stretch = aside / (Math.hypot(dx, dy) || 1);
        px -= dy * stretch;
        py += dx * stretch;
      }
      if (at === first) pen.moveTo(px, py);
      else pen.lineTo(px, py);
    }
  }

  /** A segment's line as it is drawn now, in the world's pixels. */
  line(row) {
    const line = [];
    const add = (x, y) => line.push(L.point(x, y));
    this.trace(row, { moveTo: add, lineTo: add }, L.point(0, 0), map.getZoom());
    return line;
  }

  boundsOf(name) {
    const [street, bounds] = [this.streets.indexOf(name), L.latLngBounds([])];
    this.street.forEach(
      (own, row) => own === street && this.line(row).forEach((point) => bounds.extend(map.unproject(point))),
    );
    return bounds;
  }

  nearest(latLng, reachPx) {
    const point = map.project(latLng);
    let [best, bestPx] = [null, reachPx];
    for (const row of this.within(
      point.subtract([2 * reachPx, 2 * reachPx]),
      4 * reachPx,
      4 * reachPx,
      map.getZoom(),
    )) {
      const line = this.line(row);
      const px = Math.min(...line.slice(1).map((to, at) => L.LineUtil.pointToSegmentDistance(point, line[at], to)));
      if (px < bestPx) [best, bestPx] = [row, px];
    }
    return best;
  }
}
