import { times } from './figures.js';

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [900, 350, 130, 74, 26];
const HEADING = 'How many times as fast as the fastest peer';
// It paints its own background, since a page's theme need not be the system's.
const STYLE = `
    text { font: 13px system-ui, sans-serif; fill: #1f2328 }
    .page { fill: #ffffff } .soft { fill: #59636e } .bar { fill: #2f6feb } line { stroke: #d1d9e0 }
    .strong { font-weight: 600 } .heading { font-size: 16px }
    @media (prefers-color-scheme: dark) {
      text { fill: #f0f6fc }
      .page { fill: #0d1117 } .soft { fill: #9198a1 } .bar { fill: #4c8dff } line { stroke: #30363d }
    }`;

/** An SVG of `{ name, peer, ratio }` bars that start at 1x, on a logarithmic scale. */
export function chart(bars) {
  const most = Math.max(10, ...bars.map(({ ratio }) => ratio));
  const x = (ratio) => Math.round(LEFT + ((WIDTH - LEFT - RIGHT) * Math.log(ratio)) / Math.log(most));
  const bottom = TOP + bars.length * ROW;
  const grid = [1, 2, 5, 10, 30, 100, 300, 1000]
    .filter((tick) => tick <= most)
    .flatMap((tick) => [
      `<line x1="${x(tick)}" x2="${x(tick)}" y1="${TOP - 4}" y2="${bottom}"/>`,
      `<text class="soft" x="${x(tick)}" y="${TOP - 12}" text-anchor="middle">${times(tick)}</text>`,
    ]);
  const marks = bars.flatMap(({ name, peer, ratio }, index) => {
    const y = TOP + index * ROW;
    const [from, to] = [x(Math.min(ratio, 1)), x(Math.max(ratio, 1))];
    return [
      `<text x="${LEFT - 12}" y="${y + 16}" text-anchor="end">${name}</text>`,
      `<rect class="bar" x="${from}" y="${y + 4}" width="${to - from}" height="15" rx="2"/>`,
      `<text x="${to + 6}" y="${y + 16}"><tspan class="strong">${times(ratio)}</tspan> <tspan class="soft">${peer}</tspan></text>`,
    ];
  });
  const parts = [
    `<title>${HEADING}</title>`,
    `<style>${STYLE}\n  </style>`,
    '<rect class="page" width="100%" height="100%" rx="8"/>',
    `<text class="strong heading" x="20" y="30">${HEADING} <tspan class="soft">(logarithmic scale)</tspan></text>`,
    ...grid,
    ...marks,
  ];
  const size = `width="${WIDTH}" viewBox="0 0 ${WIDTH} ${bottom + 16}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${size}>\n  ${parts.join('\n  ')}\n</svg>\n`;
}
