// A channel's samples, and their extremes over any range of time.

const BLOCK = 64;

/** The first row at or after the time. */
export function rowAt(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const half = (low + high) >>> 1;
    if (times[half] < time) low = half + 1;
    else high = half;
  }
  return low;
}

export class Curve {
  constructor(channel, times, values) {
    Object.assign(this, { channel, times, values });
    const blocks = Math.ceil(values.length / BLOCK);
    const lows = (this.lows = new Float32Array(blocks).fill(Infinity));
    const highs = (this.highs = new Float32Array(blocks).fill(-Infinity));
    for (let row = 0; row < values.length; row++) {
      const block = (row / BLOCK) | 0;
      if (values[row] < lows[block]) lows[block] = values[row];
      if (values[row] > highs[block]) highs[block] = values[row];
    }
  }

  /** Of the rows from `first` up to `last`. The low is above the high if none has a value. */
  extremes(first, last) {
    const { values, lows, highs } = this;
    let low = Infinity;
    let high = -Infinity;
    for (let row = first; row < last;) {
      const isWhole = row % BLOCK === 0 && row + BLOCK <= last;
      const least = isWhole ? lows[row / BLOCK] : values[row];
      const most = isWhole ? highs[row / BLOCK] : values[row];
      if (least < low) low = least;
      if (most > high) high = most;
      row += isWhole ? BLOCK : 1;
    }
    return [low, high];
  }

  /** The extremes in each column. Every sample in view counts in one, so no peak is lost. */
  envelope({ start, end }, columns) {
    let first = rowAt(this.times, start);
    return Array.from({ length: columns }, (_, column) => {
      const last = rowAt(
        this.times,
        column + 1 < columns ? start + ((end - start) * (column + 1)) / columns : end + 1e-6,
      );
      const extremes = this.extremes(first, last);
      first = last;
      return extremes;
    });
  }
}
